{{- /*
Only a provider's schema tells its API groups, and RBAC has no patterns for groups. So these roles have no rules
here: graft writes them when it starts, and an upgrade of the release leaves them alone.
*/ -}}
{{- $name := include "graft.name" .}}
{{- $aggregateTo := dict "viewer" "view" "editor" "edit"}}
{{- range $provider, $_ := include "graft.projects" . | fromJson}}
{{- range $role := list "controller" "viewer" "editor" "approver"}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{$name}}-{{$provider}}-{{$role}}
  labels:
    {{- include "graft.labels" $ | nindent 4}}
    {{- if and ($.Values.rbac).aggregate (hasKey $aggregateTo $role)}}
    rbac.authorization.k8s.io/aggregate-to-{{get $aggregateTo $role}}: "true"
    {{- end}}
    {{- if eq $role "editor"}}
    rbac.crossplane.io/aggregate-to-crossplane: "true"
    {{- end}}
{{- end}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{$name}}-{{$provider}}-controller
  labels: {{- include "graft.labels" $ | nindent 4}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{$name}}-{{$provider}}-controller}
subjects:
- {kind: ServiceAccount, name: {{$name}}, namespace: {{$.Release.Namespace | quote}}}
{{- end}}
---
# Without this policy, the right to fill those roles would be the right to do anything.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{$name}}-roles
  labels: {{- include "graft.labels" . | nindent 4}}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [rbac.authorization.k8s.io], apiVersions: ["*"], resources: [clusterroles], operations: [UPDATE]}
  matchConditions:
  - name: by-graft
    expression: request.userInfo.username == "system:serviceaccount:{{.Release.Namespace}}:{{$name}}"
  variables:
  - name: own
    expression: {{(include "graft.providers" . | fromJson).groups | toJson | quote}}
  validations:
  - message: graft may change only the rules of its roles
    expression: '!has(object.aggregationRule) && object.metadata.?labels == oldObject.metadata.?labels'
  - messageExpression: '"graft may grant rights only on API groups and CRDs that end in " + variables.own.join(", ")'
    expression: |
      object.?rules.orValue([]).all(rule, has(rule.apiGroups) && (
        rule.apiGroups.all(group, variables.own.exists(ending, ("." + group).endsWith(ending))) ||
        rule.apiGroups == ["apiextensions.k8s.io"] && rule.resources == ["customresourcedefinitions"] &&
        size(rule.?resourceNames.orValue([])) > 0 &&
        rule.resourceNames.all(crd, variables.own.exists(ending, crd.endsWith(ending)))))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{$name}}-roles
  labels: {{- include "graft.labels" . | nindent 4}}
spec:
  policyName: {{$name}}-roles
  validationActions: [Deny]
