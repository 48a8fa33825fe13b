package module

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

func (d *decoder) resource(b *block, mode tfschema.Mode) *Resource {
	r := &Resource{Mode: mode, Type: b.labels[0], Name: b.labels[1], Pos: b.pos, DependsOn: d.dependsOn(b.body)}
	r.Provider = ProviderName{Name: tfschema.Family(r.Type)}
	if a := b.take("provider"); a != nil {
		r.Provider = d.providerName(a.expr)
	}
	lifecycle := d.single(b, "lifecycle")
	r.Repetition = d.repetition(b, lifecycle)
	bound := r.bound()
	r.Preconditions = d.conditions(lifecycle, "precondition", bound...)
	r.Postconditions = d.conditions(lifecycle, "postcondition", append(bound, "self")...)
	if mode == tfschema.Managed {
		d.lifecycle(lifecycle, r)
		r.Provisioners = d.provisioners(b)
	}
	d.finish(lifecycle)
	r.Body = d.body(b, bound)
	declare(d, d.module.Resources, r.Address(), b.pos, r)
	return r
}

func (d *decoder) repetition(b, lifecycle *block) Repetition {
	r := Repetition{
		Count: d.expression(b.take("count")), ForEach: d.expression(b.take("for_each")),
		Enabled: d.expression(lifecycle.take("enabled")),
	}
	if r.Count != nil && r.ForEach != nil || r.Enabled != nil && (r.Count != nil || r.ForEach != nil) {
		d.errs.Errorf(b.pos, "a block can have only one of count, for_each and enabled")
	}
	return r
}

// bound returns the names that the repetition gives a value.
func (r Repetition) bound() []string {
	switch {
	case r.Count != nil:
		return []string{"count"}
	case r.ForEach != nil:
		return []string{"each"}
	}
	return nil
}

func (d *decoder) lifecycle(b *block, r *Resource) {
	r.CreateBeforeDestroy = d.flag(b.take("create_before_destroy"), false)
	r.PreventDestroy = d.flag(b.take("prevent_destroy"), false)
	r.Keep = !d.flag(b.take("destroy"), true)
	for _, item := range d.list(b.take("replace_triggered_by")) {
		r.ReplaceTriggeredBy = append(r.ReplaceTriggeredBy, d.trigger(item, r.bound()))
	}
	ignore := b.take("ignore_changes")
	if r.IgnoreAll = ignore != nil && hcl.ExprAsKeyword(ignore.expr) == "all"; r.IgnoreAll {
		return
	}
	for _, item := range d.list(ignore) {
		t, diags := hcl.RelTraversalForExpr(unquoted(item))
		if !d.addAll(ignore.pos.File, diags) {
			r.IgnoreChanges = append(r.IgnoreChanges, pathOf(t))
		}
	}
}

// unquoted reads a string as the expression that it holds, as JSON files and old modules write references.
func unquoted(e hcl.Expression) hcl.Expression {
	if template, native := e.(*hclsyntax.TemplateExpr); native && !template.IsStringLiteral() {
		return e
	} else if _, other := e.(hclsyntax.Expression); other && !native {
		return e
	}
	v, _ := e.Value(nil)
	if v.Type() != cty.String || expression.CheckNesting("", []byte(v.AsString())) != nil {
		return e
	}
	parsed, diags := hclsyntax.ParseExpression([]byte(v.AsString()), e.Range().Filename, e.Range().Start)
	if diags.HasErrors() {
		return e
	}
	return parsed
}

func pathOf(t hcl.Traversal) (path cty.Path) {
	for i, step := range t {
		if index, ok := step.(hcl.TraverseIndex); ok {
			path = path.Index(index.Key)
		} else {
			path = path.GetAttr(nameAt(t, i))
		}
	}
	return path
}

func (d *decoder) trigger(item hcl.Expression, bound []string) *Trigger {
	trigger, pos := &Trigger{}, expression.Position(item.Range())
	prepend := func(t hcl.Traversal) {
		for _, step := range slices.Backward(t) {
			trigger.Steps = slices.Insert(trigger.Steps, 0, TriggerStep{Constant: step})
		}
	}
	for e := unquoted(item); ; {
		switch node := e.(type) {
		case *hclsyntax.RelativeTraversalExpr:
			prepend(node.Traversal)
			e = node.Source
		case *hclsyntax.IndexExpr:
			key := d.expression(&argument{expr: node.Key}, bound...)
			if len(key.References) > 0 {
				d.errs.Errorf(pos, "a key in replace_triggered_by can refer only to count.index or each.key")
			}
			trigger.Steps, e = slices.Insert(trigger.Steps, 0, TriggerStep{Key: key}), node.Collection
		case *hclsyntax.ScopeTraversalExpr:
			trigger.Resource, _ = d.reference(node.Traversal, nil)
			prepend(trigger.Resource.Rest)
			return trigger
		default:
			trigger.Resource.Pos = pos
			return trigger
		}
	}
}

func (d *decoder) checkTriggers() {
	for _, r := range d.module.Resources {
		for _, trigger := range r.ReplaceTriggeredBy {
			if target := d.module.Resources[trigger.Resource.Name]; target == nil || target.Mode != tfschema.Managed {
				d.errs.Errorf(trigger.Resource.Pos, "replace_triggered_by can name only resources of the same module")
			}
		}
	}
}

func (d *decoder) provisioners(b *block) (provisioners []Provisioner) {
	b.takeBlocks("connection")
	for _, p := range b.takeBlocks("provisioner") {
		when := p.take("when")
		onDestroy := when != nil && hcl.ExprAsKeyword(unquoted(when.expr)) == "destroy"
		provisioners = append(provisioners, Provisioner{Type: p.labels[0], OnDestroy: onDestroy, Pos: p.pos})
	}
	return provisioners
}

func (d *decoder) address(a *argument) Address {
	if a == nil {
		return nil
	}
	t, diags := hcl.AbsTraversalForExpr(a.expr)
	address, err := addressOf(t)
	if diags.HasErrors() || err != nil || tfschema.ModeOf(address.Last().Name) != tfschema.Managed {
		d.errs.Errorf(a.pos, "%s must be the address of a managed resource or of a module", a.name)
		return nil
	}
	return address
}

func (d *decoder) moved(b *block) *Moved {
	m := &Moved{From: d.address(d.required(b, "from")), To: d.address(d.required(b, "to")), Pos: b.pos}
	switch {
	case m.From == nil || m.To == nil:
	case m.From.Last().IsCall() != m.To.Last().IsCall():
		d.errs.Errorf(b.pos, "from and to must both be resources, or both be modules")
	case slices.Equal(m.From, m.To):
		d.errs.Errorf(b.pos, "from and to are the same")
	}
	return m
}

func (d *decoder) removed(b *block) *Removed {
	lifecycle := d.single(b, "lifecycle")
	r := &Removed{
		From: d.address(d.required(b, "from")), Destroy: d.flag(lifecycle.take("destroy"), false),
		Provisioners: d.provisioners(b), Pos: b.pos,
	}
	d.finish(lifecycle)
	if r.From.String() != r.From.Block() {
		d.errs.Errorf(b.pos, "the address in a removed block can have no keys")
	}
	return r
}
