package simulation

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// item describes an object of the scenarios below. An expression names other items by their own names.
type item struct {
	name       string
	policy     managed.ReplacementPolicy
	zone, note string
}

const (
	destroysFirst = managed.DestroyFirst
	createsFirst  = managed.CreateFirst
)

func (it item) shape(obj *managed.Object, p *parameters) {
	obj.Spec, *p = managed.Spec{}, parameters{Value: "v", Zone: "north"}
	obj.Spec.ReplacementPolicy = it.policy
	for _, from := range []managed.ValueFrom{{Field: "zone", Expression: it.zone}, {Field: "note", Expression: it.note}} {
		if from.Expression != "" {
			from.Expression = strings.NewReplacer("$", itemType+".", "setting", "configmap.settings.given").Replace(from.Expression)
			from.Expression = strings.ReplaceAll(from.Expression, "#{", "${")
			obj.Spec.ValuesFrom = append(obj.Spec.ValuesFrom, from)
		}
	}
}

// build brings the items up, and forgets the steps that this took.
func (w *world) build(items ...item) {
	w.subjects, w.slowApplies = nil, true
	for _, it := range items {
		w.subjects = append(w.subjects, newSubject(kindOf(itemType), tenants[0], it.name))
		w.createObject(w.subjectNamed(it.name), it.shape)
	}
	w.stepsUntilRest()
}

// expect checks the steps until graft is at rest. Each chain is in its order, and together they have all steps.
func (w *world) expect(chains ...string) {
	var got, all []string
	for _, s := range w.stepsUntilRest() {
		got = append(got, fmt.Sprint(s.op, " ", s.node))
	}
	for _, chain := range chains {
		want := strings.Split(chain, ", ")
		all = append(all, want...)
		in := slices.DeleteFunc(slices.Clone(got), func(s string) bool { return !slices.Contains(want, s) })
		w.judge("Order", unless(slices.Equal(in, want), "the steps are %q, and should have %q", got, want))
	}
	w.judge("Order", unless(!slices.ContainsFunc(got, func(s string) bool { return !slices.Contains(all, s) }),
		"the steps are %q, and should be only %q", got, all))
}

// expectEnd wants all changes made, with no help from a person, a poll or a timeout.
func (w *world) expectEnd() {
	w.stepsUntilRest()
	w.allThrough()
	w.judge(ruleConverges, w.converged())
}

// awaitApply returns once an apply is in flight.
func (w *world) awaitApply() {
	for len(w.ledger.inFlight) == 0 && w.broken == nil {
		w.wait(100 * time.Microsecond)
	}
}

// awaitSteps returns just after so many more steps have ended, or once graft is at rest.
func (w *world) awaitSteps(n int) {
	want := len(w.ledger.ended) + n
	for w.lastChange = time.Now(); len(w.ledger.ended) < want && time.Since(w.lastChange) < 2*stepTime; {
		w.wait(upTo(w.draw, 10*time.Millisecond))
	}
}

func (w *world) says(name string, reason xpv2.ConditionReason, text string) {
	c := synced(w.subjectNamed(name).object())
	w.judge("Order", unless(c.Reason == reason && strings.Contains(strings.ReplaceAll(c.Message, " ["+itemType+"]", ""), text),
		"%s says %s (%s), and should say %s with %q", name, c.Reason, c.Message, reason, text))
}

func (w *world) set(name string, change func(*managed.Object, *parameters)) {
	w.edit(w.subjectNamed(name), change)
}

func (w *world) moveTo(name, zone string) {
	w.set(name, func(_ *managed.Object, p *parameters) { p.Zone = zone })
}

func (w *world) editSetting() {
	modify(&w.store, key{configMaps, tenants[0], settingsConfigMap}, func(settings *corev1.ConfigMap) {
		settings.Data[personsKey] = w.unique("setting-")
	})
}

var (
	protect = toggleAnnotation(managed.AnnotationPreventDestroy)
	manual  = func(obj *managed.Object, _ *parameters) { obj.Spec.ApprovalPolicy = managed.Manual }
)

