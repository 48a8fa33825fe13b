{{/* The name of the account, the Deployment and the Service, and the start of every other name. */}}
{{- define "graft.name" -}}
{{- ternary .Release.Name (printf "%s-graft" .Release.Name) (contains "graft" .Release.Name) | replace "." "-" -}}
{{- end}}

{{- define "graft.selector" -}}
app.kubernetes.io/name: graft
app.kubernetes.io/instance: {{.Release.Name | quote}}
{{- end}}

{{- define "graft.labels" -}}
{{include "graft.selector" .}}
app.kubernetes.io/managed-by: {{.Release.Service}}
{{- end}}

{{/* The files of each provider and module as JSON, by the name that its roles and its folder have. */}}
{{- define "graft.projects" -}}
{{- $projects := deepCopy (.Values.providers | default dict)}}
{{- range $name, $module := .Values.modules}}{{$_ := set $projects (print "module-" $name) $module}}{{end}}
{{- toJson $projects}}
{{- end}}

{{/* The text of a file that the values give as text or as values. */}}
{{- define "graft.text" -}}
{{- if kindIs "string" .}}{{.}}{{else}}{{toYaml .}}{{end -}}
{{- end}}

{{/* Fails on a number at .path. Helm has read it before any template runs, and 3.10 has become 3.1. */}}
{{- define "graft.checkText" -}}
{{- if or (kindIs "float64" .value) (kindIs "int64" .value)}}
  {{- fail (printf "%s: put the value in quotes, or use --set-string; Helm has read it as the number %v" .path .value)}}
{{- end}}
{{- end}}

{{/*
Fails where .value, which stands at .path, has a key or a shape that the JSON Schema .schema does not have.
.verbatim says that graft gets the file's own text, in which a number keeps its digits.
*/}}
{{- define "graft.checkShape" -}}
{{- $types := .schema.type | default list}}
{{- $found := get (dict "map" "object" "slice" "array" "invalid" "null") (kindOf .value) | default "scalar"}}
{{- $wanted := ternary "object" (ternary "array" "scalar" (has "array" $types)) (has "object" $types)}}
{{- $anyValue := and (has "object" $types) (has "string" $types)}}
{{- if and $types (not $anyValue) (ne $found "null") (ne $found $wanted)}}
  {{- $words := dict "object" "keys and values" "array" "a list" "scalar" "one value"}}
  {{- fail (printf "%s: expected %s, found %s" .path (get $words $wanted) (get $words $found))}}
{{- end}}
{{- if and (has "string" $types) (not .verbatim)}}{{include "graft.checkText" .}}{{end}}
{{- if kindIs "map" .value}}
  {{- $known := .schema.properties | default dict}}
  {{- range $key, $value := .value}}
    {{- $schema := get $known $key | default $.schema.additionalProperties}}
    {{- if $schema}}
      {{- $path := printf "%s.%s" $.path $key}}
      {{- include "graft.checkShape" (dict "path" $path "value" $value "schema" $schema "verbatim" $.verbatim)}}
    {{- else if $known}}
      {{- fail (printf "%s.%s: no such key; there are %s" $.path $key (keys $known | sortAlpha | join ", "))}}
    {{- end}}
  {{- end}}
{{- else if and (kindIs "slice" .value) .schema.items}}
  {{- range $i, $value := .value}}
    {{- $path := printf "%s[%d]" $.path $i}}
    {{- include "graft.checkShape" (dict "path" $path "value" $value "schema" $.schema.items "verbatim" $.verbatim)}}
  {{- end}}
{{- end}}
{{- end}}

{{/* Checks what values.schema.json cannot explain. Helm drops the default of a key that is left empty. */}}
{{- define "graft.checkValues" -}}
{{- $needed := dict "replicas" .replicas "shutdownGraceSeconds" .shutdownGraceSeconds "image.repository" (.image).repository}}
{{- range $key, $value := $needed}}
  {{- if kindIs "invalid" $value}}{{fail (printf "%s is empty; give a value, or remove the key to get the default" $key)}}{{end}}
{{- end}}
{{- include "graft.checkText" (dict "path" "image.tag" "value" .image.tag)}}
{{- range $i, $variable := .env}}
  {{- include "graft.checkText" (dict "path" (printf "env[%d].value" $i) "value" $variable.value)}}
{{- end}}
{{- range list "app.kubernetes.io/name" "app.kubernetes.io/instance"}}
  {{- if hasKey ($.podLabels | default dict) .}}{{fail (printf "podLabels: the chart finds its pods by %s; use another label" .)}}{{end}}
{{- end}}
{{- end}}

