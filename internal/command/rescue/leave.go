package rescue

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/served"
	"github.com/graft-k8s/graft/internal/controller/lease"
	"github.com/graft-k8s/graft/internal/controller/protect"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/parallel"
)

// Left is what Leave has done.
type Left struct {
	// Deleted counts the records whose objects another controller has now.
	Deleted int
	// Kept are the records that may be all that is left of a resource, or of an apply that did not end.
	Kept []Summary
}

// Leave removes what graft has put into a cluster for an API that another controller serves again: its finalizers, the
// records of the objects, the annotations that tie the objects to those, and its own part of their status. It can be
// run again if it is cut short.
func (c *Client) Leave(ctx context.Context, namespace string, api *kind.API) (left Left, err error) {
	if err := c.checkLeft(ctx, namespace, api); err != nil {
		return left, err
	}
	summaries, err := c.Records(ctx, namespace)
	if err != nil {
		return left, err
	}
	groups := map[string]bool{}
	for _, k := range api.Kinds {
		groups[k.Group] = true
	}
	summaries = slices.DeleteFunc(summaries, func(s Summary) bool { return !groups[s.Object.Group] })
	store := record.NewStore(c.core, namespace)
	err = parallel.Each(ctx, summaries, func(s Summary) error { return c.letGo(ctx, store, s) }, parallel.Workers(moveWorkers))
	if err != nil {
		return left, err
	}
	left.Kept = slices.DeleteFunc(slices.Clone(summaries), Summary.settled)
	left.Deleted = len(summaries) - len(left.Kept)
	return left, errors.Join(c.dropMarks(ctx, api), c.dropStatuses(ctx, api))
}

// settled says whether the object tells all that another controller needs to know of the record's resource.
func (s Summary) settled() bool { return s.Standing == Owned && s.Phase == record.Settled }

// checkLeft refuses while graft may yet need the records: one that is only stopped still has its CRDs.
func (c *Client) checkLeft(ctx context.Context, namespace string, api *kind.API) error {
	// Identifying a catalog drops the kinds of other controllers, so this takes one of its own.
	catalog, err := served.Discover(c.cluster)
	if err != nil {
		return err
	}
	if err := catalog.Identify(ctx); err != nil && !errors.Is(err, served.ErrNone) {
		return err
	}
	for _, k := range api.Kinds {
		if own, err := catalog.Get(schema.GroupKind{Group: k.Group, Kind: k.Kind}); err != nil {
			return err
		} else if own != nil {
			return fmt.Errorf("the CRD %s is still graft's; give it back to the Upjet provider first", own)
		}
	}
	switch held, known, err := lease.OfGroup(ctx, c.leases.Leases(namespace), api.Group()); {
	case err != nil:
		return fmt.Errorf("looking for a running graft: %w", err)
	case held:
		return fmt.Errorf("graft still serves %s in namespace %s; stop it first", api.Group(), namespace)
	case !known:
		return fmt.Errorf("graft has not served %s in namespace %s; name its own with --namespace", api.Group(), namespace)
	}
	return nil
}

// letGo deletes a settled record, and takes the finalizer off any other.
func (c *Client) letGo(ctx context.Context, store *record.Store, s Summary) error {
	e, err := store.Fetch(ctx, s.Name)
	switch {
	case e == nil || err != nil:
	case s.settled():
		err = store.Delete(ctx, e)
	default:
		err = store.Unprotect(ctx, e)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	return nil
}

// dropMarks takes graft's finalizers and annotations off all that can have them. Crossplane's own finalizers stay.
func (c *Client) dropMarks(ctx context.Context, api *kind.API) error {
	core := corev1.SchemeGroupVersion
	resources := []schema.GroupVersionResource{core.WithResource("secrets"), core.WithResource("configmaps")}
	for _, k := range api.Configs {
		resources = append(resources, schema.GroupVersionResource{Group: k.Group, Version: k.Version, Resource: k.Plural})
	}
	for _, k := range api.Kinds {
		resources = append(resources, schema.GroupVersionResource{Group: k.Group, Version: k.Storage.Name, Resource: k.Plural})
	}
	return parallel.Each(ctx, resources, func(r schema.GroupVersionResource) error {
		all := c.metadata.Resource(r)
		err := editEach(ctx, all.List, func(obj *metav1.PartialObjectMetadata) (*metav1.PartialObjectMetadata, error) {
			return all.Namespace(obj.Namespace).Get(ctx, obj.Name, metav1.GetOptions{})
		}, func(obj *metav1.PartialObjectMetadata) error {
			return dropMarksOf(ctx, all.Namespace(obj.Namespace), obj, api)
		})
		if err != nil {
			return fmt.Errorf("removing graft's finalizers and annotations from %s: %w", r.GroupResource(), err)
		}
		return nil
	}, parallel.Workers(moveWorkers))
}

func dropMarksOf(ctx context.Context, objects metadata.ResourceInterface, before *metav1.PartialObjectMetadata, api *kind.API) error {
	after := before.DeepCopy()
	after.Finalizers = slices.DeleteFunc(after.Finalizers, func(f string) bool { return protect.IsOwnFinalizer(api, f) })
	delete(after.Labels, protect.InputFinalizer(api))
	for _, annotation := range []string{managed.AnnotationToken, managed.AnnotationCreated, managed.AnnotationShard} {
		delete(after.Annotations, annotation)
	}
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	patch, err := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}).Data(after)
	if err == nil {
		_, err = objects.Patch(ctx, before.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: managed.FieldManager})
	}
	return err
}
