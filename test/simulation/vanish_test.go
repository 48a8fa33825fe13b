package simulation

import (
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// This file is about a deletion that the API server began before the object had its finalizer, and ends afterwards.

var vanishEvents = []event{
	{"apply the manifest, and delete it at once", 2, func(w *world, s *subject) bool {
		if !applyManifest(w, s) {
			return false
		}
		w.vanish(s)
		return true
	}},
}

// vanish removes a new object after a moment, whatever finalizer it has got meanwhile.
func (w *world) vanish(s *subject) {
	w.wait(upTo(w.draw, oneOf(w.draw, 5*time.Millisecond, 20*time.Millisecond, 100*time.Millisecond)))
	if meta.FinalizerExists(s.object(), managed.Finalizer) {
		last := s.object().DeepCopyObject().(*managed.Object)
		last.DeletionTimestamp = new(metav1.Now())
		s.vanished = append(s.vanished, last)
	}
	w.store.commit(nil, s.key, nil)
}

// versionsFor is versionsSince, with the vanished object that a record is for, as if that were being deleted.
func (s *subject) versionsFor(r *storedRecord, then time.Time) []*managed.Object {
	versions := s.versionsSince(then)
	for _, last := range s.vanished {
		if last.Annotations[managed.AnnotationToken] == r.Token {
			versions = append(versions, last)
		}
	}
	return versions
}

func init() {
	scenarios["objects vanish despite their finalizers, and their names are used again"] = func(w *world) {
		s := w.subjectNamed("o0")
		for range 10 {
			w.createObject(s, func(obj *managed.Object, p *parameters) { obj.Spec, *p = managed.Spec{}, parameters{} })
			w.vanish(s)
		}
		w.wait(stepTime)
		for _, r := range w.ledger.resources {
			w.judge("DeletionDestroys", unless(r.gone, "%s is left", r))
		}
		w.judge("DeletionDestroys", unless(w.store.objects[s.recordKey] == nil, "the record of %s is left", s))
	}
	scenarios["an adopter vanishes despite its finalizer"] = func(w *world) {
		s := w.subjectNamed("o0")
		theirs := w.addResource(address{accounts[defaultConfig], itemType, ""}, values{})
		w.createObject(s, func(obj *managed.Object, p *parameters) {
			obj.Spec, *p = managed.Spec{}, parameters{}
			meta.SetExternalName(obj, theirs.id)
		})
		w.vanish(s)
		w.wait(stepTime)
		w.judge("NoUnaskedDestroy", unless(!theirs.gone && !w.recordOf(s).owns(theirs), "%s is not left alone", theirs))
	}
}
