package trace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/graft-k8s/graft/internal/command/transfer"
)

// env is where an expression is traced: in a module instance, with the names that its blocks and loops have bound.
type env struct {
	in *moduleInstance
	// name is a string, or the symbol of a splat's item.
	name   string
	symbol *hclsyntax.AnonSymbolExpr
	term   *Term
	outer  *env
	// loops counts the for expressions around that stay in the text.
	loops int
}

func (e *env) with(name string, t *Term) *env {
	return &env{in: e.in, name: name, term: t, outer: e, loops: e.loops}
}

func (e *env) bound(name string, symbol *hclsyntax.AnonSymbolExpr) *Term {
	for ; e != nil; e = e.outer {
		if e.term != nil && e.name == name && e.symbol == symbol {
			return e.term
		}
	}
	return nil
}

// trace returns an error where the expression has no value, as try() may expect.
func (e *env) trace(x hclsyntax.Expression) (*Term, error) {
	switch x.(type) {
	case *hclsyntax.ForExpr, *hclsyntax.SplatExpr, *hclsyntax.FunctionCallExpr:
		if e.outer != nil && e.isFixed(x) {
			// Each instance of a block would repeat this.
			return e.in.once(x, func() (*Term, error) { return e.node(x) })
		}
	}
	return e.node(x)
}

// isFixed says whether an expression reads no bound name.
func (e *env) isFixed(x hclsyntax.Expression) bool {
	for at := e; at != nil; at = at.outer {
		if at.symbol != nil || at.term != nil && slices.Contains(e.in.rootsOf(x), at.name) {
			return false
		}
	}
	return true
}

