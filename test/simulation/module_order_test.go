package simulation

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// This file has a module's objects in changes that span several objects.

// A zone forces a replacement, and a parent does not.
const unitModule = `
variable "zone" { default = "north" }
variable "edge" { default = "north" }
variable "parent" { default = "none" }
variable "spare" { default = "north" }
variable "vault" { default = "north" }
variable "keys" { default = "none" }

resource "ledger_item" "base" { zone = var.zone }
resource "ledger_item" "leaf" { zone = ledger_item.base.id }
resource "ledger_item" "side" { parent = var.parent }
resource "ledger_item" "spare" { zone = var.spare }
resource "ledger_item" "front" {
  zone = var.edge
  lifecycle { create_before_destroy = true }
}
resource "ledger_item" "vault" {
  zone = var.vault
  lifecycle { prevent_destroy = true }
}
resource "ledger_item" "each" { for_each = var.keys == "none" ? [] : toset([var.keys]) }

output "leaf" { value = ledger_item.leaf.id }
output "front" { value = ledger_item.front.id }
output "parent" { value = var.parent }
`

var unitAPI = sync.OnceValue(func() *kind.API { return apiOf(unitModule) })

func apiOf(text string) *kind.API {
	files := &module.Package{Files: fstest.MapFS{"main.tf": {Data: []byte(text)}}}
	tree := must(module.Load(module.Location{Package: files}, module.Options{}))
	settings := must(config.Parse("graft.yaml", []byte("module: {source: ./unit, kind: "+moduleKind+"}")))
	api := must(kind.NewModule(settings, kind.SchemaOf(tree.Root), nil))
	api.Module().Module.Revisions = []*kind.Revision{{ID: "r", Load: func() (*module.Tree, error) { return tree, nil }}}
	return api
}

func newUnitWorld(seed uint64) *world {
	w := newWorld(seed)
	w.subjects = append(w.subjects, newSubject(unitAPI().Module(), tenants[0], "m"))
	w.slowApplies, w.settings.parallelism, w.settings.module = true, oneOf(w.draw, 1, 10), unitAPI()
	w.rules = []rule{
		{name: "ReplacementOrder", apply: nothingInZone},
		{name: "LiveReferents", apply: notInAGoneZone},
		{name: "Backoff", apply: backoff, write: backoffOfWrites},
		{name: "SecretsHidden", shown: secretsHidden},
		{name: "NoInternalError", shown: noInternalError},
	}
	return w
}

// simulateUnits plays a scenario without faults. It begins with the kinds installed, and no object.
func simulateUnits(t *testing.T, seed uint64, scenario func(*world)) *outcome {
	return simulateIn(t, seed, newUnitWorld, func(w *world) {
		w.endFaults()
		w.subjects = nil
		scenario(w)
	})
}

func notInAGoneZone(w *world, a *apply) error {
	gone := slices.ContainsFunc(w.ledger.resources, func(r *resource) bool { return r.gone && r.id == a.planned.zone })
	return unless(a.op != create || !gone, "%s is gone", a.planned.zone)
}

func nothingInZone(w *world, a *apply) error {
	for _, r := range w.ledger.resources {
		if a.op == destroy && !r.gone && r.zone == a.address.id && !a.subject.answered(managed.ReplaceAndDestroy) &&
			!a.subject.answered(managed.Destroy) {
			return fmt.Errorf("%s is in it", r)
		}
	}
	return nil
}

// add brings up plain objects, whose expressions may name a module's object as @NAME.
func (w *world) add(items ...item) {
	for _, it := range items {
		it.zone, it.note = unitNames.Replace(it.zone), unitNames.Replace(it.note)
		w.subjects = append(w.subjects, newSubject(kindOf(itemType), tenants[0], it.name))
		w.createObject(w.subjectNamed(it.name), it.shape)
	}
	w.stepsUntilRest()
}

var unitNames = strings.NewReplacer("@", "module.site.")

// addUnit brings up a module's object, with variables that are given as NAME=EXPRESSION.
func (w *world) addUnit(name string, policy managed.ReplacementPolicy, variables ...string) {
	spec := managed.Spec{Policies: managed.Policies{ReplacementPolicy: policy}}
	for _, v := range variables {
		field, expression, _ := strings.Cut(strings.ReplaceAll(unitNames.Replace(v), "$", itemType+"."), "=")
		spec.ValuesFrom = append(spec.ValuesFrom, managed.ValueFrom{Field: field, Expression: expression})
	}
	w.createUnit(name, spec)
}

