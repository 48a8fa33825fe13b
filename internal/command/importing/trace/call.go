package trace

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/evaluate"
	"github.com/graft-k8s/graft/internal/terraform/expression"
)

func (e *env) call(x *hclsyntax.FunctionCallExpr) (*Term, error) {
	name := strings.TrimPrefix(x.Name, "core::")
	if name == "try" || name == "can" {
		return e.try(name, x.Args)
	}
	args, err := e.traceAll(x.Args...)
	if err != nil {
		return nil, err
	}
	if last := len(args) - 1; x.ExpandFinal && !args[last].Value.IsKnown() {
		return formula(cty.DynamicVal, name+"("+repeated("%s", len(args))+"...)", args...), nil
	} else if x.ExpandFinal {
		return e.applyExpanded(name, args)
	}
	return e.apply(name, args...)
}

func (e *env) applyExpanded(name string, args []*Term) (*Term, error) {
	last := len(args) - 1
	more, err := elementsOf(args[last])
	all := slices.Clone(args[:last])
	for _, each := range more {
		all = append(all, each.value)
	}
	if err != nil {
		return nil, err
	}
	t, err := e.apply(name, all...)
	if err == nil && args[last].IsFormula() {
		t = formula(t.Value, name+"("+repeated("%s", len(args))+"...)", args...)
	}
	return t, err
}

// try takes the first argument that has a value now. In a loop that stays, that is not known, and so it stays too.
func (e *env) try(name string, args []hclsyntax.Expression) (*Term, error) {
	var open []*Term
	for _, arg := range args {
		t, err := e.trace(arg)
		if err != nil {
			continue
		}
		if open = append(open, t); t.Value.IsWhollyKnown() {
			break
		}
	}
	switch decided := len(open) == 0 || open[0].Value.IsWhollyKnown(); {
	case !decided:
		return formula(cty.DynamicVal, name+"("+repeated("%s", len(open))+")", open...), nil
	case name == "can":
		return Constant(cty.BoolVal(len(open) > 0)), nil
	case len(open) == 0:
		return nil, errors.New("no argument of try has a value")
	}
	return open[0], nil
}

func (e *env) apply(name string, args ...*Term) (*Term, error) {
	values := make([]cty.Value, len(args))
	for i, arg := range args {
		values[i] = arg.Value
	}
	v, err := e.in.invoke(name, values)
	switch {
	case err != nil:
		return nil, err
	case allConstant(args):
		return Constant(v), nil
	case name == "sensitive" || name == "nonsensitive":
		return align(args[0], v), nil
	case name == "templatefile" && args[0].IsConstant():
		if t, err := e.templateFile(args[0], args[1]); err == nil {
			return align(t, v), nil
		}
	}
	if t := e.rearrange(name, args, v); t != nil {
		return t, nil
	}
	return formula(v, name+"("+repeated("%s", len(args))+")", args...), nil
}

// templateFile writes the template out, as an expression can read no file.
func (e *env) templateFile(path, variables *Term) (*Term, error) {
	text, err := e.in.invoke("file", []cty.Value{plain(path.Value)})
	if err != nil {
		return nil, err
	}
	// The evaluation has rendered it, so it is within the limits.
	x, diags := hclsyntax.ParseTemplate([]byte(text.AsString()), "", hcl.InitialPos)
	elements, err := elementsOf(variables)
	if diags.HasErrors() || err != nil {
		return nil, errors.Join(diags, err)
	}
	for _, each := range elements {
		e = e.with(each.key.Value.AsString(), each.value)
	}
	return e.trace(x)
}

// rearranging are the functions that move values without looking at them, each with those of its arguments that
// must be constant.
var rearranging = map[string][]int{
	"chunklist": {1}, "coalesce": nil, "coalescelist": nil, "compact": nil, "concat": nil, "distinct": nil,
	"element": {1}, "flatten": nil, "keys": nil, "length": nil, "lookup": {1}, "merge": nil, "one": nil, "reverse": nil,
	"setproduct": nil, "setunion": nil, "slice": {1, 2}, "tolist": nil, "tomap": nil, "toset": nil, "values": nil,
	"zipmap": {0},
}

