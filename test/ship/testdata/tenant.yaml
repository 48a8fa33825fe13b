# Each member of a Tenant gets an Item with a generated secret, and a Named whose value is the Item's ID.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: tenants.lab.example.org}
spec:
  scope: Namespaced
  group: lab.example.org
  names: {kind: Tenant, plural: tenants}
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {members: {type: array, items: {type: string}}, note: {type: string}}}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: tenant}
spec:
  compositeTypeRef: {apiVersion: lab.example.org/v1, kind: Tenant}
  mode: Pipeline
  pipeline:
  - step: members
    functionRef: {name: function-go-templating}
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      kind: GoTemplate
      source: Inline
      inline:
        template: |
          {{ $tenant := .observed.composite.resource.spec }}
          {{ range $tenant.members }}
          ---
          apiVersion: ledger.ledger.m.upbound.io/v1alpha1
          kind: Item
          metadata:
            name: {{ . }}
            labels: {member: {{ . }}}
            annotations: {gotemplating.fn.crossplane.io/composition-resource-name: {{ . }}}
          spec:
            forProvider: {name: {{ . }}, tags: {note: {{ $tenant.note }}}}
            writeConnectionSecretToRef: {name: {{ . }}}
          ---
          apiVersion: ledger.ledger.m.upbound.io/v1alpha1
          kind: Named
          metadata:
            name: {{ . }}
            annotations: {gotemplating.fn.crossplane.io/composition-resource-name: {{ . }}-alias}
          spec:
            forProvider:
              name: {{ . }}-alias
              tags: {note: {{ $tenant.note }}}
              valueSelector: {matchControllerRef: true, matchLabels: {member: {{ . }}}}
          {{ end }}
