# In an upgrade, Crossplane unbinds its own role from the old pod while that still has applies to finish and save.
# So every revision runs under one account, whose rights do not come from Crossplane.
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: {{.Name}}
spec:
  deploymentTemplate:
    spec:
      # One replica reconciles. Both answer webhooks.
      replicas: 2
      selector: {}
      template:
        spec:
          serviceAccountName: {{.Name}}
          # A create that is cut short needs a person to look at it. Keep this above --shutdown-grace.
          terminationGracePeriodSeconds: 1830
          containers:
          - name: package-runtime
            args: [--shutdown-grace=30m]
---
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata:
  name: {{.Package}}
spec:
  package: {{quote .Image}}
  runtimeConfigRef:
    name: {{.Name}}
