//go:build e2e

// Suite: terraform

package differential

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

func TestAgainstTofu(t *testing.T) {
	w := newWorld(t)
	want := runTofu(t, w)
	actions := map[string]int{}
	for _, step := range want {
		for _, o := range step {
			actions[o.Action]++
		}
	}
	if actions["create"] < 30 || actions["update"] < 20 || actions["replace"] < 30 || actions["none"] < 10 {
		t.Errorf("the cases no longer cover each action well: %v", actions)
	}
	sessions := map[string]*session.Session{}
	for name, p := range w.providers {
		sessions[name] = session.Start(t, p.binary, p.config, w.dir)
	}
	for _, r := range resources {
		t.Run(r.typ, func(t *testing.T) { compareLifecycle(t, w, r, sessions[r.provider()].Resource(t, r.typ), want) })
	}
}

func compareLifecycle(t *testing.T, w *world, r resource, live lifecycle.Resource, want outcomes) {
	var stored lifecycle.Stored
	for step := range steps {
		config := session.Value(t, live.Schema, string(w.config(t, r, step)))
		_ = session.Must(live.Validate(t.Context(), config))(t)
		plan := refreshAndPlan(t, live, stored, config)
		stored = session.Must(lifecycle.Store(live.Schema, carryOut(t, live, plan, config)))(t)

		got := outcome{Action: plan.Action.String(), SchemaVersion: stored.SchemaVersion, Private: string(stored.Private)}
		fromJSON(t, stored.Attributes, &got.State)
		for _, c := range plan.Changes {
			got.addChange(c.Path, c.ForcesReplace)
		}
		if diff := cmp.Diff(r.steady(live.Schema, want[step][r.typ]), r.steady(live.Schema, got)); diff != "" {
			t.Errorf("step %d (-tofu +graft):\n%s", step, diff)
		}
		if again := refreshAndPlan(t, live, stored, config); again.Action != lifecycle.None {
			t.Errorf("step %d: a second plan would %s: %#v", step, again.Action, again.Changes)
		}
	}
	if left := session.Must(live.Destroy(t.Context(), session.Must(lifecycle.Decode(live.Schema, stored))(t)))(t); left.Exists() {
		t.Errorf("left after the destroy: %#v", left.Value)
	}
}

func refreshAndPlan(t *testing.T, r lifecycle.Resource, stored lifecycle.Stored, config cty.Value) *lifecycle.Plan {
	state := session.Must(r.Upgrade(t.Context(), stored))(t)
	return session.Must(r.Plan(t.Context(), session.Must(r.Read(t.Context(), state))(t), config))(t)
}

func (o *outcome) addChange(path cty.Path, forcing bool) {
	name := path[0].(cty.GetAttrStep).Name
	o.Changed = sortedSet(append(o.Changed, name))
	if forcing {
		o.Forcing = sortedSet(append(o.Forcing, name))
	}
}

// steady leaves out what may differ: volatile values, and the absent blocks that tofu lists in a creation.
func (r resource) steady(s *tfschema.Schema, o outcome) outcome {
	for _, name := range strings.Fields(r.volatile) {
		if o.State[name] != nil {
			o.State[name] = "(volatile)"
		}
	}
	o.Changed = slices.DeleteFunc(slices.Clone(o.Changed), func(name string) bool {
		return o.Action == "create" && s.Block.NestedBlock(name) != nil && cmp.Equal(o.State[name], []any{}, cmpopts.EquateEmpty())
	})
	return o
}
