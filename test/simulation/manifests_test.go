package simulation

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
)

func applyManifest(w *world, s *subject) bool {
	return w.createObject(s, func(*managed.Object, *parameters) {})
}

// createObject draws a manifest, which finish may change. It returns false if the object cannot be created.
func (w *world) createObject(s *subject, finish func(*managed.Object, *parameters)) bool {
	if s.object() != nil || w.removingCRD(s, time.Now()) {
		return false
	}
	obj := &managed.Object{
		TypeMeta:   metav1.TypeMeta{APIVersion: s.kind.Group + "/" + s.kind.Reconcile.Name, Kind: s.kind.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: s.name, Labels: map[string]string{shardLabel: oneOf(w.draw, slots[:]...)}},
	}
	var p parameters
	if s.is(dataType) {
		obj.Spec.ValuesFrom = []managed.ValueFrom{{Field: "id", TerraformName: itemType, Name: w.anyReferent(s).name}}
	} else {
		w.drawSpec(s, obj, &p)
	}
	finish(obj, &p)
	p.storeIn(obj)
	w.tracef("  %s gets %s %s", s, must(json.Marshal(obj.Spec)), userAnnotations(obj))
	must(w.store.create(nil, s.key, obj))
	return true
}

func (w *world) drawSpec(s *subject, obj *managed.Object, p *parameters) {
	p.Value, p.Zone = w.unique("v"), w.anyZone()
	if s.is(overwritingType) {
		p.Path = oneOf(w.draw, paths...)
	}
	if left := w.resourceOf(s); left != nil && !w.oneIn(4) {
		p.Zone = left.zone
	}
	obj.Spec.ReplacementPolicy = oneOf(w.draw, "", managed.CreateFirst, managed.DestroyFirst)
	if w.oneIn(w.settings.manual) {
		obj.Spec.ApprovalPolicy = managed.Manual
	}
	if w.oneIn(8) {
		obj.Spec.ProviderConfigRef.Name = secondConfig
	}
	if w.oneIn(8) {
		obj.Spec.InitProvider = json.RawMessage(`{"note":"initial"}`)
	}
	if w.settings.stack {
		w.stackUp(s, obj, p)
	} else if w.oneIn(w.settings.wired) {
		w.wire(s, obj, p)
	}
	if w.oneIn(5) {
		w.shapeConnectionSecret(obj, p)
	}
	switch w.draw.IntN(8) {
	case 0, 1:
		p.PasswordSecretRef = secretRef(passwordSecret, personsKey)
	case 2:
		p.PasswordSecretRef, p.GeneratePassword = secretRef(s.name+"-password", "password"), s.is(itemType)
	}
}

func secretRef(name, key string) *xpv2.LocalSecretKeySelector {
	return &xpv2.LocalSecretKeySelector{LocalSecretReference: xpv2.LocalSecretReference{Name: name}, Key: key}
}

// anyResource returns one of the object's type that exists, or nil.
func (w *world) anyResource(s *subject) *resource {
	unfit := func(r *resource) bool { return r.gone || !s.is(r.typeName) }
	all := slices.DeleteFunc(slices.Clone(w.ledger.resources), unfit)
	if len(all) == 0 {
		return nil
	}
	return oneOf(w.draw, all...)
}

// adoptResource names any resource, so that two objects may come to stand for one.
func adoptResource(w *world, s *subject) bool {
	r := w.anyResource(s)
	return r != nil && w.adopt(s, r)
}

func (w *world) adopt(s *subject, r *resource) bool {
	return w.createObject(s, func(obj *managed.Object, p *parameters) {
		if s.is(itemType) && w.oneIn(4) {
			annotate(obj, managed.AnnotationIdentity, fmt.Sprintf(`{"id":%q}`, r.id))
		} else {
			annotate(obj, meta.AnnotationKeyExternalName, r.id)
		}
		if s.is(overwritingType) {
			p.Path = r.id
		}
		p.Zone = oneOf(w.draw, r.zone, r.zone, "", w.anyZone())
		if w.oneIn(4) {
			obj.Spec.ManagementPolicies = w.anyPolicies()
		}
	})
}

// takeOver leaves an object as Upjet has it after a create, with or without its status.
func takeOver(w *world, s *subject) bool {
	var r *resource
	created := s.is(itemType) && w.createObject(s, func(obj *managed.Object, p *parameters) {
		r = w.addResource(address{accounts[configOf(obj)], itemType, ""}, values{value: p.Value, zone: p.Zone})
		obj.Finalizers, s.takenOver = []string{managed.Finalizer}, true
		meta.SetExternalName(obj, r.id)
		meta.SetExternalCreateSucceeded(obj, time.Now())
	})
	if created && !w.oneIn(3) {
		obj := s.object().DeepCopyObject().(*managed.Object)
		obj.Status.AtProvider = fmt.Appendf(nil, `{"id":%q,"value":%q,"zone":%q}`, r.id, r.value, r.zone)
		must(w.store.update(nil, s.key, obj, true))
	}
	return created
}
