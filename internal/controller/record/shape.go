package record

import (
	"errors"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/graft-k8s/graft/internal/intern"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// Shape is what it takes to read a state without the provider's schema.
type Shape struct {
	// Type is the state's type in go-cty's JSON form, less the parts that the state leaves null.
	Type string `json:"type"`
	// Sensitive names the attributes that hold a value which the schema or graft.yaml marks, as Hidden does.
	Sensitive []string `json:"sensitive,omitempty"`
}

// ShapeOf describes a state of type t, whose sensitive values are at those paths.
func ShapeOf(t cty.Type, state cty.Value, sensitive []cty.Path) (Shape, error) {
	text, err := ctyjson.MarshalType(usedType(t, []cty.Value{state}))
	shape := Shape{Type: intern.String(string(text))}
	for _, path := range sensitive {
		shape.Sensitive = append(shape.Sensitive, ctypath.Attribute(path))
	}
	slices.Sort(shape.Sensitive)
	shape.Sensitive = slices.Compact(shape.Sensitive)
	return shape, err
}

// usedType leaves out the objects that none of the values has. The types of a few resources take megabytes.
func usedType(t cty.Type, values []cty.Value) cty.Type {
	values = slices.DeleteFunc(values, cty.Value.IsNull)
	switch {
	case t.IsObjectType() && len(values) == 0:
		return cty.DynamicPseudoType
	case t.IsObjectType():
		used := make(map[string]cty.Type, len(t.AttributeTypes()))
		for name, inner := range t.AttributeTypes() {
			used[name] = inner
			if !inner.IsPrimitiveType() {
				used[name] = usedType(inner, attributeOfEach(values, name))
			}
		}
		return cty.Object(used)
	case !t.IsCollectionType():
		return t
	}
	var elements []cty.Value
	for _, v := range values {
		elements = append(elements, v.AsValueSlice()...)
	}
	switch element := usedType(t.ElementType(), elements); {
	case t.IsListType():
		return cty.List(element)
	case t.IsSetType():
		return cty.Set(element)
	default:
		return cty.Map(element)
	}
}

func attributeOfEach(objects []cty.Value, name string) []cty.Value {
	values := make([]cty.Value, len(objects))
	for i, object := range objects {
		values[i] = object.GetAttr(name)
	}
	return values
}

// Value decodes State without the provider's schema. secret names what of it must not be shown, as Hidden does.
// A record that has no Shape yet is secret throughout.
func (r *Record) Value() (state cty.Value, secret []string, err error) {
	var t cty.Type
	if r.Shape.Type == "" {
		t, err = ctyjson.ImpliedType(r.State.Attributes)
	} else {
		t, err = ctyjson.UnmarshalType([]byte(r.Shape.Type))
	}
	if err == nil {
		state, err = ctyjson.Unmarshal(r.State.Attributes, t)
	}
	if err != nil || !t.IsObjectType() {
		// The error is left out, as it may quote the state.
		return cty.NilVal, nil, errors.New("the record's state does not have the type that the record gives")
	}
	if r.Shape.Type == "" {
		return state, slices.Sorted(maps.Keys(t.AttributeTypes())), nil
	}
	return state, slices.Concat(r.Shape.Sensitive, r.Hidden), nil
}
