package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/connection"
	"github.com/graft-k8s/graft/internal/controller/inputs"
)

// overlay is the cluster as it would be with the manifests applied.
type overlay struct {
	*liveSource
	in *input
}

// planningKey is the context key of the object that is being planned.
type planningKey struct{}

// awaits says whether the object that is being planned has to be tried again once this one is.
// There is none when a provider's process opens the ephemeral values of its configuration, as it starts.
func awaits(ctx context.Context, other *object) bool {
	from, asked := ctx.Value(planningKey{}).(*object)
	if !asked || other.planned || from.breaksCycle {
		return false
	}
	from.awaited = append(from.awaited, other)
	return true
}

func (o overlay) Secret(ctx context.Context, key types.NamespacedName) (*corev1.Secret, error) {
	if secret, ok := o.in.secrets[key]; ok {
		return secret, nil
	}
	return o.liveSource.Secret(ctx, key)
}

func (o overlay) ConfigMap(ctx context.Context, key types.NamespacedName) (*corev1.ConfigMap, error) {
	if configMap, ok := o.in.configMaps[key]; ok {
		return configMap, nil
	}
	return o.liveSource.ConfigMap(ctx, key)
}

func (o overlay) Config(ctx context.Context, k *kind.ConfigKind, key types.NamespacedName) (*managed.Config, error) {
	if config, ok := o.in.configs[inputs.ConfigRef(k, key)]; ok {
		return config, nil
	}
	return o.liveSource.Config(ctx, k, key)
}

func (o overlay) Objects(ctx context.Context, k *kind.Kind, namespace string) ([]*managed.Object, error) {
	stored, err := o.liveSource.Objects(ctx, k, namespace)
	all := slices.DeleteFunc(slices.Clone(stored), func(obj *managed.Object) bool {
		return o.in.byRef[inputs.ObjectRef(k, mirror.Key(obj))].inManifests()
	})
	for i, obj := range all {
		if planned := o.in.byRef[inputs.ObjectRef(k, mirror.Key(obj))]; planned != nil && planned.pruned {
			all[i] = asPruned(obj)
		}
	}
	for _, obj := range o.in.objects {
		if obj.inManifests() && obj.kind == k && obj.ref.Namespace == namespace {
			all = append(all, obj.manifest)
		}
	}
	return all, err
}

// Referent gives what an object would offer once the manifests are applied. One that cannot be
// planned, or not before the object that asks, offers what it does today.
func (o overlay) Referent(ctx context.Context, k *kind.Kind, key types.NamespacedName) (*inputs.Referent, error) {
	referent := o.in.byRef[inputs.ObjectRef(k, key)]
	switch {
	case referent == nil:
		return o.liveSource.Referent(ctx, k, key)
	case referent.pruned:
	case awaits(ctx, referent):
		return &inputs.Referent{}, nil
	case referent.planned && referent.preview != nil:
		return &referent.preview.Result, nil
	}
	present, err := o.liveSource.Referent(ctx, k, key)
	if present == nil {
		present = &inputs.Referent{}
	}
	offered := *present
	offered.Deleted = offered.Deleted || referent.pruned
	return &offered, err
}

// errAwaited ends a try that will be repeated.
var errAwaited = errors.New("the writer of a connection Secret is not planned yet")

// PlannedSecret implements inputs.Planner.
func (o overlay) PlannedSecret(ctx context.Context, key types.NamespacedName) (cty.Value, error) {
	if _, given := o.in.secrets[key]; given {
		return cty.NilVal, nil
	}
	stored, err := o.liveSource.Secret(ctx, key)
	if err != nil {
		return cty.NilVal, err
	}
	writer := o.in.writerOf(key, stored)
	switch {
	case writer == nil:
		return cty.NilVal, nil
	case awaits(ctx, writer):
		return cty.NilVal, errAwaited
	case !writer.planned || writer.preview == nil || writer.preview.Connection == nil:
		return cty.NilVal, nil
	}
	return changedSecret(stored, writer.preview.Connection), nil
}

// writerOf returns the object of the plan that has this connection Secret, or nil. stored may be nil.
func (in *input) writerOf(key types.NamespacedName, stored *corev1.Secret) *object {
	writer := in.writers[key]
	if stored == nil {
		return writer
	}
	writtenFor := stored.Annotations[managed.AnnotationWrittenFor]
	if writer != nil && writtenFor == writer.ref.Named(writer.manifest.Spec.MovedFrom).RecordName() {
		return writer
	}
	if writer != nil && writer.stored != nil && connection.Owns(writer.stored, writer.ref.RecordName(), stored) {
		return writer
	}
	// A Secret that is not an object's own is left alone by it.
	return in.byRecord[writtenFor]
}

// changedSecret returns what a Secret holds once data is written to it, or cty.NilVal if that changes nothing.
func changedSecret(stored *corev1.Secret, data *connection.Data) cty.Value {
	if stored == nil {
		return data.Over(nil)
	}
	return data.Over(stored.Data)
}
