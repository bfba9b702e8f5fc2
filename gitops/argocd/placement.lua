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
