package simulation

import (
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// scenarios are the shortest ways to faults that seeds have found. A seed would not keep one, as any change to the
// controller gives it another history. Each is played in several interleavings, and judged by all rules.
var scenarios = map[string]func(*world){
	"the old resource of a replacement is adopted": func(w *world) {
		owner, adopter := w.subjectNamed("o0"), w.subjectNamed("o1")
		w.applyPlain(owner, "", "north")
		old := w.resourceOf(owner)
		w.applyPlain(adopter, old.id, "north")
		// The first destroy fails, so that the adopter has time.
		old.lock = "on"
		w.step(owner, func(obj *managed.Object, p *parameters) {
			obj.Spec.ReplacementPolicy, p.Zone = managed.CreateFirst, "south"
		})
		w.wait(poll)
	},
	"a name is taken while its owner's resource is gone": func(w *world) {
		first, second := w.subjectNamed("o4"), w.subjectNamed("o5")
		w.applyPlain(first, "shared", "north")
		togglePause(w, first)
		w.wait(stepTime)
		w.resourceOf(first).gone = true
		deleteObject(w, first)
		w.applyPlain(second, "shared", "south")
		made := w.resourceOf(second)
		togglePause(w, first)
		w.wait(stepTime)
		w.judge("OneOwner", unless(!made.gone, "%s has destroyed the resource of %s", first, second))
	},
	"two shards create one name in two zones at once": func(w *world) {
		if !w.settings.overwriting {
			return
		}
		for i, s := range []*subject{w.subjectNamed("o3"), w.subjectNamed("o7")} {
			zone := []string{"north", "south"}[i]
			w.createObject(s, func(obj *managed.Object, p *parameters) {
				obj.Labels[shardLabel], obj.Spec, *p = slots[i], managed.Spec{}, parameters{Path: paths[1], Zone: zone}
			})
		}
		w.wait(poll)
	},
	"an account is accepted while another object searches it": func(w *world) {
		accepted, other := w.subjectNamed("o0"), w.subjectNamed("o4")
		for _, s := range []*subject{accepted, w.subjectNamed("o1"), w.subjectNamed("o2"), other} {
			w.applyPlain(s, "", "north")
		}
		w.addResource(address{staging, namedType, other.name}, values{value: "theirs", zone: "south"})
		w.setCredentials(defaultConfig, staging, w.credentials(defaultConfig).token)
		w.step(other, func(obj *managed.Object, p *parameters) {
			obj.Spec.ReplacementPolicy, p.PasswordSecretRef = managed.DestroyFirst, secretRef(passwordSecret, personsKey)
		})
		w.accountAccepted = true
		w.resolveWith(accepted, managed.Accept, "")
		// Each rotation gives the other object a turn, and leaves it as it is.
		for range 20 {
			rotatePassword(w, other)
			w.wait(upTo(w.draw, time.Millisecond))
		}
	},
	"a resource is missed straight after it was created again": func(w *world) {
		s := w.subjectNamed("o0")
		w.applyPlain(s, "", "north")
		for range 2 {
			w.resourceOf(s).gone = true
			requestReconcile(w, s)
			w.wait(creationGrace + 2*stepTime)
		}
	},
	"a dependant adopts its resource while a deleted object destroys its old one": func(w *world) {
		referent, dependant := w.subjectNamed("o0"), w.subjectNamed("o1")
		w.applyPlain(referent, "", "north")
		old := w.resourceOf(referent)
		old.lock = "on"
		w.step(referent, func(obj *managed.Object, p *parameters) {
			obj.Spec.ReplacementPolicy, p.Zone = managed.CreateFirst, "south"
		})
		theirs := w.addResource(address{accounts[defaultConfig], itemType, ""}, values{zone: "north"})
		old.lock = ""
		deleteObject(w, referent)
		w.wait(upTo(w.draw, 20*time.Millisecond))
		w.createObject(dependant, func(obj *managed.Object, p *parameters) {
			obj.Spec, *p = managed.Spec{}, parameters{Zone: "north"}
			obj.Spec.DependsOn = []string{itemType + "." + referent.name}
			annotate(obj, meta.AnnotationKeyExternalName, theirs.id)
		})
	},
	"a dependant's record is put back while its referent waits to be destroyed": func(w *world) {
		referent, dependant := w.subjectNamed("o0"), w.subjectNamed("o1")
		w.applyPlain(referent, "", "north")
		w.applyPlain(dependant, "", "north")
		w.step(dependant, func(_ *managed.Object, p *parameters) { p.ParentRef = &xpv2.Reference{Name: referent.name} })
		deleteObject(w, referent)
		deleteRecord(w, dependant)
		for w.wait(3 * time.Second); w.store.objects[dependant.copyKey()] == nil; {
			w.wait(time.Millisecond)
		}
		for range 20 {
			if w.store.objects[dependant.recordKey] != nil {
				w.wait(200 * time.Microsecond)
			}
		}
		// The next graft finds only the copy.
		for _, p := range w.processes {
			p.kill()
		}
	},
	"a record is deleted and its object edited during the destroy": func(w *world) {
		s := w.subjectNamed("o0")
		w.applyPlain(s, "", "north")
		deleteObject(w, s)
		w.awaitApply()
		deleteRecord(w, s)
		requestReconcile(w, s)
		w.wait(stepTime)
	},
	"an observer with a dependant is deleted with the policy to destroy": func(w *world) {
		observer, dependant := w.subjectNamed("o0"), w.subjectNamed("o1")
		theirs := w.addResource(address{accounts[defaultConfig], itemType, ""}, values{zone: "north"})
		w.createObject(observer, func(obj *managed.Object, p *parameters) {
			obj.Spec, *p = managed.Spec{}, parameters{}
			obj.Spec.ManagementPolicies = xpv2.ManagementPolicies{"Observe"}
			annotate(obj, meta.AnnotationKeyExternalName, theirs.id)
		})
		w.applyPlain(dependant, "", "north")
		w.step(dependant, func(_ *managed.Object, p *parameters) { p.ParentRef = &xpv2.Reference{Name: observer.name} })
		w.edit(observer, func(obj *managed.Object, _ *parameters) { obj.Spec.ManagementPolicies = nil })
		deleteObject(w, observer)
	},
}

func TestScenarios(t *testing.T) {
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(10) {
				result := simulate(t, seed, func(w *world) {
					w.endFaults()
					scenario(w)
				})
				if v := result.broken; v != nil {
					t.Fatalf("the rule %s is broken: %s\n%s", v.rule, v.text, result.ending())
				}
			}
		})
	}
}

// stepTime is more than graft takes for one edit when nothing goes wrong.
const stepTime = time.Second

// applyPlain creates an object with default policies. externalName may be empty.
func (w *world) applyPlain(s *subject, externalName, zone string) {
	w.createObject(s, func(obj *managed.Object, p *parameters) {
		obj.Spec, *p = managed.Spec{}, parameters{Zone: zone}
		annotate(obj, meta.AnnotationKeyExternalName, externalName)
	})
	w.wait(stepTime)
}

func (w *world) step(s *subject, change func(*managed.Object, *parameters)) {
	w.edit(s, change)
	w.wait(stepTime)
}
