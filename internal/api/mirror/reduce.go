package mirror

import (
	"context"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

// pageSize bounds the objects that are held whole while a listing comes in.
const pageSize = 500

// reduced is an object that is cut down to what the mirror holds, on its way through a reflector.
// A reflector would otherwise hold a whole listing, with every annotation and managed field, until its end.
type reduced[T Item] struct{ item T }

func (reduced[T]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (r reduced[T]) DeepCopyObject() runtime.Object { return r }

// reduce takes an object of the source, or one that it has returned before.
func (f feed[O, T]) reduce(obj any) reduced[T] {
	if r, done := obj.(reduced[T]); done {
		return r
	}
	return reduced[T]{f.keep(obj.(O))}
}

// Transformer reduces the objects of a listing that is streamed.
func (f feed[O, T]) Transformer() cache.TransformFunc {
	return func(obj any) (any, error) { return f.reduce(obj), nil }
}

// reducing returns the source with listings that are read page by page, and reduced.
func (f feed[O, T]) reducing(source *cache.ListWatch) *cache.ListWatch {
	list := func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
		all := &internalversion.List{}
		// With a resource version, the API server would ignore the limit.
		for o := (metav1.ListOptions{Limit: pageSize}); ; {
			page, err := source.ListWithContext(ctx, o)
			if err != nil {
				return nil, err
			}
			position, err := apimeta.ListAccessor(page)
			if err != nil {
				return nil, err
			}
			err = apimeta.EachListItemWithAlloc(page, func(obj runtime.Object) error {
				all.Items = append(all.Items, f.reduce(obj))
				return nil
			})
			all.ResourceVersion, o.Continue = position.GetResourceVersion(), position.GetContinue()
			if err != nil || o.Continue == "" {
				return all, err
			}
		}
	}
	return &cache.ListWatch{ListWithContextFunc: list, WatchFuncWithContext: movingWhenBusy(source.WatchFuncWithContext)}
}
