package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// A deletion cannot be taken back, and backup tools leave out whatever is being deleted. So a record that only its
// finalizer keeps is replaced by a new Secret. A copy holds it for the moment in which its name is free.

const copySuffix = "-copy"

var errPuttingBack = errors.New("a record that was deleted is being put back")

// IsCopy says whether the entry is left from a PutBack that has not ended.
func (e *Entry) IsCopy() bool { return strings.HasSuffix(e.Name, copySuffix) }

// NeedsPutBack says whether graft's finalizer alone keeps the record, or whether it is a copy.
func (e *Entry) NeedsPutBack() bool {
	return e.IsCopy() || e.Deleted && slices.Equal(e.Finalizers, []string{Finalizer}) && e.Record.Phase != Finished
}

// PutBack takes an entry that NeedsPutBack as far as it can. It may be cut short, and other processes may do the same.
func (s *Store) PutBack(ctx context.Context, e *Entry) error {
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	name := strings.TrimSuffix(e.Name, copySuffix)
	// The copy is read first, so that it is never overwritten with an older version of the record.
	copied, err := s.secret(ctx, name+copySuffix)
	if err != nil {
		return err
	}
	original, err := s.secret(ctx, name)
	if err != nil {
		return err
	}
	if original != nil && packedOf(original).unpack().NeedsPutBack() {
		if copied, err = s.moveToCopy(ctx, original, copied); err != nil {
			return err
		}
		original = nil
	}
	if copied == nil {
		return nil
	}
	if original == nil {
		if original, err = s.write(ctx, CopyOf(copied, s.namespace, name)); err != nil {
			return err
		}
	}
	// The mirror has to hold one of the two at every moment.
	s.mirror.Put(packedOf(original))
	return s.Delete(ctx, packedOf(copied).unpack())
}

// moveToCopy lets the original go once a copy has its content. earlier is the copy of an earlier try, or nil.
func (s *Store) moveToCopy(ctx context.Context, original, earlier *corev1.Secret) (*corev1.Secret, error) {
	copied := CopyOf(original, s.namespace, original.Name+copySuffix)
	if earlier != nil {
		copied.ResourceVersion = earlier.ResourceVersion
	}
	copied, err := s.write(ctx, copied)
	if err != nil {
		return nil, err
	}
	s.mirror.Put(packedOf(copied))
	_, err = s.setFinalizers(ctx, original.Name, original.ResourceVersion, []string{})
	return copied, err
}

// deleteCopy is for a record that has ended in the middle of a PutBack, which would else bring an older version back.
func (s *Store) deleteCopy(ctx context.Context, name string) error {
	copied, err := s.Fetch(ctx, name+copySuffix)
	if copied == nil {
		return err
	}
	return s.Delete(ctx, copied)
}

// secret returns nil for one that does not exist.
func (s *Store) secret(ctx context.Context, name string) (*corev1.Secret, error) {
	secret, err := s.secrets.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the record: %w", err)
	}
	return secret, nil
}

// CachedOrCopy is Cached for the record of another object. It returns the copy of one that is being put back, whose
// resource still needs all that it did.
func (s *Store) CachedOrCopy(name string) *Entry {
	if e := s.Cached(name); e != nil {
		return e
	}
	// The record may be back, and the copy gone, by now.
	return cmp.Or(s.held(name+copySuffix), s.held(name)).unpack()
}

// cachedOrError is Cached, with an error for a record that is absent only because it is being put back.
func (s *Store) cachedOrError(name string) (*Entry, error) {
	e := s.Cached(name)
	if e == nil && s.held(name+copySuffix) != nil {
		return nil, errPuttingBack
	}
	return e, nil
}

// FetchOrLost is Fetch for a record that should be there. It returns an error while that is being put back.
func (s *Store) FetchOrLost(ctx context.Context, name string) (*Entry, error) {
	if e, err := s.Fetch(ctx, name); e != nil || err != nil {
		return e, err
	}
	switch copied, err := s.Fetch(ctx, name+copySuffix); {
	case err != nil:
		return nil, err
	case copied != nil:
		return nil, errPuttingBack
	}
	return s.Fetch(ctx, name)
}
