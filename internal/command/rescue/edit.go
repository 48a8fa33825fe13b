package rescue

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// editEach gives each listed object to edit. After a conflict it gives edit the object again, as refetch finds it.
// An object or a kind that has gone is no error.
func editEach[T, L runtime.Object](
	ctx context.Context, list func(context.Context, metav1.ListOptions) (L, error), refetch func(T) (T, error), edit func(T) error,
) error {
	pages := pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return list(ctx, o) })
	return client.IgnoreNotFound(pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		obj, stale := item.(T), false
		return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
			if stale {
				if obj, err = refetch(obj); err != nil {
					return err
				}
			}
			stale = true
			return edit(obj)
		}))
	}))
}
