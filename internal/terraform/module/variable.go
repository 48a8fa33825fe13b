package module

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/graft-k8s/graft/internal/diag"
)

// Variable is a variable block.
type Variable struct {
	Name, Description string
	// Deprecated says what to use instead, if the variable is deprecated.
	Deprecated string
	// Type has the optional attributes as such. It is cty.DynamicPseudoType for any, and where no type is given.
	Type cty.Type
	// Untyped is set where no type is given.
	Untyped bool
	// Defaults are those of the optional attributes. It is nil if there are none.
	Defaults *typeexpr.Defaults
	// Default is of the variable's type. It is cty.NilVal if there is none.
	Default                        cty.Value
	Nullable, Sensitive, Ephemeral bool
	// Typed says that a type is given, even if that is any.
	Typed       bool
	Validations []*Condition
	Pos         diag.Pos
}

// Required reports whether a caller must give the variable a value.
func (v *Variable) Required() bool { return v.Default == cty.NilVal }

// Convert returns the value that the variable has when it is given one, or cty.NilVal for none. An error about a part
// of the value is a cty.PathError.
func (v *Variable) Convert(given cty.Value) (cty.Value, error) {
	switch absent := given == cty.NilVal; {
	case !v.Required() && (absent || given.IsNull() && !v.Nullable):
		return v.Default, nil
	case absent:
		return cty.NilVal, cty.Path{}.NewErrorf("a value is required")
	case given.IsNull() && !v.Nullable:
		return cty.NilVal, cty.Path{}.NewErrorf("it cannot be null")
	}
	return v.toType(given)
}

func (v *Variable) toType(given cty.Value) (cty.Value, error) {
	if v.Defaults != nil && !given.IsNull() {
		given = v.Defaults.Apply(given)
	}
	return convert.Convert(given, v.Type)
}

// reservedNames are the arguments and blocks that a module block has itself.
var reservedNames = []string{"source", "version", "providers", "count", "for_each", "lifecycle", "depends_on", "locals"}

func (d *decoder) variable(b *block) *Variable {
	v := &Variable{
		Name: b.labels[0], Description: d.text(b.take("description")), Deprecated: d.text(b.take("deprecated")),
		Type: cty.DynamicPseudoType, Nullable: d.flag(b.take("nullable"), true),
		Sensitive: d.flag(b.take("sensitive"), false), Ephemeral: d.flag(b.take("ephemeral"), false),
		Validations: d.conditions(b, "validation"), Pos: b.pos,
	}
	if slices.Contains(reservedNames, v.Name) {
		d.errs.Errorf(b.pos, "a variable cannot be named %s, which has a meaning in a module block", v.Name)
	}
	if a := b.take("type"); a != nil {
		v.Type, v.Defaults = d.variableType(a)
		v.Typed = true
	} else {
		v.Untyped = true
	}
	if a := b.take("default"); a != nil {
		var err error
		switch v.Default, err = v.toType(d.constant(a, cty.DynamicPseudoType)); {
		case err != nil:
			d.errs.Errorf(a.pos, "the default of %s is not of its type: %v", v.Name, err)
		case v.Default.IsNull() && !v.Nullable:
			d.errs.Errorf(a.pos, "the default of %s is null, but it is not nullable", v.Name)
		}
	}
	return v
}

func (d *decoder) variableType(a *argument) (cty.Type, *typeexpr.Defaults) {
	switch hcl.ExprAsKeyword(a.expr) {
	case "list":
		return cty.List(cty.DynamicPseudoType), nil
	case "map":
		return cty.Map(cty.DynamicPseudoType), nil
	}
	t, defaults, diags := typeexpr.TypeConstraintWithDefaults(a.expr)
	if d.addAll(a.pos.File, diags) {
		return cty.DynamicPseudoType, nil
	}
	return t, defaults
}
