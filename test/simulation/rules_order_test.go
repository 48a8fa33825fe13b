package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// These rules are about a replacement, and the objects that depend on its resource.

// replacesWhole says whether an apply is a step in the replacement of a resource that others can have been built on,
// and nobody has overridden them.
func (a *apply) replacesWhole() bool {
	s := a.subject
	overridden := s.answered(managed.Destroy) || s.answered(managed.ReplaceAndDestroy)
	return !overridden && !a.anyVersion(deleted) && a.record.Tainted == ""
}

// builtOn returns the objects whose records have long listed the subject, and that have a resource of their own.
func (w *world) builtOn(s *subject, since time.Time) (dependants []*subject) {
	for _, d := range w.subjects {
		r, theirs := w.resourceOf(d), w.recordOf(d)
		has := r != nil && !r.gone && !d.believedGone(r.id, since) && theirs.owns(r) && d.object() != nil && theirs.Tainted == ""
		if has && theirs.dependsOn(s) && d.dependsSince[s].Before(since) && !w.reaches(s, d, nil) {
			dependants = append(dependants, d)
		}
	}
	return dependants
}

func replacementOrder(w *world, a *apply) error {
	if a.op != destroy || a.target == nil || !a.subject.is(itemType) || !a.replacesWhole() {
		return nil
	}
	for _, d := range w.builtOn(a.subject, a.began.Add(-watchLag)) {
		r, old := w.resourceOf(d), w.resourceIn(w.recordOf(d).Deposed)
		// A value that the spec has come to give by itself is no reference.
		always := func(test func(*managed.Object) bool) bool {
			return !slices.ContainsFunc(d.versionsSince(a.subject.changeSince.Add(-watchLag)), func(obj *managed.Object) bool {
				return !test(obj)
			})
		}
		byZone := always(func(obj *managed.Object) bool { return zoneExpression(obj) == itemType+"."+a.subject.name+".id" })
		byParent := always(func(obj *managed.Object) bool {
			ref := parametersOf(obj).ParentRef
			return ref != nil && ref.Name == a.subject.name && obj.Spec.Allows(xpv2.ManagementActionUpdate)
		})
		switch {
		case byZone && (r.zone == a.target.id || old != nil && !old.gone && old.zone == a.target.id):
			return fmt.Errorf("a resource of %s is in it", d)
		case byParent && r.parent == a.target.id && a.record.Deposed.is(a.target):
			return fmt.Errorf("the resource of %s has not moved to the new one", d)
		}
	}
	return nil
}

// watchLag is longer than any watch is late.
const watchLag = 30 * time.Second

func wholeChange(w *world, a *apply) error {
	s := a.subject
	first := a.op == destroy && a.record.State.is(a.target) || a.op == create && a.record.State == nil && a.record.Deposed != nil
	if !first || !a.replacesWhole() || a.op == destroy && a.record.Deposed != nil {
		return nil
	}
	since := a.began
	if a.record.Change != nil {
		since = s.changeSince
	}
	for _, d := range w.builtOn(s, since.Add(-watchLag)) {
		inZone := w.resourceOf(d).zone == w.resourceIn(cmp.Or(a.record.Deposed, a.record.State)).id
		willing := func(obj *managed.Object) bool {
			heldBack := paused(obj) || protected(obj) && inZone && zoneExpression(obj) == itemType+"."+s.name+".id"
			return !heldBack
		}
		if !slices.ContainsFunc(d.versionsSince(since.Add(-watchLag)), willing) {
			return fmt.Errorf("%s depends on it, and is paused or protected", d)
		}
	}
	return nil
}

// waitsOnPerson says whether an object that is tied to the subject, however indirectly, has stopped for a reason of
// its own, or is gone and has left its record. Those reasons are checked where they are given.
func (w *world) waitsOnPerson(s *subject) bool {
	tied := []*subject{s}
	for i := 0; i < len(tied); i++ {
		for _, other := range w.subjects {
			if !slices.Contains(tied, other) && (w.uses(other, tied[i]) || w.uses(tied[i], other)) {
				tied = append(tied, other)
			}
		}
	}
	return slices.ContainsFunc(tied[1:], func(other *subject) bool {
		if other.object() == nil {
			return true
		}
		waits := []xpv2.ConditionReason{
			xpv2.ReasonReconcileSuccess, managed.ReasonAwaitingChange, managed.ReasonReplacementBlocked,
		}
		reason := synced(other.object()).Reason
		onGraft := reason == managed.ReasonDependantsRemain && !deleted(other.object()) && !w.replacedAgainInRing(other)
		return !slices.Contains(waits, reason) && !onGraft
	})
}

// replacedAgainInRing says whether a member of a ring is to be replaced while it still has its old resource. The old
// resources then wait for each other, and only a person can say which one goes first.
func (w *world) replacedAgainInRing(s *subject) bool {
	return w.reaches(s, s, nil) && strings.HasPrefix(synced(s.object()).Message, "The resource is to be replaced, but the old one")
}

// awaitsNewResource says whether a referent has a part in a change.
func (w *world) awaitsNewResource(s *subject) bool {
	return slices.ContainsFunc(w.subjects, func(other *subject) bool {
		return w.uses(s, other) && w.recordOf(other).Change != nil && other.object() != nil && !deleted(other.object())
	})
}

func (w *world) uses(s, referent *subject) bool {
	named := func(d managed.Dependency) bool { return d.Name == referent.name }
	return slices.ContainsFunc(w.recordOf(s).DependsOn, named) ||
		s.object() != nil && slices.ContainsFunc(s.object().Status.DependsOn, named)
}

// damagedBeside says whether another object of the subject's namespace has a record that cannot be read.
func (w *world) damagedBeside(s *subject) bool {
	return slices.ContainsFunc(w.subjects, func(other *subject) bool {
		return other != s && other.namespace == s.namespace && w.recordOf(other).damaged
	})
}
