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
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/builtin"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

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
	for _, source := range slices.Sorted(maps.Keys(r.Providers)) {
		if r.Providers[source].Provider == e.Provider {
			return r.typeOf(source, e.Record.TerraformName)
		}
	}
	return r.typeOf(e.Provider, e.Record.TerraformName)
}

// SetAside returns the observer's applier and the kind with which to read a state that an instance has set aside.
func (r *Runner) SetAside(e *record.Entry) (*apply.Applier, *kind.Kind, error) {
	p, err := r.typeOfRecord(e)
	return p.Applier, p.kind, err
}

// configRef returns the configuration that the object gives a provider under the module's name for it.
func (r *run) configRef(p *apply.Applier, name string) (record.Ref, error) {
	obj := &managed.Object{}
	obj.Namespace = r.own.Object.Namespace
	if p != r.Providers[module.BuiltIn] {
		r.locked(func() { obj.Spec.ProviderConfigRef = r.source.Object.Spec.ProviderConfigRefs[name] })
	}
	ref, err := p.Observer.Resolver.ConfigOf(&kind.Kind{Namespaced: true}, obj)
	if err != nil {
		err = fmt.Errorf("spec.providerConfigRefs.%s.kind is neither ClusterProviderConfig nor ProviderConfig", name)
	}
	return ref, err
}

// checkConfigs refuses a tenant's configuration beside the platform's. The module could otherwise be made to carry
// what the one reads to a service of the tenant's, or the other way round.
func (r *run) checkConfigs(tree *module.Tree) error {
	var names []string
	byScope := map[bool]string{}
	for _, p := range tree.Providers {
		names = append(names, p.String())
		applier := r.Providers[p.Source]
		if applier == nil || len(p.Types) == 0 {
			continue
		}
		ref, err := r.configRef(applier, p.String())
		if err != nil {
			return problem.New(managed.ReasonConfigUnavailable, "%s", err)
		}
		if block := applier.Observer.Pool.Schema().Config().Block; len(block.Attributes)+len(block.Blocks) > 0 {
			byScope[ref.Namespace != ""] = p.String()
		}
	}
	if len(byScope) > 1 {
		return problem.New(managed.ReasonConfigUnavailable, "spec.providerConfigRefs: %s has a ProviderConfig and %s a "+
			"ClusterProviderConfig, but those of one object must all be of one kind.", byScope[true], byScope[false])
	}
	if current, _ := r.Kind.Module.Current().Load(); tree != current {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(r.source.Object.Spec.ProviderConfigRefs)) {
		// A misspelt name would put the resources into the default's account.
		if !slices.Contains(names, name) {
			return problem.New(managed.ReasonInvalidSpec, "%v", diag.Diagnostic{
				Path: "spec.providerConfigRefs", Message: fmt.Sprintf("the module uses no provider %q", name),
				Suggestion: diag.DidYouMean(name, names),
			})
		}
	}
	return nil
}
