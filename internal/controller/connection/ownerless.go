package connection

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/cluster"
)

// A connection Secret loses its owner in a restore, and in a deletion with --cascade=orphan. After the first it may
// hold the only copy of a password. annotationLeft marks the second.
const annotationLeft = "graft.dev/left"

// own returns the object's connection Secret, or nil. That costs no request where there is none.
func own(ctx context.Context, c *cluster.Cluster, obj *managed.Object, recordName string) (*corev1.Secret, error) {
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
	secret, err := own(ctx, c, obj, recordName)
	return secret != nil && len(secret.OwnerReferences) == 0 && secret.Annotations[annotationLeft] == "", err
}

// Leave marks the connection Secret of an object that is about to go, if that will stay behind.
func Leave(ctx context.Context, c *cluster.Cluster, obj *managed.Object, recordName string) error {
	secret, err := own(ctx, c, obj, recordName)
	if secret == nil || len(secret.OwnerReferences) > 0 && !slices.Contains(obj.Finalizers, metav1.FinalizerOrphanDependents) {
		return err
	}
	secret = secret.DeepCopy()
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationLeft, "true")
	if _, err := c.Secrets.Save(ctx, secret); err != nil {
		return fmt.Errorf("marking the connection Secret as left: %w", err)
	}
	return nil
}
