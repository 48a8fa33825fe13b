package codec

import (
	"iter"
	"slices"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/naming"
)

// terraformConversions puts the built-in last, so that a user's conversions see the version's own shape.
func (c *Codec) terraformConversions() conversion.TerraformList {
	list := slices.Clone(c.settings.TerraformConversions)
	if !c.embedded {
		return list
	}
	// One shape serves the spec and the status, and only the ways to objects matter.
	toObjects := func(f *fieldtree.Field) iter.Seq2[string, fieldtree.Role] {
		return func(yield func(string, fieldtree.Role) bool) {
			_ = f.Type.Inner().Base == fieldtree.Object && yield(f.Name, fieldtree.RoleValue)
		}
	}
	embedded := shaper{embedded: true, keys: toObjects}.shape(c.tree)
	lists := shaper{embedded: false, keys: toObjects}.shape(c.tree)
	if singletons := conversion.SingletonLists(embedded, lists); singletons != nil {
		list = append(list, singletons)
	}
	return list
}

// Shape describes the JSON of one section of a version, for conversion between versions.
func Shape(tree *fieldtree.Type, embedded bool, in fieldtree.Section) *conversion.Shape {
	keys := func(f *fieldtree.Field) iter.Seq2[string, fieldtree.Role] { return f.Keys(in) }
	return shaper{embedded, keys}.shape(tree)
}

// shaper turns a field tree into the shape of its JSON.
type shaper struct {
	embedded bool
	keys     func(*fieldtree.Field) iter.Seq2[string, fieldtree.Role]
}

var (
	textShape  = &conversion.Shape{Type: conversion.String}
	leafShapes = [...]*conversion.Shape{
		fieldtree.Dynamic: {Type: conversion.Any}, fieldtree.String: textShape, fieldtree.Decimal: textShape,
		fieldtree.Bool:   {Type: conversion.Bool},
		fieldtree.Number: {Type: conversion.Number}, fieldtree.Integer: {Type: conversion.Integer},
	}
	// References of one form are alike in all versions, so their shapes need only tell the forms apart.
	nameShape = &conversion.Shape{
		Type:   conversion.Object,
		Fields: []conversion.Field{{Name: "name", ID: "name", Shape: textShape}},
	}
	keyShape = &conversion.Shape{
		Type:   conversion.Object,
		Fields: append(slices.Clone(nameShape.Fields), conversion.Field{Name: "key", ID: "key", Shape: textShape}),
	}
	selectorShape = &conversion.Shape{Type: conversion.Object, Fields: []conversion.Field{
		{Name: "matchLabels", ID: "matchLabels", Shape: &conversion.Shape{Type: conversion.Map, Elem: textShape}},
	}}
	secretShapes = [...]*conversion.Shape{
		fieldtree.SecretKey:   keyShape,
		fieldtree.SecretKeys:  listShape(keyShape),
		fieldtree.WholeSecret: nameShape,
		fieldtree.SecretJSON:  keyShape,
	}
)

func listShape(elem *conversion.Shape) *conversion.Shape {
	return &conversion.Shape{Type: conversion.List, Elem: elem}
}

func (s shaper) shape(t *fieldtree.Type) *conversion.Shape {
	switch {
	case t.Singleton && s.embedded:
		return s.shape(t.Elem)
	case t.Base.IsSequence():
		return &conversion.Shape{Type: conversion.List, Elem: s.shape(t.Elem), Single: t.Singleton}
	case t.Base == fieldtree.Map:
		return &conversion.Shape{Type: conversion.Map, Elem: s.shape(t.Elem)}
	case t.Base != fieldtree.Object:
		return leafShapes[t.Base]
	}
	object := &conversion.Shape{Type: conversion.Object}
	for _, f := range t.Fields {
		for key, role := range s.keys(f) {
			object.Fields = append(object.Fields, s.key(f, key, role))
		}
	}
	if t.IgnoredKey != "" {
		object.Fields = append(object.Fields, conversion.Field{
			Name:  t.IgnoredKey,
			ID:    t.IgnoredKey,
			Role:  "Key",
			Shape: textShape,
		})
	}
	return object
}

func (s shaper) key(f *fieldtree.Field, key string, role fieldtree.Role) conversion.Field {
	c := conversion.Field{Name: key, ID: f.TerraformName}
	switch role {
	case fieldtree.RoleSecret:
		c.Role, c.Shape = naming.SecretSuffix, secretShapes[f.Type.SecretForm()]
	case fieldtree.RoleGenerate:
		c.Role, c.Shape = "Generate", leafShapes[fieldtree.Bool]
	case fieldtree.RoleSelector:
		c.Role, c.Shape = naming.SelectorSuffix, selectorShape
	case fieldtree.RoleReference:
		c.Role, c.Shape = "Ref", nameShape
		if f.Type.Base.IsSequence() {
			c.Shape = listShape(nameShape)
		}
	default:
		c.Shape = s.shape(f.Type)
	}
	return c
}