{{/* Checks the providers and modules, and gives, as JSON, the API groups that theirs end in and the architectures that all can run on. */}}
{{- define "graft.providers" -}}
{{- if not .Values.providers}}{{fail "providers: name at least one; `helm show values` has an example"}}{{end}}
{{- $schema := .Files.Get "files/graft.schema.json" | fromJson}}
{{- $groups := list}}
{{- $archs := list "amd64" "arm64"}}
{{- range $name, $provider := .Values.providers}}
  {{- $config := include "graft.text" $provider.config | fromYaml}}
  {{- with $config.Error}}{{fail (printf "providers.%s.config: %s" $name .)}}{{end}}
  {{- $path := printf "providers.%s.config" $name}}
  {{- include "graft.checkShape" (dict "path" $path "value" $config "schema" $schema "verbatim" (kindIs "string" $provider.config))}}
  {{- $source := $config.provider | default dict}}
  {{- if not (or $source.source $source.path)}}
    {{- fail (printf "providers.%s.config: set provider.source, such as hashicorp/%s" $name $name)}}
  {{- end}}
  {{- $exact := regexMatch `^v?\d+\.\d+\.\d+(-[\w.]+)?$` (toString $source.version)}}
  {{- if not (or $provider.lock $exact $source.path)}}
    {{- fail (printf "providers.%s: give a lock, or a whole version such as \"1.2.0\", or each pod may fetch another release" $name)}}
  {{- end}}
  {{- with $provider.lock}}
    {{- $lock := include "graft.text" . | fromYaml}}
    {{- with $lock.Error}}{{fail (printf "providers.%s.lock: %s" $name .)}}{{end}}
    {{- include "graft.checkText" (dict "path" (printf "providers.%s.lock.version" $name) "value" $lock.version)}}
    {{- range $arch := $archs}}
      {{- if not (hasKey ($lock.hashes | default dict) (printf "linux_%s" $arch))}}{{$archs = without $archs $arch}}{{end}}
    {{- end}}
    {{- if not $archs}}
      {{- fail (printf "providers.%s.lock has no hash for the nodes; run `graft init --platform linux_amd64 --platform linux_arm64`" $name)}}
    {{- end}}
  {{- end}}
  {{- if ne ($source.name | default $name) $name}}
    {{- fail (printf "providers.%s: the key must be the provider's name in API groups, %s" $name $source.name)}}
  {{- end}}
  {{- /* Only the schema has the prefix of the types. It is the source's last part, or its start, as in google-beta. */}}
  {{- $type := $source.source | default "" | base | lower}}
  {{- if and $source.source (not $source.name) (not (hasPrefix (print $name "-") (print $type "-")))}}
    {{- fail (printf "providers.%s: the key must be the provider's name in API groups; rename it to %s, or set config.provider.name: %[1]s" $name $type)}}
  {{- end}}
  {{- $domain := $config.domain | default "graft.dev"}}
  {{- $groups = concat $groups (list (printf ".%s.m.%s" $name $domain) (printf ".%s.%s" $name $domain))}}
{{- end}}
{{- range $name, $module := .Values.modules}}
  {{- $config := fromYaml $module.config}}
  {{- with $config.Error}}{{fail (printf "modules.%s.config: %s" $name .)}}{{end}}
  {{- include "graft.checkShape" (dict "path" (printf "modules.%s.config" $name) "value" $config "schema" $schema "verbatim" true)}}
  {{- $kind := ($config.module).kind | default "" | toString}}
  {{- if ne (lower $kind) $name}}
    {{- fail (printf "modules.%s: the key must be config's module.kind in lower case, and that is %q" $name $kind)}}
  {{- end}}
  {{- $lock := fromYaml $module.lock}}
  {{- if ne (toString $lock.kind) $kind}}{{fail (printf "modules.%s.lock is not the lock of the kind %s" $name $kind)}}{{end}}
  {{- /* A pod can fetch an archive that is missing, but has neither git nor the folder. */}}
  {{- range $lock.revisions}}{{range .sources}}
    {{- $file := sha256sum .hash | trunc 16}}
    {{- if and (not (hasKey ($module.packages | default dict) $file)) (regexMatch `^(\.|/|git::|git@|github\.com/)` .source)}}
      {{- fail (printf "modules.%s.packages.%s: give graft.modules/%[2]s.zip in base64; a pod cannot fetch it" $name $file)}}
    {{- end}}
  {{- end}}{{end}}
  {{- $groups = append $groups (printf ".modules.m.%s" ($config.domain | default "graft.dev")) | uniq}}
{{- end}}
{{- dict "groups" $groups "archs" $archs | toJson}}
{{- end}}