// rearrange finds out where such a function puts the formulas in its arguments, by giving it a token for each. That
// turns element(aws_subnet.a[*].id, 1) into one reference. It returns nil unless the result is the real one, v.
func (e *env) rearrange(name string, args []*Term, v cty.Value) *Term {
	fixed, ok := rearranging[name]
	follows := func(i int) bool { return !args[i].IsConstant() }
	if !ok || !v.IsWhollyKnown() || slices.ContainsFunc(fixed, follows) {
		return nil
	}
	if (name == "length" || name == "keys") && !args[0].IsFormula() {
		return Constant(v)
	}
	if name == "lookup" && args[0].IsFormula() {
		t, _ := index(args[0], args[1]) // nil if it takes the default
		return t
	}
	tokens := &tokens{dropsEmpty: name == "coalesce" || name == "compact"}
	values := make([]cty.Value, len(args))
	for i, arg := range args {
		values[i] = tokens.replace(arg)
	}
	result, err := e.in.invoke(name, values)
	if err != nil || name == "length" {
		return nil
	}
	if t := tokens.restore(plain(result)); Equivalent(plain(t.Value), plain(v)) {
		return align(t, v)
	}
	return nil
}

// tokenPrefix is in no configuration's strings. If it were, the result would not be the real one.
const tokenPrefix = "\x00formula "

type tokens struct {
	terms []*Term
	// dropsEmpty says that the function must see a null or an empty string.
	dropsEmpty bool
}

func (k *tokens) replace(t *Term) cty.Value {
	switch v := plain; {
	case t.IsConstant(), t.IsFormula() && k.dropsEmpty && (t.Value.IsNull() || v(t.Value).RawEquals(cty.StringVal(""))):
		return v(t.Value)
	case t.IsFormula():
		k.terms = append(k.terms, t)
		return cty.StringVal(tokenPrefix + strconv.Itoa(len(k.terms)-1))
	case t.items != nil:
		items := make([]cty.Value, len(t.items))
		for i, item := range t.items {
			items[i] = k.replace(item)
		}
		return cty.TupleVal(items)
	}
	fields := make(map[string]cty.Value, len(t.fields))
	for key, field := range t.fields {
		fields[key] = k.replace(field)
	}
	return cty.ObjectVal(fields)
}

func (k *tokens) restore(v cty.Value) *Term {
	if v.IsNull() || !v.IsKnown() || !v.CanIterateElements() {
		number, isToken := strings.CutPrefix(ctypath.StringAt(v), tokenPrefix)
		if i, err := strconv.Atoi(number); isToken && err == nil && i >= 0 && i < len(k.terms) {
			return k.terms[i]
		}
		return Constant(v)
	}
	items, fields := []*Term(nil), map[string]*Term{}
	for key, part := range v.Elements() {
		if ctypath.IsSequenceType(v.Type()) {
			items = append(items, k.restore(part))
		} else {
			fields[key.AsString()] = k.restore(part)
		}
	}
	if ctypath.IsSequenceType(v.Type()) {
		return tuple(items)
	}
	return object(fields)
}

// invoke calls a function as the module would.
func (in *moduleInstance) invoke(name string, args []cty.Value) (cty.Value, error) {
	x := &hclsyntax.FunctionCallExpr{Name: name}
	for _, v := range args {
		x.Args = append(x.Args, &hclsyntax.LiteralValueExpr{Val: v})
	}
	compiled, err := expression.Compile(x, nil)
	if err != nil {
		return cty.DynamicVal, err
	}
	in.env.Limit = in.env.Steps() + evaluate.MaxSteps
	return in.frame.Evaluate(compiled)
}
