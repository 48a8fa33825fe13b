// Package roles works out the RBAC rules that depend on a provider's kinds: graft's own, and those of the people
// who view, edit and approve objects.
//
// A rule names all of a provider's groups with all of its plurals, since a rule for each group would be too large
// for kubectl to apply. That grants no more, as long as those groups hold only the provider's kinds.
package roles

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/graft-k8s/graft/internal/api/kind"
)

// namesPerRule keeps a role of one rule under the 256 KiB that kubectl apply can put in an annotation.
const namesPerRule = 1000

// Role is a ClusterRole's name and rules.
type Role struct {
	Name  string
	Rules []rbacv1.PolicyRule
}

// CRDs are names of definitions: a plural, a dot and a group.
type CRDs []string

// All returns the CRDs of a provider's kinds and configurations.
func All(api *kind.API) CRDs {
	crds := managed(api)
	for _, c := range api.Configs {
		crds = append(crds, c.Plural+"."+c.Group)
	}
	return crds
}

func managed(api *kind.API) (crds CRDs) {
	for _, k := range api.Kinds {
		crds = append(crds, k.Plural+"."+k.Group)
	}
	return crds
}

// Groups returns the API groups of a provider's kinds, sorted.
func Groups(api *kind.API) []string { return managed(api).allow("").APIGroups }

// Reconcile lets graft reconcile the objects of the CRDs.
func (c CRDs) Reconcile() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{c.allow("", "get", "list", "watch", "patch"), c.allow("/status", "patch")}
}

// Install lets graft change the CRDs, and no others.
func (c CRDs) Install() (rules []rbacv1.PolicyRule) {
	for names := range slices.Chunk(sortedSet(c), namesPerRule) {
		rules = append(rules, rbacv1.PolicyRule{
			APIGroups: []string{apiextensionsv1.GroupName}, Resources: []string{"customresourcedefinitions"},
			Verbs: []string{"update", "patch"}, ResourceNames: names,
		})
	}
	return rules
}

func (c CRDs) allow(subresource string, verbs ...string) rbacv1.PolicyRule {
	var groups, resources []string
	for _, name := range c {
		plural, group, _ := strings.Cut(name, ".")
		groups, resources = append(groups, group), append(resources, plural+subresource)
	}
	return rbacv1.PolicyRule{APIGroups: sortedSet(groups), Resources: sortedSet(resources), Verbs: verbs}
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// ControllerName names the role of graft itself for one provider.
func ControllerName(prefix string, api *kind.API) string {
	return prefix + "-" + api.Name + "-controller"
}

// ForPeople returns the roles of viewers, editors and approvers. None covers provider configurations.
// A plan is approved through the status, so editors have no right to that, and approvers none to the spec.
func ForPeople(prefix string, api *kind.API) []Role {
	crds, name := managed(api), prefix+"-"+api.Name
	if len(crds) == 0 {
		// The provider is for modules alone, and the API server takes no rule without a resource.
		return []Role{{Name: name + "-viewer"}, {Name: name + "-editor"}, {Name: name + "-approver"}}
	}
	read := crds.allow("", "get", "list", "watch")
	// No such subresource is served. The admission policy for Crossplane asks for the right to it.
	approval := rbacv1.PolicyRule{APIGroups: read.APIGroups, Resources: []string{"*/approval"}, Verbs: []string{"patch"}}
	return []Role{
		{name + "-viewer", []rbacv1.PolicyRule{read}},
		{name + "-editor", []rbacv1.PolicyRule{
			crds.allow("", "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"),
		}},
		{name + "-approver", []rbacv1.PolicyRule{read, crds.allow("/status", "get", "patch"), approval}},
	}
}
