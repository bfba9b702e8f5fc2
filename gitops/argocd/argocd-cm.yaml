# A patch for the ConfigMap argocd-cm. Generated from the scripts beside it by `make generate`.
data:
  resource.customizations.health.cluster.open-cluster-management.io_ManagedCluster: |
    if not (obj.spec or {}).hubAcceptsClient then
      return { status = "Suspended", message = "not accepted" }
    end
    local conditions = {}
    for _, condition in ipairs((obj.status or {}).conditions or {}) do
      conditions[condition.type] = condition
    end
    local available = conditions.ManagedClusterConditionAvailable
    if not available or not conditions.ManagedClusterJoined then
      return { status = "Progressing", message = "waiting for the agent" }
    end
    return { status = available.status == "True" and "Healthy" or "Degraded", message = available.message }
  resource.customizations.health.placement.kubernetes-fleet.io_ClusterResourcePlacement: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "waiting for hub-placement" }
    end
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, scheduled = conditions.Ready or {}, conditions[obj.kind .. "Scheduled"] or {}
    local is_refused = scheduled.status == "False" and scheduled.reason ~= "SchedulingPolicyUnfulfilled"
    local is_stopped = (obj.metadata.annotations or {})["fleethub.dev/paused"] == "true"
    local failure = conditions.RolledBack or conditions.RolloutPaused
    if failure then
      return { status = "Degraded", message = failure.message }
    end
    local health = "Progressing"
    if ready.status == "True" then
      health = "Healthy"
    elseif is_refused or ((status.counts or {}).failed or 0) > 0 then
      health = "Degraded"
    elseif is_stopped or ready.reason == "RolloutControlledByExternalController" then
      health = "Suspended"
    end
    return { status = health, message = ready.message }
  resource.customizations.health.placement.kubernetes-fleet.io_ResourcePlacement: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "waiting for hub-placement" }
    end
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, scheduled = conditions.Ready or {}, conditions[obj.kind .. "Scheduled"] or {}
    local is_refused = scheduled.status == "False" and scheduled.reason ~= "SchedulingPolicyUnfulfilled"
    local is_stopped = (obj.metadata.annotations or {})["fleethub.dev/paused"] == "true"
    local failure = conditions.RolledBack or conditions.RolloutPaused
    if failure then
      return { status = "Degraded", message = failure.message }
    end
    local health = "Progressing"
    if ready.status == "True" then
      health = "Healthy"
    elseif is_refused or ((status.counts or {}).failed or 0) > 0 then
      health = "Degraded"
    elseif is_stopped or ready.reason == "RolloutControlledByExternalController" then
      health = "Suspended"
    end
    return { status = health, message = ready.message }
  resource.customizations.health.placement.kubernetes-fleet.io_ClusterStagedUpdateRun: |
    local conditions = {}
    for _, condition in ipairs((obj.status or {}).conditions or {}) do
      conditions[condition.type] = condition
    end
    local initialized, succeeded = conditions.Initialized or {}, conditions.Succeeded or {}
    local progress = conditions.Progressing or initialized
    local health = "Progressing"
    if succeeded.status == "True" then
      health = "Healthy"
    elseif succeeded.status == "False" or initialized.status == "False" or progress.reason == "UpdateRunStuck" then
      health = "Degraded"
    elseif obj.spec.state ~= "Run" or progress.reason == "UpdateRunWaiting" then
      health = "Suspended"
    end
    return { status = health, message = progress.message }
  resource.customizations.health.placement.kubernetes-fleet.io_StagedUpdateRun: |
    local conditions = {}
    for _, condition in ipairs((obj.status or {}).conditions or {}) do
      conditions[condition.type] = condition
    end
    local initialized, succeeded = conditions.Initialized or {}, conditions.Succeeded or {}
    local progress = conditions.Progressing or initialized
    local health = "Progressing"
    if succeeded.status == "True" then
      health = "Healthy"
    elseif succeeded.status == "False" or initialized.status == "False" or progress.reason == "UpdateRunStuck" then
      health = "Degraded"
    elseif obj.spec.state ~= "Run" or progress.reason == "UpdateRunWaiting" then
      health = "Suspended"
    end
    return { status = health, message = progress.message }
