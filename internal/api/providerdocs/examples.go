package providerdocs

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// These bound an example's nesting, which the HCL parser does not. Operators nest without brackets.
const (
	maxBrackets = 5000
	maxExample  = 64 << 10
)

// examples returns the bodies of the page's blocks for one Terraform type. Code that does not parse is passed over.
func (p page) examples(terraformName string) (bodies []*hclsyntax.Body) {
	mode, typeName := tfschema.SplitName(terraformName)
	blockType := [...]string{tfschema.Managed: "resource", tfschema.Data: "data", tfschema.Ephemeral: "ephemeral"}[mode]
	for _, code := range p.code {
		brackets := strings.Count(code, "{") + strings.Count(code, "[") + strings.Count(code, "(")
		if !strings.Contains(code, `"`+typeName+`"`) || len(code) > maxExample || brackets > maxBrackets {
			continue
		}
		file, faults := hclsyntax.ParseConfig([]byte(code), "", hcl.InitialPos)
		if faults.HasErrors() {
			continue
		}
		for _, block := range file.Body.(*hclsyntax.Body).Blocks {
			if block.Type == blockType && len(block.Labels) == 2 && block.Labels[0] == typeName {
				bodies = append(bodies, block.Body)
			}
		}
	}
	return bodies
}

// value returns a body as an object, with a tuple for each type of block. What is not a constant is unknown.
func value(body *hclsyntax.Body) cty.Value {
	fields := map[string]cty.Value{}
	for name, attribute := range body.Attributes {
		fields[name] = constant(attribute.Expr)
	}
	blocks := map[string][]cty.Value{}
	for _, block := range body.Blocks {
		blocks[block.Type] = append(blocks[block.Type], value(block.Body))
	}
	for name, list := range blocks {
		fields[name] = cty.TupleVal(list)
	}
	return cty.ObjectVal(fields)
}

// constant passes over loops and over numbers beyond a float64, with which a line can spell gigabytes.
func constant(e hclsyntax.Expression) cty.Value {
	costly := false
	_ = hclsyntax.VisitAll(e, func(node hclsyntax.Node) hcl.Diagnostics { // the visit has no faults
		_, loops := node.(*hclsyntax.ForExpr)
		costly = costly || loops || isHugeNumber(node)
		return nil
	})
	if costly {
		return cty.DynamicVal
	}
	v, faults := e.Value(constants)
	if faults.HasErrors() {
		return cty.DynamicVal
	}
	return v
}

func isHugeNumber(node hclsyntax.Node) bool {
	const maxExponent = 1024
	literal, ok := node.(*hclsyntax.LiteralValueExpr)
	if !ok || literal.Val.Type() != cty.Number {
		return false
	}
	exponent := literal.Val.AsBigFloat().MantExp(nil)
	return max(exponent, -exponent) > maxExponent
}

var constants = &hcl.EvalContext{Functions: map[string]function.Function{"jsonencode": stdlib.JSONEncodeFunc}}

// gatherReferences notes, by path, each attribute that is set to just an attribute of another resource.
func gatherReferences(body *hclsyntax.Body, prefix string, into map[string][]config.Reference) {
	for name, attribute := range body.Attributes {
		expressions := []hclsyntax.Expression{attribute.Expr}
		if list, ok := attribute.Expr.(*hclsyntax.TupleConsExpr); ok {
			expressions = list.Exprs
		}
		for _, e := range expressions {
			if ref, ok := reference(e); ok {
				into[prefix+name] = append(into[prefix+name], ref)
			}
		}
	}
	for _, block := range body.Blocks {
		gatherReferences(block.Body, prefix+block.Type+".", into)
	}
}

// reference recognizes type.name.attribute, also in quotes, with an index, or with a splat.
func reference(e hclsyntax.Expression) (config.Reference, bool) {
	var steps hcl.Traversal
	switch e := e.(type) {
	case *hclsyntax.TemplateWrapExpr:
		return reference(e.Wrapped)
	case *hclsyntax.ScopeTraversalExpr:
		steps = e.Traversal
	case *hclsyntax.SplatExpr:
		source, ok := e.Source.(*hclsyntax.ScopeTraversalExpr)
		if each, relative := e.Each.(*hclsyntax.RelativeTraversalExpr); ok && relative {
			steps = hcl.TraversalJoin(source.Traversal, each.Traversal)
		}
	}
	var names []string
	for _, step := range steps {
		if attribute, ok := step.(hcl.TraverseAttr); ok {
			names = append(names, attribute.Name)
		}
	}
	if len(names) != 2 {
		return config.Reference{}, false
	}
	if _, last := steps[len(steps)-1].(hcl.TraverseAttr); !last {
		return config.Reference{}, false
	}
	return config.Reference{TerraformName: steps.RootName(), Attribute: names[1]}, true
}

// commonestReference returns the reference that most examples use, the earliest among equals.
// A field that the examples point at several types takes any of them, and gets none.
func commonestReference(seen []config.Reference) (best config.Reference, ok bool) {
	votes := map[config.Reference]int{}
	for _, ref := range seen {
		if ref.TerraformName != seen[0].TerraformName {
			return best, false
		}
		votes[ref]++
	}
	for _, ref := range seen {
		if votes[ref] > votes[best] {
			best = ref
		}
	}
	return best, len(seen) > 0
}
