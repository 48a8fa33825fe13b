package record

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestAPlannedValueIsReadWithOrWithoutTheSchema(t *testing.T) {
	block := cty.Object(map[string]cty.Type{"port": cty.Number, "source": cty.String})
	value := cty.ObjectVal(map[string]cty.Value{
		"id": cty.UnknownVal(cty.String), "name": cty.StringVal("web"), "egress": cty.UnknownVal(cty.Set(block)),
		"ingress": cty.SetVal([]cty.Value{
			cty.ObjectVal(map[string]cty.Value{"port": cty.NumberIntVal(80), "source": cty.UnknownVal(cty.String)}),
		}),
		"policy": cty.StringVal(strings.Repeat("x", 2*maxPlannedAttribute)),
	})
	p, err := NewPlanned(value.Type(), value, []cty.Path{cty.GetAttrPath("name")})
	if err != nil || p.Omitted == "" || len(p.Value) > maxPlannedAttribute || len(p.Shape.Sensitive) != 1 {
		t.Fatalf("got %d bytes, the digest %q and %v: %v", len(p.Value), p.Omitted, p.Shape.Sensitive, err)
	}
	for _, schema := range []cty.Type{value.Type(), cty.NilType} {
		got, err := p.Decode(schema)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"name", "ingress"} {
			if !got.GetAttr(name).RawEquals(value.GetAttr(name)) {
				t.Errorf("%s is read as %#v", name, got.GetAttr(name))
			}
		}
		for _, name := range []string{"id", "egress", "policy"} {
			if got.GetAttr(name).IsKnown() {
				t.Errorf("%s is read as known", name)
			}
		}
	}
}
