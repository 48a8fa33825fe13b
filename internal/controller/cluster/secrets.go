package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Secrets is the cache of all Secrets but records.
type Secrets struct {
	lazyCache[*corev1.Secret]
	core typedcorev1.SecretsGetter
}

// Get returns the Secret, or nil. In a cluster that is being watched, it returns the same pointer until that changes.
func (s *Secrets) Get(ctx context.Context, key types.NamespacedName) (*corev1.Secret, error) {
	return s.get(ctx, "Secret", key, s.core.Secrets(key.Namespace).Get, s.Put)
}

// Refresh makes sure that Get returns no older Secret than the API server has now.
func (s *Secrets) Refresh(ctx context.Context, key types.NamespacedName) error {
	s.contents.Delete(key)
	_, err := s.Get(ctx, key)
	return err
}

// GetOwn is Get for a Secret that only graft writes. Where Secrets are watched, its absence costs no request.
func (s *Secrets) GetOwn(ctx context.Context, key types.NamespacedName) (*corev1.Secret, error) {
	if s.Mirror.HasSynced() && s.Version(key) == "" {
		return nil, nil
	}
	return s.Get(ctx, key)
}

// Save creates a Secret that has no resource version, and updates any other.
func (s *Secrets) Save(ctx context.Context, secret *corev1.Secret) (saved *corev1.Secret, err error) {
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	if secrets := s.core.Secrets(secret.Namespace); secret.ResourceVersion == "" {
		saved, err = secrets.Create(ctx, secret, metav1.CreateOptions{FieldManager: managed.FieldManager})
	} else {
		saved, err = secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: managed.FieldManager})
	}
	if err == nil {
		s.Put(saved)
	}
	return saved, err
}

// Put takes a Secret that the API server has just returned.
func (s *Secrets) Put(secret *corev1.Secret) {
	if s.Mirror.HasSynced() && secret.Type != record.SecretType {
		s.hold(secret)
		s.Mirror.Put(mirror.StubOf(secret))
	}
}
