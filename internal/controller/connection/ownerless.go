package connection

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/cluster"
)

// A connection Secret loses its owner in a restore, after which it may hold the only copy of a password.
// annotationOwnerless marks one that has no owner for another reason, which is the annotation's value.
const annotationOwnerless = "graft.dev/ownerless"

const (
	// orphaned is for a Secret that a deletion with --cascade=orphan leaves behind.
	orphaned = "orphaned"
	// held is for one that the garbage collector would delete while the object's resource is still there.
	held = "held"
)

// Own returns the object's connection Secret, or nil. That costs no request where there is none.
func Own(ctx context.Context, c *cluster.Cluster, obj *managed.Object, recordName string) (*corev1.Secret, error) {
	key, wanted := Key(obj)
	if !wanted {
		return nil, nil
	}
	secret, err := c.Secrets.GetOwn(ctx, key)
	if secret == nil || secret.Annotations[managed.AnnotationWrittenFor] != recordName {
		return nil, err
	}
	return secret, nil
}

// Restored says whether the object's connection Secret has come from a backup.
func Restored(ctx context.Context, c *cluster.Cluster, obj *managed.Object, recordName string) (bool, error) {
	secret, err := Own(ctx, c, obj, recordName)
	return secret != nil && len(secret.OwnerReferences) == 0 && secret.Annotations[annotationOwnerless] == "", err
}

// Leave prepares the connection Secret of an object that is about to go, so that it goes too or is known to have stayed.
func Leave(
	ctx context.Context, c *cluster.Cluster, obj *managed.Object, recordName string, owner metav1.OwnerReference,
) error {
	secret, err := Own(ctx, c, obj, recordName)
	if secret == nil {
		return err
	}
	switch secret = secret.DeepCopy(); {
	case secret.Annotations[annotationOwnerless] == held:
		owner.Controller = new(true)
		secret.OwnerReferences = []metav1.OwnerReference{owner}
		delete(secret.Annotations, annotationOwnerless)
	case len(secret.OwnerReferences) == 0 || slices.Contains(obj.Finalizers, metav1.FinalizerOrphanDependents):
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationOwnerless, orphaned)
	default:
		return nil
	}
	if _, err := c.Secrets.Save(ctx, secret); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("letting the connection Secret go: %w", err)
	}
	return nil
}

// PutBack writes the connection Secret of a deleted object again. A foreground deletion removes it at once, and would
// again if it had an owner, so it has none until Leave. last is the Secret as it was, or nil to make it from the request.
func PutBack(ctx context.Context, c *cluster.Cluster, r Request, last *corev1.Secret) (*corev1.Secret, error) {
	if last == nil {
		data, err := r.checkedData(ctx)
		if err != nil {
			return nil, err
		}
		last = r.fill(&corev1.Secret{}, data)
	}
	key, _ := Key(r.Object)
	secret := &corev1.Secret{Type: last.Type, Data: last.Data, ObjectMeta: metav1.ObjectMeta{
		Namespace: key.Namespace, Name: key.Name, Labels: last.Labels, Annotations: maps.Clone(last.Annotations),
	}}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationOwnerless, held)
	switch saved, err := c.Secrets.Save(ctx, secret); {
	case err == nil:
		return saved, nil
	case apierrors.IsAlreadyExists(err), apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return nil, nil
	default:
		return nil, fmt.Errorf("writing the connection Secret %s: %w", key, err)
	}
}
