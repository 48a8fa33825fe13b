package simulation

import (
	"slices"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// moduleScenarios are as scenarios, for the module of TestModules. A person then brings the object in order.
var moduleScenarios = map[string]func(*world, *subject){
	"an approved destroy ends with the policy that allowed it": func(w *world, s *subject) {
		w.bringUp(s, managed.Manual, 1)
		node := w.inRole(s, "node0")
		node.lock = "on"
		w.moveSite(s, "south", 1)
		approve(w, s)
		w.wait(stepTime)
		w.editSite(s, func(obj *managed.Object, _ *variables) { obj.Spec.ReplacementPolicy = "" })
		w.wait(stepTime)
		node.lock = ""
		w.wait(poll)
		w.says(s.name, managed.ReasonReplacementRequired, "ledger_item.net")
	},
	"a dropped instance that cannot be destroyed keeps what it is built on": func(w *world, s *subject) {
		w.bringUp(s, "", 0)
		w.faults = faults{trap: loseAnswer, trapped: providerApply}
		w.moveSite(s, "north", 1)
		w.moveSite(s, "south", 0)
		w.attendSites()
		w.wait(poll)
		w.says(s.name, managed.ReasonInputUnavailable, "ledger_item.node[0]")
	},
	"a late answer to an instance's stop does not replace its successor": func(w *world, s *subject) {
		w.bringUp(s, "", 0)
		w.faults = faults{trap: loseAnswer, trapped: providerApply, spared: 1}
		w.moveSite(s, "south", 0)
		w.moveSite(s, "east", 0)
		w.attendUntil(func() error {
			return unless(synced(s.object()).Reason == managed.ReasonReplacementRequired, "no replacement is due")
		})
		w.requestReplacement(s)
		w.await(func() bool { net := w.inRole(s, "net"); return net != nil && net.zone == "east" })
		w.requestReplacement(s)
	},
	"the plan for a new revision does not use up the name to adopt": func(w *world, s *subject) {
		w.bringUp(s, "", 0)
		w.faults = faults{trap: loseAnswer, trapped: providerApply}
		// The next leader begins the replacement, takes the answer, and then waits for the last one's applies.
		rollOut(w, s)
		w.editSite(s, func(_ *managed.Object, v *variables) { v.Edge = "south" })
		w.attendUntil(w.sitesInOrder)
	},
	"an object that awaits its first approval is deleted while no graft runs": func(w *world, s *subject) {
		w.createSite(s, managed.Spec{Policies: managed.Policies{ApprovalPolicy: managed.Manual}}, variables{Zone: "north"})
		w.await(func() bool { return synced(s.object()).Reason == managed.ReasonApprovalRequired })
		for _, p := range w.processes {
			p.kill()
		}
		deleteObject(w, s)
	},
}

func TestModuleScenarios(t *testing.T) {
	for name, scenario := range moduleScenarios {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(4) {
				result := simulateIn(t, seed, newModuleWorld, func(w *world) {
					w.endFaults()
					scenario(w, w.subjects[0])
					w.finishModules()
				})
				if v := result.broken; v != nil {
					t.Fatalf("seed %d breaks the rule %s: %s\n%s", seed, v.rule, v.text, result.ending())
				}
			}
		})
	}
}

// A provider that has left an attribute null at the create reports it as empty from then on.
func TestAnOutputDoesNotChangeWithAnotherAttribute(t *testing.T) {
	api := apiOf(`
resource "ledger_item" "this" {
  lifecycle { ignore_changes = all }
}
output "remark" { value = ledger_item.this.note }
`)
	newWorld := func(seed uint64) *world {
		w := newUnitWorld(seed)
		w.settings.module = api
		return w
	}
	result := simulateIn(t, 0, newWorld, func(w *world) {
		w.endFaults()
		w.subjects = nil
		w.addUnit("m", "")
		r := w.ledger.resources[len(w.ledger.resources)-1]
		for _, value := range []string{"", "later"} {
			r.emptyNote, r.value = true, value
			w.wait(quietTime)
			outputs := string(w.subjects[0].object().Status.AtProvider)
			w.judge(ruleConverges, unless(outputs == `{"remark":""}`, "with the value %q, the outputs are %s", value, outputs))
		}
	})
	if v := result.broken; v != nil {
		t.Fatalf("%s\n%s", v.text, result.ending())
	}
}

// bringUp creates an object that may replace its resources, and waits until it is in order.
func (w *world) bringUp(s *subject, approval managed.ApprovalPolicy, size int) {
	w.createSite(s, managed.Spec{Policies: managed.Policies{ReplacementPolicy: allowed, ApprovalPolicy: approval}},
		variables{Value: "v", Zone: "north", Edge: "north", Size: size})
	w.attendUntil(w.sitesInOrder)
}

func (w *world) moveSite(s *subject, zone string, size int) {
	w.editSite(s, func(_ *managed.Object, v *variables) { v.Zone, v.Size = zone, size })
	w.wait(2 * stepTime)
}

// inRole returns the object's resource with that role, or nil.
func (w *world) inRole(s *subject, role string) *resource {
	resources := w.resourcesOf(s)
	if i := slices.IndexFunc(resources, func(r *resource) bool { return r.role() == role }); i >= 0 {
		return resources[i]
	}
	return nil
}

// await returns at the moment at which something has come true.
func (w *world) await(done func() bool) {
	for began := time.Now(); w.broken == nil && !done(); w.wait(100 * time.Microsecond) {
		w.judge("Order", unless(time.Since(began) < poll, "the scenario has not come to its next step"))
	}
}
