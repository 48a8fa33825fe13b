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
)

// addModuleObjects adds the cluster's objects of each module that the manifests lack: all of them, or only those that
// are under another revision.
func (in *input) addModuleObjects(ctx context.Context, client rest.Interface, apis []*kind.API, all bool) error {
	c, first := newCatalog(apis), len(in.objects)
	for _, api := range apis {
		k := api.Module()
		if k == nil {
			continue
		}
		stored, err := storedObjects(ctx, client, c, k)
		// One who plans their own manifests need not see those of others.
		if err != nil && (all || !apierrors.IsForbidden(err)) {
			return fmt.Errorf("listing %s.%s: %w", k.Plural, k.Group, err)
		}
		for _, s := range stored {
			ref := record.Ref{Group: k.Group, Kind: k.Kind, Namespace: s.Namespace, Name: s.Name}
			behind := s.Status.Revision != "" && s.Status.Revision != k.Module.Current().ID
			if in.byRef[ref] == nil && s.DeletionTimestamp == nil && (all || behind) {
				obj := &object{ref: ref, api: api, kind: k, stored: s, listed: true}
				in.objects = append(in.objects, obj)
				in.index(obj)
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
