package conversion

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// RandomObject returns an object of a version with values of the right types, or nil if the kind has no such version.
// A version without a shape gets a spec of arbitrary fields.
func (c *Converter) RandomObject(random *rand.Rand, version string) *Value {
	i := c.index(version)
	if i < 0 {
		return nil
	}
	v := c.kind.Versions[i]
	object, _ := ValueOf(map[string]any{ // strings and maps always encode
		"apiVersion": c.apiVersion(version), "kind": c.kind.Kind,
		"metadata": map[string]string{"name": "random", "namespace": "default"},
	})
	for _, part := range v.parts() {
		objectAt(object, part.holder).Set(part.key, newGenerator(random).value(part.shape))
	}
	if len(v.parts()) == 0 {
		for _, f := range cmp.Or(v.Object, arbitraryObject).Fields {
			object.Set(f.Name, newGenerator(random).value(f.Shape))
		}
	}
	if path := randomPath(random, v.filled()); path != "" {
		source := NewObject()
		source.Set("field", NewString(path))
		object.Get("spec").Set("valuesFrom", NewList(source))
	}
	return object
}

var arbitraryObject = &Shape{Type: Object, Fields: []Field{
	{Name: "spec", Shape: &Shape{Type: Map, Elem: &Shape{Type: Any}}},
}}

// generator leaves out all that it may once its budget of values is spent.
type generator struct {
	*rand.Rand
	budget, depth int
}

func newGenerator(random *rand.Rand) *generator { return &generator{Rand: random, budget: 100} }

// maxRandomDepth ends a recursive type whose fields are required.
const maxRandomDepth = 40

var samples = map[Type][]string{
	Bool:    {`true`, `false`},
	Integer: {`0`, `1`, `-7`, `9007199254740993`},
	Number:  {`0`, `42`, `-1.5`, `1e+21`, `9007199254740993`},
	String:  {`""`, `"a"`, `"true"`, `"42"`, `"1.50"`, `"007"`, `"12345678901234567890"`, `"<é\n\"\\"`},
	Any:     {`"a"`, `1`, `true`, `[1,"b"]`, `{"k":"v"}`},
}

func (g *generator) value(s *Shape) *Value {
	g.budget--
	g.depth++
	defer func() { g.depth-- }()
	choices := s.Samples
	switch {
	case len(choices) > 0:
	case s.Type == Object:
		return g.object(s)
	case s.Type == List || s.Type == Map:
		return g.collection(s)
	default:
		choices = samples[s.Type]
	}
	v, _ := Parse([]byte(choices[g.IntN(len(choices))])) // a sample that is no JSON gives an absent value
	return v
}

func (g *generator) object(s *Shape) *Value {
	v := NewObject()
	for _, i := range g.Perm(len(s.Fields)) {
		if f := s.Fields[i]; f.Required && g.depth < maxRandomDepth || g.budget > 0 && g.IntN(3) > 0 {
			v.Set(f.Name, g.value(f.Shape))
		}
	}
	return v
}

func (g *generator) collection(s *Shape) *Value {
	v, n := NewList(), []int{0, 1, 1, 1, 2, 3}[g.IntN(6)]
	if g.budget <= 0 {
		n = min(n, 1)
	}
	for i := range n {
		item := member{value: g.value(s.Elem)}
		if s.Type == Map {
			item.key = fmt.Appendf(nil, "key-%d", i)
		}
		if !hasKeysOf(v, item.value, s.Keys) {
			v.members = append(v.members, item)
		}
	}
	if s.Type == Map {
		v.typ = Object
	}
	return v
}

// edit changes one place in a value as a user might, and returns the result.
func (g *generator) edit(v *Value, s *Shape) *Value {
	if s == nil {
		return v
	}
	if v.isZero() || v.text != nil || len(s.Samples) > 0 || s.Type == Any {
		return g.value(s)
	}
	i := g.IntN(len(v.members))
	m := &v.members[i]
	required := slices.ContainsFunc(s.Fields, func(f Field) bool { return f.Required && f.Name == string(m.key) })
	switch n := g.IntN(8); {
	case n == 0 && !required:
		v.members = slices.Delete(v.members, i, i+1)
	case n == 1 && v.typ == List:
		slices.Reverse(v.members)
	case v.typ == List:
		// An edit that gives two items the same keys would be refused.
		edited := g.edit(m.value.Clone(), s.Elem)
		if !hasKeysOf(NewList(slices.Delete(v.Items(), i, i+1)...), edited, s.Keys) {
			m.value = edited
		}
	default:
		m.value = g.edit(m.value, s.at(m.key))
	}
	return v
}

func randomPath(random *rand.Rand, s *Shape) string {
	var parts []string
	for s != nil && s.Type == Object && len(s.Fields) > 0 {
		f := s.Fields[random.IntN(len(s.Fields))]
		if f.Role != "" {
			return ""
		}
		name := f.Name
		for s = f.Shape; s.Elem != nil; s = s.Elem {
			name += map[Type]string{List: "[0]", Map: ".key"}[s.Type]
		}
		parts = append(parts, name)
	}
	return strings.Join(parts, ".")
}
