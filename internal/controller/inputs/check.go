package inputs

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/expression"
)

// Checked is what can be said of a spec's references and expressions without reading anything.
type Checked struct {
	// Values are those of spec.valuesFrom. What comes from other objects is unknown.
	Values []codec.Value
	Faults diag.List
	// Foreign are the uses of types that this process does not serve.
	Foreign []ForeignType
}

// ForeignType is the use of a type that this process does not serve.
type ForeignType struct {
	Path, TerraformName string
	// Pos is zero outside an expression.
	Pos expression.Pos
	// Suggestion is advice in case that no process does.
	Suggestion string
}

// Check checks the expressions and dependsOn of an object.
func (r *Resolver) Check(ctx context.Context, k *kind.Kind, obj *managed.Object) Checked {
	in := r.newSpecReader(ctx, Request{Kind: k, Object: obj})
	in.static = true
	values := in.values(k.Reconcile.Tree(), obj.Spec.ValuesFrom)
	in.await(obj.Spec.DependsOn)
	in.checkIgnored()
	in.checkMovedFrom()
	in.connectionData(&obj.Spec, cty.UnknownVal(k.Schema.Block.Type()))
	return Checked{values, in.faults, in.foreign}
}

// CheckConfig checks the expressions of a configuration in that namespace.
func (r *Resolver) CheckConfig(ctx context.Context, k *kind.ConfigKind, namespace string, items []managed.ValueFrom) Checked {
	in := r.newEvaluator(ctx, namespace, nil)
	in.static, in.forConfig, in.unstored = true, true, true
	values := in.values(k.Tree(), items)
	return Checked{values, in.faults, in.foreign}
}

// unknownOfType returns an unknown value of the type that a name has.
func (r *evaluator) unknownOfType(at location, name expression.Name, pos expression.Pos) cty.Value {
	if !name.IsResource() {
		return cty.UnknownVal(cty.Map(cty.String))
	}
	namespaced := r.namespace != "" || r.forConfig && at.namespace != ""
	if kinds := r.resolver.kindsOf(name.Type, namespaced); len(kinds) > 0 {
		return cty.UnknownVal(kinds[0].Schema.Block.Type())
	}
	if len(r.foreign) < maxForeign {
		r.foreign = append(r.foreign, ForeignType{at.path, name.Type, pos, r.suggest(name.Type)})
	}
	return cty.DynamicVal
}

// maxForeign bounds the work of finding suggestions.
const maxForeign = 32

// typeNames returns all that may stand first in a name.
func (r *Resolver) typeNames() []string {
	names := []string{expression.Secret, expression.ConfigMap}
	for _, provider := range r.providers() {
		for _, k := range provider.API.Kinds {
			names = append(names, k.TerraformName)
		}
	}
	return names
}

func (r *evaluator) suggest(terraformName string) string {
	names := r.resolver.typeNames()
	if slices.Contains(names, terraformName) && r.forConfig {
		return "for an object in a namespace, set namespace"
	}
	return diag.DidYouMean(terraformName, names)
}
