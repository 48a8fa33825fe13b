package expression

import (
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// tryOrCan is try and can. Whether an expression fails may depend on a secret, so the result is
// sensitive if one was read on the way to a failure, or at all for can. A module's author is trusted, and
// gets Terraform's marks.
func (c *call) tryOrCan(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	run := evaluationOf(ctx)
	before, secret := run.secrets, false
	result, last := cty.False, hcl.Diagnostics(nil)
	for _, arg := range c.Args {
		var v cty.Value
		if v, last = arg.Value(ctx); !last.HasErrors() {
			result = c.succeeded(v)
			break
		}
		secret = run.secrets > before
	}
	if last.HasErrors() && c.name == "try" {
		return cty.DynamicVal, last
	}
	if run.module == nil && (secret || c.name == "can" && run.secrets > before) {
		result = result.Mark(Sensitive)
	}
	return result, nil
}

func (c *call) succeeded(v cty.Value) cty.Value {
	known := v.IsWhollyKnown()
	switch {
	case c.name == "can" && known:
		return cty.True
	case c.name == "can":
		return cty.UnknownVal(cty.Bool)
	case known:
		return v
	}
	// It may yet fail, once its unknown parts are known.
	_, marks := v.UnmarkDeep()
	return cty.DynamicVal.WithMarks(marks)
}

// maxTemplates bounds how deep templatestring may call itself.
const maxTemplates = 8

// render is templatestring. The template is paid for like the expression that calls it.
func (r *evaluation) render(template, variables cty.Value) (cty.Value, error) {
	switch t := variables.Type(); {
	case template.IsNull() || variables.IsNull():
		return cty.NilVal, errors.New("an argument is null")
	case !template.IsKnown() || !variables.IsKnown():
		return cty.DynamicVal, nil
	case !t.IsMapType() && !t.IsObjectType():
		return cty.NilVal, function.NewArgErrorf(1, "a map is required")
	case r.templates == maxTemplates:
		panic(limitExceeded(fmt.Sprintf("templates are nested more than %d deep", maxTemplates)))
	}
	text := []byte(template.AsString())
	r.pay(len(text) / sourceBytesPerStep)
	if checkNesting(text, hclsyntax.LexTemplate) != nil {
		panic(limitExceeded(fmt.Sprintf("a template is nested more than %d deep", MaxDepth)))
	}
	root, diags := hclsyntax.ParseTemplate(text, "", hcl.InitialPos)
	if diags.HasErrors() {
		return cty.NilVal, faultOf(diags[0], true)
	}
	in := instrumenter{inModule: r.module != nil, inTemplate: true}
	if root = in.wrap(root); in.err != nil {
		return cty.NilVal, in.err
	}
	at := r.at
	r.templates++
	defer func() { r.templates, r.at = r.templates-1, at }()
	ctx := r.context(map[string]cty.Value{})
	for name, v := range variables.Elements() {
		ctx.Variables[name.AsString()] = v
	}
	result, diags := root.Value(ctx)
	if diags.HasErrors() {
		return cty.NilVal, faultOf(diags[0], true)
	}
	return result, nil
}

// readsMarks are the functions that get their arguments with the marks on.
var readsMarks = map[string]bool{"sensitive": true, "nonsensitive": true, "issensitive": true, "ephemeralasnull": true}

// ofAnyValue defines a function that takes whatever it is given.
func ofAnyValue(impl func(cty.Value) cty.Value) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{
			Type: cty.DynamicPseudoType, AllowMarked: true, AllowNull: true, AllowUnknown: true, AllowDynamicType: true,
		}},
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return impl(args[0]), nil },
	})
}

func isSensitive(v cty.Value) cty.Value {
	if !v.IsKnown() && !v.IsMarked() {
		return cty.UnknownVal(cty.Bool)
	}
	return cty.BoolVal(v.HasMark(Sensitive))
}

func ephemeralAsNull(v cty.Value) cty.Value {
	kept, _ := cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if part.HasMark(Ephemeral) {
			return cty.NullVal(part.Type()), nil
		}
		return part, nil
	})
	return kept
}
