package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// This file is a person who reads the status, looks at the service, and answers truthfully as the commands would.

var answerEvents = []event{
	{"approve", 10, approve},
	{"answer the stop", 10, answer},
	{"answer all that wait", 4, always((*world).attend)},
	{"ask for a replacement", 2, func(w *world, s *subject) bool {
		// An edit that overtakes the request ends it.
		return s.object() != nil && managed.ReplaceableOnDemand(s.object()) && w.requestReplacement(s) &&
			(w.oneIn(2) || editValue(w, s))
	}},
	{"let the object go", 1, func(w *world, s *subject) bool {
		return s.object() != nil && deleted(s.object()) && w.resolveWith(s, managed.Forget, "")
	}},
}

func (w *world) attend() {
	for _, s := range w.subjects {
		_ = approve(w, s) || answer(w, s)
	}
}

func approve(w *world, s *subject) bool {
	if s.object() == nil || !managed.AwaitsApproval(s.object()) {
		return false
	}
	obj := s.object().DeepCopyObject().(*managed.Object)
	plan := *obj.Status.Plan
	plan.Approved, obj.Status.Plan = plan.Digest, &plan
	if !slices.ContainsFunc(s.approvals, func(a *approval) bool { return a.Digest == plan.Digest }) {
		s.approvals = append(s.approvals, &approval{plan, appliesOf[plan.Action], w.resourceOf(s)})
	}
	w.tracef("  %s is approved for %s", s, plan.Action)
	must(w.store.update(nil, s.key, obj, true))
	return true
}

func answer(w *world, s *subject) bool {
	obj := s.object()
	if obj == nil || obj.Annotations[managed.AnnotationResolve] != "" {
		return false
	}
	switch synced(obj).Reason {
	case managed.ReasonRecordMissing, managed.ReasonRecordUnreadable:
		return w.restoreRecord(s) || w.deleteRecord(s) || w.lookForResource(s)
	case managed.ReasonCreateUnconfirmed, managed.ReasonUpdateUnconfirmed:
		return w.lookForResource(s)
	case managed.ReasonResourceExists:
		return w.resolveWith(s, managed.Adopt, cmp.Or(parametersOf(obj).Path, w.nameOf(s)))
	case managed.ReasonReplacementRequired:
		return w.requestReplacement(s)
	case managed.ReasonCreateIncomplete:
		return w.oneIn(2) && w.requestReplacement(s) || w.resolveWith(s, managed.Accept, "")
	case managed.ReasonResourceMismatch:
		return w.oneIn(2) && w.resolveWith(s, managed.Accept, "")
	case managed.ReasonExternalNameChanged:
		return w.resolveWith(s, managed.Adopt, "")
	case managed.ReasonConfigChanged:
		return w.oneIn(3) && w.acceptAccount(s) || w.edit(s, func(obj *managed.Object, _ *parameters) {
			obj.Spec.ProviderConfigRef.Name = w.recordOf(s).Config.Name
		})
	case managed.ReasonAccountUnconfirmed:
		return w.acceptAccount(s)
	case managed.ReasonDependantsRemain:
		return w.oneIn(4) && w.resolveWith(s, managed.Destroy, "")
	case managed.ReasonRecordConflict:
		return w.oneIn(2) && w.claimRecord(s) || w.deleteRecord(s)
	case managed.ReasonDestroyPrevented:
		return protected(obj) && toggleAnnotation(managed.AnnotationPreventDestroy)(w, s)
	}
	return false
}

// resolveWith is `graft resolve`. externalName may be empty.
func (w *world) resolveWith(s *subject, given managed.Resolution, externalName string) bool {
	w.tracef("  %s gets the answer %s %s", s, given, externalName)
	w.counts["answer "+string(given)]++
	s.answers = append(s.answers, given)
	if given == managed.Adopt || given == managed.Create || given == managed.Forget {
		s.disownedAt = time.Now()
	}
	modify(&w.store, s.key, func(obj *managed.Object) {
		seen := ""
		if given == managed.Replace || given == managed.ReplaceAndDestroy {
			seen = managed.PendingDigest(obj.Generation, obj.Status.PendingChanges)
		}
		annotate(obj, managed.AnnotationResolve, string(given))
		annotate(obj, managed.AnnotationResolveFor, seen)
		if externalName != "" {
			annotate(obj, meta.AnnotationKeyExternalName, externalName)
		}
	})
	return true
}

func (w *world) requestReplacement(s *subject) bool { return w.request(s, managed.Replace) }

func (w *world) request(s *subject, replacement managed.Resolution) bool {
	obj := s.object()
	if s.is(dataType) || protected(obj) || obj.Status.ObservedGeneration != obj.Generation {
		return false
	}
	s.replaceFor = append(s.replaceFor, obj.Generation)
	return w.resolveWith(s, replacement, "")
}

// nameOf returns the name that an object of a kind named by users gives its resource.
func (w *world) nameOf(s *subject) string {
	if name := meta.GetExternalName(s.object()); name != "" {
		return name
	}
	return s.name
}

// lookForResource answers for a resource whose fate graft does not know.
func (w *world) lookForResource(s *subject) bool {
	if w.recordOf(s).damaged {
		return false
	}
	for _, r := range slices.Backward(w.ledger.resources) {
		if !r.gone && (w.recordOf(s).State.is(r) || r.madeBy != nil && r.madeBy.subject == s && !w.recorded(r)) {
			return w.resolveWith(s, managed.Adopt, r.id)
		}
	}
	if deleted(s.object()) {
		return w.resolveWith(s, managed.Forget, "")
	}
	return w.resolveWith(s, managed.Create, "")
}

// acceptAccount is rare, as most rules on accounts cannot be judged afterwards.
func (w *world) acceptAccount(s *subject) bool {
	if !w.settings.acceptsAccounts {
		return false
	}
	w.accountAccepted = true
	return w.resolveWith(s, managed.Accept, "")
}

// restoreRecord is for a record that nothing has happened to since it was lost.
func (w *world) restoreRecord(s *subject) bool {
	last := w.store.lastChange(s.recordKey)
	if s.lostRecord == nil || last.before != s.lostRecord || s.disownedAt.After(last.at) || w.oneIn(2) {
		return false
	}
	if slices.ContainsFunc(w.ledger.inFlight, func(a *apply) bool { return a.subject == s }) {
		return false
	}
	w.store.commit(nil, s.recordKey, s.lostRecord.DeepCopyObject().(object))
	return true
}

// deleteRecord is `graft records delete`, which takes none that an object owns.
func (w *world) deleteRecord(s *subject) bool {
	if w.store.objects[s.recordKey] == nil || w.recordOf(s).live() && !w.recordOf(s).damaged && w.belongs(s) {
		return false
	}
	if !w.recordOf(s).damaged {
		s.disownedAt = time.Now()
	}
	w.store.commit(nil, s.recordKey, nil)
	return true
}

// claimRecord is `graft records claim`.
func (w *world) claimRecord(s *subject) bool {
	r := w.recordOf(s)
	if r.Token == "" {
		return false
	}
	s.answers = append(s.answers, managed.Accept)
	return w.edit(s, func(obj *managed.Object, _ *parameters) { annotate(obj, managed.AnnotationToken, r.Token) })
}
