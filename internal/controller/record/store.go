package record

import (
	"context"
	"errors"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/pager"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
)

// ErrChanged is returned by a write that rested on a version of the record that is no longer current.
var ErrChanged = errors.New("the record has changed")

// Store holds the records of all providers in one namespace. While Run runs, reads cost no request.
type Store struct {
	// OnChange, if set before Run, is told of each change, as a mirror's is.
	OnChange func(before, after *Entry)

	secrets   typedcorev1.SecretInterface
	namespace string
	mirror    mirror.Mirror[*packed]
	index     index
	// echoes follows the mirror, and listedEchoes stands in for it while that is not synced.
	echoes       echoes
	listedEchoes atomic.Pointer[echoes]
	// loaded keeps what Load has decoded from being collected.
	loaded []*Entry
}

// NewStore returns the store of a namespace. It sends no request.
func NewStore(core typedcorev1.SecretsGetter, namespace string) *Store {
	s := &Store{secrets: core.Secrets(namespace), namespace: namespace}
	s.mirror.OnChange = func(old, now *packed) {
		before, after := old.unpack(), now.unpack()
		s.index.update(before, after)
		s.echoes.count(after, +1)
		s.echoes.count(before, -1)
		if s.OnChange != nil {
			s.OnChange(before, after)
		}
	}
	return s
}

// Run keeps the store's copy current until ctx ends.
func (s *Store) Run(ctx context.Context) {
	source := mirror.Source(s.secrets.List, s.secrets.Watch, func(o *metav1.ListOptions) { o.LabelSelector = LabelProvider })
	mirror.Run(ctx, &s.mirror, "records", source, &corev1.Secret{}, s.reuse)
}

// reuse spares decoding the echo of the store's own write.
func (s *Store) reuse(secret *corev1.Secret) *packed {
	if held := s.held(secret.Name); held != nil && held.ResourceVersion == secret.ResourceVersion {
		return held
	}
	return packedOf(secret)
}

func (s *Store) held(name string) *packed {
	return s.mirror.Get(types.NamespacedName{Namespace: s.namespace, Name: name})
}

// Synced is closed once Run has read every record.
func (s *Store) Synced() <-chan struct{} { return s.mirror.Synced() }

// Cached returns the record of that name as Run last saw it, or nil.
func (s *Store) Cached(name string) *Entry { return s.held(name).unpack() }

// Version is that of Cached's result.
func (s *Store) Version(name string) string {
	if held := s.held(name); held != nil {
		return held.ResourceVersion
	}
	return ""
}

// Get returns the record of that name, or nil.
func (s *Store) Get(ctx context.Context, name string) (*Entry, error) {
	if s.mirror.HasSynced() {
		return s.cachedOrError(name)
	}
	return s.Fetch(ctx, name)
}

// Fetch is Get from the API server itself.
func (s *Store) Fetch(ctx context.Context, name string) (*Entry, error) {
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	held := s.held(name)
	secret, err := s.secret(ctx, name)
	if secret == nil {
		if held != nil && err == nil {
			s.mirror.Remove(held)
		}
		return nil, err
	}
	e := s.reuse(secret).unpack()
	s.mirror.Put(e.packed)
	return e, nil
}

// List reads all records from the API server.
func (s *Store) List(ctx context.Context) ([]*Entry, error) { return s.list(ctx, LabelProvider) }

func (s *Store) list(ctx context.Context, selector string) (entries []*Entry, err error) {
	pages := pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return s.secrets.List(ctx, o) })
	err = pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(secret runtime.Object) error {
		entries = append(entries, packedOf(secret.(*corev1.Secret)).unpack())
		return nil
	})
	return entries, err
}

// CatchUp returns once the store has every record that was written before e. Run must have synced.
func (s *Store) CatchUp(ctx context.Context, e *Entry) error {
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	return s.mirror.Await(ctx, e.ResourceVersion)
}
