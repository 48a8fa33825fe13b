package upgrade

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The settings are those that a project from Upjet has.
func TestUpgradeOfScopesWithTheirOwnVersions(t *testing.T) {
	const settings = `scope: Both
resources:
  x_thing:
    externalName: {attribute: name, prefix: p/, lenient: true}
    fields:
      password: {generateField: autoGeneratePassword}
      rule: {ignoredKey: index}
    cluster:
      versions:
        - {name: v1alpha1, singletonLists: list}
        - name: v1alpha2
`
	const kept = "name string, password string sensitive, rule singleton, rule.a string, "
	before, after := schemas{"x_thing": kept + "colour string"}, schemas{"x_thing": kept + "color string"}
	f := release(t, settings, before)
	if asked := must(f.prepare(after, nil, nil)).Questions; len(asked) != 1 || asked[0].Answers[0] != "--rename x_thing:colour=color" {
		t.Fatalf("want one question for both scopes, got %q", asked)
	}
	plan := must(f.prepare(after, []string{"x_thing:colour=color"}, nil))
	f.apply(t, plan, before, after)
	renamed := func(indent string) string {
		return strings.ReplaceAll("|changes:\n|  renamed:\n|    colour: color\n", "|", indent)
	}
	want := settings + "        - name: v1alpha3\n" + renamed("          ") + twoVersions + renamed("        ")
	if d := cmp.Diff(want, f.settings()); d != "" {
		t.Errorf("graft.yaml (-want +got):\n%s", d)
	}
	got := convert(plan.API.Lookup("x_thing", false), `{"autoGeneratePassword":true,"colour":"red","rule":[{"index":"0"}]}`)
	for _, part := range []string{`"autoGeneratePassword":true`, `"color":"red"`, `"rule":{"index":"0"}`} {
		if !strings.Contains(got, part) {
			t.Errorf("the converted object lacks %s: %s", part, got)
		}
	}

	gone := schemas{"x_other": "a string"}
	plan = must(f.prepare(gone, nil, []string{"x_thing"}))
	if write(plan); f.released()["x_thing"] != nil || f.released()["cluster.x_thing"] != nil {
		t.Errorf("a dropped type is still frozen: %v", f.released())
	}
}
