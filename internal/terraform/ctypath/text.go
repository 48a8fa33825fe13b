package ctypath

import (
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// String spells a path as Terraform does, such as rule[0].tags["team"]. An item of a set that is no string or number
// is [*]. Records store digests of this text.
func String(path cty.Path) string {
	var b strings.Builder
	for _, step := range path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			b.WriteString("." + step.Name)
		case cty.IndexStep:
			switch key := step.Key; {
			case key.IsKnown() && key.Type() == cty.String:
				fmt.Fprintf(&b, "[%q]", key.AsString())
			case key.IsKnown() && key.Type() == cty.Number:
				fmt.Fprintf(&b, "[%s]", key.AsBigFloat().Text('f', -1))
			default:
				b.WriteString("[*]")
			}
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

// Attribute names what a path leads to without its indexes and keys, such as rule.action. Records store this text.
func Attribute(path cty.Path) string {
	var names []string
	for _, step := range path {
		if step, ok := step.(cty.GetAttrStep); ok {
			names = append(names, step.Name)
		}
	}
	return strings.Join(names, ".")
}
