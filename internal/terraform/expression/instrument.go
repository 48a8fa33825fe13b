package expression

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// instrumenter rewrites a syntax tree so that each node pays for its value, as HCL has no cost limit.
// It also checks what can be checked without values.
type instrumenter struct {
	// inModule is set for the expressions of a module, and inTemplate for a template that a function renders.
	inModule, inTemplate bool
	// varying are the names whose values differ between the evaluations that share a Frame's cache.
	varying []string
	// splats is how many splat operators the node lies in.
	splats int
	// uuids counts the calls of uuid(), whose result varies.
	uuids int
	depth int
	calls []ProviderCall
	// err is the first fault.
	err error
}

func (in *instrumenter) fail(err error) {
	if in.err == nil {
		in.err = err
	}
}

func (in *instrumenter) wrap(e hclsyntax.Expression) hclsyntax.Expression {
	if in.depth++; in.depth > MaxDepth {
		in.fail(tooDeep(e.StartRange()))
	}
	defer func() { in.depth-- }()
	if in.err != nil {
		return e
	}
	return &metered{Expression: in.rewrite(e), at: e.Range()}
}

// wrapEach replaces those of the nodes that are there.
func (in *instrumenter) wrapEach(nodes ...*hclsyntax.Expression) {
	for _, node := range nodes {
		if *node != nil {
			*node = in.wrap(*node)
		}
	}
}

func (in *instrumenter) wrapAll(nodes []hclsyntax.Expression) {
	for i := range nodes {
		nodes[i] = in.wrap(nodes[i])
	}
}

func (in *instrumenter) rewrite(e hclsyntax.Expression) hclsyntax.Expression {
	switch e := e.(type) {
	case *hclsyntax.FunctionCallExpr:
		return in.call(e)
	case *hclsyntax.IndexExpr:
		in.wrapEach(&e.Key)
		// Taking one item of a variable costs nothing like the variable's size.
		if variable, ok := e.Collection.(*hclsyntax.ScopeTraversalExpr); ok {
			in.checkKeys(variable.Traversal)
		} else {
			in.wrapCollection(&e.Collection)
		}
		return &index{e}
	case *hclsyntax.ScopeTraversalExpr:
		in.checkKeys(e.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		in.checkKeys(e.Traversal)
		in.wrapCollection(&e.Source)
	case *hclsyntax.BinaryOpExpr:
		e.LHS, e.RHS = in.operand(e.LHS, e.Op), in.operand(e.RHS, e.Op)
	case *hclsyntax.UnaryOpExpr:
		e.Val = in.operand(e.Val, e.Op)
	case *hclsyntax.ConditionalExpr:
		in.wrapEach(&e.Condition, &e.TrueResult, &e.FalseResult)
	case *hclsyntax.ForExpr:
		in.wrapCollection(&e.CollExpr)
		in.varying = append(in.varying, e.KeyVar, e.ValVar)
		in.wrapEach(&e.KeyExpr, &e.ValExpr, &e.CondExpr)
		in.varying = in.varying[:len(in.varying)-2]
	case *hclsyntax.SplatExpr:
		in.wrapCollection(&e.Source)
		in.splats++
		in.wrapEach(&e.Each)
		in.splats--
	case *hclsyntax.ParenthesesExpr:
		in.wrapEach(&e.Expression)
	case *hclsyntax.TupleConsExpr:
		in.wrapAll(e.Exprs)
	case *hclsyntax.ObjectConsExpr:
		for i := range e.Items {
			in.wrapEach(&e.Items[i].KeyExpr, &e.Items[i].ValueExpr)
		}
	case *hclsyntax.ObjectConsKeyExpr:
		// HCL tells a bare key by the type of its node.
		if _, bare := e.Wrapped.(*hclsyntax.ScopeTraversalExpr); !bare && hcl.ExprAsKeyword(e.Wrapped) == "" {
			in.wrapEach(&e.Wrapped)
		}
	case *hclsyntax.TemplateExpr:
		in.wrapAll(e.Parts)
	case *hclsyntax.TemplateJoinExpr:
		in.wrapEach(&e.Tuple)
	case *hclsyntax.TemplateWrapExpr:
		in.wrapEach(&e.Wrapped)
	}
	return e
}

func (in *instrumenter) operand(e hclsyntax.Expression, op *hclsyntax.Operation) hclsyntax.Expression {
	wrapped := in.wrap(e)
	if m, ok := wrapped.(*metered); ok {
		m.numeric = op.Impl.Params()[0].Type == cty.Number
	}
	return wrapped
}

func (in *instrumenter) checkKeys(t hcl.Traversal) {
	for _, step := range t {
		if step, ok := step.(hcl.TraverseIndex); ok && outOfRange(step.Key) {
			in.fail(posOf(step.SrcRange).Errorf("%s; if this is a map's key, write it in parentheses", errNumber))
		}
	}
}

// metered is a node that pays for its value.
type metered struct {
	hclsyntax.Expression
	at hcl.Range
	// numeric is set where a string will be read as a number.
	numeric bool
}

func (m *metered) Range() hcl.Range { return m.at }

func (m *metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := m.Expression.Value(ctx)
	run := evaluationOf(ctx)
	run.at = m.at
	run.payFor(v)
	if m.numeric {
		checkNumber(v)
	}
	if len(diags) > 0 {
		// One is all that is shown, and a loop would otherwise gather one for each round.
		run.pay(failureSteps)
		diags = diags[:1:1]
	}
	return v, diags
}

// index is HCL's index operator, except that the item always inherits the marks of its key.
type index struct {
	*hclsyntax.IndexExpr
}

func (e *index) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	collection, diags := e.Collection.Value(ctx)
	key, keyDiags := e.Key.Value(ctx)
	if diags = append(diags, keyDiags...); diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	if collection.IsMarked() {
		evaluationOf(ctx).secrets++
	}
	if t := collection.Type(); t.IsListType() || t.IsTupleType() {
		checkNumber(key)
	}
	item, diags := hcl.Index(collection, key, &e.BracketRange)
	return item.WithSameMarks(key), diags
}