// orderScenarios each have the steps that Terraform takes, or that docs/concepts/replacement.md promises.
var orderScenarios = map[string]func(*world){
	"destroy-first takes its dependants along, the last one first": func(w *world) {
		w.build(item{"top", destroysFirst, "", ""}, item{"mid", destroysFirst, "$top.id", ""},
			item{"low", destroysFirst, "$mid.id", ""}, item{"user", "", "", "$top.id"})
		w.moveTo("top", "south")
		w.expect("destroy low, destroy mid, destroy top, create top, create mid, create low", "create top, update user")
	},
	"create-first keeps the old resource until its dependants have moved": func(w *world) {
		w.build(item{"top", createsFirst, "", ""}, item{"mid", createsFirst, "$top.id", ""},
			item{"low", destroysFirst, "$mid.id", ""}, item{"user", "", "", "$top.id"})
		w.moveTo("top", "south")
		w.expect("create top, create mid, destroy low, create low, destroy mid, destroy top", "create top, update user, destroy top")
	},
	"a dependant that creates first makes its referent do so": func(w *world) {
		w.build(item{"top", destroysFirst, "", ""}, item{"low", createsFirst, "$top.id", ""})
		w.moveTo("top", "south")
		w.expect("create top, create low, destroy low, destroy top")
	},
	"a dependant that cannot be destroyed is tried again after waits": func(w *world) {
		w.build(item{"top", destroysFirst, "", ""}, item{"low", destroysFirst, "$top.id", ""})
		low := w.resourceOf(w.subjectNamed("low"))
		low.lock, w.slowApplies = "on", false
		w.moveTo("top", "south")
		w.wait(poll)
		w.says("top", managed.ReasonReplacementBlocked, "team-a/low is failing")
		low.lock = ""
		w.wait(poll)
		w.expectEnd()
	},
	"a dependant's destroy fails, and takes effect all the same": func(w *world) {
		w.build(item{"top", destroysFirst, "", ""}, item{"low", destroysFirst, "$top.id", ""})
		low := w.resourceOf(w.subjectNamed("low"))
		low.lock = "on"
		w.moveTo("top", "south")
		w.wait(3 * stepTime)
		low.gone = true
		w.wait(poll)
		w.expectEnd()
	},
	"a second replacement comes while the dependants of the first are being created": func(w *world) {
		w.build(item{"top", destroysFirst, "", ""}, item{"mid", destroysFirst, "$top.id", ""},
			item{"low", destroysFirst, "$mid.id", "$top.id"}, item{"last", destroysFirst, "$low.id", "$mid.id"})
		w.moveTo("top", "south")
		// Four destroys, and the creates of top and mid.
		w.awaitSteps(6)
		w.set("mid", item{"mid", destroysFirst, `"x-#{$top.id}"`, ""}.shape)
		w.expectEnd()
	},
	"a dependant loses the policy to update after it has agreed": func(w *world) {
		w.build(item{"top", createsFirst, "", ""}, item{"low", createsFirst, "$top.id", ""})
		w.moveTo("top", "south")
		w.awaitApply()
		w.set("low", func(obj *managed.Object, _ *parameters) {
			obj.Spec.ManagementPolicies = xpv2.ManagementPolicies{"Observe", "Create", "Delete"}
		})
		w.expect("create top")
		w.says("top", managed.ReasonDependantsRemain, "team-a/low")
		w.says("low", xpv2.ReasonUpdateRestricted, "zone")
	},
	"an object comes to depend on one that is being destroyed": func(w *world) {
		w.build(item{"top", destroysFirst, "", ""}, item{"mid", destroysFirst, "$top.id", ""}, item{"late", "", "", ""})
		w.moveTo("top", "south")
		w.awaitApply()
		w.set("late", item{"late", "", "$mid.id", ""}.shape)
		w.stepsUntilRest()
		w.set("late", item{"late", destroysFirst, "$mid.id", ""}.shape)
		w.expectEnd()
	},
	"a dependant that may not create its resource again rests behind a blocked change": func(w *world) {
		w.build(item{"top", destroysFirst, "", ""}, item{"kept", "", "$top.id", ""}, item{"lost", "", "", "$top.id"})
		w.set("lost", manual)
		w.moveTo("top", "south")
		w.expect()
		w.resourceOf(w.subjectNamed("lost")).gone = true
		w.wait(2 * poll)
		w.says("lost", managed.ReasonApprovalRequired, "create")
		w.says("top", managed.ReasonReplacementBlocked, "team-a/kept")
	},
	"a ring that waits for approval is at rest": func(w *world) {
		w.build(item{"a", "", "", ""}, item{"b", "", "", "$a.id"})
		w.set("a", func(obj *managed.Object, p *parameters) {
			item{"a", "", "", "$b.id"}.shape(obj, p)
			manual(obj, p)
		})
		w.expect()
	},
	"a protected dependant holds either order back": func(w *world) {
		policy := oneOf(w.draw, createsFirst, destroysFirst)
		w.build(item{"top", policy, "", ""}, item{"user", "", "", "$top.id"}, item{"replaced", policy, "$top.id", ""},
			item{"kept", policy, oneOf(w.draw, "$top.id", "$top.value"), ""})
		protect(w, w.subjectNamed("kept"))
		w.expect()
		w.moveTo("top", "south")
		w.expect()
		w.says("top", managed.ReasonReplacementBlocked, "team-a/kept would be destroyed or may go along")
		w.says("user", xpv2.ReasonReconcileSuccess, "")
		w.moveTo("top", "north")
		w.expect()
		w.says("kept", xpv2.ReasonReconcileSuccess, "")
	},
	"a person overrides the one that refuses": func(w *world) {
		w.build(item{"top", destroysFirst, "", ""}, item{"willing", destroysFirst, "$top.id", ""},
			item{"mid", destroysFirst, "$top.id", ""}, item{"paused", destroysFirst, "$mid.id", ""})
		togglePause(w, w.subjectNamed("paused"))
		w.expect()
		w.moveTo("top", "south")
		w.expect()
		w.says("top", managed.ReasonReplacementBlocked, "team-a/paused is paused")
		w.request(w.subjectNamed("top"), managed.ReplaceAndDestroy)
		w.expect("destroy willing, destroy top, create top, create willing")
		togglePause(w, w.subjectNamed("paused"))
		w.expect("destroy paused, destroy mid, create mid, create paused")
	},
	"a dependant with no policy needs consent before anything begins": func(w *world) {
		w.build(item{"key", createsFirst, "", ""}, item{"version", "", "$key.id", ""})
		w.requestReplacement(w.subjectNamed("key"))
		w.expect()
		w.says("key", managed.ReasonReplacementBlocked, "team-a/version would be replaced too")
		w.requestReplacement(w.subjectNamed("version"))
		w.expect("create key, destroy version, create version, destroy key")
	},
	"one round of approvals covers three levels": func(w *world) {
		w.build(item{"top", destroysFirst, "", ""}, item{"mid", "", "$top.id", ""},
			item{"low", destroysFirst, "$mid.id", ""}, item{"user", "", "", "$low.id"})
		for _, s := range w.subjects {
			w.edit(s, manual)
		}
		w.expect()
		w.moveTo("top", "south")
		w.expect()
		var listed []string
		for _, o := range w.subjectNamed("top").object().Status.Affected.Objects {
			listed = append(listed, fmt.Sprint(o.Name, " ", o.Action))
		}
		want := []string{"low DestroyThenCreate", "mid DestroyThenCreate", "user Update"}
		w.judge("Order", unless(slices.Equal(listed, want), "the plan lists %q", listed))
		w.attend()
		w.expect("destroy low, destroy mid, destroy top, create top, create mid, create low, update user")
	},
	"a step that is not the one shown needs another approval": func(w *world) {
		w.build(item{"top", createsFirst, "", ""}, item{"user", "", "", "$top.id"})
		w.set("top", manual)
		w.set("user", manual)
		w.moveTo("top", "south")
		w.expect()
		approve(w, w.subjectNamed("user"))
		w.expect()
		w.set("user", func(_ *managed.Object, p *parameters) { p.Value = "unseen" })
		w.expect()
		approve(w, w.subjectNamed("top"))
		w.expect()
		w.says("user", managed.ReasonApprovalRequired, "")
		w.attend()
		w.expect("create top, update user, destroy top")
	},
	"an edit that is undone has its destroyed dependants created again": func(w *world) {
		w.build(item{"top", destroysFirst, "", ""}, item{"low", destroysFirst, "$top.id", ""})
		w.set("top", func(_ *managed.Object, p *parameters) { p.Lock = "on" })
		w.expect("update top")
		w.moveTo("top", "south")
		w.wait(10 * stepTime)
		w.judge("Order", unless(w.recordOf(w.subjectNamed("low")).State == nil, "low is not destroyed"))
		w.says("low", managed.ReasonAwaitingChange, "team-a/top")
		w.moveTo("top", "north")
		w.stepsUntilRest()
		top, low := w.resourceOf(w.subjectNamed("top")), w.resourceOf(w.subjectNamed("low"))
		w.judge("Order", unless(top.zone == "north" && low != nil && low.zone == top.id, "low is not on the old resource"))
	},
	"a destroy that got halfway is finished, although it has broken the dependants": func(w *world) {
		w.build(item{"top", "", "", ""}, item{"mid", "", "$top.value", ""}, item{"low", "", "$mid.value", ""})
		top, mid, low := w.resourceOf(w.subjectNamed("top")), w.subjectNamed("mid"), w.subjectNamed("low")
		w.set("top", func(_ *managed.Object, p *parameters) { p.Lock = "on" })
		w.expect("update top")
		w.moveTo("top", "south")
		w.expect()
		w.requestReplacement(w.subjectNamed("top"))
		w.awaitSteps(1)
		top.note = "half destroyed"
		for _, s := range []*subject{mid, low} {
			w.resourceOf(s).unreadable = true
			requestReconcile(w, s)
		}
		w.wait(10 * stepTime)
		w.says("mid", xpv2.ReasonReconcileError, "")
		top.lock = ""
		requestReconcile(w, w.subjectNamed("top"))
		w.wait(10 * stepTime)
		w.judge("Order", unless(top.gone, "the old resource is still there"))
		w.says("top", xpv2.ReasonReconcileSuccess, "")
		w.resourceOf(mid).unreadable, w.resourceOf(low).unreadable = false, false
	},
	"a dependant that fails beforehand holds a replacement back, and is named before anybody approves": func(w *world) {
		w.build(item{"top", destroysFirst, "", ""}, item{"low", "", "$top.value", ""})
		w.set("top", manual)
		w.resourceOf(w.subjectNamed("low")).unreadable = true
		w.moveTo("top", "south")
		w.expect()
		w.says("top", managed.ReasonApprovalRequired, "team-a/low is failing")
		approve(w, w.subjectNamed("top"))
		w.expect()
		w.says("top", managed.ReasonReplacementBlocked, "team-a/low is failing")
		w.resourceOf(w.subjectNamed("low")).unreadable = false
	},
	"a second replacement comes while dependants still follow the first": func(w *world) {
		w.build(item{"top", destroysFirst, "", ""}, item{"mid", destroysFirst, "$top.id", ""},
			item{"low", destroysFirst, "$mid.id", ""}, item{"joint", destroysFirst, `"#{$top.id}-#{$low.id}"`, ""},
			item{"user", "", "", `"#{$top.id}-#{$low.id}"`}, item{"last", "", "", `"#{$top.id}-#{$joint.id}"`})
		w.moveTo("top", "south")
		w.awaitSteps(5 + w.draw.IntN(3))
		w.moveTo("top", "north")
		w.expectEnd()
	},
	"a referent is replaced while a dependant's old resource waits for others": func(w *world) {
		w.build(item{"top", createsFirst, "", ""}, item{"mid", createsFirst, "", "$top.id"},
			item{"low", createsFirst, "$mid.id", ""}, item{"joint", destroysFirst, `"#{$top.id}-#{$low.id}"`, ""})
		w.moveTo("mid", "south")
		w.awaitSteps(1 + w.draw.IntN(3))
		w.moveTo("top", "south")
		w.expectEnd()
	},
	"a dependant's own replacement goes on when its referent's is undone": func(w *world) {
		w.build(item{"top", destroysFirst, "", ""}, item{"mid", destroysFirst, "", "$top.value"}, item{"low", "", "$mid.id", ""})
		w.moveTo("mid", "south")
		w.expect()
		w.moveTo("top", "south")
		w.expect()
		w.moveTo("top", "north")
		w.expect()
		w.says("mid", managed.ReasonReplacementBlocked, "team-a/low would be replaced too")
		w.requestReplacement(w.subjectNamed("low"))
		w.expect("destroy low, destroy mid, create mid, create low")
	},
	"a dependant that is deleted goes first, and does not come back": func(w *world) {
		w.build(item{"top", destroysFirst, "", ""}, item{"low", destroysFirst, "$top.id", ""})
		deleteObject(w, w.subjectNamed("low"))
		w.moveTo("top", "south")
		w.expect("destroy low, destroy top, create top")
	},
	"one edit replaces each resource once": func(w *world) {
		w.build(item{"fast", destroysFirst, "setting", ""}, item{"slow", destroysFirst, "$fast.id", ""},
			item{"later", destroysFirst, "$slow.id", ""}, item{"joint", destroysFirst, `"#{$fast.id}-#{$later.id}-#{setting}"`, ""})
		w.editSetting()
		w.expect("destroy joint, destroy later, destroy slow, destroy fast, create fast, create slow, create later, create joint")
	},
	"behind a referent that is held, an object is updated but not replaced": func(w *world) {
		w.build(item{"top", "", "", ""}, item{"user", destroysFirst, "", "$top.value"})
		w.set("top", func(obj *managed.Object, p *parameters) { obj.Spec.ApprovalPolicy, p.Value = managed.Manual, "next" })
		w.expect()
		w.resourceOf(w.subjectNamed("user")).value = "drift"
		requestReconcile(w, w.subjectNamed("user"))
		w.expect("update user")
		w.moveTo("user", "south")
		w.expect()
		w.says("user", managed.ReasonReplacementBlocked, "team-a/top has a change that is held back")
		w.attend()
		w.expect("update top, destroy user, create user")
	},
	"a record that cannot be read holds destroys back": func(w *world) {
		w.build(item{"top", destroysFirst, "", ""}, item{"other", "", "", ""}, item{"low", "", "", "$top.id"})
		low := w.subjectNamed("low")
		low.lostRecord, low.recordLostAt = w.store.objects[low.recordKey], time.Now()
		modify(&w.store, low.recordKey, func(secret *corev1.Secret) { secret.Data[recordKey] = []byte("damaged") })
		w.wait(stepTime)
		w.moveTo("top", "south")
		deleteObject(w, w.subjectNamed("other"))
		w.expect()
		w.says("top", managed.ReasonReplacementBlocked, "cannot be read")
		w.store.commit(nil, low.recordKey, low.lostRecord.DeepCopyObject().(object))
		w.expect("destroy top, create top, update low", "destroy other")
	},
	"a ring that settles": func(w *world) {
		w.build(item{"a", createsFirst, "", ""}, item{"b", "", "", "$a.id"})
		w.set("a", item{"a", oneOf(w.draw, createsFirst, destroysFirst), "", "$b.id"}.shape)
		w.expect("update a")
		w.moveTo("a", "south")
		w.expect("create a, update b", "destroy a")
	},
	"a ring of updates that does not": func(w *world) {
		w.build(item{"a", "", "", `"x"`}, item{"b", "", "", `"#{$a.note}x"`})
		w.set("a", item{"a", "", "", "$b.note"}.shape)
		w.expect("update a, update b, update a, update b, update a, update b")
		w.says("a", managed.ReasonReferenceCycle, "have not settled")
		w.set("a", item{"a", "", "", `"y"`}.shape)
		w.expect("update a, update b")
	},
	"a ring of replacements": func(w *world) {
		policy := oneOf(w.draw, createsFirst, destroysFirst)
		w.build(item{"a", policy, "", ""}, item{"b", policy, "$a.id", ""})
		w.set("a", item{"a", policy, "$b.id", ""}.shape)
		w.expect()
		w.says("a", managed.ReasonReferenceCycle, "team-a/b")
	},
}

