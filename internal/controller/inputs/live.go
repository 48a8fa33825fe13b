package inputs

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// Live is the Source of a real cluster.
type Live struct{ Cluster *cluster.Cluster }

// Secret implements Source.
func (l Live) Secret(ctx context.Context, key types.NamespacedName) (*corev1.Secret, error) {
	return l.Cluster.Secrets.Get(ctx, key)
}

// Config implements Source.
func (l Live) Config(ctx context.Context, k *kind.ConfigKind, key types.NamespacedName) (*managed.Config, error) {
	return l.Cluster.Configs(k).Get(ctx, key)
}

// Objects implements Source.
func (l Live) Objects(ctx context.Context, k *kind.Kind, namespace string) ([]*managed.Object, error) {
	return l.Cluster.Objects(k).List(ctx, namespace)
}

// Referent implements Source. Values come from the record, as status lacks the sensitive ones.
func (l Live) Referent(ctx context.Context, k *kind.Kind, key types.NamespacedName) (*Referent, error) {
	obj, err := l.Cluster.Objects(k).Get(ctx, key)
	if obj == nil {
		return nil, err
	}
	entry, err := l.Cluster.Records.Get(ctx, ObjectRef(k, key).RecordName())
	deleted := obj.DeletionTimestamp != nil
	if entry == nil || !entry.Record.BelongsTo(obj) || !entry.Record.Usable() {
		had := obj.Annotations[managed.AnnotationCreated] != "" || obj.Annotations[managed.AnnotationToken] != "" && meta.GetExternalName(obj) != ""
		recorded := entry != nil && hasOrHadResource(&entry.Record)
		had = had || obj.Spec.MovedFrom != ""
		missing := (entry == nil || !entry.Record.BelongsTo(obj)) && needsRecord(obj)
		return &Referent{Interrupted: had && !deleted || recorded, RecordMissing: missing, Deleted: deleted}, err
	}
	stored := &entry.Record
	if current, err := lifecycle.Decode(k.Schema, *stored.State); err == nil {
		return &Referent{
			State: current.Value, ExternalName: stored.ExternalName, Version: stored.ValuesDigest(),
			Outputs: stored.ModuleOutputs(), Hidden: stored.Hidden, Deleted: deleted,
		}, nil
	}
	// Another provider version wrote the state. The referent's own reconcile upgrades it, or says why not.
	return &Referent{Interrupted: true, Deleted: deleted}, nil
}

// needsRecord says whether an object shows that it has had a record. One that is being deleted may be done with it.
func needsRecord(obj *managed.Object) bool {
	return obj.Annotations[managed.AnnotationCreated] != "" && obj.DeletionTimestamp == nil ||
		obj.Status.Condition(xpv2.TypeSynced).Reason == managed.ReasonRecordMissing
}

// hasOrHadResource is also true between the two halves of a replacement, and for an object that has been renamed.
func hasOrHadResource(r *record.Record) bool {
	return r.Standing == record.Live && (r.State != nil || r.Owner || r.MovedAway())
}

// ObjectOfRecord implements Source.
func (l Live) ObjectOfRecord(ctx context.Context, recordName string) (record.Ref, error) {
	entry, err := l.Cluster.Records.Get(ctx, recordName)
	if entry == nil || entry.Record.Standing != record.Live {
		return record.Ref{}, err
	}
	return entry.Record.Object, err
}

// ConfigMap implements Source.
func (l Live) ConfigMap(ctx context.Context, key types.NamespacedName) (*corev1.ConfigMap, error) {
	return l.Cluster.ConfigMap(ctx, key)
}

// Recorded implements Source.
func (l Live) Recorded(ctx context.Context, terraformName string, key types.NamespacedName) ([]Referent, error) {
	entries, err := l.Cluster.Records.At(ctx, record.Address{TerraformName: terraformName, Namespace: key.Namespace, Name: key.Name})
	var referents []Referent
	for _, entry := range entries {
		if entry.Record.Active() || hasOrHadResource(&entry.Record) {
			referents = append(referents, recorded(&entry.Record))
		}
	}
	return referents, err
}

// recorded reads a state without its schema.
func recorded(stored *record.Record) Referent {
	referent := Referent{Ref: stored.Object, ExternalName: stored.ExternalName, Version: stored.ValuesDigest(), Interrupted: true}
	if !stored.Usable() {
		return referent
	}
	if state, secret, err := stored.Value(); err == nil {
		referent.State, referent.Hidden, referent.Interrupted = state, secret, false
		referent.Outputs = stored.ModuleOutputs()
	}
	return referent
}
