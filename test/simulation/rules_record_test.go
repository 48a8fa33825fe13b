package simulation

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// These rules are about keeping track of resources.

func intentFirst(_ *world, a *apply) error {
	held := func(obj *managed.Object) bool {
		return meta.FinalizerExists(obj, managed.Finalizer) &&
			obj.Annotations[managed.AnnotationToken] == a.record.Token
	}
	intent := map[operation]string{create: "creating", update: "updating", destroy: "replacing"}[a.op]
	switch {
	case !a.anyVersion(held):
		return errors.New("the object lacks the finalizer or its record's token")
	case a.op == destroy && (a.anyVersion(deleted) || a.record.Deposed.is(a.target)):
		return nil
	}
	return unless(a.record.Phase == intent, "the record's phase is %q", a.record.Phase)
}

// noTwin leaves a resource that a record names to the rules Grace and NoLeak.
func noTwin(w *world, a *apply) error {
	if a.op != create {
		return nil
	}
	for _, r := range w.ledger.resources {
		own := r.madeBy != nil && r.madeBy.subject == a.subject && r.madeBy.began.After(a.subject.disownedAt)
		// The record that a replacement goes by may be lost while its create is sent.
		recorded := w.recorded(r) || a.record.Deposed.is(r)
		if own && !r.gone && r.address != a.address && !recorded && !w.givenUpForNamesake(r) {
			return fmt.Errorf("graft has made %s for the object, and nobody has said what became of that", r)
		}
	}
	return nil
}

// givenUpForNamesake says whether a person may have had an object take what has the resource's name in another account.
func (w *world) givenUpForNamesake(r *resource) bool {
	return w.accountAccepted && r.typeName != itemType
}

func noLeakAfter(w *world, wr *write) error {
	if wr.was.Object.Name == "" {
		return nil
	}
	return noLeak(w)
}

func noLeak(w *world) error {
	for _, r := range w.ledger.resources {
		if r.madeBy == nil || r.gone || r.lost || w.recorded(r) || w.givenUpForNamesake(r) {
			continue
		}
		switch s, sent := r.madeBy.subject, r.madeBy.began; {
		case r.saved:
			return fmt.Errorf("no record names %s any more, which graft made for %s", r, s)
		case s.disownedAt.After(sent), s.recordLostAt.After(sent):
		case r.typeName == namedType && s.believedGone(r.id, sent):
			// Its name is still the object's, and is looked for again.
		case w.recordOf(s).Phase != "creating":
			return fmt.Errorf("no record names %s, or says that a create for %s has begun", r, s)
		}
	}
	return nil
}

func outcomeSaved(w *world) error {
	for _, r := range w.ledger.resources {
		if r.reportedTo != nil && !r.reportedTo.killed && !r.saved {
			return fmt.Errorf("the provider reported %s to %s, which never saved that", r, r.reportedTo.name)
		}
	}
	return nil
}

func graceBeforeCreate(_ *world, a *apply) error {
	if a.op != create || a.record.State == nil || !a.record.Owner {
		return nil
	}
	id := a.record.State.Attributes.ID
	return unless(a.subject.believedGone(id, a.began), "reads have not missed %s for all of the grace", id)
}

func graceBeforeLettingGo(w *world, wr *write) error {
	r := w.resourceIn(wr.was.State)
	if r == nil || r.gone || !wr.was.owns(r) || wr.is.Phase != "finished" || len(r.owners) > 0 ||
		w.givenUpForNamesake(r) {
		return nil
	}
	return unless(wr.subject.believedGone(r.id, wr.began),
		"%s is let go although reads have not missed %s for all of the grace", wr.subject, r)
}

func readFirst(w *world, a *apply) error {
	return unless(a.op == create || a.found[a.target], "no read has just found the resource")
}

func deletionDestroys(w *world, wr *write) error {
	r, s := w.resourceIn(wr.was.State), wr.subject
	if r == nil || wr.key != s.recordKey || !wr.was.owns(r) || !wr.was.Fitted || wr.is.Standing != "released" {
		return nil
	}
	if wr.was.Vanished != nil && !wr.was.Vanished.Destroy {
		return nil
	}
	leaves := func(obj *managed.Object) bool { return deleted(obj) && !obj.Spec.Allows(xpv2.ManagementActionDelete) }
	return unless(slices.ContainsFunc(wr.versions, leaves) || s.answered(managed.Forget) || w.removingCRD(s, wr.began),
		"%s leaves %s, and nobody has asked for that", s, r)
}

func finalizers(w *world, wr *write) error {
	if wr.is.holds() && wr.after.GetDeletionTimestamp() == nil && len(wr.after.GetFinalizers()) == 0 {
		return fmt.Errorf("the record of %s holds a resource and has no finalizer", wr.subject)
	}
	s := w.subjectNamed(wr.name)
	if s == nil || wr.after != nil {
		return nil
	}
	r := w.recordOf(s)
	return unless(!r.live() || !r.holds() || r.Token != wr.before.GetAnnotations()[managed.AnnotationToken],
		"%s has lost its finalizer while its record holds a resource", s)
}

func configsHeld(w *world) error {
	for _, s := range w.subjects {
		r := w.recordOf(s)
		// A configuration that is being deleted takes no finalizer by which one shard could tell the other of a lost record.
		wentMeanwhile := s.lostRecord != nil && w.store.objects[configKey(r.Config.Name)] == nil
		if !r.live() || !r.holds() || wentMeanwhile {
			continue
		}
		for _, k := range []key{configKey(r.Config.Name), credentialsKey(r.Config.Name)} {
			if v := w.store.objects[k]; v == nil || len(v.GetFinalizers()) == 0 {
				return fmt.Errorf("the resource of %s needs %s, which no finalizer holds", s, k)
			}
		}
	}
	return nil
}

// ownWritesOnly takes a Secret for a person's if it has the key that only they write.
func ownWritesOnly(_ *world, wr *write) error {
	if wr.before == nil {
		return nil
	}
	switch before := wr.before.object.(type) {
	case *managed.Object:
		return unless(wr.after == nil || wr.after.GetGeneration() == before.Generation,
			"graft has changed the spec of %s", wr.key)
	case *corev1.Secret:
		kept := wr.after != nil && reflect.DeepEqual(before.Data, wr.after.object.(*corev1.Secret).Data)
		return unless(kept || before.Data[personsKey] == nil, "graft has changed %s, which is not its own", wr.key)
	}
	return nil
}
