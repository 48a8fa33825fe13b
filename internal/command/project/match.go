package project

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	goversion "github.com/hashicorp/go-version"

	"github.com/graft-k8s/graft/internal/terraform/module"
)

// Serving returns the one of the providers that stands for a source in a module, or nil. That is the one with the same
// source, or else with the same name: a binary has no source, and a fork has another.
func Serving(providers []*Project, source string) *Project {
	name := path.Base(source)
	for _, matches := range []func(*Project) bool{
		func(p *Project) bool { return p.hasSource(source) },
		func(p *Project) bool { return providerType(p.Config.Provider) == name },
		func(p *Project) bool { return p.API.Name == name },
	} {
		if i := slices.IndexFunc(providers, func(p *Project) bool { return p.Module == nil && matches(p) }); i >= 0 {
			return providers[i]
		}
	}
	return nil
}

func (p *Project) hasSource(source string) bool {
	return strings.HasSuffix("/"+strings.ToLower(p.Config.Provider.Source), "/"+source)
}

// Needed returns, for a module, the providers by their sources in any revision that can be loaded.
func (p *Project) Needed(providers []*Project) map[string]*Project {
	if p.Module == nil {
		return nil
	}
	bySource := map[string]*Project{}
	for _, revision := range p.API.Module().Module.Revisions {
		tree, err := revision.Load()
		if err != nil {
			continue // an object that is under it says so
		}
		for _, needed := range tree.Providers {
			if serving := Serving(providers, needed.Source); serving != nil {
				bySource[needed.Source] = serving
			}
		}
	}
	return bySource
}

// ErrUnmet is wrapped when the providers do not have what a module needs.
var ErrUnmet = errors.New("the providers do not meet the needs of the module")

// CheckNeeds says what a module's current revision needs that the providers lack. It returns nil for a provider.
func (p *Project) CheckNeeds(providers []*Project) error {
	if p.Module == nil {
		return nil
	}
	var faults []string
	for _, needed := range p.Module.Tree.Providers {
		if serving := Serving(providers, needed.Source); serving != nil {
			faults = append(faults, serving.lacks(needed)...)
		} else {
			faults = append(faults, fmt.Sprintf("give graft the provider %s, with --config or --provider", needed.Source))
		}
	}
	if len(faults) == 0 {
		return nil
	}
	slices.Sort(faults)
	return fmt.Errorf("%w %s: %s", ErrUnmet, p.Config.Module.Kind, strings.Join(slices.Compact(faults), "; "))
}

func (p *Project) lacks(needed *module.Provider) (faults []string) {
	// A fork has version numbers of its own.
	if version, err := goversion.NewVersion(p.Version); err == nil && (p.Config.Provider.Source == "" || p.hasSource(needed.Source)) {
		for _, text := range needed.Versions {
			if constraint, err := goversion.NewConstraint(text); err == nil && !constraint.Check(version.Core()) {
				faults = append(faults, fmt.Sprintf("provider %s has version %s, which is not %s", p.API.Name, p.Version, text))
			}
		}
	}
	for _, name := range needed.Types {
		if _, err := p.Schema.Type(name); err != nil {
			faults = append(faults, fmt.Sprintf("provider %s has no type %s", p.API.Name, name))
		}
	}
	return faults
}

// CheckAllNeeds is CheckNeeds for projects that are to run together.
func CheckAllNeeds(projects []*Project) error {
	var errs []error
	for _, p := range projects {
		errs = append(errs, p.CheckNeeds(projects))
	}
	return errors.Join(errs...)
}
