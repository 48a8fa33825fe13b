# A plan is approved through an object's status, which Crossplane's own editor and admin roles may write.
# This leaves status.plan and status.answer to graft, and to those who may patch the subresource "approval", as graft's
# approver role may.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{.Name}}-approval
spec:
  matchConstraints:
    resourceRules:
    - operations: [UPDATE]
      apiVersions: ["*"]
      resources: ["*/status"]
      apiGroups:
{{- range .Groups}}
      - {{quote .}}
{{- end}}
  matchConditions:
  - name: not-graft
    expression: '!request.userInfo.username.startsWith("system:serviceaccount:{{.Namespace}}:")'
  validations:
  - message: only an approver may change status.plan or status.answer
    reason: Forbidden
    expression: |
      object.?status.?plan == oldObject.?status.?plan && object.?status.?answer == oldObject.?status.?answer ||
      authorizer.group(request.resource.group).resource(request.resource.resource).subresource("approval")
        .namespace(object.metadata.?namespace.orValue("")).name(request.name).check("patch").allowed()
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{.Name}}-approval
spec:
  policyName: {{.Name}}-approval
  validationActions: [Deny]