func (e *env) traceAll(all ...hclsyntax.Expression) (terms []*Term, err error) {
	terms = make([]*Term, len(all))
	for i, x := range all {
		if terms[i], err = e.trace(x); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

func (e *env) node(x hclsyntax.Expression) (*Term, error) {
	switch x := x.(type) {
	case *hclsyntax.LiteralValueExpr:
		return Constant(x.Val), nil
	case *hclsyntax.ParenthesesExpr:
		return e.trace(x.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return e.trace(x.Wrapped)
	case *hclsyntax.AnonSymbolExpr:
		return e.bound("", x), nil
	case *hclsyntax.ScopeTraversalExpr:
		if t := e.bound(x.Traversal.RootName(), nil); t != nil {
			return traverse(t, x.Traversal[1:])
		}
		return traverse(e.in.resolve(x.Traversal))
	case *hclsyntax.RelativeTraversalExpr:
		source, err := e.trace(x.Source)
		if err != nil {
			return nil, err
		}
		return traverse(source, x.Traversal)
	case *hclsyntax.IndexExpr:
		terms, err := e.traceAll(x.Collection, x.Key)
		if err != nil {
			return nil, err
		}
		return index(terms[0], terms[1])
	case *hclsyntax.TupleConsExpr:
		items, err := e.traceAll(x.Exprs...)
		return tuple(items), err
	case *hclsyntax.ObjectConsExpr:
		return e.object(x)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(x.Wrapped); name != "" && !x.ForceNonLiteral {
			return Constant(cty.StringVal(name)), nil
		}
		return e.trace(x.Wrapped)
	case *hclsyntax.TemplateExpr:
		parts, err := e.traceAll(x.Parts...)
		if err != nil {
			return nil, err
		}
		return template(parts)
	case *hclsyntax.TemplateJoinExpr:
		return e.join(x)
	case *hclsyntax.UnaryOpExpr:
		return e.unary(x)
	case *hclsyntax.BinaryOpExpr:
		return e.binary(x)
	case *hclsyntax.ConditionalExpr:
		return e.conditional(x)
	case *hclsyntax.ForExpr:
		return e.forExpression(x)
	case *hclsyntax.SplatExpr:
		return e.splat(x)
	case *hclsyntax.FunctionCallExpr:
		return e.call(x)
	}
	return nil, fmt.Errorf("an expression of type %T cannot be traced", x)
}

func literal(t *Term) hclsyntax.Expression { return &hclsyntax.LiteralValueExpr{Val: t.Value} }

// valueOf evaluates a node whose children are literals.
func valueOf(x hclsyntax.Expression) (cty.Value, error) { return checked(x.Value(nil)) }

func checked(v cty.Value, diags hcl.Diagnostics) (cty.Value, error) {
	if diags.HasErrors() {
		return cty.DynamicVal, errors.New(diags[0].Summary)
	}
	return v, nil
}

func traverse(t *Term, steps hcl.Traversal) (_ *Term, err error) {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			t, err = index(t, Constant(cty.StringVal(step.Name)))
		case hcl.TraverseIndex:
			t, err = index(t, Constant(step.Key))
		}
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

func index(collection, key *Term) (*Term, error) {
	v, err := checked(hcl.Index(collection.Value, key.Value, nil))
	k, _ := key.Value.Unmark()
	switch fixed := key.IsConstant() && k.IsKnown() && !key.Value.IsMarked(); {
	case err != nil:
		return nil, err
	case !fixed:
	case collection.fields != nil:
		name, _ := convert.Convert(k, cty.String) // it has served as a key
		return collection.fields[name.AsString()], nil
	case collection.items != nil:
		number, _ := convert.Convert(k, cty.Number)
		i, _ := number.AsBigFloat().Int64()
		return collection.items[i], nil
	case collection.IsFormula() && k.Type() == cty.String:
		t := &Term{Value: v, pieces: []piece{{term: collection}, {text: transfer.Traversal("", k.AsString())}}}
		if collection.referent != nil && collection.attribute == "" {
			t.referent, t.attribute = collection.referent, k.AsString()
		}
		return t, nil
	}
	return formula(v.WithSameMarks(key.Value), "%s[%s]", collection, key), nil
}

func (e *env) object(x *hclsyntax.ObjectConsExpr) (*Term, error) {
	var pairs []*Term
	for _, item := range x.Items {
		pair, err := e.traceAll(item.KeyExpr, item.ValueExpr)
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, pair...)
	}
	return objectOf(pairs)
}

// objectOf takes keys and values in turn. The result is a formula if a key follows something, or is secret.
func objectOf(pairs []*Term) (*Term, error) {
	fields, fixed, x := map[string]*Term{}, true, &hclsyntax.ObjectConsExpr{}
	for pair := range slices.Chunk(pairs, 2) {
		x.Items = append(x.Items, hclsyntax.ObjectConsItem{KeyExpr: literal(pair[0]), ValueExpr: literal(pair[1])})
		key, err := convert.Convert(pair[0].Value, cty.String)
		fixed = fixed && err == nil && pair[0].IsConstant() && !key.IsMarked() && key.IsKnown() && !key.IsNull()
		if fixed {
			fields[key.AsString()] = pair[1]
		}
	}
	if fixed {
		return object(fields), nil
	}
	v, err := valueOf(x)
	return formula(v, "{"+repeated("(%s) = %s", len(pairs)/2)+"}", pairs...), err
}

func repeated(pattern string, n int) string {
	return strings.Join(slices.Repeat([]string{pattern}, n), ", ")
}

func template(parts []*Term) (*Term, error) {
	x, t := &hclsyntax.TemplateExpr{}, &Term{template: true}
	for _, part := range parts {
		x.Parts = append(x.Parts, literal(part))
		if text, err := convert.Convert(part.Value, cty.String); part.IsConstant() && err == nil {
			part = Constant(text)
		}
		if part.template {
			t.pieces = append(t.pieces, part.pieces...)
		} else {
			t.pieces = append(t.pieces, piece{term: part})
		}
	}
	v, err := valueOf(x)
	if t.Value = v; allConstant(parts) {
		return Constant(v), err
	}
	return t, err
}

// join is a template's for directive.
func (e *env) join(x *hclsyntax.TemplateJoinExpr) (*Term, error) {
	parts, err := e.trace(x.Tuple)
	switch {
	case err != nil:
		return nil, err
	case parts.items != nil:
		return template(parts.items)
	}
	return e.apply("join", Constant(cty.StringVal("")), parts)
}

var operators = map[*hclsyntax.Operation]string{
	hclsyntax.OpLogicalOr: "||", hclsyntax.OpLogicalAnd: "&&", hclsyntax.OpLogicalNot: "!",
	hclsyntax.OpEqual: "==", hclsyntax.OpNotEqual: "!=", hclsyntax.OpGreaterThan: ">", hclsyntax.OpLessThan: "<",
	hclsyntax.OpGreaterThanOrEqual: ">=", hclsyntax.OpLessThanOrEqual: "<=", hclsyntax.OpNegate: "-",
	hclsyntax.OpAdd: "+", hclsyntax.OpSubtract: "-", hclsyntax.OpMultiply: "*", hclsyntax.OpDivide: "/",
	hclsyntax.OpModulo: "%",
}

func (e *env) unary(x *hclsyntax.UnaryOpExpr) (*Term, error) {
	operand, err := e.trace(x.Val)
	if err != nil {
		return nil, err
	}
	v, err := valueOf(&hclsyntax.UnaryOpExpr{Op: x.Op, Val: literal(operand)})
	return formula(v, "("+operators[x.Op]+"%s)", operand), err
}

func (e *env) binary(x *hclsyntax.BinaryOpExpr) (*Term, error) {
	left, leftErr := e.trace(x.LHS)
	right, rightErr := e.trace(x.RHS)
	if decisive, logical := decisiveFor[x.Op]; logical {
		for _, pair := range [][2]*Term{{left, right}, {right, left}} {
			switch fixed := pair[0] != nil && pair[0].IsConstant(); {
			case fixed && plain(pair[0].Value).RawEquals(decisive):
				return pair[0], nil
			case fixed && plain(pair[0].Value).RawEquals(decisive.Not()) && pair[1].IsFormula():
				return pair[1], nil
			}
		}
	}
	if err := errors.Join(leftErr, rightErr); err != nil {
		return nil, err
	}
	v, err := valueOf(&hclsyntax.BinaryOpExpr{Op: x.Op, LHS: literal(left), RHS: literal(right)})
	isNull := func(t *Term) bool { return t.IsConstant() && t.Value.IsNull() }
	if v.IsKnown() && (isNull(left) || isNull(right)) {
		// Modules ask that to learn whether they were given a value, which stays so.
		return Constant(v), err
	}
	return formula(v, "(%s "+operators[x.Op]+" %s)", left, right), err
}

// decisiveFor has the value that makes the other operand needless.
var decisiveFor = map[*hclsyntax.Operation]cty.Value{hclsyntax.OpLogicalOr: cty.True, hclsyntax.OpLogicalAnd: cty.False}

func (e *env) conditional(x *hclsyntax.ConditionalExpr) (*Term, error) {
	condition, err := e.trace(x.Condition)
	if err != nil {
		return nil, err
	}
	branches := [2]hclsyntax.Expression{x.TrueResult, x.FalseResult}
	terms, errs := [2]*Term{}, [2]error{}
	for i, branch := range branches {
		if terms[i], errs[i] = e.trace(branch); errs[i] != nil {
			terms[i] = Constant(cty.DynamicVal)
		}
	}
	v, err := valueOf(&hclsyntax.ConditionalExpr{
		Condition: literal(condition), TrueResult: literal(terms[0]), FalseResult: literal(terms[1]),
	})
	decided, _ := convert.Convert(plain(condition.Value), cty.Bool)
	taken := -1
	if err == nil {
		taken = slices.IndexFunc([]cty.Value{cty.True, cty.False}, decided.RawEquals)
	}
	switch {
	case taken < 0:
		err = errors.Join(err, errs[0], errs[1])
	case errs[taken] != nil:
		return nil, errs[taken]
	case condition.IsConstant() || errs[1-taken] != nil:
		return align(terms[taken], v), nil
	}
	return formula(v, "(%s ? %s : %s)", condition, terms[0], terms[1]), err
}
