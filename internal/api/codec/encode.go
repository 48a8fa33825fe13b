package codec

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
)

// Outputs takes the values that a spec does not hold itself. It is to Encode what Inputs is to Decode.
type Outputs interface {
	// Refer returns the objects from which the field's own reference would take the value, or nil.
	Refer(p Entry) []string
	// Divert reports whether spec.valuesFrom will give the value. It must take one that is not Exact.
	Divert(p Entry) bool
	// Secret stores a string, or for a whole Secret a map of them. What is unknown is a person's to store.
	Secret(field string, content cty.Value) SecretRef
}

// Entry is a field, or an item of a map, with its value.
type Entry struct {
	// Field is the path as spec.valuesFrom takes it.
	Field string
	// Path leads to Value in the configuration.
	Path  cty.Path
	Value cty.Value
	Type  *fieldtree.Type
	// Of is nil for an item of a map.
	Of *fieldtree.Field
	// Divisible is set if the value's parts are entries too, which come next unless it is diverted.
	Divisible bool
	// Exact is set if the spec can give the value as it is, or leave that to its parts. A spec has no form
	// for a null item, a very long number, or the types inside a dynamic value.
	Exact bool
}

// Encode returns the forProvider that Decode, with what out was given, turns into the configuration.
// A naming attribute is left to the external name.
func (c *Codec) Encode(config cty.Value, out Outputs) (json.RawMessage, error) {
	e := encoder{out: out, embedded: c.embedded}
	fields := e.object(c.tree, Entry{Value: config})
	if e.err != nil {
		return nil, e.err
	}
	forProvider, err := c.conversions.FromProvider(fields.AppendJSON(nil))
	if err != nil {
		return nil, fmt.Errorf("spec.forProvider: %w", err)
	}
	return forProvider, nil
}

// encoder writes the list-shaped form. Its methods return nil where there is nothing to write.
type encoder struct {
	out      Outputs
	embedded bool
	err      error
}

func (p Entry) part(field []byte, step cty.PathStep, v cty.Value) Entry {
	return Entry{Field: string(field), Path: append(slices.Clip(p.Path), step), Value: v}
}

func (p Entry) keyed(key string, step cty.PathStep, v cty.Value) Entry {
	return p.part(fieldtree.AppendKey([]byte(p.Field), key), step, v)
}

func (e *encoder) object(t *fieldtree.Type, at Entry) *conversion.Value {
	object := conversion.NewObject()
	for _, f := range t.Fields {
		v := at.Value.GetAttr(f.TerraformName)
		if !f.Input || v.IsNull() || f.Nested != nil && v.RawEquals(f.Nested.Empty()) {
			continue
		}
		p := at.keyed(f.Name, cty.GetAttrStep{Name: f.TerraformName}, v)
		p.Of, p.Type = f, f.Type
		if key, value := e.field(f, p); value != nil {
			object.Set(key, value)
		}
	}
	return object
}

func (e *encoder) field(f *fieldtree.Field, p Entry) (key string, value *conversion.Value) {
	if f.Reference != nil {
		if names := e.out.Refer(p); names != nil {
			return f.Reference.RefField, references(names, f.Type.Base.IsSequence())
		}
	}
	if !f.Sensitive {
		return f.Name, e.plain(f.Type, p)
	}
	if p.Exact = fitsSecrets(f.Type, p.Value); e.diverted(p) {
		return "", nil
	}
	return f.SecretField, e.secret(f.Type, p)
}

func references(names []string, many bool) *conversion.Value {
	items := make([]*conversion.Value, len(names))
	for i, name := range names {
		items[i] = conversion.NewObject()
		items[i].Set("name", conversion.NewString(name))
	}
	if many {
		return conversion.NewList(items...)
	}
	return items[0]
}

func (e *encoder) diverted(p Entry) bool {
	taken := e.out.Divert(p)
	if !taken && !p.Exact {
		e.err = fmt.Errorf("spec.forProvider.%s: the value cannot be written in a spec", p.Field)
	}
	return taken || !p.Exact
}

// plain writes a value that is not sensitive, though its parts may be.
func (e *encoder) plain(t *fieldtree.Type, p Entry) *conversion.Value {
	if !p.Value.IsKnown() {
		return nil
	}
	p.Type, p.Divisible = t, divisible(t, p.Value)
	var whole *conversion.Value
	if !p.Divisible && (!t.HoldsSensitive || p.Value.LengthInt() == 0) {
		whole = literal(t, p.Value)
	}
	switch p.Exact = p.Divisible || whole != nil; {
	case e.diverted(p):
		return nil
	case !p.Divisible:
		return whole
	case t.Base == fieldtree.Object:
		return e.object(t, p)
	case t.Base == fieldtree.Map:
		return e.mapping(t, p)
	}
	return e.objects(t, p)
}

func (e *encoder) mapping(t *fieldtree.Type, at Entry) *conversion.Value {
	entries, written := conversion.NewObject(), false
	for key, v := range at.Value.Elements() {
		if value := e.plain(t.Elem, at.keyed(key.AsString(), cty.IndexStep{Key: key}, v)); value != nil {
			entries.Set(key.AsString(), value)
			written = true
		}
	}
	if !written {
		return nil
	}
	return entries
}

// objects never leaves an item out, as the others would move.
func (e *encoder) objects(t *fieldtree.Type, at Entry) *conversion.Value {
	var items []*conversion.Value
	for key, v := range at.Value.Elements() {
		field := []byte(at.Field)
		if !t.Singleton || !e.embedded {
			field = fieldtree.AppendIndex(field, len(items))
		}
		items = append(items, e.object(t.Elem, at.part(field, cty.IndexStep{Key: key}, v)))
	}
	return conversion.NewList(items...)
}

// secret hands a sensitive value over in the form in which Decode reads it.
func (e *encoder) secret(t *fieldtree.Type, p Entry) *conversion.Value {
	switch form := t.SecretForm(); {
	case form == fieldtree.WholeSecret:
		return secretReference(e.out.Secret(p.Field, secretEntries(p.Value)))
	case form == fieldtree.SecretKeys:
		items := []cty.Value{cty.UnknownVal(cty.String)}
		if p.Value.IsKnown() {
			items = p.Value.AsValueSlice()
		}
		refs := make([]*conversion.Value, len(items))
		for i, item := range items {
			field := fieldtree.AppendIndex([]byte(p.Field), i)
			refs[i] = secretReference(e.out.Secret(string(field), secretText(item)))
		}
		return conversion.NewList(refs...)
	case form == fieldtree.SecretJSON && p.Value.IsKnown():
		return secretReference(e.out.Secret(p.Field, cty.StringVal(literal(t, p.Value).String())))
	}
	return secretReference(e.out.Secret(p.Field, secretText(p.Value)))
}

func secretReference(ref SecretRef) *conversion.Value {
	object := conversion.NewObject()
	for _, member := range [][2]string{{"namespace", ref.Namespace}, {"name", ref.Name}, {"key", ref.Key}} {
		if member[1] != "" {
			object.Set(member[0], conversion.NewString(member[1]))
		}
	}
	return object
}
