package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"

	"github.com/graft-k8s/graft/internal/crd/crddiff"
	"github.com/graft-k8s/graft/internal/parallel"
	"github.com/graft-k8s/graft/internal/progress"
)

const maxReported = 10

// pass is one walk through a CRD's objects.
type pass struct {
	*Migrator
	crd     *crddiff.CRD
	objects metadata.Getter
	// version is the one that objects are written through, and retired are the stored ones to be rid of.
	version string
	retired []string
}

// run goes through the pages from the checkpoint, and returns how many objects are written in all.
// An object that cannot be written does not stop the others, but holds the checkpoint back.
func (p *pass) run(ctx context.Context, at checkpoint, task *progress.Task) (int, error) {
	var failures []error
	for seen := at.Done; ; {
		page, err := p.page(ctx, at.Continue)
		if err != nil {
			return at.Done, fmt.Errorf("listing its objects: %w", err)
		}
		seen += len(page.Items)
		due := slices.DeleteFunc(page.Items, func(o metav1.PartialObjectMetadata) bool {
			return len(p.retired) == 0 && p.cleanup(&o) == nil
		})
		failed := p.rewritePage(ctx, due)
		if ctx.Err() != nil {
			return at.Done, ctx.Err()
		}
		failures = append(failures, failed...)
		at.Continue, at.Done = page.Continue, at.Done+len(due)-len(failed)
		if at.Continue != "" && len(failures) == 0 && len(p.retired) > 0 {
			if err := p.saveCheckpoint(ctx, p.crd.Name, at); err != nil {
				return at.Done, fmt.Errorf("saving the checkpoint: %w", err)
			}
		}
		task.Set(seen, seen+int(*cmp.Or(page.RemainingItemCount, new(int64))))
		// When whole pages fail, the cause is not in the objects.
		if at.Continue == "" || len(failed) > maxReported && len(failed) == len(due) {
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
		loses := func(c crddiff.Change) bool { return c.Loses }
		if v.Served && !slices.ContainsFunc(crddiff.Versions(storage, &v), loses) {
			return v.Name, nil
		}
	}
	return "", fmt.Errorf("no served version holds every field of %s, the storage version; serve that one",
		storage.Name)
}

func (p *pass) page(ctx context.Context, token string) (*metav1.PartialObjectMetadataList, error) {
	options := metav1.ListOptions{Limit: cmp.Or(p.options.PageSize, DefaultPageSize), Continue: token}
	list, err := p.objects.List(ctx, options)
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsResourceExpired(err) {
		// The new token goes on from the same key in a later snapshot. Objects made since are stored right already.
		options.Continue = status.ErrStatus.Continue
		return p.objects.List(ctx, options)
	}
	return list, err
}

func (p *pass) rewritePage(ctx context.Context, items []metav1.PartialObjectMetadata) []error {
	errs := make([]error, len(items))
	parallel.Do(len(items), func(i int) {
		if err := p.rewrite(ctx, &items[i]); err != nil {
			errs[i] = fmt.Errorf("%s: %w", cache.MetaObjectToName(&items[i]), err)
		}
	}, parallel.Workers(cmp.Or(p.options.Parallel, DefaultParallel)))
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// rewrite sends a patch that is empty but for the cleanup. The API server then stores the object anew,
// as it is at that moment, so no other writer's change can be lost.
func (p *pass) rewrite(ctx context.Context, object *metav1.PartialObjectMetadata) error {
	options := metav1.PatchOptions{FieldManager: fieldManager}
	if p.options.DryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	client, name := p.objects.Namespace(object.Namespace), object.Name
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		if object == nil {
			object, err = client.Get(ctx, name, metav1.GetOptions{})
			if err != nil {
				return err
			}
		}
		body, err := json.Marshal(metadataPatch{p.cleanup(object)})
		object = nil
		if err == nil {
			_, err = client.Patch(ctx, name, types.MergePatchType, body, options)
		}
		return err
	})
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
	return fmt.Errorf("%d objects could not be rewritten, so storedVersions stays as it is; "+
		"fix the cause and run this again:\n%w",
		len(failures), errors.Join(failures[:min(len(failures), maxReported)]...))
}
