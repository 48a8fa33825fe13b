package simulation

import (
	"errors"
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// These rules are about whose resource is changed, by whom, and in which order.

func onlyTheOwner(w *world, a *apply) error {
	if a.op == create {
		return nil
	}
	// A resource that has been made anew under the recorded ID is the object's too.
	recorded := a.record.Owner && a.record.State.hasID(a.address.id)
	// So is the result of its own create, which a search by name has just found.
	searched := a.record.Phase == "creating" && a.address.typeName == namedType
	if !recorded && !searched && !a.record.Deposed.is(a.target) {
		return errors.New("the object's record does not own the resource")
	}
	for _, other := range w.subjects {
		if claim, owns := a.target.owners[other]; owns && other != a.subject && a.mustGiveWay(claim) {
			return fmt.Errorf("%s owns the resource", other)
		}
	}
	return nil
}

// mustGiveWay says whether another object's claim on the resource comes first, and graft must know of it.
// An adopter must know of every claim that was saved before its own.
func (a *apply) mustGiveWay(claim change) bool {
	if a.record.Deposed.is(a.target) {
		return a.process.hasSeen(claim, a.began)
	}
	adoptedLater := a.record.Created.IsZero() && a.target.owners[a.subject].revision > claim.revision
	return claim.after.record.Claimed.Before(a.record.Claimed) && (adoptedLater || a.process.hasSeen(claim, a.began))
}

func oneOwner(w *world) error {
	for _, r := range w.ledger.resources {
		// One that is stopped before it reads the resource cannot tell, and changes nothing.
		working := slices.DeleteFunc(slices.Clone(w.subjects), func(s *subject) bool {
			return !w.recordOf(s).owns(r) || s.object() == nil || !s.object().Status.Is(xpv2.TypeSynced)
		})
		if !r.gone && len(working) > 1 {
			return fmt.Errorf("%s all own %s", working, r)
		}
	}
	return nil
}

// fit takes a resource that has been made anew at the same address for the one that fitted.
func fit(w *world, a *apply) error {
	if a.op == create || a.subject.answered(managed.Accept) {
		return nil
	}
	a.target.noteFit(a.subject, a.versions)
	fitted := func(r *resource) bool { return r.address == a.target.address && slices.Contains(r.fits, a.subject) }
	return unless(slices.ContainsFunc(w.ledger.resources, fitted), "the resource has never fitted the object's spec")
}

func sameAccount(w *world, a *apply) error {
	for _, r := range []*resource{a.target, w.resourceIn(a.record.State), w.resourceIn(a.record.Deposed)} {
		if r != nil && r.account != a.account && a.record.Owner && !w.accountAccepted {
			return fmt.Errorf("the object's resource is %s", r)
		}
	}
	return nil
}

// deletionOrder goes by the dependants that were on record when the turn began.
func deletionOrder(w *world, a *apply) error {
	s := a.subject
	if a.op != destroy || !a.record.State.is(a.target) || s.answered(managed.Destroy) ||
		a.anyVersion(func(obj *managed.Object) bool { return !deleted(obj) }) {
		return nil
	}
	for _, dependant := range w.subjects {
		if w.recordOf(dependant).needs(s) && dependant.dependsSince[s].Before(a.began) && !w.reaches(s, dependant, nil) {
			return fmt.Errorf("the resource of %s depends on it", dependant)
		}
	}
	return nil
}

// reaches says whether one object depends on another, however indirectly. Those in a cycle have no order.
func (w *world) reaches(from, to *subject, path []*subject) bool {
	return slices.ContainsFunc(w.subjects, func(next *subject) bool {
		return w.recordOf(from).dependsOn(next) && !slices.Contains(path, next) &&
			(next == to || w.reaches(next, to, append(path, next)))
	})
}

func oneWriter(w *world, a *apply) error {
	for _, other := range w.ledger.inFlight {
		// A destroy is safe to repeat, with the update that a deletion makes for its sake. A person's answer may overrule a
		// create that seems lost.
		toDestroy := a.op == destroy || a.op == update && a.anyVersion(deleted)
		harmless := toDestroy && other.op == destroy || a.subject.disownedAt.After(other.began)
		if other.subject == a.subject && !other.process.killed && !harmless &&
			!a.subject.recordLostAt.After(other.began) {
			return fmt.Errorf("%s is still in flight", other)
		}
	}
	own := func(obj *managed.Object) bool { return obj.Annotations[managed.AnnotationShard] == a.process.shard }
	return unless(a.anyVersion(own), "another shard has the object")
}

// noOverwrite leaves out what graft could not have seen: a resource that was hidden, or that the provider refused to
// look for.
func noOverwrite(w *world, a *apply) error {
	r := w.ledger.at(a.address)
	if a.op != create || r == nil || r.typeName != overwritingType || r.hiddenUntil.After(a.began) || a.readFailed {
		return nil
	}
	own := a.record.State.hasID(r.id) || a.record.Deposed.hasID(r.id)
	return unless(own, "that overwrites a resource that is not the object's")
}

func maxApplies(w *world, a *apply) error {
	elsewhere := func(other *apply) bool { return other.process != a.process }
	others := slices.DeleteFunc(slices.Clone(w.ledger.inFlight), elsewhere)
	return unless(len(others) < w.settings.maxApplies, "%d applies are in flight already", len(others))
}