func (w *world) createUnit(name string, spec managed.Spec) {
	s := newSubject(unitAPI().Module(), tenants[0], name)
	w.subjects, spec.ForProvider = append(w.subjects, s), []byte("{}")
	must(w.store.create(nil, s.key, &managed.Object{
		TypeMeta:   metav1.TypeMeta{APIVersion: s.kind.Group + "/" + s.kind.Reconcile.Name, Kind: s.kind.Kind},
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{shardLabel: oneOf(w.draw, slots[:]...)}}, Spec: spec,
	}))
	w.stepsUntilRest()
}

func (w *world) editUnit(name string, change func(*managed.Object)) {
	modify(&w.store, w.subjectNamed(name).key, change)
}

func (w *world) setVariable(name, variable, value string) {
	w.editUnit(name, func(obj *managed.Object) { obj.Spec.ForProvider = toJSON(map[string]string{variable: value}) })
}

func (w *world) allManual() {
	for _, s := range w.subjects {
		w.editUnit(s.name, func(obj *managed.Object) { obj.Spec.ApprovalPolicy = managed.Manual })
	}
	w.expect()
}

func (w *world) approveAll() {
	for _, s := range w.subjects {
		approve(w, s)
	}
}

// approveUntilApplyOf begins an approved replacement of top, and returns while an object's first apply is in flight.
func (w *world) approveUntilApplyOf(name string) {
	w.allManual()
	w.moveTo("top", "south")
	w.expect()
	w.approveAll()
	w.await(func() bool {
		return slices.ContainsFunc(w.ledger.inFlight, func(a *apply) bool { return a.subject.name == name })
	})
}

func (w *world) approveInRounds(n int) {
	for range n {
		w.stepsUntilRest()
		w.approveAll()
	}
	w.stepsUntilRest()
}

// lists checks status.affected, and that each digest there is the one that its object shows.
func (w *world) lists(name string, want ...string) {
	var listed []string
	if affected := w.subjectNamed(name).object().Status.Affected; affected != nil {
		for _, o := range affected.Objects {
			obj := w.subjectNamed(o.Name).object()
			shown := managed.PendingDigest(obj.Generation, obj.Status.PendingChanges)
			if obj.Status.Plan != nil {
				shown = obj.Status.Plan.Digest
			}
			w.judge("Order", unless(o.Digest == "" || o.Digest == shown, "%s shows another plan than is listed", o.Name))
			listed = append(listed, fmt.Sprint(o.Name, " ", o.Action))
		}
	}
	slices.Sort(listed)
	w.judge("Order", unless(slices.Equal(listed, want), "%s lists %q", name, listed))
}

// allThrough wants each object in order, and no change left in a record.
func (w *world) allThrough() {
	for _, s := range w.subjects {
		w.says(s.name, xpv2.ReasonReconcileSuccess, "")
		w.judge("Order", unless(w.recordOf(s).Change == nil && s.object().Status.Is(xpv2.TypeReady), "%s is not through", s))
	}
}

const (
	allowed      = managed.ReplaceAllowed
	throughUnit  = "destroy low, destroy m/leaf, destroy m/base, destroy top, create top, create m/base, create m/leaf, create low"
	unitThenLow  = "destroy low, destroy m/leaf, destroy m/base, create m/base, create m/leaf, create low"
	frontThenLow = "create m/front, destroy low, create low, destroy m/front"
)

func (w *world) buildAroundUnit(policy managed.ReplacementPolicy) {
	w.add(item{"top", destroysFirst, "", ""})
	w.addUnit("m", policy, "zone=$top.id")
	w.add(item{"low", destroysFirst, "@m.leaf", ""})
}

