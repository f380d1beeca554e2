-- Health of a Cluster API Cluster, v1beta1 or v1beta2. Argo CD's own check reads only the
-- phase and Ready, so it calls a stalled upgrade and an unavailable v1beta2 Cluster Healthy.
local status = obj.status or {}

-- A v1beta1 Cluster keeps the newer conditions under status.v1beta2.
local function find(name)
  for _, conditions in ipairs({ status.conditions or {}, (status.v1beta2 or {}).conditions or {} }) do
    for _, condition in ipairs(conditions) do
      if condition.type == name then
        return condition
      end
    end
  end
  return {}
end

local function verdict(health, condition)
  local detail = condition.message
  if detail == nil or detail == "" then
    detail = condition.reason or condition.status
  end
  return { status = health, message = condition.type .. ": " .. detail }
end

if (obj.spec or {}).paused or find("Paused").status == "True" then
  return { status = "Suspended", message = "The Cluster is paused" }
end
if status.phase == "Failed" then
  return { status = "Degraded", message = status.failureMessage or "The Cluster has failed" }
end

local topology = find("TopologyReconciled")
local failures = { ReconcileFailed = true, TopologyReconcileFailed = true, ClusterClassNotReconciled = true }
if topology.status == "False" and failures[topology.reason or ""] then
  return verdict("Degraded", topology)
end
local generation = (obj.metadata or {}).generation
if generation ~= nil and status.observedGeneration ~= nil and status.observedGeneration < generation then
  return { status = "Progressing", message = "Cluster API has not seen the latest change yet" }
end
if topology.status ~= nil and topology.status ~= "True" then
  return verdict("Progressing", topology)
end

local underWay = nil
for _, name in ipairs({ "ScalingDown", "ScalingUp", "RollingOut" }) do
  if find(name).status == "True" then
    underWay = find(name)
  end
end
-- The counts tell of a rollout, and of nodes that are not ready, where no condition does.
local notReady = nil
for _, part in ipairs({ "controlPlane", "workers" }) do
  local counts = status[part] or (status.v1beta2 or {})[part] or {}
  local present, wanted = counts.replicas, counts.desiredReplicas
  if present ~= nil and wanted ~= nil then
    local updated, ready = counts.upToDateReplicas or present, counts.readyReplicas or present
    if underWay == nil and (updated < present or present ~= wanted) then
      underWay = { type = part, message = updated .. " of " .. wanted .. " nodes are on the current template" }
    elseif ready < wanted then
      notReady = { type = part, message = ready .. " of " .. wanted .. " nodes are ready" }
    end
  end
end
local available = find("Available")
if available.status == nil then
  available = find("Ready")
end
if available.status == "False" then
  local routine = { ScalingUp = true, ScalingDown = true, RollingUpdateInProgress = true }
  local isNew = status.phase ~= "Provisioned" or find("ControlPlaneInitialized").status == "False"
  if available.severity ~= "Error" and (isNew or underWay or available.severity == "Info" or routine[available.reason or ""]) then
    return verdict("Progressing", available)
  end
  return verdict("Degraded", available)
end
if underWay then
  return verdict("Progressing", underWay)
end
if notReady then
  return verdict("Degraded", notReady)
end
if available.status == "True" then
  return { status = "Healthy", message = "The Cluster is available" }
end
if available.status ~= nil then
  return verdict("Progressing", available)
end
return { status = "Progressing", message = "Waiting for the Cluster's conditions" }
