package conversion

import (
	"cmp"
	"slices"
)

// Shape describes the values that one place in one version can hold. Shapes are immutable, and
// equal parts may be shared.
type Shape struct {
	Type Type
	// Elem describes the items of a List or Map.
	Elem *Shape
	// Fields are those of an Object.
	Fields []Field
	// Keys are the fields that tell the items of a List apart, as in x-kubernetes-list-map-keys.
	Keys []string
	// Single says that a List holds at most one item.
	Single bool
	// Samples are valid values in JSON, from which random objects take theirs. Without them any value of the Type is.
	Samples []string
}

// Field is one key of an object. Fields of two versions with the same ID and Role are the same field,
// whatever their names.
type Field struct {
	// Name is the key in JSON.
	Name string
	// ID is the Terraform name. The default is the Name.
	ID string
	// Role tells apart the keys that stand for one Terraform attribute: "" for the value itself, and
	// "SecretRef", "Ref" or "Selector" for a key that says where to get it. They move together.
	Role  string
	Shape *Shape
	// Required says that every object has the field.
	Required bool
	// Default is the JSON that the API server gives the field if it is absent.
	Default string
}

func (f Field) id() string { return cmp.Or(f.ID, f.Name) }

// Move says that a field has another ID or place in the next version. Both paths are lists of IDs from
// the top. Below the part that they share, they may pass through objects and lists of one item only.
type Move struct {
	From, To []string
}

// inner returns the shape inside any lists and maps.
func (s *Shape) inner() *Shape {
	for s.Type == List || s.Type == Map {
		s = s.Elem
	}
	return s
}

func (s *Shape) field(id, role string) *Field {
	for i := range s.Fields {
		if f := &s.Fields[i]; f.id() == id && f.Role == role {
			return f
		}
	}
	return nil
}

// at returns the shape of an object's field or a map's value, or nil if it is unknown.
func (s *Shape) at(key []byte) *Shape {
	if s == nil {
		return nil
	}
	for i := range s.Fields {
		if s.Fields[i].Name == string(key) {
			return s.Fields[i].Shape
		}
	}
	return s.Elem
}

// holds reports whether a value has the right types. It does not mind unknown fields, which the API server prunes.
func (s *Shape) holds(v *Value) bool {
	switch {
	case s == nil || s.Type == Any || v.Type() == Null:
		return true
	case s.Type == Integer:
		return v.typ == Number && fitScalar(v, Integer) != nil
	case s.Type != v.typ && (s.Type != Map || v.typ != Object):
		return false
	}
	for _, m := range v.members {
		if !s.at(m.key).holds(m.value) {
			return false
		}
	}
	return true
}

// withDefaults returns the value as the API server would default it. The result shares all that is unchanged with v,
// and is v itself if no default applies.
func (s *Shape) withDefaults(v *Value) *Value {
	if s == nil || v.Type() != Object && v.Type() != List {
		return v
	}
	result := v
	own := func() *Value {
		if result == v {
			result = v.shallowClone()
		}
		return result
	}
	for i, m := range v.members {
		if defaulted := s.at(m.key).withDefaults(m.value); defaulted != m.value {
			own().members[i].value = defaulted
		}
	}
	for i := range s.Fields {
		if f := &s.Fields[i]; f.Default != "" && v.typ == Object && v.Get(f.Name).Type() == Null {
			value, _ := Parse([]byte(f.Default)) // one that is no JSON is no default
			own().Set(f.Name, f.Shape.withDefaults(value))
		}
	}
	return result
}

// onlyDefaults returns a shape without the parts that lead to no default, or nil if nothing is left.
func (s *Shape) onlyDefaults() *Shape {
	// All shapes are found first, as they may form cycles.
	parents, pruned := map[*Shape][]*Shape{}, map[*Shape]*Shape{}
	var find func(s, parent *Shape)
	find = func(s, parent *Shape) {
		if s == nil {
			return
		}
		if parents[s] = append(parents[s], parent); len(parents[s]) == 1 {
			find(s.Elem, s)
			for _, f := range s.Fields {
				find(f.Shape, s)
			}
		}
	}
	var mark func(*Shape)
	mark = func(s *Shape) {
		if s != nil && pruned[s] == nil {
			pruned[s] = &Shape{Type: s.Type}
			for _, parent := range parents[s] {
				mark(parent)
			}
		}
	}
	find(s, nil)
	for s := range parents {
		if slices.ContainsFunc(s.Fields, func(f Field) bool { return f.Default != "" }) {
			mark(s)
		}
	}
	for s, p := range pruned {
		p.Elem = pruned[s.Elem]
		for _, f := range s.Fields {
			if f.Shape = pruned[f.Shape]; f.Shape != nil || f.Default != "" {
				p.Fields = append(p.Fields, f)
			}
		}
	}
	return pruned[s]
}
