---
# vault_auth_backend.approle
apiVersion: auth.vault.m.graft.dev/v1alpha1
kind: Backend
metadata:
  name: approle
  namespace: stack
  annotations:
    crossplane.io/external-name: approle
spec:
  forProvider:
    path: approle
    tune:
      - defaultLeaseTtl: 768h
        maxLeaseTtl: 768h
        tokenType: default-service
    type: approle
