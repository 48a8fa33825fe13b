package modules

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// VariablesUnder returns the values for a revision, from those for the current one. A spec has no place for a variable
// that the current revision has dropped or retyped, so that keeps the value with which it was last applied.
func VariablesUnder(m *kind.Module, tree *module.Tree, current map[string]cty.Value, own *record.Module) map[string]cty.Value {
	outdated := m.Outdated(tree)
	if len(outdated) == 0 {
		return current
	}
	values := maps.Clone(current)
	for _, name := range outdated {
		delete(values, name)
		if v, err := ctyjson.Unmarshal(own.Variables[name], cty.DynamicPseudoType); err == nil {
			if values[name] = v; slices.Contains(own.MarkedVariables, name) {
				values[name] = v.Mark(expression.Private)
			}
		}
	}
	return values
}

func (r *run) variablesUnder(tree *module.Tree) map[string]cty.Value {
	return VariablesUnder(r.Kind.Module, tree, r.variables, &r.applied)
}

// learnAppliedSecrets masks the secrets among the values that variablesUnder may take from the record.
func (r *run) learnAppliedSecrets() {
	tree, err := r.Kind.Module.TreeOf(r.applied.Revision)
	if err != nil {
		return
	}
	values := r.variablesUnder(tree)
	for _, name := range r.Kind.Module.Outdated(tree) {
		if plain, marks := values[name].Unmark(); len(marks) > 0 {
			r.own.Screen.Secrets.AddValue(plain)
		}
	}
}
