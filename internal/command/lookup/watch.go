package lookup

import (
	"context"
	"slices"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/served"
)

// Watch follows the query's kinds until ctx ends, but for the forbidden ones. The channel has a value whenever an object
// has changed since the last one was taken. Get then costs no request.
func (q *Query) Watch(ctx context.Context, forbidden []*served.Kind) <-chan struct{} {
	changed := make(chan struct{}, 1)
	notify := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	q.skipped = forbidden
	q.listed = slices.DeleteFunc(q.listed, func(k *served.Kind) bool { return slices.Contains(forbidden, k) })
	kinds := slices.Clone(q.listed)
	for _, n := range q.named {
		kinds = append(kinds, n.kinds...)
	}
	watched := map[*served.Kind]bool{}
	for _, k := range kinds {
		if watched[k] {
			continue
		}
		watched[k] = true
		k.OnChange = func(_, _ *managed.Object) { notify() }
		go k.RunIn(ctx, q.namespaceOf(k))
		go func() {
			// An object may have gone before the watch began, which no change would tell.
			select {
			case <-k.Synced():
				notify()
			case <-ctx.Done():
			}
		}()
	}
	return changed
}
