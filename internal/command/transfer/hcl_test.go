package transfer

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"pgregory.net/rapid"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
)

var awkwardText = rapid.OneOf(
	rapid.StringOfN(rapid.RuneFrom([]rune("$$%{}~a\"\\\n\r\t\x00é😀 #")), 0, 8, -1),
	rapid.SampledFrom([]string{"for", "null", "true", "a-b", "1"}),
)

func anyValue(t *rapid.T, depth int) cty.Value {
	text := func() cty.Value { return cty.StringVal(awkwardText.Draw(t, "text")) }
	switch rapid.IntRange(0, 5+2*min(depth, 1)).Draw(t, "sort") {
	case 0:
		return cty.NumberIntVal(rapid.Int64().Draw(t, "number"))
	case 1:
		return cty.NullVal(cty.String)
	case 2:
		return cty.SetVal([]cty.Value{text(), text()})
	case 3:
		return cty.MapVal(map[string]cty.Value{text().AsString(): text()})
	case 6:
		return cty.TupleVal([]cty.Value{anyValue(t, depth-1), anyValue(t, depth-1)})
	case 7:
		return cty.ObjectVal(map[string]cty.Value{text().AsString(): anyValue(t, depth-1), "b": anyValue(t, depth-1)})
	}
	return text()
}

func TestSpeltValuesEvaluateToThemselves(t *testing.T) {
	scope := &hcl.EvalContext{Functions: map[string]function.Function{
		"tostring": stdlib.MakeToFunc(cty.String),
		"toset":    stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
		"tomap":    stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
	}}
	values := rapid.Custom(func(t *rapid.T) cty.Value { return anyValue(t, 3) })
	for seed := range 5000 {
		speller := HCLWriter{Substitute: func(cty.Path, cty.Value) (string, bool) { return "", false }, ForFile: seed%2 == 0}
		want := values.Example(seed)
		text := speller.Expression(&fieldtree.Type{Base: fieldtree.Dynamic}, nil, want)
		expression, faults := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
		if faults.HasErrors() {
			t.Fatalf("%s: %v", text, faults)
		}
		if got, faults := expression.Value(scope); faults.HasErrors() || !got.RawEquals(want) {
			t.Fatalf("%s gives %#v, not %#v: %v", text, got, want, faults)
		}
	}
}
