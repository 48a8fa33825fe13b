package simulation

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
)

var editEvents = []event{
	{"apply the manifest", 12, applyManifest},
	{"apply it for an existing resource", 8, adoptResource},
	{"take an object over from Upjet", 2, takeOver},
	{"plan an edit", 2, preview},
	{"edit the path", 4, func(w *world, s *subject) bool {
		return s.is(overwritingType) &&
			w.edit(s, func(_ *managed.Object, p *parameters) { p.Path = oneOf(w.draw, paths...) })
	}},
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
	{"pause or go on", 2, togglePause},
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
	{"move to the other shard", 2, moveShard},
}

func moveShard(w *world, s *subject) bool {
	return w.settings.sharded && w.edit(s, func(obj *managed.Object, _ *parameters) {
		obj.Labels[shardLabel] = map[string]string{"a": "b", "b": "a"}[obj.Labels[shardLabel]]
	})
}

// edit changes the object of a managed resource. It returns false if there is none.
func (w *world) edit(s *subject, change func(*managed.Object, *parameters)) bool {
	if s.object() == nil || s.is(dataType) {
		return false
	}
	if s.kind.Module != nil {
		return w.editSite(s, func(obj *managed.Object, _ *variables) { change(obj, &parameters{}) })
	}
	modify(&w.store, s.key, func(obj *managed.Object) {
		p := parametersOf(obj)
		change(obj, &p)
		p.storeIn(obj)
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

	togglePause     = toggleAnnotation(meta.AnnotationKeyReconciliationPaused)
	replaceByPolicy = editing(func(w *world, obj *managed.Object, p *parameters) {
		obj.Spec.ReplacementPolicy, p.Zone = oneOf(w.draw, managed.CreateFirst, managed.DestroyFirst), w.anyZone()
	})
	requestReconcile = editing(func(w *world, obj *managed.Object, _ *parameters) {
		annotate(obj, meta.AnnotationKeyReconcileRequestedAt, w.unique(""))
	})

	paths        = []string{"kv/a", "kv/b", "kv/c"}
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
