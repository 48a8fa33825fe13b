package modules

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/apply"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/builtin"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// BuiltInRelease is what records say of the provider of terraform_data.
var BuiltInRelease = record.Provider{Fingerprint: "graft"}

// BuiltInResolver returns the resolver of the provider of terraform_data.
var BuiltInResolver = sync.OnceValue(func() *inputs.Resolver {
	api, err := kind.New(&config.Config{ModulesOnly: true}, builtin.Schema())
	if err != nil {
		panic(err) // both arguments are constants
	}
	return &inputs.Resolver{API: api, Source: noConfigs{}, Pool: builtin.Pool{}}
})

// noConfigs is the source of a provider that has no kinds in the cluster, and so reads nothing else.
type noConfigs struct{ inputs.Source }

func (noConfigs) Config(context.Context, *kind.ConfigKind, types.NamespacedName) (*managed.Config, error) {
	return nil, nil
}

func (r *Runner) records() *record.Store { return r.Providers[module.BuiltIn].Records }

// provided is a type with its provider.
type provided struct {
	*apply.Applier
	kind *kind.Kind
}

func (r *Runner) typeOf(source, typeName string) (provided, error) {
	p := r.Providers[source]
	if p == nil {
		return provided{}, fmt.Errorf("the provider %s does not run in this process; give graft its project with --config", source)
	}
	k, err := p.Observer.Resolver.API.Type(typeName)
	return provided{p, k}, err
}

// typeOfRecord returns the type that a record's state has, which moved may since have changed in the module.
func (r *Runner) typeOfRecord(e *record.Entry) (provided, error) {
	return r.typeOf(r.sourceOf(e), e.Record.TerraformName)
}

// sourceOf returns the source of a record's provider, or else its name.
func (r *Runner) sourceOf(e *record.Entry) string {
	for _, source := range slices.Sorted(maps.Keys(r.Providers)) {
		if r.Providers[source].Provider == e.Provider {
			return source
		}
	}
	return e.Provider
}

// changeType carries out a moved block that leads to another type. The record is saved with the rest of what is learnt.
func (r *run) changeType(a *attempt, o *observe.Observation) error {
	stored := o.Stored
	if stored == nil || !stored.Record.IsFor(o.Subject) || stored.Record.TerraformName == o.TerraformName ||
		!stored.Record.Holds() {
		return nil
	}
	return a.Observer.ChangeType(r.ctx, o, module.FullSource(r.sourceOf(stored)), stored.Provider != a.Provider)
}

// SetAside returns the observer's applier and the kind with which to read a state that an instance has set aside.
func (r *Runner) SetAside(e *record.Entry) (*apply.Applier, *kind.Kind, error) {
	p, err := r.typeOfRecord(e)
	return p.Applier, p.kind, err
}

// isStateOnly says whether the resource of an instance has no service behind it.
func (r *run) isStateOnly(e *entry) bool { return dialect.Of(e.address.Type()).StateOnly }

func (r *run) configRef(p *apply.Applier, name string) (ref record.Ref, err error) {
	r.locked(func() { ref, err = ConfigRef(p.Observer.Resolver, r.source.Object, name) })
	return ref, err
}

func (r *run) checkConfigs(tree *module.Tree) error {
	resolvers := map[string]*inputs.Resolver{}
	for source, p := range r.Providers {
		resolvers[source] = p.Observer.Resolver
	}
	if err := CheckConfigScopes(tree, r.source.Object, resolvers); err != nil {
		return problem.New(managed.ReasonConfigUnavailable, "%v", err)
	}
	if current, _ := r.Kind.Module.Current().Load(); tree != current {
		return nil
	}
	if err := CheckConfigNames(tree, r.source.Object); err != nil {
		return problem.New(managed.ReasonInvalidSpec, "%v", err)
	}
	return nil
}
