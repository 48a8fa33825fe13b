package object

import (
	"context"
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/connection"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/graph"
)

// Exists implements instance.Renames.
func (s *Source) Exists(ctx context.Context, name string) (bool, error) {
	obj, err := s.shared.Cluster.Objects(s.instance.Kind).Fetch(ctx, s.instance.Object.Named(name).Key())
	if err != nil {
		return false, fmt.Errorf("reading the object that spec.movedFrom names: %w", err)
	}
	return obj != nil, nil
}

// Successors implements instance.Renames. Objects that name each other have none, or the record would go round for ever.
func (s *Source) Successors() []string {
	if s.client == nil {
		return nil
	}
	successors := func(name string) []string { return s.client.Successors(s.instance.Object.Named(name).Key()) }
	names := successors(s.Object.Name)
	if len(names) > 0 && graph.Cycle(successors, s.Object.Name) != nil {
		return nil
	}
	return names
}

// CatchUp implements instance.Renames.
func (s *Source) CatchUp(ctx context.Context) error {
	if s.vanished {
		return nil
	}
	if err := s.client.CatchUp(ctx, s.Object); err != nil {
		return fmt.Errorf("waiting for the watch to show whether the object has been renamed: %w", err)
	}
	return nil
}

// TakeSecrets implements instance.Renames. Those are the connection Secret, and the Secrets of generated passwords.
func (s *Source) TakeSecrets(ctx context.Context, former record.Ref) error {
	keys := inputs.SecretsOf(s.instance.Kind, s.Object)
	connectionKey, wanted := connection.Key(s.Object)
	if wanted {
		keys = append(keys, connectionKey)
	}
	for _, key := range keys {
		old, err := s.shared.Cluster.Core.Secrets(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		if err == nil {
			if secret := s.withOwnership(old, former, key == connectionKey); !equality.Semantic.DeepEqual(old, secret) {
				_, err = s.shared.Cluster.Secrets.Save(ctx, secret)
			}
		}
		if err != nil {
			return fmt.Errorf("taking Secret %s over from %s: %w", key, former, err)
		}
	}
	return nil
}

// withOwnership returns the Secret with the object in the former one's place. The former's connection Secret stays as
// it is, unless it is the object's too.
func (s *Source) withOwnership(old *corev1.Secret, former record.Ref, isConnection bool) *corev1.Secret {
	secret := old.DeepCopy()
	if secret.Annotations[managed.AnnotationWrittenFor] == former.RecordName() {
		if !isConnection {
			return old
		}
		secret.Annotations[managed.AnnotationWrittenFor] = s.instance.Object.RecordName()
	}
	i := slices.IndexFunc(secret.OwnerReferences, func(owner metav1.OwnerReference) bool {
		group := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group
		return group == former.Group && owner.Kind == former.Kind && owner.Name == former.Name
	})
	switch {
	case i < 0:
	case isConnection || s.instance.Allows(xpv2.ManagementActionDelete):
		secret.OwnerReferences[i].Name, secret.OwnerReferences[i].UID = s.Object.Name, s.Object.UID
	default:
		// A password outlives an object that leaves its resource.
		secret.OwnerReferences = slices.Delete(secret.OwnerReferences, i, i+1)
	}
	return secret
}
