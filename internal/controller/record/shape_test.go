package record

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

func TestValueNeedsNoSchema(t *testing.T) {
	rule := cty.Object(map[string]cty.Type{"port": cty.Number, "match": cty.List(cty.Object(map[string]cty.Type{"host": cty.String}))})
	whole := cty.Object(map[string]cty.Type{
		"id": cty.String, "password": cty.String, "zones": cty.Set(cty.String), "tags": cty.Map(cty.String),
		"rules": cty.List(rule), "unused": cty.List(rule), "absent": rule, "free": cty.DynamicPseudoType,
	})
	const attributes = `{"absent":null,"free":{"value":[1],"type":["tuple",["number"]]},"id":"i-1","password":"hunter2",` +
		`"rules":[{"match":[],"port":1},{"match":[{"host":"a"}],"port":null}],"tags":{"a":"b"},"unused":[],"zones":["a"]}`
	state, err := ctyjson.Unmarshal([]byte(attributes), whole)
	if err != nil {
		t.Fatal(err)
	}
	var r Record
	r.State, r.Hidden = &lifecycle.Stored{Attributes: []byte(attributes)}, []string{"tags"}
	if _, secret, err := r.Value(); err != nil || len(secret) != len(whole.AttributeTypes()) {
		t.Errorf("with no shape, only %q is secret (%v)", secret, err)
	}

	if r.Shape, err = ShapeOf(whole, state, []cty.Path{cty.GetAttrPath("password")}); err != nil {
		t.Fatal(err)
	}
	got, secret, err := r.Value()
	if err != nil || fmt.Sprint(secret) != "[password tags]" {
		t.Fatalf("the secret attributes are %q (%v)", secret, err)
	}
	for _, name := range []string{"id", "zones", "tags", "rules", "free"} {
		if !got.GetAttr(name).RawEquals(state.GetAttr(name)) {
			t.Errorf("%s is %#v, want %#v", name, got.GetAttr(name), state.GetAttr(name))
		}
	}
	if n := strings.Count(r.Shape.Type, "port"); n != 1 {
		t.Errorf("the type spells a rule out %d times, though only one attribute has any: %s", n, r.Shape.Type)
	}
}
