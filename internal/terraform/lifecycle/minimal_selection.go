package lifecycle

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// selection says which optional fields of a state a configuration repeats. Its keys are paths without
// indexes, such as rule.action, since the items of a set have none that a plan keeps.
type selection map[string]extent

// extent says in which of its occurrences a field is selected.
type extent uint8

const (
	omitted extent = iota
	// whereFilled leaves out false, zero and empty values, which the SDK stores for what is not set.
	whereFilled
	everywhere
)

func (s selection) with(e extent, paths ...string) selection {
	changed := maps.Clone(s)
	for _, path := range paths {
		changed[path] = e
	}
	return changed
}

// withTimeouts selects the timeouts. No plan misses them, but only a configuration can have set them.
func withTimeouts(b *tfschema.Block) selection {
	s := selection{}
	if inner, _ := b.Inner("timeouts"); inner != nil {
		s["timeouts"] = whereFilled
		for _, a := range inner.Attributes {
			s["timeouts."+a.Name] = whereFilled
		}
	}
	return s
}

func (f field) deprecated() bool {
	if f.attribute != nil {
		return f.attribute.Deprecated
	}
	return f.inner.Deprecated
}

// mandatory reports whether every configuration has the field.
func (f field) mandatory() bool {
	return f.required() || f.block != nil && (f.block.MinItems > 0 || f.nesting == tfschema.Group)
}

// project returns the configuration that the selection makes of an object of the state.
func (s selection) project(b *tfschema.Block, prefix string, object cty.Value) cty.Value {
	return rewrite(b, object, func(f field, v cty.Value) cty.Value {
		path := prefix + f.name
		switch e := s[path]; {
		case f.required() && v.IsNull() && !f.writeOnly() && f.attribute.Type.IsCollectionType():
			// The SDK stores an empty collection as null.
			return emptyOf(f.attribute.Type)
		case f.required() && v.IsNull(), f.writeOnly() && e != omitted:
			return cty.UnknownVal(f.attribute.Type)
		case !f.mandatory() && (e == omitted || e == whereFilled && blank(v)):
			if f.block != nil {
				return f.block.Empty()
			}
			return cty.NullVal(f.attribute.Type)
		case f.inner == nil && e == whereFilled:
			return withoutBlanks(v)
		case f.inner == nil:
			return v
		}
		return f.mapObjects(v, func(_, item cty.Value) cty.Value { return s.project(f.inner, path+".", item) })
	})
}

func emptyOf(t cty.Type) cty.Value {
	if t.IsMapType() {
		return cty.MapValEmpty(t.ElementType())
	}
	return sequence(t, nil)
}

// withoutBlanks is for an attribute that the SDK lets users write as blocks. It stores "" or an empty collection
// for what such a block leaves out, which its validation may refuse. A zero may be required, and stays.
func withoutBlanks(v cty.Value) cty.Value {
	if t := v.Type(); !t.IsListType() && !t.IsSetType() || !t.ElementType().IsObjectType() {
		return v
	}
	return mapElements(v, func(_, object cty.Value) cty.Value {
		return mapElements(object, func(_, part cty.Value) cty.Value {
			if blank(part) && part.Type() != cty.Number && part.Type() != cty.Bool {
				return cty.NullVal(part.Type())
			}
			return withoutBlanks(part)
		})
	})
}

// openField is an optional field of an object that the configuration has.
type openField struct {
	field
	path string
	// filled and blank say what the state holds in the field's occurrences, besides nulls.
	filled, blank bool
}

// next returns the next extent that adds something to the configuration.
func (f openField) next(e extent) (extent, bool) {
	if e == omitted && (f.filled || f.writeOnly()) {
		return whereFilled, true
	}
	return everywhere, e != everywhere && f.blank && f.block == nil
}

// open lists the fields that the selection could gain or lose.
func (s selection) open(b *tfschema.Block, state cty.Value) (found []openField) {
	var visit func(b *tfschema.Block, prefix string, objects []cty.Value)
	visit = func(b *tfschema.Block, prefix string, objects []cty.Value) {
		for f := range fields(b) {
			path, values := prefix+f.name, f.valuesIn(objects)
			if f.configurable() && !f.mandatory() && (path != "id" || !f.computed()) {
				isFilled := func(v cty.Value) bool { return !blank(v) }
				found = append(found, openField{f, path, slices.ContainsFunc(values, isFilled), slices.ContainsFunc(values, blank)})
			}
			if f.inner != nil && len(values) > 0 && (f.mandatory() || s[path] != omitted) {
				visit(f.inner, path+".", f.objectsIn(values))
			}
		}
	}
	visit(b, "", []cty.Value{state})
	return found
}

// valuesIn returns the field's values that are not null.
func (f field) valuesIn(objects []cty.Value) (values []cty.Value) {
	for _, object := range objects {
		if v := child(object, f.name); !v.IsNull() {
			values = append(values, v)
		}
	}
	return values
}

// objectsIn returns all the objects in values of a nested field.
func (f field) objectsIn(values []cty.Value) (objects []cty.Value) {
	for _, v := range values {
		for _, object := range f.objects(nil, v) {
			objects = append(objects, object)
		}
	}
	return objects
}
