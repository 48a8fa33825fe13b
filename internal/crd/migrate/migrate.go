// Package migrate rewrites a CRD's objects to its storage version, so that older versions can be retired,
// and finds the stored fields that a change of schema would lose.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/graft-k8s/graft/internal/crd/crddiff"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/progress"
)

// The defaults of Options.
const (
	DefaultPageSize = 500
	DefaultParallel = 8
)

const (
	// propagationTime lets every API server of a cluster learn of a new storage version.
	propagationTime = 5 * time.Second
	fieldManager    = "graft-migrate"
)

// Options adjust a Migrator. The zero value migrates for real, with default sizes.
type Options struct {
	// DryRun has the API server try every write and keep none.
	DryRun bool
	// PageSize is how many objects are listed at a time, and between two checkpoints.
	PageSize int64
	// Parallel is how many writes are in flight.
	Parallel int
}

// Migrator migrates the CRDs of one cluster.
type Migrator struct {
	options  Options
	crds     apiextensionsclient.CustomResourceDefinitionInterface
	metadata metadata.Interface
	objects  dynamic.Interface
}

// New returns a Migrator.
func New(cfg *rest.Config, o Options) (*Migrator, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.WarningHandler = rest.NoWarnings{}
	client, err := apiextensionsclient.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	m := &Migrator{options: o, crds: client.CustomResourceDefinitions()}
	m.metadata, err = metadata.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	m.objects, err = dynamic.NewForConfig(cfg)
	return m, err
}

// Select returns the names of the CRDs that match the globs, each of which must match one.
func (m *Migrator) Select(ctx context.Context, globs []string) ([]string, error) {
	crds := apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
	list, err := m.metadata.Resource(crds).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing the cluster's CRDs: %w", err)
	}
	var all, chosen []string
	for _, crd := range list.Items {
		all = append(all, crd.Name)
	}
	for _, glob := range globs {
		before := len(chosen)
		for _, name := range all {
			if ok, err := path.Match(glob, name); err != nil {
				return nil, fmt.Errorf("%q: %w", glob, err)
			} else if ok {
				chosen = append(chosen, name)
			}
		}
		if len(chosen) == before {
			return nil, diag.Diagnostic{
				Message:    fmt.Sprintf("%q matches no CRD in the cluster", glob),
				Suggestion: diag.DidYouMean(glob, all),
			}
		}
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), nil
}

// Result says what became of one CRD.
type Result struct {
	Storage string
	// Retired are the versions that left status.storedVersions. With none, only objects whose
	// managed fields or conversion annotation name a version that is not served are rewritten.
	Retired []string
	// Objects counts all that were rewritten, and Resumed those of them that an earlier run did.
	Objects, Resumed int
}

var errChanged = errors.New("the CRD kept changing during the migration; run it again")

// Migrate rewrites every object of the CRD, and only then trims status.storedVersions.
// It may be stopped at any point, and carries on from its last page when run again.
func (m *Migrator) Migrate(ctx context.Context, name string) (result Result, err error) {
	changed := func(err error) bool { return errors.Is(err, errChanged) }
	err = retry.OnError(retry.DefaultBackoff, changed, func() (err error) {
		result, err = m.attempt(ctx, name)
		return err
	})
	if err != nil {
		return result, fmt.Errorf("%s: %w", name, err)
	}
	return result, nil
}

func (m *Migrator) attempt(ctx context.Context, name string) (Result, error) {
	crd, err := m.crds.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return Result{}, err
	}
	result := Result{Storage: crddiff.StorageVersion(crd)}
	result.Retired = slices.DeleteFunc(slices.Clone(crd.Status.StoredVersions), func(v string) bool {
		return v == result.Storage
	})
	version, err := writeVersion(crd)
	if err != nil {
		return result, err
	}
	task := progress.Start(ctx, "migrating "+name, 0)
	defer task.Done()
	p := &pass{
		Migrator: m,
		crd:      crd,
		objects:  m.metadata.Resource(resource(crd, version)),
		version:  version,
		retired:  result.Retired,
	}
	if len(result.Retired) == 0 {
		result.Objects, err = p.run(ctx, checkpoint{}, task)
		return result, errors.Join(err, m.clearCheckpoint(ctx, crd))
	}
	if loss := FindLoss(ctx, m.objects, crd, crd); loss != nil {
		return result, fmt.Errorf("nothing was rewritten, as %w", loss)
	}
	at, err := readCheckpoint(crd)
	if err != nil {
		return result, err
	}
	if err := m.awaitPropagation(ctx, crd); err != nil {
		return result, err
	}
	result.Resumed = at.Done
	result.Objects, err = p.run(ctx, at, task)
	if err != nil || m.options.DryRun {
		return result, err
	}
	return result, m.trimStoredVersions(ctx, crd)
}

// awaitPropagation waits out what is left of propagationTime since the CRD's spec was last written.
func (m *Migrator) awaitPropagation(ctx context.Context, crd *crddiff.CRD) error {
	var wait time.Duration
	for _, entry := range crd.ManagedFields {
		if entry.Subresource == "" && entry.Manager != fieldManager && entry.Time != nil && !m.options.DryRun {
			wait = max(wait, min(propagationTime, time.Until(entry.Time.Add(propagationTime))))
		}
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}

// trimStoredVersions fails if the spec is not the one that was migrated: the storage version may have
// moved and come back.
func (m *Migrator) trimStoredVersions(ctx context.Context, migrated *crddiff.CRD) error {
	return retry.OnError(retry.DefaultRetry, apierrors.IsConflict, func() error {
		crd, err := m.crds.Get(ctx, migrated.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if crd.UID != migrated.UID || crd.Generation != migrated.Generation {
			return errChanged
		}
		crd.Status.StoredVersions = []string{crddiff.StorageVersion(crd)}
		crd, err = m.crds.UpdateStatus(ctx, crd, metav1.UpdateOptions{FieldManager: fieldManager})
		if err != nil {
			return err
		}
		return m.clearCheckpoint(ctx, crd)
	})
}
