{{- range $name, $provider := include "graft.projects" . | fromJson}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{include "graft.name" $}}-project-{{$name}}
  namespace: {{$.Release.Namespace | quote}}
  labels: {{- include "graft.labels" $ | nindent 4}}
data:
  graft.yaml: {{include "graft.text" $provider.config | quote}}
  {{- with $provider.lock}}
  graft.lock: {{include "graft.text" . | quote}}
  {{- end}}
  {{- range $file, $text := $provider.frozen}}
  {{printf "frozen.%s" $file | quote}}: {{$text | quote}}
  {{- end}}
{{- with $provider.packages}}
binaryData:
  {{- range $file, $encoded := .}}
  {{printf "package.%s.zip" $file | quote}}: {{nospace $encoded | quote}}
  {{- end}}
{{- end}}
{{- end}}
{{- with .Values.certificates}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{include "graft.name" $}}-certificates
  namespace: {{$.Release.Namespace | quote}}
  labels: {{- include "graft.labels" $ | nindent 4}}
data:
  more.crt: {{. | quote}}
{{- end}}
