// Package kind presents one Terraform resource type as one Kubernetes kind: it puts together its names, its
// field tree, its versions, its CRD and its codec, each of which is made by a package beside this one.
package kind

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/history"
	"github.com/graft-k8s/graft/internal/api/naming"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/parallel"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// API is all the kinds that are served for one provider. It is safe for concurrent use.
type API struct {
	// Name is the provider's name in API groups, such as vault.
	Name string
	// Kinds holds resource types, then data sources, then ephemeral resources, each by Terraform name.
	// A namespaced kind comes before its cluster-scoped twin.
	Kinds   []*Kind
	Configs []*ConfigKind

	// group ends the group of every cluster-scoped kind.
	group  string
	byType map[scopedType]*Kind
	// unserved builds the kinds that Type returns for other types, and built holds them by Terraform name.
	unserved kindBuilder
	built    sync.Map
}

type scopedType struct {
	terraformName string
	namespaced    bool
}

// New builds the kinds that cfg selects, and checks cfg against the provider's schema.
func New(cfg *config.Config, p *tfschema.Provider) (*API, error) { return NewReleased(cfg, p, nil) }

// NewReleased is New for a project that has released some of its kinds. Those keep their names and shapes.
func NewReleased(cfg *config.Config, p *tfschema.Provider, releases history.Releases) (*API, error) {
	all := p.TypeNames()
	selected, faults := selectTypes(cfg, all)
	faults.Add(checkTypeNames(cfg, p, all)...)
	released, err := releases.Read(cfg, all, selected)
	if err != nil {
		return nil, err
	}
	names, clashes := naming.Assign(history.WithReleasedNames(cfg, released), all, selected)
	faults.Add(clashes...)
	if faults.Err() != nil {
		return nil, faults
	}

	a := &API{Name: cmp.Or(cfg.Provider.Name, providerName(all)), byType: map[scopedType]*Kind{}}
	b := kindBuilder{config: cfg, provider: p, providerName: a.Name, released: released}
	build := func(terraformName string) ([]*Kind, error) { return b.build(terraformName, *names[terraformName]) }
	kinds, kindsErr := parallel.Map(context.Background(), selected, build, parallel.AllErrors())
	a.Configs, err = b.configKinds()
	if err := errors.Join(err, kindsErr); err != nil {
		return nil, err
	}
	a.unserved = b.forModules()
	a.Kinds, a.group = slices.Concat(kinds...), b.rootGroup(false)
	for _, k := range a.Kinds {
		a.byType[scopedType{k.TerraformName, k.Namespaced}] = k
	}
	return a, nil
}

// Group returns the API group that tells this provider and domain from any other, such as vault.graft.dev.
func (a *API) Group() string { return a.group }

// Schema returns the provider's whole schema, with the types that are not served.
func (a *API) Schema() *tfschema.Provider { return a.unserved.provider }

// Lookup returns the kind that serves a Terraform type in a scope, or nil. A data source is data.<type>.
func (a *API) Lookup(terraformName string, namespaced bool) *Kind {
	return a.byType[scopedType{terraformName, namespaced}]
}

// Type returns the kind by which a module works with any of the provider's types, whether that is served or not.
// It has no CRD, and none of the settings that shape a spec: a module's configuration is complete as it is.
func (a *API) Type(terraformName string) (*Kind, error) {
	if k, ok := a.built.Load(terraformName); ok {
		return k.(*Kind), nil
	}
	names, _ := naming.Assign(&config.Config{}, []string{terraformName}, []string{terraformName})
	kinds, err := a.unserved.build(terraformName, *names[terraformName])
	if err != nil {
		return nil, err
	}
	k, _ := a.built.LoadOrStore(terraformName, kinds[0])
	return k.(*Kind), nil
}

// forModules returns a builder that keeps only what graft.yaml says of the resources themselves.
func (b kindBuilder) forModules() kindBuilder {
	plain := &config.Config{Domain: b.config.Domain, File: b.config.File, Resources: map[string]config.Resource{}}
	for name, r := range b.config.Resources {
		fields := map[string]config.Field{}
		for path, f := range r.Fields {
			if f.Sensitive {
				fields[path] = config.Field{Sensitive: true}
			}
		}
		plain.Resources[name] = config.Resource{Fields: fields, Timeouts: r.Timeouts}
	}
	return kindBuilder{config: plain, provider: b.provider, providerName: b.providerName}
}

// checkTypeNames checks the names in the settings of all types, also of those that are not selected.
func checkTypeNames(cfg *config.Config, p *tfschema.Provider, all []string) (faults diag.List) {
	known := make(map[string]bool, len(all))
	for _, name := range all {
		known[name] = true
	}
	check := func(name string, keys ...string) {
		if !known[name] {
			d := diag.Setting(cfg, keys, "the provider has no type %q", name)
			d.Suggestion = suggestType(name, all)
			faults.Add(d)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Resources)) {
		check(name, "resources", name)
		for path, ref := range cfg.Resources[name].References {
			if !p.IsForeign(ref.TerraformName) {
				check(ref.TerraformName, "resources", name, "references", path, "terraformName")
			}
		}
	}
	return faults
}