var unitScenarios = map[string]func(*world){
	"a replacement passes through a module": func(w *world) {
		w.buildAroundUnit(allowed)
		w.moveTo("top", "south")
		w.expect(throughUnit)
	},
	"and from one module to the next": func(w *world) {
		w.addUnit("m", allowed)
		w.addUnit("n", allowed, "zone=@m.leaf")
		w.setVariable("m", "zone", "south")
		w.expect("destroy n/leaf, destroy n/base, destroy m/leaf, destroy m/base, " +
			"create m/base, create m/leaf, create n/base, create n/leaf")
	},
	"only what is built on the referent goes ahead": func(w *world) {
		w.add(item{"top", destroysFirst, "", ""})
		w.addUnit("m", allowed, "parent=$top.id")
		w.add(item{"low", destroysFirst, "@m.parent", ""}, item{"other", destroysFirst, "@m.leaf", ""})
		w.moveTo("top", "south")
		w.expect("destroy low, destroy top, create top, update m/side, create low")
	},
	"the old resource stays until the module has moved": func(w *world) {
		w.add(item{"top", createsFirst, "", ""})
		w.addUnit("m", allowed, "zone=$top.id")
		w.add(item{"low", destroysFirst, "@m.leaf", ""})
		w.moveTo("top", "south")
		w.expect("create top, " + unitThenLow + ", destroy top")
	},
	"create_before_destroy makes the referent create first": func(w *world) {
		w.add(item{"top", destroysFirst, "", ""}, item{"apart", destroysFirst, "", ""})
		w.addUnit("m", allowed, "edge=$top.id", "spare=$apart.id")
		w.moveTo("top", "south")
		w.expect("create top, create m/front, destroy m/front, destroy top")
		w.moveTo("apart", "south")
		w.expect("destroy m/spare, destroy apart, create apart, create m/spare")
	},
	"but not the resource of another module": func(w *world) {
		w.addUnit("m", allowed)
		w.addUnit("n", allowed, "edge=@m.leaf")
		w.setVariable("m", "zone", "south")
		w.expect("destroy n/front, destroy m/leaf, destroy m/base, create m/base, create m/leaf, create n/front")
	},
	"a module with no policy needs consent before anything begins": func(w *world) {
		w.buildAroundUnit("")
		w.moveTo("top", "south")
		w.expect()
		w.says("top", managed.ReasonReplacementBlocked, "would be replaced too")
		w.lists("top", "low DestroyThenCreate", "m DestroyThenCreate")
		w.requestReplacement(w.subjectNamed("m"))
		w.expect(throughUnit)
	},
	"nothing is created on an output whose resource is gone while the next plan waits": func(w *world) {
		w.addUnit("m", "")
		w.add(item{"low", destroysFirst, "@m.leaf", ""})
		w.editUnit("m", func(obj *managed.Object) {
			obj.Spec.ApprovalPolicy, obj.Spec.ReplacementPolicy = managed.Manual, allowed
		})
		leaf := w.resourceOf(w.subjectNamed("low")).zone
		w.setVariable("m", "zone", "south")
		w.expect()
		w.approveAll()
		w.await(func() bool { return w.ledger.at(address{accounts[defaultConfig], itemType, leaf}) == nil })
		w.setVariable("m", "zone", "east")
		w.approveInRounds(3)
		w.stepsUntilRest()
		w.allThrough()
	},
	"one round of approvals covers it": func(w *world) {
		w.buildAroundUnit("")
		w.allManual()
		w.moveTo("top", "south")
		w.expect()
		w.lists("top", "low DestroyThenCreate", "m DestroyThenCreate")
		w.approveAll()
		w.expect(throughUnit)
	},
	"an approval lapses with the change that it was for": func(w *world) {
		w.buildAroundUnit("")
		w.allManual()
		w.moveTo("top", "south")
		w.expect()
		approve(w, w.subjectNamed("m"))
		w.expect()
		w.moveTo("top", "north")
		w.expect()
		w.allThrough()
		w.moveTo("top", "south")
		w.expect()
		w.says("m", managed.ReasonApprovalRequired, "")
		w.moveTo("top", "north")
		w.expect()
	},
	"instances that are not known yet are approved as such": func(w *world) {
		w.add(item{"top", createsFirst, "", ""})
		w.addUnit("m", allowed, "keys=$top.id")
		w.editUnit("m", func(obj *managed.Object) { obj.Spec.ApprovalPolicy = managed.Manual })
		w.moveTo("top", "south")
		w.expect()
		w.says("top", managed.ReasonReplacementBlocked, "needs approval")
		w.approveAll()
		w.expect("create top")
		w.says("m", managed.ReasonApprovalRequired, "")
		w.approveAll()
		w.stepsUntilRest()
	},
	"an edit during a change does not wait for a later change of another referent": func(w *world) {
		w.add(item{"top", createsFirst, "", ""}, item{"apart", createsFirst, "", ""})
		w.addUnit("m", allowed, "zone=$top.id", "parent=$apart.id")
		w.add(item{"low", destroysFirst, "@m.leaf", ""})
		w.approveUntilApplyOf("top")
		w.setVariable("m", "edge", "south")
		w.expect("create top")
		w.moveTo("apart", "south")
		w.expect()
		w.setVariable("m", "edge", "north")
		w.expect()
		w.says("m", managed.ReasonApprovalRequired, "")
		w.approveInRounds(5)
	},
	"nor for an object that answers once its own dependant has followed": func(w *world) {
		w.add(item{"top", createsFirst, "", ""})
		w.addUnit("m", allowed, "zone=$top.id")
		w.add(item{"mid", destroysFirst, "@m.leaf", ""})
		w.addUnit("n", allowed, "zone=$mid.id", "spare=$top.id")
		w.add(item{"low", destroysFirst, "@n.front", "@m.front"})
		w.approveUntilApplyOf("mid")
		w.setVariable("m", "edge", "south")
		w.approveInRounds(5)
	},
	"what it creates while a change is held back is destroyed ahead of that": func(w *world) {
		w.add(item{"top", destroysFirst, "", ""})
		w.addUnit("m", allowed, "spare=$top.id")
		w.set("top", manual)
		w.moveTo("top", "south")
		w.expect()
		for _, r := range w.ledger.resources {
			r.gone = r.gone || r.zone == w.resourceOf(w.subjectNamed("top")).id
		}
		// The approval comes before the module could say what it has created.
		w.await(func() bool { return len(w.ledger.inFlight) > 0 })
		w.approveAll()
		w.approveInRounds(2)
	},
	"prevent_destroy holds it back": func(w *world) {
		w.add(item{"top", destroysFirst, "", ""})
		w.addUnit("m", allowed, oneOf(w.draw, "vault=$top.id", "vault=$top.value"))
		w.moveTo("top", "south")
		w.expect()
		w.says("top", managed.ReasonReplacementBlocked, "would be destroyed or may go along")
		w.says("m", managed.ReasonDestroyPrevented, "ledger_item.vault")
		// Its own edits go on meanwhile.
		w.setVariable("m", "parent", "other")
		w.expect("update m/side")
		w.moveTo("top", "north")
		w.expect()
	},
	"a module leads its own replacement": func(w *world) {
		w.addUnit("m", allowed)
		w.add(item{"low", destroysFirst, "@m.leaf", ""}, item{"user", "", "", "@m.leaf"})
		w.setVariable("m", "zone", "south")
		w.expect(unitThenLow, "create m/leaf, update user")
	},
	"and keeps an old resource until its dependants have moved": func(w *world) {
		w.addUnit("m", allowed)
		w.add(item{"low", destroysFirst, "@m.front", ""})
		w.setVariable("m", "edge", "south")
		w.expect(frontThenLow)
	},
	"its review lists the dependants": func(w *world) {
		w.addUnit("m", allowed)
		w.add(item{"low", "", "@m.leaf", ""})
		w.allManual()
		w.setVariable("m", "zone", "south")
		w.expect()
		w.lists("m", "low DestroyThenCreate")
		w.approveAll()
		w.expect(unitThenLow)
	},
	"a dependant holds it back, until a person overrides that": func(w *world) {
		w.addUnit("m", allowed)
		w.add(item{"low", destroysFirst, "@m.front", ""})
		togglePause(w, w.subjectNamed("low"))
		w.expect()
		w.setVariable("m", "spare", "south")
		w.expect("destroy m/spare, create m/spare")
		w.editUnit("m", func(obj *managed.Object) { obj.Spec.ForProvider = []byte(`{"spare": "south", "edge": "south"}`) })
		w.expect()
		w.says("m", managed.ReasonReplacementBlocked, "is paused")
		w.request(w.subjectNamed("m"), managed.ReplaceAndDestroy)
		w.expect("create m/front, destroy m/front")
		togglePause(w, w.subjectNamed("low"))
		w.expect("destroy low, create low")
	},
	"a dependant that names it in dependsOn may live in any of its resources": func(w *world) {
		w.add(item{"top", destroysFirst, "", ""})
		w.addUnit("m", allowed, "keys=$top.value")
		w.add(item{"low", "", "", ""})
		w.set("low", func(obj *managed.Object, _ *parameters) { obj.Spec.DependsOn = []string{"module.site.m"} })
		protect(w, w.subjectNamed("low"))
		w.expect()
		w.moveTo("top", "south")
		w.expect()
		w.says("top", managed.ReasonReplacementBlocked, "team-a/low would be destroyed or may go along")
		w.moveTo("top", "north")
		w.setVariable("m", "spare", "south")
		w.expect()
		w.says("m", managed.ReasonReplacementBlocked, "team-a/low would be destroyed or may go along")
		protect(w, w.subjectNamed("low"))
		w.expect("destroy m/spare, create m/spare")
	},
	"it follows what its provider's configuration reads": func(w *world) {
		w.add(item{"top", destroysFirst, "", ""})
		modify(&w.store, configKey(secondConfig), func(config *managed.Config) {
			config.Spec.ValuesFrom = []managed.ValueFrom{{Field: "namespace", Namespace: tenants[0], Expression: itemType + ".top.value"}}
		})
		w.createUnit("m", managed.Spec{ModuleSpec: managed.ModuleSpec{
			ProviderConfigRefs: map[string]xpv2.ProviderConfigReference{"ledger": {Kind: "ClusterProviderConfig", Name: secondConfig}},
		}})
		w.allThrough()
		w.moveTo("top", "south")
		w.expect()
		w.says("top", managed.ReasonReplacementBlocked, "has a protected resource")
		w.moveTo("top", "north")
		w.expect()
	},
	"a ring through a module is refused": func(w *world) {
		w.addUnit("m", allowed)
		w.add(item{"low", destroysFirst, "@m.leaf", ""})
		w.editUnit("m", func(obj *managed.Object) {
			obj.Spec.ValuesFrom = []managed.ValueFrom{{Field: "zone", Expression: itemType + ".low.id"}}
		})
		w.expect()
		w.says("m", managed.ReasonReferenceCycle, "team-a/low")
		w.editUnit("m", func(obj *managed.Object) { obj.Spec.ValuesFrom = nil })
		w.expect()
	},
}

