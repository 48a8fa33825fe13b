package convgen

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/gen/gosource"
	"github.com/graft-k8s/graft/internal/gen/job"
	"github.com/graft-k8s/graft/internal/gen/marker"
	"github.com/graft-k8s/graft/internal/gen/schema"
)

// node is the JSON of a Go type at one of its uses. Unlike a CRD's schema, it may be recursive.
type node struct {
	typ conversion.Type
	// goType has no pointer before it.
	goType *gosource.Type
	// encoding names the form of a value that is not written as its JSON type suggests, such as Duration.
	encoding string
	elem     *node
	object   *object
	// schema holds the constraints of both the use and the type.
	schema  crd.Schema
	markers job.Markers
	// samples are those of a marker.
	samples []string
}

// underlying also looks through a named pointer.
func (n *node) underlying() *gosource.Type { return n.goType.Underlying().Deref().Underlying() }

// object is a struct, with the fields of those that it inlines.
type object struct {
	name   string
	at     gosource.Place
	fields []*field
	// markers are those of the inlined types.
	markers job.Markers
}

type field struct {
	schema.Field
	*node
	required bool
	// markers hides the node's, which are those of the field's type.
	markers job.Markers
}

func (o *object) field(name string) *field {
	if o != nil {
		if i := slices.IndexFunc(o.fields, func(f *field) bool { return f.JSONName == name }); i >= 0 {
			return o.fields[i]
		}
	}
	return nil
}

// find follows a path through objects, but not through lists or maps.
func (o *object) find(path []string) (f *field) {
	for _, name := range path {
		if f = o.field(name); f == nil {
			return nil
		}
		o = f.object
	}
	return f
}

// model reads each struct once.
type model struct {
	job     *job.Job
	builder *schema.Builder
	objects map[objectKey]*object
	// open holds the named lists and maps that are being read.
	open []*gosource.Decl
}

type objectKey struct {
	at   gosource.Place
	args string
}

func newModel(j, crds *job.Job) *model {
	builder := schema.NewBuilder(crds, schema.Options{References: true, AllowFloats: true})
	return &model{job: j, builder: builder, objects: map[objectKey]*object{}}
}

// kind leaves out the fields that no conversion touches.
func (m *model) kind(d *gosource.Decl) *node {
	n := m.node(d.Ref(), nil)
	key := objectKey{at: d.Ref().Underlying().Place, args: "kind"}
	if m.objects[key] == nil {
		content := *cmp.Or(n.object, &object{at: d.Place})
		content.name = d.Name + "Object"
		content.fields = slices.DeleteFunc(slices.Clone(content.fields), func(f *field) bool {
			return f.JSONName == "apiVersion" || f.JSONName == "kind" || f.JSONName == "metadata"
		})
		m.objects[key] = &content
	}
	n.typ, n.object = conversion.Object, m.objects[key]
	return n
}

// node takes the schema of the use, in which a named type is only a reference.
func (m *model) node(t *gosource.Type, use *crd.Schema) *node {
	t = t.Deref().Unalias().Deref()
	n := &node{goType: t, schema: *cmp.Or(use, &crd.Schema{})}
	under := n.underlying()
	if t.Kind == gosource.Named {
		if slices.Contains(m.open, t.Decl()) {
			return n
		}
		if under.Kind != gosource.Struct {
			m.open = append(m.open, t.Decl())
			defer func() { m.open = m.open[:len(m.open)-1] }()
		}
		n.markers = m.job.TypeMarkers(t.Decl())
		n.samples = markedSamples(n.markers)
		if t.Is(schema.MetaV1, "ObjectMeta") {
			n.encoding = t.Name
			return n
		}
		n.schema = joined(n.schema, *m.builder.Definition(t))
		if schema.MarshalsItself(t) && n.schema.Properties == nil {
			if n.encoding = t.Name; n.schema.Type == "string" {
				n.typ = conversion.String
			}
			return n
		}
	}
	m.fill(n, under)
	return n
}

func (m *model) fill(n *node, under *gosource.Type) {
	switch under.Kind {
	case gosource.Invalid:
		m.job.Diagnostics.Add(*under.Problem)
	case gosource.Basic:
		n.typ = basicType(under.Name)
	case gosource.Struct:
		n.typ, n.object = conversion.Object, m.object(n, under)
	case gosource.Map:
		n.typ, n.elem = conversion.Map, m.node(under.Elem, n.schema.AdditionalProperties)
	case gosource.Slice, gosource.Array:
		if under.Kind == gosource.Slice && schema.IsByte(under.Elem) {
			n.typ, n.encoding = conversion.String, "bytes"
		} else {
			n.typ, n.elem = conversion.List, m.node(under.Elem, n.schema.Items)
		}
	}
}

func basicType(name string) conversion.Type {
	switch name {
	case "bool":
		return conversion.Bool
	case "string":
		return conversion.String
	case "float32", "float64":
		return conversion.Number
	}
	return conversion.Integer
}

// joined returns a type's schema with those constraints of its use that conversions care about.
func joined(use, s crd.Schema) crd.Schema {
	s.Minimum, s.Maximum = cmp.Or(use.Minimum, s.Minimum), cmp.Or(use.Maximum, s.Maximum)
	s.MinLength, s.MaxItems = cmp.Or(use.MinLength, s.MinLength), cmp.Or(use.MaxItems, s.MaxItems)
	s.Pattern, s.Format = cmp.Or(use.Pattern, s.Pattern), cmp.Or(use.Format, s.Format)
	s.Default, s.Example = firstSet(use.Default, s.Default), firstSet(use.Example, s.Example)
	s.Enum, s.ListMapKeys = firstSet(s.Enum, use.Enum), firstSet(use.ListMapKeys, s.ListMapKeys)
	return s
}

func firstSet[S ~[]E, E byte | string | json.RawMessage](first, second S) S {
	if first != nil {
		return first
	}
	return second
}

func (m *model) object(n *node, t *gosource.Type) *object {
	key, name := objectKey{at: t.Place}, "Struct"
	if n.goType.Kind == gosource.Named {
		name = n.goType.Name
	}
	if len(n.goType.Args) > 0 || n.goType.Kind != gosource.Named {
		key.args = n.goType.ID()
	}
	if o := m.objects[key]; o != nil {
		return o
	}
	o := &object{name: name, at: t.Place}
	m.objects[key] = o
	open := m.open
	m.open = nil
	defer func() { m.open = open }()

	fields, inlined := m.builder.Fields(t)
	for _, embedded := range inlined {
		o.markers = append(o.markers, m.job.TypeMarkers(embedded.Decl())...)
	}
	for _, source := range fields {
		f := &field{Field: source, required: slices.Contains(n.schema.Required, source.JSONName)}
		f.node = m.node(source.Type, n.schema.Properties[source.JSONName])
		f.markers = m.job.Markers(source.Comments(), marker.Field)
		f.samples = firstSet(markedSamples(f.markers), f.samples)
		if source.Quoted && f.elem == nil && f.object == nil && f.encoding == "" {
			f.typ, f.encoding = conversion.String, "quoted "+f.typ.String()
		}
		o.fields = append(o.fields, f)
	}
	return o
}
