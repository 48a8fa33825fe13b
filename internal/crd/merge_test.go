package crd

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/graft-k8s/graft/internal/diag"
)

func TestMergeFollowsItsRuleInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.SampledFrom([]string{"", "", "a", "b"})
		settings := make([]Settings, 3)
		singulars, scopes := map[string]bool{}, map[string]bool{}
		for i := range settings {
			s := Settings{Where: func() diag.Pos { return diag.Pos{Line: i} }, Storage: i == 0, Singular: value.Draw(t, "singular"), Scope: value.Draw(t, "scope")}
			settings[i], singulars[s.Singular], scopes[s.Scope] = s, true, true
		}
		var c, shuffled CRD
		problems := c.Merge(settings)
		others := shuffled.Merge(rapid.Permutation(settings).Draw(t, "order"))

		stored, disagree := settings[0].Singular, singulars["a"] && singulars["b"]
		wantError := scopes["a"] && scopes["b"] || disagree && stored == ""
		switch {
		case (problems.Err() != nil) != wantError || (others.Err() != nil) != wantError:
			t.Fatalf("want an error: %v; got %v and %v", wantError, problems, others)
		case wantError:
		case !reflect.DeepEqual(c, shuffled):
			t.Fatalf("the order changed %+v to %+v", c, shuffled)
		case disagree != (len(problems) > 0):
			t.Fatalf("the versions disagree: %v; got %v", disagree, problems)
		case stored != "" && c.Names.Singular != stored, c.Names.Singular == "" && len(singulars) > 1:
			t.Fatalf("the singular is %q", c.Names.Singular)
		}
	})
}
