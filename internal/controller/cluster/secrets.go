package cluster

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Secrets watches the names and versions of all Secrets, and holds the content of only those that were asked for.
type Secrets struct {
	// OnChange, if set before Run, is told of each change. It must not block.
	OnChange func(key types.NamespacedName)
	Mirror   mirror.Mirror[*mirror.Stub]

	core     typedcorev1.SecretsGetter
	names    metadata.ResourceInterface
	contents sync.Map // types.NamespacedName to *corev1.Secret
}

func newSecrets(core typedcorev1.SecretsGetter, names metadata.Interface) *Secrets {
	s := &Secrets{core: core, names: names.Resource(corev1.SchemeGroupVersion.WithResource("secrets"))}
	s.Mirror.OnChange = func(before, after *mirror.Stub) {
		key := mirror.ChangedKey(before, after)
		if after == nil {
			s.contents.Delete(key)
		}
		if s.OnChange != nil {
			s.OnChange(key)
		}
	}
	return s
}

// Run keeps the mirror current until ctx ends.
func (s *Secrets) Run(ctx context.Context) {
	mirror.RunStubs(ctx, &s.Mirror, "secrets", s.names, "type!="+string(record.SecretType))
}

// Version returns the resource version that Run last saw, or "".
func (s *Secrets) Version(key types.NamespacedName) string {
	if stub := s.Mirror.Get(key); stub != nil {
		return stub.ResourceVersion
	}
	return ""
}

// Get returns the Secret, or nil. While Run runs, it returns the same pointer until the Secret changes.
func (s *Secrets) Get(ctx context.Context, key types.NamespacedName) (*corev1.Secret, error) {
	if held, ok := s.contents.Load(key); ok && held.(*corev1.Secret).ResourceVersion == s.Version(key) {
		return held.(*corev1.Secret), nil
	}
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	secret, err := s.core.Secrets(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", key, err)
	}
	s.Put(secret)
	return secret, nil
}

// Put takes a Secret that the API server has just returned.
func (s *Secrets) Put(secret *corev1.Secret) {
	if !s.Mirror.HasSynced() || secret.Type == record.SecretType {
		return
	}
	secret.ManagedFields = nil
	s.contents.Store(mirror.Key(secret), secret)
	s.Mirror.Put(mirror.StubOf(secret))
}
