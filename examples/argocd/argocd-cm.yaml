# Health for graft's objects. Merge this into Argo CD's ConfigMap:
#   kubectl patch configmap argocd-cm --namespace argocd --patch-file argocd-cm.yaml
# That replaces any resource.customizations that is there. With a domain of your own, put it in place of graft.dev.
data:
  resource.customizations: |
    "*.graft.dev/*":
      health.lua: |
        if obj.kind == "ClusterProviderConfig" or obj.kind == "ProviderConfig" then
          return {status = "Healthy"}
        end

        local status = obj.status or {}
        local conditions = {}
        for _, condition in ipairs(status.conditions or {}) do
          conditions[condition.type] = condition
        end
        local synced, ready = conditions.Synced or {}, conditions.Ready or {}

        -- These end by themselves, once another object or the resource is there.
        local waiting = {ProviderConfigUnavailable = true, InputUnavailable = true, AwaitingResource = true, AwaitingMove = true, AwaitingChange = true}

        if synced.reason == "ReconcilePaused" then
          return {status = "Suspended", message = synced.message}
        elseif status.observedGeneration ~= obj.metadata.generation then
          return {status = "Progressing", message = "graft has not reconciled this spec yet"}
        elseif synced.reason == "ApprovalRequired" then
          return {status = "Suspended", message = synced.message}
        elseif synced.status == "False" and not waiting[synced.reason] then
          return {status = "Degraded", message = synced.message}
        elseif synced.status == "True" and ready.status == "True" then
          return {status = "Healthy"}
        end
        return {status = "Progressing", message = synced.message or ready.reason}
