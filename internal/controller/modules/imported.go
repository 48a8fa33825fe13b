package modules

import (
	"maps"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/evaluate"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// NewList returns the list of an object whose instances come from a Terraform state, under the current revision. Each
// must get a record, with the list's ID as its UID and token. secret names what of the spec holds a secret.
func NewList(
	k *kind.Kind, object record.Ref, instances []module.Address, variables map[string]cty.Value, secret []string,
) record.Module {
	l, _ := openList(&record.Record{Subject: record.Subject{Object: object}}) // a new one has no fault
	current := k.Module.Current()
	tree, _ := current.Load() // that never fails for the current revision
	for _, a := range instances {
		i := record.ModuleInstance{Address: a.String(), Name: object.Name + "/" + a.String(), Recorded: true}
		l.entries[i.Address] = &entry{ModuleInstance: i, address: a}
	}
	l.describeBlocks(tree, &evaluate.Result{}, true)
	variables = maps.Clone(variables)
	for name, v := range variables {
		if !v.IsNull() && leadsInto(secret, name) {
			variables[name] = v.Mark(expression.Private)
		}
	}
	l.setRevision(current.ID, tree)
	l.SecretVariables = secret
	l.Variables, l.MarkedVariables = storedVariables(tree, variables)
	return l.stored()
}
