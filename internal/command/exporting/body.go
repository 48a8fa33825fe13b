package exporting

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/command/transfer"
)

// writeBody writes the attributes of a block's value, and then the blocks in it.
func writeBody(b *strings.Builder, writer transfer.HCLWriter, t *fieldtree.Type, at cty.Path, v cty.Value) {
	for _, a := range t.Block.Attributes {
		if value := v.GetAttr(a.Name); !value.IsNull() {
			fmt.Fprintf(b, "%s = %s\n", a.Name, writer.Expression(t.Field(a.Name).Type, at.GetAttr(a.Name), value))
		}
	}
	for _, nested := range t.Block.Blocks {
		value, path, inner := v.GetAttr(nested.Name), at.GetAttr(nested.Name), t.Field(nested.Name).Type
		switch {
		case value.IsNull() || value.RawEquals(nested.Empty()):
		case inner.Base == fieldtree.Object:
			writeBlock(b, nested.Name, writer, inner, path, value)
		default:
			for key, item := range value.Elements() {
				header := nested.Name
				if inner.Base == fieldtree.Map {
					header += " " + transfer.Literal(key)
				}
				writeBlock(b, header, writer, inner.Elem, path.Index(key), item)
			}
		}
	}
}

func writeBlock(
	b *strings.Builder, header string, writer transfer.HCLWriter, t *fieldtree.Type, at cty.Path, v cty.Value,
) {
	b.WriteString(header + " {\n")
	writeBody(b, writer, t, at, v)
	b.WriteString("}\n")
}

// markedPath returns where Terraform keeps the mark of a sensitive value at a path: for one in a set, on the set.
func markedPath(root cty.Value, path cty.Path) cty.Path {
	v := root
	for i, step := range path {
		if v.Type().IsSetType() {
			return slices.Clone(path[:i])
		}
		v, _ = step.Apply(v) // the path comes from a walk of root
	}
	return slices.Clone(path)
}
