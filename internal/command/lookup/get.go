package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/served"
	"github.com/graft-k8s/graft/internal/parallel"
)

// requestsAtOnce bounds the requests in flight.
const requestsAtOnce = 16

// Result is what a query has found.
type Result struct {
	// Objects are sorted by namespace, kind and name.
	Objects []Object
	// Forbidden are the kinds that the user may not list. There are others that they may.
	Forbidden []*served.Kind
}

// Get makes one request for each kind. It goes on past a target that fails, and returns the rest with the errors.
func (q *Query) Get(ctx context.Context) (result Result, err error) {
	result.Forbidden = slices.Clone(q.skipped)
	lists, errs := make([][]*managed.Object, len(q.listed)), make([]error, len(q.listed))
	parallel.Do(len(q.listed), func(i int) {
		lists[i], errs[i] = q.list(ctx, q.listed[i])
	}, parallel.Workers(requestsAtOnce))

	for _, n := range q.named {
		obj, err := q.getNamed(ctx, n)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", n.target, err))
			continue
		}
		result.Objects = append(result.Objects, obj)
	}
	for i, k := range q.listed {
		if apierrors.IsForbidden(errs[i]) {
			result.Forbidden = append(result.Forbidden, k)
			// If all are forbidden, the last error stays to say why.
			if len(result.Forbidden) < len(q.listed)+len(q.skipped) {
				errs[i] = nil
			}
		}
		for _, obj := range lists[i] {
			if q.Selector == nil || q.Selector.Matches(labels.Set(obj.Labels)) {
				result.Objects = append(result.Objects, Object{Object: obj, Of: k})
			}
		}
	}
	result.Objects = sorted(result.Objects)
	return result, errors.Join(errs...)
}

// sorted keeps one of each object, and of two the one that is Named.
func sorted(objects []Object) []Object {
	slices.SortStableFunc(objects, func(a, b Object) int {
		x, y := a.ID(), b.ID()
		return cmp.Or(cmp.Compare(x.Namespace, y.Namespace), cmp.Compare(x.Group, y.Group), cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name))
	})
	return slices.CompactFunc(objects, func(a, b Object) bool { return a.ID() == b.ID() })
}

func (q *Query) list(ctx context.Context, k *served.Kind) ([]*managed.Object, error) {
	if k.HasSynced() {
		// To a client that runs, the namespace "" would mean none and not all.
		return k.All(), nil
	}
	return k.List(ctx, q.namespaceOf(k))
}

func (q *Query) namespaceOf(k *served.Kind) string {
	if k.Namespaced {
		return q.Namespace
	}
	return ""
}

// ErrNoSuchObject is that of a name that none of its type's kinds has.
var ErrNoSuchObject = errors.New("there is no such object")

// getNamed takes a type that stands for several kinds if only one of them has such an object.
func (q *Query) getNamed(ctx context.Context, n named) (Object, error) {
	var found []Object
	var failure error
	for _, k := range n.kinds {
		if k.Namespaced && q.Namespace == "" {
			failure = errors.New("a named object needs its namespace, not --all-namespaces")
			continue
		}
		obj, err := k.Get(ctx, types.NamespacedName{Namespace: q.namespaceOf(k), Name: n.name})
		switch {
		case obj != nil:
			found = append(found, Object{Object: obj, Of: k, Named: true})
		case err != nil && !apierrors.IsForbidden(err):
			return Object{}, err
		case err != nil:
			failure = cmp.Or(failure, err)
		}
	}
	switch len(found) {
	case 0:
		return Object{}, cmp.Or(failure, ErrNoSuchObject)
	case 1:
		return found[0], nil
	}
	return Object{}, fmt.Errorf("that is both %s and %s; give the type with its group", found[0], found[1])
}
