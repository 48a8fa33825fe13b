# The namespace is not among the resources. It holds the state of every resource,
# which deleting these manifests must not take with it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
{{- if not .Package}}
namespace: {{quote .Namespace}}
{{- end}}
resources:
{{- range .Files}}
- {{.}}
{{- end}}
