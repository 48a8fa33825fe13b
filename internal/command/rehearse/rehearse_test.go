package rehearse

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestCompositions(t *testing.T) {
	c := parse(t, `
kind: Composition
metadata: {name: c}
spec:
  pipeline:
  - step: fixed
    input:
      patchSets:
      - {name: s, patches: [{type: ToEnvironmentFieldPath, fromFieldPath: spec.forProvider.inSet}]}
      resources:
      - name: role
        base: {apiVersion: auth.acme.io/v1, spec: {forProvider: {name: a, backendSelector: {}}}}
        patches:
        - {fromFieldPath: spec.tags, toFieldPath: spec.forProvider.tags}
        - {type: PatchSet, patchSetName: s}
        - {type: ToCompositeFieldPath, fromFieldPath: spec.forProvider.name}
        - {type: ToCompositeFieldPath, fromFieldPath: "spec.forProvider.tags[a]"}
        - {type: ToCompositeFieldPath, fromFieldPath: status.atProvider.id}
        - {type: CombineToComposite, combine: {variables: [{fromFieldPath: spec.forProvider.backend}]}}
        connectionDetails: [{fromFieldPath: spec.forProvider.tagsAll}]
      - name: foreign
        base: {apiVersion: other.io/v1}
        patches: [{type: ToCompositeFieldPath, fromFieldPath: spec.forProvider.x}]
  - step: text
    input:
      template: |
        spec: {forProvider: {name: a}}
        a: {{ dig "resource" "spec" "forProvider" "path" "" $r }}
        b: {{ $r.resource.spec.forProvider.path }}
`)
	found := checkComposition(c, sets.New("auth.acme.io"))
	expect.Equal(t, "the number of findings in "+strings.Join(found, "\n"), len(found), 5)
	expect.Contains(t, strings.Join(found, "\n"), "step fixed, resource role: nothing sets spec.forProvider.backend;",
		"forProvider.inSet", "read status.atProvider.tagsAll", `"a: {{ dig`, `"b: {{ $r`)
	expect.Equal(t, "the findings for another provider", len(checkComposition(c, sets.New("kv.acme.io"))), 0)
}

func TestReferencesToOtherNamespaces(t *testing.T) {
	for forProvider, want := range map[string]bool{
		"mountRef: {name: a, namespace: other}": true, "rule: [{idRefs: [{namespace: other}]}]": true,
		"mountRef: {name: a, namespace: own}": false, "tags: {namespace: other}": false,
	} {
		obj := parse(t, "{metadata: {namespace: own}, spec: {forProvider: {"+forProvider+"}}}")
		expect.Equal(t, "whether it crosses with "+forProvider, refersElsewhere(obj), want)
	}
}
