package reconcile

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
)

// offersOtherChange says whether dependants have to look at an object's part in a change again.
func offersOtherChange(old, now *record.Change) bool {
	if old == nil || now == nil {
		c := cmp.Or(old, now)
		return c.Pending() || c.Is(record.Applied)
	}
	return old.Digest != now.Digest || old.Stage != now.Stage || !slices.Equal(old.Origins, now.Origins)
}

// progressChanged wakes those that wait for an object to get further.
func (t triggers) progressChanged(old, now *record.Record) {
	if !reflect.DeepEqual(old.Change, now.Change) || old.Phase != now.Phase || old.Holds() != now.Holds() ||
		!old.SameProgress(now.Progress) || !slices.Equal(old.DependsOn, now.DependsOn) || !slices.Equal(old.Unapplied, now.Unapplied) {
		t.scheduler.InputChanged(tracked.Progress(cmp.Or(now.Object, old.Object)))
	}
}
