package fieldtree

import (
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// Spell returns the value at a path as JSON for a person to read: with the API's field names, and with the string
// unknown in place of what is not known. It hides nothing.
func (t *Type) Spell(embedded bool, p cty.Path, v cty.Value, unknown string) ([]byte, error) {
	for _, step := range p {
		name, _, _ := ctypath.StepText(step)
		_, t = t.part(name)
	}
	v = t.spell(embedded, v, cty.StringVal(unknown))
	return ctyjson.Marshal(v, v.Type())
}

// part returns the API's name and the type of a field, or of a collection's item.
func (t *Type) part(name string) (string, *Type) {
	if f := t.Field(name); f != nil {
		return f.Name, f.Type
	}
	if t.Elem != nil {
		return name, t.Elem
	}
	return name, leaves[Dynamic]
}

func (t *Type) spell(embedded bool, v, unknown cty.Value) cty.Value {
	switch {
	case !v.IsKnown():
		return unknown
	case v.IsNull():
		return cty.NullVal(cty.String)
	case v.Type().IsPrimitiveType():
		return v
	}
	items, fields := []cty.Value(nil), map[string]cty.Value{}
	for key, item := range v.Elements() {
		if ctypath.IsSequenceType(v.Type()) {
			_, inner := t.part("")
			items = append(items, inner.spell(embedded, item, unknown))
		} else {
			name, inner := t.part(key.AsString())
			fields[name] = inner.spell(embedded, item, unknown)
		}
	}
	switch {
	case !ctypath.IsSequenceType(v.Type()):
		return cty.ObjectVal(fields)
	case t.Singleton && embedded && len(items) == 1:
		return items[0]
	}
	return cty.TupleVal(items)
}
