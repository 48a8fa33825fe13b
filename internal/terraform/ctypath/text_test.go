package ctypath_test

import (
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// Records hold these texts or their digests, so none of them may change.
func TestStoredSpellings(t *testing.T) {
	rule := cty.GetAttrPath("rule")
	for want, path := range map[[3]string]cty.Path{
		{"rule", "rule", "/rule"}:                             rule,
		{"rule[2].action", "rule.action", "/rule/2/action"}:   rule.IndexInt(2).GetAttr("action"),
		{`rule["a/b c"].id`, "rule.id", "/rule/a%2Fb%20c/id"}: rule.IndexString("a/b c").GetAttr("id"),
	} {
		var set ctypath.Set
		set.Add(path)
		if got := [3]string{ctypath.String(path), ctypath.Attribute(path), set[0]}; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	item := cty.ObjectVal(map[string]cty.Value{"password": cty.StringVal("secret")})
	if got := ctypath.String(rule.Index(item).GetAttr("password")); got != "rule[*].password" {
		t.Errorf("an item of a set is spelt %s", got)
	}
}

func TestASetHoldsExactlyWhatWasAdded(t *testing.T) {
	names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "ab", "a/b", "%", "", "0"}), 1, 3)
	pathOf := func(names []string) (p cty.Path) {
		for _, name := range names {
			p = p.IndexString(name)
		}
		return p
	}
	rapid.Check(t, func(t *rapid.T) {
		var set ctypath.Set
		var has, hasUnder bool
		probe := names.Draw(t, "probe")
		for _, added := range rapid.SliceOf(names).Draw(t, "added") {
			set.Add(pathOf(added))
			has, hasUnder = has || slices.Equal(added, probe), hasUnder || ctypath.HasPrefix(pathOf(added), pathOf(probe))
		}
		node := set.Tree()
		for _, name := range probe {
			if node != nil {
				node = node.Steps[name]
			}
		}
		got := []bool{set.Has(pathOf(probe)), node != nil && node.Member, set.HasUnder(pathOf(probe)), node != nil}
		if want := []bool{has, has, hasUnder, hasUnder}; !slices.Equal(got, want) || !slices.IsSorted(set) {
			t.Fatalf("%q in %q: got %v, want %v", probe, set, got, want)
		}
	})
}
