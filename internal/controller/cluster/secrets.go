package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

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

// Put takes a Secret that the API server has just returned.
func (s *Secrets) Put(secret *corev1.Secret) {
	if s.Mirror.HasSynced() && secret.Type != record.SecretType {
		s.hold(secret)
		s.Mirror.Put(mirror.StubOf(secret))
	}
}
