# Teaches Argo CD when a ThrottlePolicy is healthy. It is a patch for the ConfigMap argocd-cm.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.penstock.dev_ThrottlePolicy: |
    local health = {status = "Progressing", message = "Waiting for the operator to see this generation"}
    if obj.status == nil or obj.status.observedGeneration ~= obj.metadata.generation then
      return health
    end
    for _, condition in ipairs(obj.status.conditions or {}) do
      if condition.type == "Stalled" and condition.status == "True" then
        return {status = "Degraded", message = condition.message}
      end
      if condition.type == "Ready" then
        health = {status = condition.status == "True" and "Healthy" or "Progressing", message = condition.message}
      end
    end
    return health
