package provider

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/diag"
)

// Scope picks some of a provider's kinds. The zero value is All.
type Scope struct {
	groups        []string
	terraformName string
	// empty is a provider's share of a scope that has only others' kinds.
	empty bool
}

// All is every kind of the provider.
func All() Scope { return Scope{} }

// Group is the kinds of API groups, each given in full or by its first label, such as "kv".
// The group of the provider's configurations, given in full, has no kinds to reconcile.
func Group(groups ...string) Scope { return Scope{groups: groups} }

// Kind is the kind that serves a Terraform type, such as "vault_mount" or "data.vault_policy_document".
func Kind(terraformName string) Scope { return Scope{terraformName: terraformName} }

// wanted returns the names that the scope was given; none stands for all kinds.
func (s Scope) wanted() []string {
	if s.terraformName != "" {
		return []string{s.terraformName}
	}
	return s.groups
}

// namesOf returns the names by which a scope of this sort picks a kind.
func (s Scope) namesOf(k *kind.Kind) []string {
	if s.terraformName != "" {
		return []string{k.TerraformName}
	}
	return []string{k.Group, k.GroupLabel()}
}

// known returns the names that a scope of this sort may have for a provider.
func (s Scope) known(p *Provider) (names []string) {
	for _, k := range p.project.API.Kinds {
		names = append(names, s.namesOf(k)...)
	}
	if s.terraformName == "" {
		for _, c := range p.project.API.Configs {
			names = append(names, c.Group)
		}
	}
	return names
}

// check refuses a name that none of the providers knows.
func (s Scope) check(providers []*Provider) error {
	var known []string
	for _, p := range providers {
		known = append(known, s.known(p)...)
	}
	denial, what := "no provider serves the", "API group"
	if len(providers) == 1 {
		denial = "provider " + providers[0].Name() + " serves no"
	}
	if s.terraformName != "" {
		what = "Terraform type"
	}
	var errs []error
	for _, name := range s.wanted() {
		if !slices.Contains(known, name) {
			message := fmt.Sprintf("%s %s %q", denial, what, name)
			errs = append(errs, diag.Diagnostic{Message: message, Suggestion: diag.DidYouMean(name, known)})
		}
	}
	return errors.Join(errs...)
}

// shareOf returns the provider's part of a scope that may also name other providers' kinds.
func (p *Provider) shareOf(s Scope) Scope {
	known := s.known(p)
	own := slices.DeleteFunc(slices.Clone(s.wanted()), func(name string) bool { return !slices.Contains(known, name) })
	switch {
	case len(own) == len(s.wanted()):
		return s
	case len(own) == 0:
		return Scope{empty: true}
	}
	return Group(own...)
}

// kinds returns the kinds in scope. A name that matches none is an error.
func (p *Provider) kinds(s Scope) ([]*kind.Kind, error) {
	all, wanted := p.project.API.Kinds, s.wanted()
	if s.empty {
		return nil, nil
	}
	if len(wanted) == 0 {
		return all, nil
	}
	picked := slices.DeleteFunc(slices.Clone(all), func(k *kind.Kind) bool {
		return !slices.ContainsFunc(s.namesOf(k), func(name string) bool { return slices.Contains(wanted, name) })
	})
	return picked, s.check([]*Provider{p})
}

func gvk(k *kind.Kind) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: k.Group, Version: k.Reconcile.Name, Kind: k.Kind}
}
