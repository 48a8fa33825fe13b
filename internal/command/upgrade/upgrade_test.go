package upgrade

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/api/history"
	"github.com/graft-k8s/graft/internal/api/kind"
)

const (
	resource    = "resources:\n  x_thing:\n"
	twoVersions = "    versions:\n      - name: v1alpha1\n      - name: v1alpha2\n"
)

func TestUpgrade(t *testing.T) {
	for _, tc := range []struct {
		name, settings, before, after string
		renames                       []string
		report, want                  string
		// old is a forProvider in the first version, and converted is the same in the last.
		old, converted string
	}{
		{name: "addition", before: "a string", after: "a string, b block, b.c string required", report: "v1alpha1 changes in place\n  + b\n"},
		{name: "singleton becomes an object", before: "a singleton, a.b string", after: "a block, a.b string", report: "New versions: 0. Changed in place: 0."},
		{name: "removal", before: "a string, b string", after: "a string", report: "  ! b was removed;", want: resource + twoVersions,
			old: `{"a":"1","b":"2"}`, converted: `{"a":"1"}`},
		{name: "type", before: "a number", after: "a string", report: "  ~ a changed from number to string\n", want: resource + twoVersions,
			old: `{"a":1}`, converted: `{"a":"1"}`},
		{name: "type that may not convert", before: "a string", after: "a number", report: "  ! a changed from string to number;", want: resource + twoVersions},
		{name: "limit lifted", before: "a singleton, a.b string", after: "a blocks, a.b string", report: "  ~ a changed from list1(object) to list(object)\n", want: resource + twoVersions,
			old: `{"a":{"b":"1"}}`, converted: `{"a":[{"b":"1"}]}`},
		{name: "newly required", before: "a string", after: "a string required", report: "  ! a is now required\n", want: resource + twoVersions},
		{name: "newly sensitive", before: "a string", after: "a string sensitive", report: "`literal: true` keeps",
			want: resource + twoVersions + "    fields:\n      a:\n        literal: true\n", old: `{"a":"1"}`, converted: `{"a":"1"}`},
		{name: "no longer sensitive", before: "a string sensitive", after: "a string", report: "a stays sensitive", want: resource + "    fields:\n      a:\n        sensitive: true\n"},
		{name: "move with its reference", before: "id string computed, vpc_id string", after: "id string computed, network block, network.vpc_id string",
			settings: resource + "    references:\n      vpc_id: {terraformName: x_thing}\n", renames: []string{"x_thing:vpc_id=network.vpc_id"},
			report: "  ~ vpc_id is renamed to network.vpc_id\n",
			want: resource + "    references:\n      network.vpc_id:\n        terraformName: x_thing\n" + twoVersions +
				"        changes:\n          renamed:\n            vpc_id: network.vpc_id\n",
			old: `{"vpcIdSelector":{"matchLabels":{"a":"b"}}}`, converted: `{"network":{"vpcIdSelector":{"matchLabels":{"a":"b"}}}}`},
		{name: "loss inside a renamed block", before: "rule blocks, rule.a string, rule.b string", after: "rules blocks, rules.a string", renames: []string{"x_thing:rule=rules"},
			report: "  ! rules.b was removed;", want: resource + twoVersions + "        changes:\n          renamed:\n            rule: rules\n"},
		{name: "settings of a removed field", before: "a string, b number", after: "a string", settings: resource + "    fields:\n      b: {integer: true}\n",
			report: "settings of b that no longer apply", want: resource + twoVersions},
		{name: "only the stored list shape breaks", before: "a singleton, a.b string", after: "a block, a.b string",
			settings: resource + "    versions: [{name: v1, singletonLists: list}, {name: v2}]\n    storageVersion: v1\n",
			report:   "storageVersion is no longer v1", want: resource + "    versions: [{name: v1, singletonLists: list}, {name: v2}]\n",
			old: `{"a":[{"b":"1"}]}`, converted: `{"a":{"b":"1"}}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			before, after := schemas{"x_thing": tc.before}, schemas{"x_thing": tc.after}
			f := release(t, tc.settings, before)
			plan := must(f.prepare(after, tc.renames, nil))
			if !strings.Contains(plan.Report(), tc.report) || len(plan.Questions) > 0 {
				t.Fatalf("want %q and no question in:\n%s", tc.report, plan.Report())
			}
			f.apply(t, plan, before, after)
			if d := cmp.Diff(tc.want, f.settings()); d != "" {
				t.Errorf("graft.yaml (-want +got):\n%s", d)
			}
			if tc.old != "" {
				if got := convert(plan.API.Kinds[0], tc.old); got != tc.converted {
					t.Errorf("%s became %s, want %s", tc.old, got, tc.converted)
				}
			}
		})
	}
}

func convert(k *kind.Kind, forProvider string) string {
	object := must(conversion.Parse(fmt.Appendf(nil, `{"apiVersion":"%s/%s","spec":{"forProvider":%s}}`, k.Group, k.Versions[0].Name, forProvider)))
	if err := must(conversion.NewConverter(k.Convertible().Describe())).Convert(object, k.Group+"/"+k.Storage.Name); err != nil {
		panic(err)
	}
	return object.Get("spec").Get("forProvider").String()
}

func TestRenamesAreProposed(t *testing.T) {
	for _, tc := range []struct{ before, after, want string }{
		{"user_name string, size number", "username string, colour bool", "user_name=username"},
		{"value string", "values strings", "value=values"},
		{"resource_arn string required", "prompt_arn string required", "resource_arn=prompt_arn"},
		{"auth blocks, auth.user string, auth.key string", "login blocks, login.user string, login.key string", "auth=login"},
		{"tls_ca string", "tls singleton, tls.ca string", "tls_ca=tls.ca"},
		{"ca string", "tls blocks, tls.ca string", ""},
		{"region string", "zone string", ""},
	} {
		f := release(t, "", schemas{"x_thing": tc.before})
		var got, denials []string
		for _, q := range must(f.prepare(schemas{"x_thing": tc.after}, nil, nil)).Questions {
			got, denials = append(got, strings.TrimPrefix(q.Answers[0], "--rename x_thing:")), append(denials, strings.TrimPrefix(q.Answers[1], "--rename "))
		}
		if strings.Join(got, " ") != tc.want {
			t.Errorf("%s to %s: proposed %q, want %q", tc.before, tc.after, got, tc.want)
		}
		if plan := must(f.prepare(schemas{"x_thing": tc.after}, denials, nil)); len(plan.Questions) > 0 {
			t.Errorf("after a denial:\n%s", plan.Report())
		}
	}
}

func TestReleasedNamesStay(t *testing.T) {
	// Alone, each of these types would have the plural "tags".
	before, after := schemas{"x_a_tags": "a string"}, schemas{"x_a_tag": "a string", "x_a_tags": "a string"}
	f := release(t, "", before)
	f.apply(t, must(f.prepare(after, nil, nil)), before, after)
	if api := must(f.open(after)); api.Lookup("x_a_tags", true).Plural != "tags" || api.Lookup("x_a_tag", true).Plural == "tags" {
		t.Error("the new type took a released name")
	}
}

func TestDroppingATypeNeedsConsent(t *testing.T) {
	before, after := schemas{"x_a": "id string computed", "x_b": "a string"}, schemas{"x_b": "a string"}
	f := release(t, "include: [x_a, x_b]\nresources:\n  x_a: {kind: Old}\n", before)
	if plan := must(f.prepare(after, nil, nil)); plan.API != nil || !strings.Contains(plan.Report(), "yes: --drop x_a") {
		t.Fatal(plan.Report())
	}
	f.apply(t, must(f.prepare(after, nil, []string{"x_a"})), before, after)
	if got := f.settings(); got != "include:\n  - x_b\n" || f.released()["x_a"] != nil {
		t.Errorf("the type is not gone:\n%s", got)
	}
}

func TestProviderConfiguration(t *testing.T) {
	before, after := schemas{"x_a": "", history.ConfigRelease: "token string, old bool"}, schemas{"x_a": "", history.ConfigRelease: "token string sensitive"}
	f := release(t, "", before)
	f.apply(t, must(f.prepare(after, nil, nil)), before, after)
	c := must(f.open(after)).Configs[0]
	if config, err := c.Decode([]byte(`{"token":"t"}`), nil, nil); c.Version != "v1beta2" || err != nil || config.GetAttr("token").AsString() != "t" {
		t.Errorf("in %s, a literal token gives %#v, %v", c.Version, config, err)
	}
}

func TestFrozenShapesAreGuarded(t *testing.T) {
	frozen := schemas{"x_thing": "a string", "x_other": ""}
	for want, tc := range map[string]struct {
		settings string
		schemas  schemas
	}{
		"v1alpha1 is frozen, and would break: a was removed; run `graft upgrade`": {"", schemas{"x_thing": "", "x_other": ""}},
		"x_other is frozen, and the provider has no such type":                    {"", schemas{"x_thing": "a string"}},
		"a has the key b in place of a":                                           {resource + "    fields: {a: {name: b}}", frozen},
		"graft.yaml:3:3: resources.x_thing: its names are frozen":                 {resource + "    kind: Item", frozen},
		"the API is frozen under x.graft.dev":                                     {"domain: example.org", frozen},
		"frozen with the other shape":                                             {"versions: [{name: v1alpha1, singletonLists: list}]", frozen},
	} {
		f := release(t, "", frozen)
		f.write(preamble + tc.settings)
		if _, err := f.open(tc.schemas); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func drawFields(t *rapid.T, prefix string, depth int) (fields []string) {
	types := []string{"string", "number", "bool", "any", "strings", "stringset", "stringmap", "blocks", "singleton", "singleton", "block", "blockmap"}
	for _, name := range []string{"item", "items", "key"} {
		if rapid.IntRange(0, 4).Draw(t, "present") == 0 {
			continue
		}
		typ := rapid.SampledFrom(types[:min(len(types), 7+5*depth)]).Draw(t, "type")
		fields = append(fields, prefix+name+" "+typ+" "+rapid.SampledFrom([]string{"", "", "required", "computed", "sensitive", "required sensitive"}).Draw(t, "flags"))
		if _, isBlock := blockTypes[typ]; isBlock {
			fields = append(fields, drawFields(t, prefix+name+".", depth-1)...)
		}
	}
	return fields
}

// drawNext mostly changes one field, since small changes are those that might be taken for safe.
func drawNext(t *rapid.T, fields []string) []string {
	other := drawFields(t, "", 2)
	name := rapid.SampledFrom([]string{"item", "items", "key", ""}).Draw(t, "changed")
	changed := func(field string) bool {
		return name == "" || strings.HasPrefix(field, name+" ") || strings.HasPrefix(field, name+".")
	}
	return append(slices.DeleteFunc(slices.Clone(fields), changed), slices.DeleteFunc(other, func(field string) bool { return !changed(field) })...)
}

// Whatever a provider does to its schema, twice over, no released version breaks and round trips lose nothing.
func TestAnyUpgradeIsSafe(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		fields := drawFields(rt, "", 2)
		of := func(fields []string) schemas {
			return schemas{"x_thing": strings.Join(fields, ","), history.ConfigRelease: strings.Join(fields, ",")}
		}
		f := release(t, rapid.SampledFrom([]string{"", "versions: [{name: v1, singletonLists: list}, {name: v2}]\n"}).Draw(rt, "settings"), of(fields))
		for range 2 {
			next := drawNext(rt, fields)
			var answers []string
			plan, err := f.prepare(of(next), nil, nil)
			for err == nil && len(plan.Questions) > 0 {
				answers = append(answers, strings.TrimPrefix(rapid.SampledFrom(plan.Questions[0].Answers).Draw(rt, "answer"), "--rename "))
				plan, err = f.prepare(of(next), answers, nil)
			}
			if err != nil {
				rt.Fatalf("%q to %q with %q: %v", fields, next, answers, err)
			}
			rt.Logf("%q to %q with %q", fields, next, answers)
			f.apply(rt, plan, of(fields), of(next))
			fields = next
		}
	})
}
