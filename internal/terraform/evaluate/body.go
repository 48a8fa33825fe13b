package evaluate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// decoder makes the configuration of one instance.
type decoder struct {
	env *expression.Environment
	// keepsEphemeral is set if nothing of the configuration is stored.
	keepsEphemeral bool
	// marked is set once a marked value has been met.
	marked bool
}

func errorAt(pos diag.Pos, format string, args ...any) error {
	return diag.Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...)}
}

func (d *decoder) body(f *expression.Frame, body *module.Body, schema *tfschema.Block) (_ cty.Value, err error) {
	if err := d.env.Spend(declarationSteps + len(schema.Attributes) + len(schema.Blocks)); err != nil {
		return cty.NilVal, err
	}
	values, blocks := map[string]cty.Value{}, map[string][]*module.Block{}
	for _, a := range body.Arguments {
		switch attribute := schema.Attribute(a.Name); {
		case attribute != nil:
			values[a.Name], err = d.argument(f.At(f.Address+"."+a.Name), a, attribute)
		case a.AsBlocks != nil && schema.NestedBlock(a.Name) != nil:
			blocks[a.Name] = append(blocks[a.Name], a.AsBlocks...)
		default:
			err = unsupported(a.Pos, "argument", a.Name, schema)
		}
		if err != nil {
			return cty.NilVal, err
		}
	}
	for _, b := range body.Blocks {
		blocks[b.Type] = append(blocks[b.Type], b)
	}
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		if _, twice := values[name]; twice {
			return cty.NilVal, errorAt(blocks[name][0].Body.Pos, "%s is given both as an argument and as blocks", name)
		}
		if values[name], err = d.blocksOf(f, blocks[name], schema); err != nil {
			return cty.NilVal, err
		}
	}
	for _, a := range schema.Attributes {
		if _, set := values[a.Name]; !set && a.Required {
			return cty.NilVal, errorAt(body.Pos, "the argument %s is required", a.Name)
		} else if !set {
			values[a.Name] = cty.NullVal(a.Type)
		}
	}
	for _, b := range schema.Blocks {
		if _, set := values[b.Name]; !set {
			values[b.Name] = b.Empty()
		}
	}
	return cty.ObjectVal(values), nil
}

func unsupported(pos diag.Pos, noun, name string, schema *tfschema.Block) error {
	known := slices.Sorted(maps.Keys(schema.Type().AttributeTypes()))
	if slices.Contains(known, name) {
		return errorAt(pos, "%s cannot be given as %s", name, map[string]string{"argument": "an argument", "block": "a block"}[noun])
	}
	return diag.Diagnostic{
		Pos: pos, Message: "the provider has no " + noun + " " + name + " here", Suggestion: diag.DidYouMean(name, known),
	}
}

func (d *decoder) argument(f *expression.Frame, a *module.Argument, schema *tfschema.Attribute) (cty.Value, error) {
	v, err := f.Evaluate(a.Value.Compiled)
	if err != nil {
		return v, err
	}
	marked := v.ContainsMarked()
	d.marked = d.marked || marked
	switch v, err = convert.Convert(v, givenType(schema)); {
	case err != nil && marked:
		return v, errorAt(a.Pos, "%s must be of type %s", a.Name, schema.Type.FriendlyName())
	case err != nil:
		return v, errorAt(a.Pos, "%s has the wrong type: %s", a.Name, withPath(err))
	case !schema.Optional && !schema.Required && !v.IsNull():
		return v, errorAt(a.Pos, "%s cannot be set, as the provider decides it", a.Name)
	case marked && !d.keepsEphemeral && storesEphemeral(v, schema):
		return v, errorAt(a.Pos, "%s is stored, so it cannot have an ephemeral value", a.Name)
	}
	return v, nil
}

// givenType is an attribute's type, in which nested attributes that are not required can be left out.
func givenType(a *tfschema.Attribute) cty.Type {
	if a.Nested == nil {
		return a.Type
	}
	types, optional := map[string]cty.Type{}, []string(nil)
	for _, inner := range a.Nested.Block.Attributes {
		if types[inner.Name] = givenType(inner); !inner.Required {
			optional = append(optional, inner.Name)
		}
	}
	return a.Nested.Nesting.Of(cty.ObjectWithOptionalAttrs(types, optional))
}

// storesEphemeral says whether an ephemeral part of a value lies outside write-only attributes.
func storesEphemeral(v cty.Value, schema *tfschema.Attribute) bool {
	_, marks := v.UnmarkDeepWithPaths()
	return slices.ContainsFunc(marks, func(m cty.PathValueMarks) bool {
		a := schema
		for _, step := range m.Path {
			if step, ok := step.(cty.GetAttrStep); ok && !a.WriteOnly && a.Nested != nil {
				a = a.Nested.Block.Attribute(step.Name)
			}
		}
		_, ephemeral := m.Marks[expression.Ephemeral]
		return ephemeral && !a.WriteOnly
	})
}
