package simulation

import (
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// renameOrders are the ways in which a sync can apply the new object and delete the old one.
var renameOrders = map[string]func(w *world, old, next *subject){
	"the old object stays": func(w *world, old, next *subject) { w.rename(old.object(), next) },
	"the old object is pruned at once": func(w *world, old, next *subject) {
		w.rename(old.object(), next)
		w.wait(upTo(w.draw, oneOf(w.draw, time.Microsecond, 20*time.Millisecond)))
		deleteObject(w, old)
	},
	"the old object is deleted first, and waits for its dependant": func(w *world, old, next *subject) {
		deleteObject(w, old)
		w.wait(upTo(w.draw, oneOf(w.draw, time.Millisecond, stepTime)))
		w.rename(old.object(), next)
	},
	"the rename is undone and made again": func(w *world, old, next *subject) {
		w.rename(old.object(), next)
		// Without its policy to create, the new object makes nothing of its own meanwhile.
		w.wait(upTo(w.draw, 15*time.Millisecond))
		w.edit(next, func(obj *managed.Object, _ *parameters) {
			obj.Spec.MovedFrom, obj.Spec.ManagementPolicies = "", xpv2.ManagementPolicies{"Observe"}
		})
		w.wait(upTo(w.draw, oneOf(w.draw, 10*time.Millisecond, 30*time.Second)))
		w.edit(next, func(obj *managed.Object, _ *parameters) {
			obj.Spec.MovedFrom, obj.Spec.ManagementPolicies = old.name, nil
		})
	},
}

// rename applies an object's manifest under another name, in any shard.
func (w *world) rename(old *managed.Object, next *subject) {
	w.createObject(next, func(obj *managed.Object, p *parameters) {
		obj.Spec, *p = old.Spec, parametersOf(old)
		obj.Spec.MovedFrom = old.Name
	})
}

func TestRenames(t *testing.T) {
	for name, order := range renameOrders {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(25) {
				result := simulate(t, seed, func(w *world) { playRename(w, order) })
				if v := result.broken; v != nil {
					t.Fatalf("seed %d breaks the rule %s: %s\n%s", seed, v.rule, v.text, result.ending())
				}
			}
		})
	}
}

// playRename renames an object that has a generated password, a connection Secret and a dependant, with a fault at
// any one of the writes.
func playRename(w *world, order func(w *world, old, next *subject)) {
	old, next, dependant := w.subjectNamed("o0"), w.subjectNamed("o1"), w.subjectNamed("o2")
	w.endFaults()
	w.createObject(old, func(obj *managed.Object, p *parameters) {
		obj.Spec, *p = managed.Spec{}, parameters{PasswordSecretRef: secretRef("generated", "password"), GeneratePassword: true}
		obj.Spec.WriteConnectionSecretToRef.Name = old.name + connectionSuffix
	})
	w.wait(stepTime)
	w.applyPlain(dependant, "", "north")
	w.step(dependant, func(_ *managed.Object, p *parameters) { p.ParentRef = &xpv2.Reference{Name: old.name} })
	r, made := w.resourceOf(old), len(w.ledger.resources)
	password, connectionKey := r.password, key{secrets, old.namespace, old.name + connectionSuffix}
	connection := w.store.objects[connectionKey].GetUID()
	r.fits = append(r.fits, next)
	if w.oneIn(2) {
		// Its record then keeps the old name.
		togglePause(w, dependant)
	}

	trap := oneOf(w.draw, noFault, failBefore, failAfter, loseAnswer, arriveLate, killBefore, killAfter, stopBefore, cutOffAfter)
	w.faults = faults{trap: trap, trapped: clusterWrite, spared: w.draw.IntN(10)}
	if w.oneIn(3) {
		w.someWatches(func(s *stream) { s.heldUntil = time.Now().Add(upTo(w.draw, 5*time.Second)) })
	}
	order(w, old, next)
	w.wait(2 * time.Minute)
	w.endFaults()
	deleteObject(w, old)
	w.wait(poll)

	holds := func(condition bool, what string) { w.judge("Rename", unless(condition, "%s", what)) }
	holds(old.object() == nil && w.store.objects[old.recordKey] == nil, "the old object or its record is still there")
	holds(!r.gone && len(w.ledger.resources) == made, "a resource was destroyed or created")
	holds(w.recordOf(next).owns(r) && next.object().Status.Is(xpv2.TypeSynced), "the new object does not have the resource")
	holds(r.password == password, "the password is another")
	kept := w.store.objects[connectionKey]
	holds(kept != nil && kept.GetUID() == connection, "the connection Secret was deleted")
	holds(paused(dependant.object()) || w.recordOf(dependant).dependsOn(next), "the dependant has not followed")

	deleteObject(w, next)
	w.wait(poll)
	holds(!r.gone, "the resource was destroyed under its dependant")
	w.edit(dependant, func(obj *managed.Object, _ *parameters) { annotate(obj, meta.AnnotationKeyReconciliationPaused, "") })
	deleteObject(w, dependant)
	w.wait(poll)
	holds(r.gone, "the new object's deletion has left the resource")
}
