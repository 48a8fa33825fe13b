package module

import (
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// decoder makes a Module of the blocks of one folder.
type decoder struct {
	*loader
	module *Module
	// expressions are all that have been compiled.
	expressions []*Expression
}

func (d *decoder) decode(b *block) {
	m := d.module
	switch b.kind {
	case "terraform":
		d.settings(b)
	case "provider":
		d.providerBlock(b)
	case "variable":
		declare(d, m.Variables, b.labels[0], b.pos, d.variable(b))
	case "locals":
		for len(b.arguments) > 0 {
			a := b.take(b.arguments[0].name)
			declare(d, m.Locals, a.name, a.pos, d.expression(a))
		}
	case "output":
		declare(d, m.Outputs, b.labels[0], b.pos, d.output(b))
	case "module":
		declare(d, m.Calls, b.labels[0], b.pos, d.call(b))
	case "resource", "data", "ephemeral":
		d.resource(b, tfschema.ModeOf(b.kind+"."))
	case "check":
		declare(d, m.Checks, b.labels[0], b.pos, d.check(b))
	case "moved":
		m.Moved = append(m.Moved, d.moved(b))
	case "removed":
		m.Removed = append(m.Removed, d.removed(b))
	case "import":
		if !d.Root {
			d.errs.Errorf(b.pos, "graft does not run import blocks; adopt the resource with graft resolve instead")
		}
		return
	default:
		d.errs.Errorf(b.pos, "graft does not support %s blocks", b.kind)
		return
	}
	for _, label := range b.labels {
		if !hclsyntax.ValidIdentifier(label) {
			d.errs.Errorf(b.pos, "%q is not a valid name", label)
		}
	}
	d.finish(b)
}

func declare[T any](d *decoder, declared map[string]*T, name string, pos diag.Pos, value *T) {
	if declared[name] != nil {
		d.errs.Errorf(pos, "%s is declared twice", name)
	}
	declared[name] = value
}

// finish refuses what is left of a block.
func (d *decoder) finish(b *block) {
	for _, a := range b.arguments {
		d.errs.Errorf(a.pos, "graft does not support the argument %s in a %s block", a.name, b.kind)
	}
	for _, inner := range b.blocks {
		d.errs.Errorf(inner.pos, "graft does not support %s blocks in a %s block", inner.kind, b.kind)
	}
}

func (d *decoder) add(err error) {
	if one, ok := errors.AsType[diag.Diagnostic](err); ok {
		d.errs.Add(one)
	} else {
		d.errs.Add(diag.Diagnostic{Message: err.Error()})
	}
}

// addAll reports whether there was an error.
func (d *decoder) addAll(file string, diags hcl.Diagnostics) bool {
	for _, one := range diags {
		if one.Severity == hcl.DiagError {
			d.errs.Add(expression.Diagnostic(file, one))
		}
	}
	return diags.HasErrors()
}

// required takes an argument that the block must have.
func (d *decoder) required(b *block, name string) *argument {
	if a := b.take(name); a != nil {
		return a
	}
	d.errs.Errorf(b.pos, "a %s block needs the argument %s", b.kind, name)
	return nil
}

// single takes a block of which there may be one. It returns an empty one if there is none.
func (d *decoder) single(b *block, kind string) *block {
	blocks := append(b.takeBlocks(kind), &block{kind: kind, body: &body{}, pos: b.pos})
	if len(blocks) > 2 {
		d.errs.Errorf(blocks[1].pos, "there can be only one %s block", kind)
	}
	return blocks[0]
}

// constant returns the value of an argument that can refer to nothing. It is null if the argument is nil or faulty.
func (d *decoder) constant(a *argument, t cty.Type) cty.Value {
	if a == nil {
		return cty.NullVal(t)
	}
	v, err := d.evaluateConstant(a)
	if err == nil {
		v, err = convert.Convert(v, t)
	}
	if err != nil {
		d.errs.Errorf(a.pos, "%s must be a constant: %v", a.name, err)
		return cty.NullVal(t)
	}
	return v
}

var errNotConstant = errors.New("it can neither refer to anything nor call a function")

func (d *decoder) evaluateConstant(a *argument) (cty.Value, error) {
	if a.inJSON {
		v, _ := a.expr.Value(nil) // without a context, a string is not read as a template
		return v, nil
	}
	calls := hclsyntax.VisitAll(a.expr.(hclsyntax.Expression), func(n hclsyntax.Node) (found hcl.Diagnostics) {
		if _, ok := n.(*hclsyntax.FunctionCallExpr); ok {
			found = append(found, &hcl.Diagnostic{})
		}
		return found
	})
	if len(calls) > 0 || len(a.expr.Variables()) > 0 {
		return cty.NilVal, errNotConstant
	}
	compiled, err := expression.Compile(a.expr, nil)
	if err != nil {
		return cty.NilVal, err
	}
	return d.constants.Frame(nil).Evaluate(compiled)
}

func (d *decoder) text(a *argument) string {
	if v := d.constant(a, cty.String); !v.IsNull() {
		return v.AsString()
	}
	return ""
}

func (d *decoder) flag(a *argument, otherwise bool) bool {
	if v := d.constant(a, cty.Bool); !v.IsNull() {
		return v.True()
	}
	return otherwise
}

// list returns the items of an argument that must be written as a list. The argument may be nil.
func (d *decoder) list(a *argument) []hcl.Expression {
	if a == nil {
		return nil
	}
	items, diags := hcl.ExprList(a.expr)
	d.addAll(a.pos.File, diags)
	return items
}

func (d *decoder) conditions(b *block, kind string, bound ...string) (conditions []*Condition) {
	for _, inner := range b.takeBlocks(kind) {
		conditions = append(conditions, &Condition{
			Condition: d.expression(d.required(inner, "condition"), bound...),
			Message:   d.expression(d.required(inner, "error_message"), bound...),
		})
		d.finish(inner)
	}
	return conditions
}

func (d *decoder) output(b *block) *Output {
	d.text(b.take("deprecated"))
	return &Output{
		Name: b.labels[0], Description: d.text(b.take("description")), Pos: b.pos,
		Sensitive: d.flag(b.take("sensitive"), false), Ephemeral: d.flag(b.take("ephemeral"), false),
		Value:         d.expression(d.required(b, "value")),
		Preconditions: d.conditions(b, "precondition"), DependsOn: d.dependsOn(b.body),
	}
}

func (d *decoder) check(b *block) *Check {
	for _, data := range b.takeBlocks("data") {
		d.resource(data, tfschema.Data).Check = b.labels[0]
	}
	c := &Check{Name: b.labels[0], Assertions: d.conditions(b, "assert"), Pos: b.pos}
	if len(c.Assertions) == 0 {
		d.errs.Errorf(b.pos, "a check block needs an assert block")
	}
	return c
}
