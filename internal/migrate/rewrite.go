package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"

	"github.com/graft-k8s/graft/internal/crddiff"
)

const (
	defaultParallel = 8
	maxReported     = 10
)

// rewriteAll goes through the pages from the checkpoint, and returns how many objects are done in all.
// An object that cannot be written does not stop the others, but holds the checkpoint back.
func (m *Migrator) rewriteAll(ctx context.Context, crd *crddiff.CRD, at checkpoint) (int, error) {
	version, err := writeVersion(crd)
	if err != nil {
		return 0, err
	}
	objects := m.metadata.Resource(resource(crd, version))
	var failures []error
	for {
		page, err := m.page(ctx, objects, at.Continue)
		if err != nil {
			return at.Done, fmt.Errorf("listing its objects: %w", err)
		}
		failed := m.rewritePage(ctx, objects, page.Items)
		if ctx.Err() != nil {
			return at.Done, ctx.Err()
		}
		failures = append(failures, failed...)
		at.Continue, at.Done = page.Continue, at.Done+len(page.Items)-len(failed)
		if at.Continue != "" && len(failures) == 0 {
			if err := m.saveCheckpoint(ctx, crd.Name, at); err != nil {
				return at.Done, fmt.Errorf("saving the checkpoint: %w", err)
			}
		}
		if m.options.Progress != nil {
			m.options.Progress(crd.Name, at.Done, at.Done+len(failures)+int(*cmp.Or(page.RemainingItemCount, new(int64))))
		}
		// When whole pages fail, the cause is not in the objects.
		if at.Continue == "" || len(failed) > maxReported && len(failed) == len(page.Items) {
			return at.Done, summarize(failures)
		}
	}
}

// writeVersion prefers the storage version, through which a write converts an object only once.
func writeVersion(crd *crddiff.CRD) (string, error) {
	storage := crddiff.Version(crd, crddiff.StorageVersion(crd))
	if storage.Served {
		return storage.Name, nil
	}
	for _, v := range crd.Spec.Versions {
		if v.Served && !slices.ContainsFunc(crddiff.Versions(storage, &v), func(c crddiff.Change) bool { return c.Loses }) {
			return v.Name, nil
		}
	}
	return "", fmt.Errorf("no served version holds every field of %s, the storage version; serve that one", storage.Name)
}

func (m *Migrator) page(ctx context.Context, objects metadata.Getter, token string) (*metav1.PartialObjectMetadataList, error) {
	options := metav1.ListOptions{Limit: cmp.Or(m.options.PageSize, defaultPageSize), Continue: token}
	list, err := objects.List(ctx, options)
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsResourceExpired(err) {
		// The new token goes on from the same key in a later snapshot. Objects made since are stored right already.
		options.Continue = status.ErrStatus.Continue
		return objects.List(ctx, options)
	}
	return list, err
}

func (m *Migrator) rewritePage(ctx context.Context, objects metadata.Getter, items []metav1.PartialObjectMetadata) []error {
	errs := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(cmp.Or(m.options.Parallel, defaultParallel))
	for i := range items {
		group.Go(func() error {
			if err := m.rewrite(ctx, objects, &items[i]); err != nil {
				errs[i] = fmt.Errorf("%s: %w", cache.MetaObjectToName(&items[i]), err)
			}
			return nil
		})
	}
	_ = group.Wait()
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// rewrite sends an empty patch. The API server then stores the object anew, as it is at that moment,
// so no other writer's change can be lost.
func (m *Migrator) rewrite(ctx context.Context, objects metadata.Getter, object *metav1.PartialObjectMetadata) error {
	options := metav1.PatchOptions{FieldManager: fieldManager}
	if m.options.DryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	_, err := objects.Namespace(object.Namespace).Patch(ctx, object.Name, types.MergePatchType, json.RawMessage("{}"), options)
	// A version that is no longer served also answers 404, but then the CRD's generation has moved on.
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func summarize(failures []error) error {
	if len(failures) == 0 {
		return nil
	}
	return fmt.Errorf("%d objects could not be rewritten, so storedVersions stays as it is; fix the cause and run this again:\n%w",
		len(failures), errors.Join(failures[:min(len(failures), maxReported)]...))
}
