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

var editEvents = []event{
	{"apply the manifest", 12, applyManifest},
	{"apply it for an existing resource", 8, adoptResource},
	{"edit the value", 6, editValue},
	{"edit the zone", 4, editZone},
	{"edit the zone under a replacement policy", 6, replaceByPolicy},
	{"delete the object", 6, deleteObject},
	{"delete the object and leave its resource", 2, func(w *world, s *subject) bool {
		return w.edit(s, func(obj *managed.Object, _ *parameters) { obj.Spec.ManagementPolicies = keepPolicies }) &&
			deleteObject(w, s)
	}},
	{"edit the policies", 4, editing(func(w *world, obj *managed.Object, _ *parameters) {
		obj.Spec.ManagementPolicies = w.anyPolicies()
	})},
	{"edit the approval policy", 2, editing(func(_ *world, obj *managed.Object, _ *parameters) {
		obj.Spec.ApprovalPolicy = toggled(obj.Spec.ApprovalPolicy, managed.Manual)
	})},
	{"pause or go on", 2, toggleAnnotation(meta.AnnotationKeyReconciliationPaused)},
	{"protect or not", 2, toggleAnnotation(managed.AnnotationPreventDestroy)},
	{"lock or unlock", 2, editing(func(_ *world, _ *managed.Object, p *parameters) { p.Lock = toggled(p.Lock, "on") })},
	{"give an invalid value", 1, editing(func(_ *world, _ *managed.Object, p *parameters) { p.Value = invalidValue })},
	{"ask for a reconcile", 5, requestReconcile},
	{"edit the external name", 1, editExternalName},
	{"edit the references", 4, func(w *world, s *subject) bool {
		return w.edit(s, func(obj *managed.Object, p *parameters) { w.wire(s, obj, p) })
	}},
	{"edit the connection Secret", 2, editing((*world).shapeConnectionSecret)},
	{"name another configuration", 1, editing(func(_ *world, obj *managed.Object, _ *parameters) {
		obj.Spec.ProviderConfigRef.Name = toggled(obj.Spec.ProviderConfigRef.Name, secondConfig)
	})},
	{"move to the other shard", 2, func(w *world, s *subject) bool {
		return w.settings.sharded && w.edit(s, func(obj *managed.Object, _ *parameters) {
			obj.Labels[shardLabel] = map[string]string{"a": "b", "b": "a"}[obj.Labels[shardLabel]]
		})
	}},
}

// edit changes the object of a managed resource. It returns false if there is none.
func (w *world) edit(s *subject, change func(*managed.Object, *parameters)) bool {
	if s.object() == nil || s.is(dataType) {
		return false
	}
	modify(&w.store, s.key, func(obj *managed.Object) {
		p := parametersOf(obj)
		change(obj, &p)
		obj.Spec.ForProvider = must(json.Marshal(p))
		w.tracef("  %s gets %s %s", s, must(json.Marshal(obj.Spec)), userAnnotations(obj))
	})
	return true
}

func userAnnotations(obj *managed.Object) string {
	return fmt.Sprintf("external name %q, paused %t, protected %t, shard %s",
		meta.GetExternalName(obj), paused(obj), protected(obj), obj.Labels[shardLabel])
}

func editing(change func(*world, *managed.Object, *parameters)) func(*world, *subject) bool {
	return func(w *world, s *subject) bool {
		return w.edit(s, func(obj *managed.Object, p *parameters) { change(w, obj, p) })
	}
}

func toggled[T ~string](present, value T) T {
	if present == "" {
		return value
	}
	return ""
}

func toggleAnnotation(name string) func(*world, *subject) bool {
	return editing(func(_ *world, obj *managed.Object, _ *parameters) {
		annotate(obj, name, toggled(obj.Annotations[name], "true"))
	})
}

var (
	editValue = editing(func(w *world, _ *managed.Object, p *parameters) { p.Value = w.unique("v") })
	editZone  = editing(func(w *world, _ *managed.Object, p *parameters) { p.Zone = w.anyZone() })

	replaceByPolicy = editing(func(w *world, obj *managed.Object, p *parameters) {
		obj.Spec.ReplacementPolicy, p.Zone = oneOf(w.draw, managed.CreateFirst, managed.DestroyFirst), w.anyZone()
	})
	requestReconcile = editing(func(w *world, obj *managed.Object, _ *parameters) {
		annotate(obj, meta.AnnotationKeyReconcileRequestedAt, w.unique(""))
	})

	keepPolicies = xpv2.ManagementPolicies{"Observe", "Create", "Update"}
)

func (w *world) anyZone() string { return oneOf(w.draw, "north", "south", "east", "west") }

func (w *world) anyPolicies() xpv2.ManagementPolicies {
	return oneOf(w.draw, nil, nil, nil, keepPolicies, xpv2.ManagementPolicies{}, xpv2.ManagementPolicies{"Observe"},
		xpv2.ManagementPolicies{"Observe", "Create", "Delete"}, xpv2.ManagementPolicies{"Observe", "Update", "Delete"})
}

func (w *world) oneIn(n int) bool { return w.draw.IntN(n) == 0 }

func deleteObject(w *world, s *subject) bool {
	return s.object() != nil && !deleted(s.object()) && w.store.delete(nil, s.key, "") == nil
}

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
	obj.Spec.ForProvider = must(json.Marshal(p))
	w.tracef("  %s gets %s %s", s, must(json.Marshal(obj.Spec)), userAnnotations(obj))
	must(w.store.create(nil, s.key, obj))
	return true
}

func (w *world) drawSpec(s *subject, obj *managed.Object, p *parameters) {
	p.Value, p.Zone = w.unique("v"), w.anyZone()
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
	if w.oneIn(w.settings.wired) {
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
	all := slices.DeleteFunc(slices.Clone(w.ledger.resources), func(r *resource) bool { return r.gone || !s.is(r.typeName) })
	if len(all) == 0 {
		return nil
	}
	return oneOf(w.draw, all...)
}

// adoptResource names any resource, so that two objects may come to stand for one.
func adoptResource(w *world, s *subject) bool {
	r := w.anyResource(s)
	return r != nil && w.createObject(s, func(obj *managed.Object, p *parameters) {
		if s.is(itemType) && w.oneIn(4) {
			annotate(obj, managed.AnnotationIdentity, fmt.Sprintf(`{"id":%q}`, r.id))
		} else {
			annotate(obj, meta.AnnotationKeyExternalName, r.id)
		}
		p.Zone = oneOf(w.draw, r.zone, r.zone, "", w.anyZone())
		if w.oneIn(4) {
			obj.Spec.ManagementPolicies = w.anyPolicies()
		}
	})
}

func editExternalName(w *world, s *subject) bool {
	r := w.anyResource(s)
	return r != nil && w.edit(s, func(obj *managed.Object, _ *parameters) {
		annotate(obj, meta.AnnotationKeyExternalName, r.id)
		s.disownedAt = time.Now()
	})
}

func (w *world) shapeConnectionSecret(obj *managed.Object, _ *parameters) {
	obj.Spec.WriteConnectionSecretToRef.Name = obj.Name + connectionSuffix
	switch obj.Spec.ConnectionSecret = nil; w.draw.IntN(6) {
	case 0:
		obj.Spec.WriteConnectionSecretToRef.Name = passwordSecret
	case 1, 2:
		obj.Spec.ConnectionSecret = &managed.ConnectionSecret{
			Type: "Opaque", Labels: map[string]string{"app": obj.Name},
			Data: map[string]string{connectionKey: "self.secret"},
		}
	}
}
