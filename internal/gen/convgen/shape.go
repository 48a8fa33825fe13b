package convgen

import (
	"strings"

	"github.com/graft-k8s/graft/conversion"
)

func (f *file) typeName(t conversion.Type) string { return f.library() + "." + title(t.String()) }

// shape returns the address of a variable with the node's conversion.Shape. Equal shapes share one.
func (f *file) shape(n *node) string {
	samples := n.validSamples()
	if n.object != nil && samples == nil {
		return f.objectShape(n.object)
	}
	var elem, fields, single string
	if n.elem != nil {
		elem = f.shape(n.elem)
	}
	if n.object != nil {
		fields = f.fieldShapes(n.object)
	}
	if most := n.schema.MaxItems; most != nil && *most == 1 {
		single = "true"
	}
	value := f.library() + ".Shape" + composite("Type", f.typeName(n.typ), "Elem", elem, "Keys",
		listLiteral(n.schema.ListMapKeys), "Single", single, "Samples", listLiteral(samples), "Fields", fields)
	if f.shapeNames[value] == "" {
		name := f.variable(n.typ.String() + "Shape")
		f.shapeNames[value] = "&" + name
		f.shapes.declare(name, value)
	}
	return f.shapeNames[value]
}

func (f *file) objectShape(o *object) string {
	if f.objectNames[o] == "" {
		name := f.variable(o.at.File.Package.Name + title(o.name))
		f.objectNames[o] = "&" + name
		value := composite("Type", f.typeName(conversion.Object), "Fields", f.fieldShapes(o))
		f.shapes.declare(name, f.library()+".Shape"+value)
	}
	return f.objectNames[o]
}

func (f *file) fieldShapes(o *object) string {
	var b strings.Builder
	for _, field := range o.fields {
		var required, fallback string
		if field.required {
			required = "true"
		}
		if field.schema.Default != nil {
			fallback = literal(string(field.schema.Default))
		}
		b.WriteString(composite("Name", literal(field.JSONName), "Shape", f.shape(field.node),
			"Required", required, "Default", fallback) + ",\n")
	}
	if b.Len() == 0 {
		return ""
	}
	return "[]" + f.library() + ".Field{\n" + b.String() + "}"
}
