package expression

import (
	"math/big"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// collection is a node of which only items are taken, each of which then pays for itself. It keeps the cost of
// element(a.b[*].id, count.index) over all instances linear in their number.
type collection struct {
	*metered
	// exists is set if the node gives a part of a value that has been paid for.
	exists bool
	// constant is set if the node reads no varying name.
	constant bool
}

func (in *instrumenter) wrapCollection(node *hclsyntax.Expression) {
	if !in.inModule {
		in.wrapEach(node)
		return
	}
	c := &collection{}
	switch (*node).(type) {
	case *hclsyntax.ScopeTraversalExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.IndexExpr, *hclsyntax.AnonSymbolExpr:
		c.exists = true
	default:
		c.constant = !in.inTemplate && in.splats == 0 && !in.varies(*node)
	}
	uuids := in.uuids
	if in.wrapEach(node); in.err == nil {
		c.constant = c.constant && in.uuids == uuids
		c.metered, *node = (*node).(*metered), c
	}
}

func (in *instrumenter) varies(e hclsyntax.Expression) bool {
	return slices.ContainsFunc(e.Variables(), func(t hcl.Traversal) bool {
		return slices.Contains(in.varying, t.RootName())
	})
}

func (c *collection) Value(ctx *hcl.EvalContext) (v cty.Value, diags hcl.Diagnostics) {
	run := evaluationOf(ctx)
	v, cached := run.module.cache[c]
	switch {
	case cached:
	case c.exists:
		v, diags = c.Expression.Value(ctx)
	default:
		if v, diags = c.metered.Value(ctx); c.constant && len(diags) == 0 {
			run.module.cache[c] = v
		}
		return v, diags
	}
	run.at = c.at
	if run.pay(1); v.IsMarked() {
		run.secrets++
	}
	if v.Type().IsSetType() {
		run.payFor(v) // a set is sorted each time that it is read
	}
	return v, diags
}

// accessors are the functions that can answer without reading all of their first argument, which is known, not null
// and not marked. An accessor leaves all rare cases and errors to the function of the same name.
var accessors = map[string]func(from cty.Value, rest []cty.Value) (result cty.Value, ok bool){
	"length": func(from cty.Value, rest []cty.Value) (cty.Value, bool) {
		if len(rest) > 0 || !from.CanIterateElements() || from.Type().IsSetType() {
			return cty.NilVal, false
		}
		return cty.NumberIntVal(int64(from.LengthInt())), true
	},
	"element": func(from cty.Value, rest []cty.Value) (cty.Value, bool) {
		t := from.Type()
		if !t.IsListType() && !t.IsTupleType() || len(rest) != 1 || !isPlain(rest[0], cty.Number) || from.LengthInt() == 0 {
			return cty.NilVal, false
		}
		i, accuracy := rest[0].AsBigFloat().Int64()
		if i < 0 || accuracy != big.Exact {
			return cty.NilVal, false
		}
		return from.Index(cty.NumberIntVal(i % int64(from.LengthInt()))), true
	},
	"lookup": func(from cty.Value, rest []cty.Value) (cty.Value, bool) {
		if len(rest) == 0 || len(rest) > 2 || !isPlain(rest[0], cty.String) {
			return cty.NilVal, false
		}
		switch t, key := from.Type(), rest[0]; {
		case t.IsObjectType() && t.HasAttribute(key.AsString()):
			return from.GetAttr(key.AsString()), true
		case t.IsObjectType() && len(rest) == 2:
			return rest[1], true
		case !t.IsMapType():
			return cty.NilVal, false
		}
		return lookupInMap(from, rest[0], rest[1:])
	},
}

func lookupInMap(from, key cty.Value, fallback []cty.Value) (cty.Value, bool) {
	if len(fallback) > 0 {
		checkNumber(fallback[0])
	}
	v, err := lookup(append([]cty.Value{from, key}, fallback...))
	return v, err == nil
}

func isPlain(v cty.Value, t cty.Type) bool {
	return v.Type() == t && !v.IsMarked() && v.IsKnown() && !v.IsNull()
}