func TestOrderOfChanges(t *testing.T) {
	for name, scenario := range orderScenarios {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(8) {
				result := simulate(t, seed, func(w *world) {
					w.endFaults()
					scenario(w)
				})
				if v := result.broken; v != nil {
					t.Fatalf("seed %d breaks the rule %s: %s\n%s", seed, v.rule, v.text, result.ending())
				}
			}
		})
	}
}

// Edits come at any moment of a change of a drawn graph, and may undo it. No wait may outlast them.
func TestEditsInTheMiddleOfChanges(t *testing.T) {
	r := runFromEnvironment(t, 6)
	playHistories(t, r, func(seed uint64) *outcome { return simulate(t, seed, (*world).playEditsInTheMiddle) })
}

func (w *world) playEditsInTheMiddle() {
	d := drawing{Rand: w.draw, creatingFirst: oneOf(w.draw, 3, 1000, 1000), sharing: 1000}
	var c configuration
	for range 4 + w.draw.IntN(4) {
		n := d.node(c.nodes)
		if len(c.nodes) > 0 {
			n.zone = append(n.zone, term{node: oneOf(w.draw, c.nodes...).name, attribute: "id"})
		}
		c.nodes = append(c.nodes, n)
	}
	w.playConfigurations([]configuration{c})
	for range 6 {
		n := c.nodes[min(w.draw.IntN(len(c.nodes)), w.draw.IntN(3))]
		n.zone = slices.Concat([]term{{literal: oneOf(w.draw, "north", "south")}}, n.zone[1:])
		w.edit(w.subjectNamed(n.name), n.shape)
		w.awaitSteps(1 + w.draw.IntN(2*len(c.nodes)))
	}
	w.expectEnd()
}
