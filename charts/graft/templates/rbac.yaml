{{- $name := include "graft.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{$name}}
  namespace: {{.Release.Namespace | quote}}
  labels: {{- include "graft.labels" . | nindent 4}}
  {{- with (.Values.serviceAccount).annotations}}
  annotations: {{toJson .}}
  {{- end}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{$name}}
  labels: {{- include "graft.labels" . | nindent 4}}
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
# RBAC cannot limit a create by name. Changes are limited to graft's own objects.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch, create]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  verbs: [create]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  verbs: [get, update]
  resourceNames: [{{$name}}.{{.Release.Namespace}}]
# graft fills in the roles of roles.yaml, within the policy there.
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  verbs: [get, update, escalate]
  resourceNames:
  {{- range $provider, $_ := include "graft.projects" . | fromJson}}
  {{- range list "controller" "viewer" "editor" "approver"}}
  - {{$name}}-{{$provider}}-{{.}}
  {{- end}}
  {{- end}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{$name}}
  labels: {{- include "graft.labels" . | nindent 4}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{$name}}}
subjects:
- {kind: ServiceAccount, name: {{$name}}, namespace: {{.Release.Namespace | quote}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{$name}}
  namespace: {{.Release.Namespace | quote}}
  labels: {{- include "graft.labels" . | nindent 4}}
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
  name: {{$name}}
  namespace: {{.Release.Namespace | quote}}
  labels: {{- include "graft.labels" . | nindent 4}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{$name}}}
subjects:
- {kind: ServiceAccount, name: {{$name}}, namespace: {{.Release.Namespace | quote}}}
