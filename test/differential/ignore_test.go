package differential

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
)

// ignoreCases are created from before, and then planned for after. An empty path is ignore_changes = all.
var ignoreCases = []struct{ typ, path, before, after string }{
	{"ledger_item", `value`, `{"value": "a"}`, `{"value": "b"}`},
	{"ledger_item", `value`, `{"value": "a"}`, `{"name": "n"}`},
	{"ledger_item", `value`, `{}`, `{"value": "b"}`},
	{"ledger_item", `retries`, `{"retries": 9}`, `{}`},
	{"ledger_item", `zone`, `{"zone": "a"}`, `{"zone": "b", "value": "v"}`},
	{"ledger_item", `value`, `{"value": "a"}`, `{"value": "b", "zone": "z"}`},
	{"ledger_item", `tags["a"]`, `{"tags": {"a": "1", "b": "1"}}`, `{"tags": {"a": "2", "b": "2"}}`},
	{"ledger_item", `tags["a"]`, `{"tags": {"a": "1", "b": "1"}}`, `{}`},
	{"ledger_item", `tags["a"]`, `{"tags": {"b": "1"}}`, `{"tags": {"a": "2", "b": "1"}}`},
	{"ledger_item", `settings`, `{"settings": [{"size": 1}]}`, `{}`},
	{"ledger_item", `settings[0].size`, `{"settings": [{"size": 1}]}`, `{"settings": [{"size": 2, "mode": "m"}]}`},
	{"ledger_item", `settings[0].size`, `{"settings": [{"size": 1}]}`, `{}`},
	{"ledger_item", `settings[0].size`, `{}`, `{"settings": [{"size": 1}]}`},
	{"ledger_item", ``, `{"value": "a", "zone": "a"}`, `{"zone": "b", "settings": [{"size": 1}]}`},
	{"ledger_entry", `value`, `{"value": "a"}`, `{"value": "b", "name": "n"}`},
	{"ledger_entry", `tags["a"]`, `{}`, `{"tags": {"a": "1"}}`},
	{"ledger_entry", `tags["a"]`, `{"tags": {"a": "1"}}`, `{}`},
	{"ledger_entry", `tags`, `{"tags": {"a": "1"}}`, `{"tags": {"b": "1"}, "zone": "z"}`},
	{"ledger_entry", `settings.size`, `{"settings": {"size": 1}}`, `{"settings": {"size": 2, "mode": "m"}}`},
	{"ledger_entry", `settings.size`, `{"settings": {"size": 1}}`, `{}`},
	{"ledger_entry", `settings.size`, `{}`, `{"settings": {"size": 1}}`},
	{"ledger_entry", ``, `{"value": "a", "zone": "a"}`, `{"zone": "b", "tags": {"a": "1"}}`},
}

type ignoreOutcome struct {
	Action string
	State  map[string]any
}

// without leaves out what differs from one create to the next.
func (o ignoreOutcome) without(names ...string) ignoreOutcome {
	for _, name := range names {
		delete(o.State, name)
	}
	return o
}

func TestIgnoreChangesAgainstTofu(t *testing.T) {
	t.Parallel()
	binary := tool.Build(t, testprovider.Main)
	want, dir := ignoreWithTofu(t, binary), t.TempDir()
	provider := session.Start(t, binary, fmt.Appendf(nil, `{"dir": %q}`, dir), dir)
	for i, c := range ignoreCases {
		live, ignored := provider.Resource(t, c.typ), lifecycle.IgnoreChanges{All: c.path == ""}
		if !ignored.All {
			ignored.Paths = []cty.Path{session.Must(fieldtree.FromType(live.Schema.Block.Type()).ParsePath(c.path))(t)}
		}
		prior := session.Must(live.Read(t.Context(), session.Converge(t, live, lifecycle.State{}, c.before)))(t)
		config := session.Value(t, live.Schema, c.after)
		plan := session.Must(live.PlanIgnoring(t.Context(), prior, config, ignored))(t)
		got := ignoreOutcome{Action: plan.Action.String()}
		fromJSON(t, session.Must(lifecycle.Store(live.Schema, carryOut(t, live, plan, config)))(t).Attributes, &got.State)
		if diff := cmp.Diff(want[fmt.Sprint("r", i)].without("id", "secret"), got.without("id", "secret")); diff != "" {
			t.Errorf("%v (-tofu +graft):\n%s", c, diff)
		}
	}
}

func carryOut(t *testing.T, r lifecycle.Resource, plan *lifecycle.Plan, config cty.Value) lifecycle.State {
	switch plan.Action {
	case lifecycle.None:
		return plan.Prior
	case lifecycle.Replace:
		plan = session.Must(r.Plan(t.Context(), session.Must(r.Destroy(t.Context(), plan.Prior))(t), config))(t)
	}
	return session.Must(r.Apply(t.Context(), plan))(t)
}

// ignoreWithTofu returns the outcome of each case, by the name of its resource.
func ignoreWithTofu(t *testing.T, binary string) map[string]ignoreOutcome {
	tf, dir := session.NewTofu(t, map[string]string{"ledger": binary}), t.TempDir()
	write := func(edited bool) {
		blocks := map[string]map[string]any{"ledger_item": {}, "ledger_entry": {}}
		for i, c := range ignoreCases {
			var block map[string]any
			fromJSON(t, []byte(map[bool]string{false: c.before, true: c.after}[edited]), &block)
			if settings, nested := block["settings"].(map[string]any); nested {
				block["settings"] = map[string]any{"size": settings["size"], "mode": settings["mode"]}
			}
			if block["lifecycle"] = map[string]any{"ignore_changes": []string{c.path}}; c.path == "" {
				block["lifecycle"] = map[string]any{"ignore_changes": "all"}
			}
			blocks[c.typ][fmt.Sprint("r", i)] = block
		}
		provider := json.RawMessage(fmt.Sprintf(`{"ledger": {"dir": %q}}`, dir))
		tf.Write("main.tf.json", toJSON(t, map[string]any{"provider": provider, "resource": blocks}))
	}
	write(false)
	tf.Run("apply", "-auto-approve")
	write(true)
	var applied struct {
		Values struct {
			Root struct {
				Resources []struct {
					Name   string
					Values map[string]any
				}
			} `json:"root_module"`
		}
	}
	var plan struct {
		Changes []struct {
			Name   string
			Change tofuChange
		} `json:"resource_changes"`
	}
	tf.Run("plan", "-out=plan")
	fromJSON(t, tf.Run("show", "-json", "plan"), &plan)
	tf.Run("apply", "plan")
	fromJSON(t, tf.Run("show", "-json"), &applied)
	all := map[string]ignoreOutcome{}
	for _, c := range plan.Changes {
		all[c.Name] = ignoreOutcome{Action: tofuActions[strings.Join(c.Change.Actions, ",")]}
	}
	for _, r := range applied.Values.Root.Resources {
		all[r.Name] = ignoreOutcome{all[r.Name].Action, r.Values}
	}
	return all
}
