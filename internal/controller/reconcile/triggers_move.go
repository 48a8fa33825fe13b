package reconcile

import (
	"cmp"
	"slices"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/schedule"
	"github.com/graft-k8s/graft/internal/controller/tracked"
)

// wakePredecessors gives an object a turn when another begins or ceases to ask for its record.
func (t triggers) wakePredecessors(ref record.Ref, before, after *managed.Object) {
	asksFor := func(obj *managed.Object) string {
		if obj == nil || obj.DeletionTimestamp != nil {
			return ""
		}
		return obj.Spec.MovedFrom
	}
	if was, is := asksFor(before), asksFor(after); was != is {
		t.wake(ref.Named(was), ref.Named(is))
	}
}

// moveChanged gives each object of a rename a turn when the other has done its part.
func (t triggers) moveChanged(old, now *record.Record) {
	if old.MovedTo != now.MovedTo {
		t.wake(old.MovedTo, now.MovedTo)
	}
	if old.Moving && !now.Moving {
		t.wake(old.MovedFrom)
	}
	if !slices.Equal(old.FormerNames, now.FormerNames) {
		t.scheduler.InputChanged(tracked.Dependants(cmp.Or(now.Object, old.Object)))
	}
}

// wake skips a Ref that has no name.
func (t triggers) wake(objects ...record.Ref) {
	for _, ref := range objects {
		if ref.Name != "" {
			t.scheduler.Wake(schedule.ObjectKey(ref))
		}
	}
}
