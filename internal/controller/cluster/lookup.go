package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/served"
)

// ErrUnknowable is wrapped where graft has no right to read what it would need to know.
var ErrUnknowable = errors.New("graft may not read it")

var namespaces = corev1.SchemeGroupVersion.WithResource("namespaces")

// BeingRemoved says whether a kind's CRD is being deleted. A watch could not tell: it may learn of that after the
// deletion of the objects, which follows from it.
func (c *Cluster) BeingRemoved(ctx context.Context, k *kind.Kind) (bool, error) {
	crd, err := c.lookUp(ctx, served.CRDResource, k.Plural+"."+k.Group)
	if err != nil {
		return false, fmt.Errorf("finding out whether the CRD is being deleted: %w", err)
	}
	return crd == nil || crd.DeletionTimestamp != nil, nil
}

// NamespaceUID returns the UID that a namespace has now, or "" for one that does not exist.
func (c *Cluster) NamespaceUID(ctx context.Context, name string) (types.UID, error) {
	namespace, err := c.lookUp(ctx, namespaces, name)
	switch {
	case apierrors.IsForbidden(err):
		return "", fmt.Errorf("namespace %s: %w", name, ErrUnknowable)
	case err != nil:
		return "", fmt.Errorf("reading namespace %s: %w", name, err)
	case namespace == nil:
		return "", nil
	}
	return namespace.UID, nil
}

type lookup struct {
	sent time.Time
	// object is nil if there is none.
	object *metav1.PartialObjectMetadata
}

// lookUp returns a cluster-scoped object's metadata, or nil, from a request that was sent after the call began.
// Callers that wait at the same time share one.
func (c *Cluster) lookUp(ctx context.Context, resource schema.GroupVersionResource, name string) (*metav1.PartialObjectMetadata, error) {
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	for began := time.Now(); ; {
		answer, err, _ := c.lookups.Do(resource.Resource+"/"+name, func() (any, error) {
			sent := time.Now()
			object, err := c.Metadata.Resource(resource).Get(ctx, name, metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				return lookup{sent: sent}, nil
			}
			return lookup{sent, object}, err
		})
		if l := answer.(lookup); err != nil || !l.sent.Before(began) {
			return l.object, err
		}
	}
}
