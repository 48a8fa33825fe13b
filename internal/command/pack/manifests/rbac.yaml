apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{.Name}}
  namespace: {{quote .Namespace}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{.Name}}
rules:
# Objects take inputs from Secrets in their namespaces, and write connection Secrets there.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, update, patch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
# Expressions read ConfigMaps, and a namespace's identity decides whether a record is its own.
- apiGroups: [""]
  resources: [configmaps, namespaces]
  verbs: [get, list, watch]
# A finalizer holds the ConfigMaps that provider configurations read.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [patch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
{{- if not .Package}}
# RBAC cannot limit a create by name. Changes are limited to graft's own objects.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [create]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  verbs: [create]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  verbs: [get, update]
  resourceNames: [{{.Admission}}]
{{- end}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{.Name}}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{.Name}}
subjects:
- kind: ServiceAccount
  name: {{.Name}}
  namespace: {{quote .Namespace}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{.Name}}
  namespace: {{quote .Namespace}}
rules:
# Records are Secrets. What else graft has to remember is in ConfigMaps.
- apiGroups: [""]
  resources: [secrets]
  verbs: [delete]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create, update, patch, delete]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{.Name}}
  namespace: {{quote .Namespace}}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{.Name}}
subjects:
- kind: ServiceAccount
  name: {{.Name}}
  namespace: {{quote .Namespace}}
