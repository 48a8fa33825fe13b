package observe

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/redact"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/fixture"
)

type public struct{ instance.Source }

func (public) PublicText() string { return "" }

func planned(t *testing.T, changes ...lifecycle.Change) (*Observation, *Plan) {
	k := fixture.NewProvider(t, "").Item()
	o := &Observation{Instance: &instance.Instance{Kind: k, Source: public{}}, Screen: redact.NewScreen(k.SensitivePaths, nil)}
	o.Config = &inputs.Config{}
	return o, &Plan{Raw: &lifecycle.Plan{Action: lifecycle.Update, Planned: k.Schema.Block.Empty(), Changes: changes}}
}

func change(path cty.Path, to cty.Value) lifecycle.Change {
	return lifecycle.Change{Path: path, Before: cty.NullVal(cty.String), After: to}
}

func TestChangesShowNoSecret(t *testing.T) {
	o, p := planned(t,
		change(cty.GetAttrPath("value"), cty.StringVal("plain")),
		change(cty.GetAttrPath("tags").IndexString("made-from-a-secret"), cty.StringVal("secret")),
		change(cty.GetAttrPath("id"), cty.UnknownVal(cty.String)))
	o.Screen.Hide("tags")
	changes, _ := ForReview(o, p)
	expect.Equal(t, "the changes", Describe(changes), `value: null → "plain", tags: null → `+redact.Mask)
}

func TestALargePlanIsCutForReview(t *testing.T) {
	long := change(cty.GetAttrPath("value"), cty.StringVal(strings.Repeat("é", 1000)))
	for count, kept := range map[int]bool{100: true, 1000: false} {
		changes, truncated := ForReview(planned(t, slices.Repeat([]lifecycle.Change{long}, count)...))
		if !truncated || (len(changes) == count) != kept || len(Describe(changes)) > maxReview || !utf8.ValidString(changes[0].To) {
			t.Errorf("of %d changes, %d are shown in %d bytes", count, len(changes), len(Describe(changes)))
		}
	}
}

func TestABlockIsShownAsTheAPISpellsIt(t *testing.T) {
	o, _ := planned(t)
	whole := cty.ObjectVal(map[string]cty.Value{
		"id": cty.UnknownVal(cty.String), "tags": cty.MapVal(map[string]cty.Value{"cost_center": cty.StringVal("a")}),
		"settings":    cty.ListVal([]cty.Value{cty.ObjectVal(map[string]cty.Value{"size": cty.NumberIntVal(1)})}),
		"password_wo": cty.NullVal(cty.String),
	})
	expect.Equal(t, "the value", render(o, nil, whole, false),
		`{"id":"(known after apply)","passwordWo":null,"settings":{"size":1},"tags":{"cost_center":"a"}}`)
}
