# The configurations serve the teams' namespaces for this module, and for nothing else.
apiVersion: postgresql.m.graft.dev/v1beta1
kind: ClusterProviderConfig
metadata: {name: default}
spec:
  namespaces: []
  modules: {database: ["team-*"]}
  credentials:
    source: Secret
    secretRef: {namespace: graft-system, name: postgresql, key: config}
---
apiVersion: vault.m.graft.dev/v1beta1
kind: ClusterProviderConfig
metadata: {name: default}
spec:
  namespaces: []
  modules: {database: ["team-*"]}
  credentials:
    source: Secret
    secretRef: {namespace: graft-system, name: vault, key: config}
---
# The team's account has rights on this kind alone.
apiVersion: v1
kind: ServiceAccount
metadata: {name: deployer, namespace: team-a}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: databases, namespace: team-a}
rules:
  - apiGroups: [modules.m.graft.dev]
    resources: [databases]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: databases, namespace: team-a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: databases}
subjects:
  - {kind: ServiceAccount, name: deployer, namespace: team-a}
