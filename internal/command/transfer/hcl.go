package transfer

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// HCLWriter writes values as expressions of Terraform's language.
type HCLWriter struct {
	// Substitute may return an expression to stand for any value that is not null. It must for an unknown one.
	Substitute func(path cty.Path, v cty.Value) (expression string, ok bool)
	// ForFile gives each key a line, and leaves out the unset attributes that Terraform fills in.
	ForFile bool
}

// Expression returns an expression that gives v, which lies at path, once it is converted to the type.
func (s HCLWriter) Expression(t *fieldtree.Type, path cty.Path, v cty.Value) string {
	if v.IsNull() {
		return typed(t, v, "null")
	}
	if expression, ok := s.Substitute(path, v); ok {
		return expression
	}
	switch ct := v.Type(); {
	case ct.IsPrimitiveType():
		return Literal(v)
	case ctypath.IsSequenceType(ct):
		return typed(t, v, "["+strings.Join(s.parts(t, path, v), ", ")+"]")
	case s.ForFile && v.LengthInt() > 0:
		return typed(t, v, "{\n"+strings.Join(append(s.parts(t, path, v), "}"), "\n"))
	}
	return typed(t, v, "{"+strings.Join(s.parts(t, path, v), ", ")+"}")
}

func (s HCLWriter) parts(t *fieldtree.Type, path cty.Path, v cty.Value) (parts []string) {
	for key, item := range v.Elements() {
		inner, step := t, cty.PathStep(cty.IndexStep{Key: key})
		if v.Type().IsObjectType() {
			step = cty.GetAttrStep{Name: key.AsString()}
		}
		switch {
		case t.Block != nil && s.ForFile && item.IsNull():
			continue
		case t.Base == fieldtree.Object:
			inner = t.Field(key.AsString()).Type
		case t.Elem != nil:
			inner = t.Elem
		}
		part := s.Expression(inner, append(slices.Clip(path), step), item)
		if !ctypath.IsSequenceType(v.Type()) {
			part = ObjectKey(key) + " = " + part
		}
		parts = append(parts, part)
	}
	return parts
}

// typed states a value's type where no schema does.
func typed(t *fieldtree.Type, v cty.Value, expression string) string {
	switch ct := v.Type(); {
	case t.Base != fieldtree.Dynamic:
	case ct.IsPrimitiveType():
		return "to" + ct.FriendlyName() + "(" + expression + ")"
	case ct.IsCollectionType():
		collection, _, _ := strings.Cut(ct.FriendlyName(), " ")
		return "to" + collection + "(" + expression + ")"
	}
	return expression
}

// ObjectKey spells a string as the key of an object.
func ObjectKey(key cty.Value) string {
	if name := key.AsString(); hclsyntax.ValidIdentifier(name) && name != "for" && name != "null" {
		return name
	}
	return Literal(key)
}

// Literal spells a string, number or boolean.
func Literal(v cty.Value) string { return string(hclwrite.TokensForValue(v).Bytes()) }

// Traversal spells a.b.c, with brackets for a name that is no identifier.
func Traversal(root string, names ...string) string {
	for _, name := range names {
		if hclsyntax.ValidIdentifier(name) {
			root += "." + name
		} else {
			root += "[" + Literal(cty.StringVal(name)) + "]"
		}
	}
	return root
}
