# Merge this into the spec of a Flux Kustomization (Flux 2.5 or newer).
wait: true
healthCheckExprs:
  - apiVersion: placement.kubernetes-fleet.io/v1
    kind: ClusterResourcePlacement
    inProgress: &stale status.observedGeneration != metadata.generation
    failed: &refused >-
      status.conditions.exists(c, c.type == kind + 'Scheduled' && c.status == 'False'
      && c.reason != 'SchedulingPolicyUnfulfilled')
      || status.conditions.exists(c, c.type in ['RolledBack', 'RolloutPaused'])
      || has(status.counts) && has(status.counts.failed) && status.counts.failed > 0
    current: &ready status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  - apiVersion: placement.kubernetes-fleet.io/v1
    kind: ResourcePlacement
    inProgress: *stale
    failed: *refused
    current: *ready
  - apiVersion: placement.kubernetes-fleet.io/v1
    kind: ClusterStagedUpdateRun
    failed: &failed status.conditions.exists(c, c.type in ['Initialized', 'Succeeded'] && c.status == 'False')
    current: &succeeded status.conditions.exists(c, c.type == 'Succeeded' && c.status == 'True')
  - apiVersion: placement.kubernetes-fleet.io/v1
    kind: StagedUpdateRun
    failed: *failed
    current: *succeeded
