{{- define "role" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{.Name}}
{{- if hasSuffix .Name "-editor"}}
  # Where Crossplane runs, its Compositions may then use these kinds.
  labels:
    rbac.crossplane.io/aggregate-to-crossplane: "true"
{{- end}}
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
