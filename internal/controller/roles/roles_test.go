package roles_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/roles"
)

func TestEditorsCannotApproveAndApproversCannotEdit(t *testing.T) {
	api := &kind.API{
		Name: "ledger", Kinds: []*kind.Kind{{Plural: "items", Group: "ledger.example"}},
		Configs: []*kind.ConfigKind{{Plural: "providerconfigs", Group: "ledger.example"}},
	}
	var patches []string
	for _, role := range roles.ForPeople("graft", api) {
		for _, rule := range role.Rules {
			if slices.Contains(rule.Resources, "providerconfigs") {
				t.Errorf("%s covers provider configurations", role.Name)
			}
			if slices.Contains(rule.Verbs, "patch") || slices.Contains(rule.Verbs, "update") {
				patches = append(patches, fmt.Sprint(role.Name, rule.Resources))
			}
		}
	}
	want := []string{"graft-ledger-editor[items]", "graft-ledger-approver[items/status]",
		"graft-ledger-approver[*/approval]"}
	if !slices.Equal(patches, want) {
		t.Errorf("these may write: %q, want %q", patches, want)
	}
}

func TestEachCRDIsInOneRuleOfBoundedSize(t *testing.T) {
	var crds roles.CRDs
	for i := range 2500 {
		crds = append(crds, fmt.Sprintf("kind%d.example", i%2200))
	}
	var sizes []int
	for _, rule := range crds.Install() {
		sizes = append(sizes, len(rule.ResourceNames))
	}
	if want := []int{1000, 1000, 200}; !slices.Equal(sizes, want) {
		t.Errorf("the rules have %v names, want %v", sizes, want)
	}
}