func TestAModuleInAChangeOfSeveral(t *testing.T) {
	for name, scenario := range unitScenarios {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(4) {
				result := simulateUnits(t, seed, func(w *world) {
					scenario(w)
					w.allThrough()
				})
				if v := result.broken; v != nil {
					t.Fatalf("seed %d breaks the rule %s: %s\n%s", seed, v.rule, v.text, result.ending())
				}
			}
		})
	}
}

// Graft is stopped at each write of an approved change, one at a time, or the write fails.
func TestAChangeThroughAModuleIsFinished(t *testing.T) {
	for _, trap := range []fault{stopBefore, failAfter} {
		spared := 0
		for struck := true; struck; spared++ {
			result := simulateUnits(t, uint64(spared), func(w *world) {
				w.buildAroundUnit("")
				w.allManual()
				w.moveTo("top", "south")
				w.expect()
				w.faults = faults{trap: trap, trapped: clusterWrite, spared: spared}
				w.approveAll()
				w.wait(quietTime)
				struck = w.faults.trap == noFault
				w.expect(throughUnit)
				w.allThrough()
			})
			if v := result.broken; v != nil {
				t.Fatalf("a fault at write %d breaks the rule %s: %s\n%s", spared, v.rule, v.text, result.ending())
			}
		}
		if t.Logf("%d faults", spared); spared < 15 {
			t.Errorf("the change had only %d writes", spared)
		}
	}
}

