package record

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// Save writes r under name in place of prior, which is nil for a new record. provider is its name in API groups.
// It fails with ErrChanged if prior is not what is stored, and with ErrTooLarge.
func (s *Store) Save(ctx context.Context, provider, name string, prior *Entry, r Record) (*Entry, error) {
	for _, displaced := range r.Displaced {
		if err := s.saveBeside(ctx, provider, displaced); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	r.Format, r.Displaced = Format, nil
	secret, err := secretOf(name, provider, prior, &r)
	if err != nil {
		return nil, err
	}
	if secret, err = s.write(ctx, secret); err != nil {
		return nil, err
	}
	saved := s.written(secret, r)
	if saved.Deleted && len(saved.Finalizers) == 0 {
		return saved, s.deleteCopy(ctx, name)
	}
	return saved, nil
}

// write creates a Secret that has no resource version, and updates any other.
func (s *Store) write(ctx context.Context, secret *corev1.Secret) (_ *corev1.Secret, err error) {
	isNew := secret.ResourceVersion == ""
	if isNew {
		secret, err = s.secrets.Create(ctx, secret, metav1.CreateOptions{FieldManager: managed.FieldManager})
	} else {
		secret, err = s.secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: managed.FieldManager})
	}
	switch {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), apierrors.IsNotFound(err) && !isNew:
		return nil, ErrChanged
	case err != nil:
		return nil, fmt.Errorf("saving the record in namespace %s: %w", s.namespace, err)
	}
	return secret, nil
}

// saveBeside also writes over the copy from an earlier try. The new version keeps a deletion of that copy,
// decided while the object's record still held the state, from taking the only one.
func (s *Store) saveBeside(ctx context.Context, provider string, displaced Record) error {
	name := displaced.SideName()
	_, err := s.Save(ctx, provider, name, nil, displaced)
	if !errors.Is(err, ErrChanged) {
		return err
	}
	earlier, err := s.Fetch(ctx, name)
	if err == nil {
		_, err = s.Save(ctx, provider, name, earlier, displaced)
	}
	if errors.Is(err, ErrChanged) {
		// It is not the object's record that has changed.
		return s.saveBeside(ctx, provider, displaced)
	}
	return err
}

func (s *Store) written(secret *corev1.Secret, r Record) *Entry {
	e := packedOf(secret).decoded(r, nil)
	if e.Deleted && len(e.Finalizers) == 0 {
		s.mirror.Remove(e.packed)
	} else {
		s.mirror.Put(e.packed)
	}
	return e
}

// Protect gives exactly this version of a record the finalizer, and leaves its content as it is.
func (s *Store) Protect(ctx context.Context, e *Entry) error {
	secret, err := s.setFinalizers(ctx, e.Name, e.ResourceVersion, append(withoutFinalizer(e.Finalizers), Finalizer))
	if secret != nil {
		s.written(secret, e.Record)
	}
	return err
}

// Unprotect takes the finalizer off exactly this version of a record, for when no graft will run again to remove it.
func (s *Store) Unprotect(ctx context.Context, e *Entry) error {
	_, err := s.setFinalizers(ctx, e.Name, e.ResourceVersion, withoutFinalizer(e.Finalizers))
	return err
}

// setFinalizers returns nil for a Secret that is gone.
func (s *Store) setFinalizers(ctx context.Context, name, version string, finalizers []string) (*corev1.Secret, error) {
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	var patch struct {
		Metadata struct {
			ResourceVersion string   `json:"resourceVersion"`
			Finalizers      []string `json:"finalizers"`
		} `json:"metadata"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.Finalizers = version, finalizers
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	secret, err := s.secrets.Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: managed.FieldManager})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case apierrors.IsConflict(err):
		return nil, ErrChanged
	case err != nil:
		return nil, fmt.Errorf("changing the record's finalizers: %w", err)
	}
	return secret, nil
}

// Delete removes exactly this version of a record, finalizer and all. One that is gone already is no error.
func (s *Store) Delete(ctx context.Context, e *Entry) error {
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	if e.Deleted && !e.IsCopy() {
		if err := s.deleteCopy(ctx, e.Name); err != nil {
			return err
		}
	}
	// The deletion comes first, as a running graft puts the finalizer back on a record that is not being deleted.
	err := s.secrets.Delete(ctx, e.Name, *metav1.NewRVDeletionPrecondition(e.ResourceVersion))
	switch {
	case apierrors.IsConflict(err):
		return ErrChanged
	case err != nil && !apierrors.IsNotFound(err):
		return fmt.Errorf("deleting the record: %w", err)
	case err != nil || len(e.Finalizers) == 0:
		s.mirror.Remove(e.packed)
		return nil
	}
	held, err := s.Fetch(ctx, e.Name)
	if held == nil || !held.Deleted {
		return err
	}
	if _, err = s.setFinalizers(ctx, held.Name, held.ResourceVersion, withoutFinalizer(held.Finalizers)); err == nil {
		s.mirror.Remove(held.packed)
	}
	return err
}
