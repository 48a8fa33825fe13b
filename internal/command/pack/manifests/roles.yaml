{{- define "role" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{.Name}}
{{with .Rules}}rules:
{{printf "%s" (yaml .)}}{{end}}
{{- end}}
{{- range .Own}}{{template "role" .}}---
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
  name: {{$.Name}}
  namespace: {{quote $.Namespace}}
{{end}}
{{- range .People}}{{template "role" .}}{{end -}}
