package module

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/expression"
)

// Reference is a use of something that the same module declares.
type Reference struct {
	// Name is such as var.name, local.name, module.name, aws_vpc.this or data.aws_region.current.
	Name string
	// Rest is what follows the name, as far as it is constant.
	Rest hcl.Traversal
	Pos  diag.Pos
}

// ReferenceOf reads a traversal. The name is empty if that begins with no declaration's.
func ReferenceOf(t hcl.Traversal) Reference {
	name, rest := cutName(t)
	return Reference{Name: name, Rest: rest, Pos: expression.Position(t.SourceRange())}
}

// Output returns the output that a reference to a call names, or "" if it may read any.
func (r Reference) Output(call *Call) string {
	i := 0
	if call.Count != nil || call.ForEach != nil {
		i = 1
	}
	if index, ok := stepAt(r.Rest, i).(hcl.TraverseIndex); ok && index.Key.Type() == cty.String && !index.Key.IsNull() {
		return index.Key.AsString()
	}
	return nameAt(r.Rest, i)
}

// fixedNames lists the attributes of each name that no module declares.
var fixedNames = map[string][]string{
	"count": {"index"}, "each": {"key", "value"}, "path": {"cwd", "module", "root"},
	"terraform": {"applying", "workspace"}, "tofu": {"applying", "workspace"},
}

// boundIn says where the names can be used that only some blocks have.
var boundIn = map[string]string{
	"count": "in a block that has count", "each": "in a block that has for_each", "self": "in a postcondition",
}

// expression compiles an argument, which may be nil. The bound names are those that its block gives a value.
func (d *decoder) expression(a *argument, bound ...string) *Expression {
	if a == nil {
		return nil
	}
	compiled, err := expression.Compile(a.expr, bound)
	if err != nil {
		d.add(err)
		return &Expression{Compiled: &expression.Compiled{}}
	}
	e := &Expression{Compiled: compiled}
	for _, t := range compiled.Traversals {
		if ref, ok := d.reference(t, bound); ok {
			e.References = append(e.References, ref)
		}
	}
	d.expressions = append(d.expressions, e)
	return e
}

// reference reads a traversal. It is not ok if that names no declaration.
func (d *decoder) reference(t hcl.Traversal, bound []string) (ref Reference, ok bool) {
	root, pos := t.RootName(), expression.Position(t.SourceRange())
	isBound := slices.Contains(bound, root)
	switch attributes := fixedNames[root]; {
	case !isBound && boundIn[root] != "":
		d.errs.Errorf(pos, "%s can only be used %s", root, boundIn[root])
	case attributes != nil && (!isBound || boundIn[root] != "") && !slices.Contains(attributes, nameAt(t, 1)):
		d.errs.Errorf(pos, "%s must be followed by one of: %s", root, strings.Join(attributes, ", "))
	case attributes != nil || isBound:
	default:
		name, rest := cutName(t)
		if name == "" {
			d.errs.Errorf(pos, "%s is not a whole reference; a name must follow it, after a dot", root)
		}
		return Reference{Name: name, Rest: rest, Pos: pos}, name != ""
	}
	return Reference{}, false
}

// dependsOn reads the depends_on argument of a body.
func (d *decoder) dependsOn(b *body) (refs []Reference) {
	for _, item := range d.list(b.take("depends_on")) {
		t, diags := hcl.AbsTraversalForExpr(item)
		if d.addAll(item.Range().Filename, diags) {
			continue
		}
		if ref, ok := d.reference(t, nil); ok {
			refs = append(refs, ref)
		}
	}
	d.expressions = append(d.expressions, &Expression{Compiled: &expression.Compiled{}, References: refs})
	return refs
}

// checkReferences finds the references to nothing, once the module and those that it calls are whole.
func (d *decoder) checkReferences() {
	names := d.module.names()
	for _, e := range d.expressions {
		for _, ref := range e.References {
			if !names[ref.Name] {
				suggestion := diag.DidYouMean(ref.Name, slices.Collect(maps.Keys(names)))
				d.errs.Add(diag.Diagnostic{Pos: ref.Pos, Message: ref.Name + " is not declared", Suggestion: suggestion})
			}
		}
		for _, call := range e.Calls {
			if d.module.Requirements[call.Provider] == nil {
				d.errs.Errorf(e.Pos, "the provider %s, whose function %s is called, is not in required_providers",
					call.Provider, call.Function)
			}
		}
	}
}

// names returns all that a reference can name.
func (m *Module) names() map[string]bool {
	names := map[string]bool{}
	for name := range m.Variables {
		names["var."+name] = true
	}
	for name := range m.Locals {
		names["local."+name] = true
	}
	for name := range m.Calls {
		names[callPrefix+name] = true
	}
	for name := range m.Resources {
		names[name] = true
	}
	return names
}
