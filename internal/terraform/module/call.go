package module

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/graft-k8s/graft/internal/diag"
)

func (d *decoder) call(b *block) *Call {
	lifecycle := d.single(b, "lifecycle")
	c := &Call{
		Name: b.labels[0], Source: d.text(d.required(b, "source")), Version: d.text(b.take("version")),
		Repetition: d.repetition(b, lifecycle), DependsOn: d.dependsOn(b.body), Pos: b.pos,
		Arguments: map[string]*Expression{}, Providers: map[ProviderName]ProviderName{},
	}
	d.finish(lifecycle)
	if a := b.take("providers"); a != nil {
		pairs, diags := hcl.ExprMap(a.expr)
		d.addAll(a.pos.File, diags)
		for _, pair := range pairs {
			c.Providers[d.providerName(pair.Key)] = d.providerName(pair.Value)
		}
	}
	for _, a := range b.arguments {
		c.Arguments[a.name] = d.expression(a, c.bound()...)
	}
	b.arguments = nil
	return c
}

// checkCall compares a call with the module that it calls.
func (d *decoder) checkCall(c *Call) {
	variables := slices.Sorted(maps.Keys(c.Module.Variables))
	for name, argument := range c.Arguments {
		if c.Module.Variables[name] == nil {
			d.errs.Add(diag.Diagnostic{
				Pos: argument.Pos, Message: "module." + c.Name + " has no variable " + name,
				Suggestion: diag.DidYouMean(name, variables),
			})
		}
	}
	for _, name := range variables {
		if c.Module.Variables[name].Required() && c.Arguments[name] == nil {
			d.errs.Errorf(c.Pos, "module.%s needs the argument %s", c.Name, name)
		}
	}
}

// checkRemoved refuses a removed block for what is still declared.
func (d *decoder) checkRemoved() {
	for _, removed := range d.module.Removed {
		if len(removed.From) > 0 && d.module.declares(removed.From) {
			d.errs.Errorf(removed.Pos, "%s is removed, but is still declared", removed.From)
		}
	}
}

func (m *Module) declares(a Address) bool {
	if !a[0].IsCall() {
		return m.Resources[a[0].Name] != nil
	}
	call := m.Calls[strings.TrimPrefix(a[0].Name, callPrefix)]
	return call != nil && (len(a) == 1 || call.Module != nil && call.Module.declares(a[1:]))
}