// Edits come at any moment of a change, and may undo it.
func TestEditsAroundModules(t *testing.T) {
	r := runFromEnvironment(t, 6)
	playHistories(t, r, func(seed uint64) *outcome { return simulateUnits(t, seed, (*world).playEditsAroundUnits) })
}

func (w *world) playEditsAroundUnits() {
	anyOrder := func() managed.ReplacementPolicy { return oneOf(w.draw, destroysFirst, destroysFirst, createsFirst) }
	w.add(item{"top", anyOrder(), "", ""}, item{"apart", anyOrder(), "", ""})
	w.addUnit("m", allowed, "zone=$top.id", oneOf(w.draw, "spare=$apart.id", "parent=$apart.id"))
	w.add(item{"mid", anyOrder(), oneOf(w.draw, "@m.leaf", "@m.front"), ""})
	w.addUnit("n", allowed, oneOf(w.draw, "zone=$mid.id", "edge=$mid.id", "zone=@m.front"), "spare="+oneOf(w.draw, "$top.id", "@m.leaf"))
	w.add(item{"low", anyOrder(), oneOf(w.draw, "@n.leaf", "@n.front"), "@m.front"})
	if w.oneIn(3) {
		w.allManual()
	}
	for range 8 {
		zone := oneOf(w.draw, "north", "south")
		if name := oneOf(w.draw, "top", "top", "apart", "m"); name == "m" {
			w.setVariable(name, "edge", zone)
		} else {
			w.moveTo(name, zone)
		}
		w.wait(upTo(w.draw, 3*stepTime))
		w.approveAll()
		w.wait(upTo(w.draw, 6*stepTime))
	}
	for range 10 {
		w.stepsUntilRest()
		w.approveAll()
	}
	w.wait(quietTime)
	w.stepsUntilRest()
	w.allThrough()
}
