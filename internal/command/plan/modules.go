package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/parallel"
)

// addStored adds the cluster's objects that the manifests lack. Under Options.Stored those are all. Else they are the
// modules': all of them if there are no manifests, or only those that are under another revision.
func (in *input) addStored(ctx context.Context, client rest.Interface, apis []*kind.API, o Options) error {
	c, first, all := newCatalog(apis), len(in.objects), o.Stored || len(o.Paths) == 0
	for _, api := range apis {
		if !o.Stored && api.Module() == nil {
			continue
		}
		lists, err := parallel.Map(ctx, api.Kinds, func(k *kind.Kind) ([]*managed.Object, error) {
			stored, err := storedObjects(ctx, client, c, k)
			// One who plans their own manifests need not see those of others.
			if err != nil && (all || !apierrors.IsForbidden(err)) {
				return nil, fmt.Errorf("listing %s.%s: %w", k.Plural, k.Group, err)
			}
			return stored, nil
		}, parallel.Workers(parallelism))
		if err != nil {
			return err
		}
		for i, k := range api.Kinds {
			for _, s := range lists[i] {
				ref := record.Ref{Group: k.Group, Kind: k.Kind, Namespace: s.Namespace, Name: s.Name}
				wanted := all || s.Status.Revision != "" && s.Status.Revision != k.Module.Current().ID
				if in.byRef[ref] == nil && s.DeletionTimestamp == nil && wanted {
					obj := &object{ref: ref, api: api, kind: k, stored: s, listed: true}
					in.objects = append(in.objects, obj)
					in.index(obj)
				}
			}
		}
	}
	slices.SortFunc(in.objects[first:], func(a, b *object) int { return cmp.Compare(a.ref.String(), b.ref.String()) })
	return nil
}

// storedObjects lists a kind at the newest of its versions that the cluster has: a revision may bring a new one.
func storedObjects(ctx context.Context, client rest.Interface, c catalog, k *kind.Kind) ([]*managed.Object, error) {
	for _, v := range slices.Backward(k.Versions) {
		typ := c.types[k.Kind][k.Group+"/"+v.Name]
		if typ == nil {
			continue
		}
		items, err := collection{typ: typ}.items(ctx, client)
		if apierrors.IsNotFound(err) {
			continue
		}
		objects := make([]*managed.Object, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			objects[i], err = reconciled[managed.Object](typ, items[i].json)
		}
		if err != nil {
			return nil, err
		}
		return objects, nil
	}
	return nil, nil
}
