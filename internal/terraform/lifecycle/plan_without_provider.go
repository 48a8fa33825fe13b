package lifecycle

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// PlanWithoutProvider returns what can be said of a create without asking the provider. It cannot be applied.
// Its changes are what the configuration sets, and whatever that leaves out is unknown in Planned.
func PlanWithoutProvider(schema *tfschema.Schema, config cty.Value) *Plan {
	stored := normalize(schema.Block, config)
	return &Plan{
		Action:  Create,
		Planned: unknownWhereUnset(schema.Block, stored),
		Changes: changes(schema.Block, schema.Block.Empty(), stored, nil),
	}
}

// unknownWhereUnset includes attributes that are not computed, as the SDK has defaults for those too.
func unknownWhereUnset(b *tfschema.Block, v cty.Value) cty.Value {
	return rewrite(b, v, func(f field, v cty.Value) cty.Value {
		switch {
		case f.writeOnly():
		case f.omitted(v):
			return cty.UnknownVal(v.Type())
		case f.inner != nil:
			return f.mapObjects(v, func(_, object cty.Value) cty.Value { return unknownWhereUnset(f.inner, object) })
		}
		return v
	})
}
