package cluster

import (
	"context"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
)

// lazyCache watches the names and versions of all objects of a kind, and holds the content of only those that were
// asked for.
type lazyCache[T metav1.Object] struct {
	Mirror   mirror.Mirror[*mirror.Stub]
	contents sync.Map // types.NamespacedName to T
}

// reportTo must be called before the watch starts.
func (c *lazyCache[T]) reportTo(changes *Listeners[types.NamespacedName]) {
	c.Mirror.OnChange = func(before, after *mirror.Stub) {
		key := mirror.ChangedKey(before, after)
		if after == nil {
			c.contents.Delete(key)
		}
		changes.Notify(key)
	}
}

// Version returns the resource version that the watch last saw, or "".
func (c *lazyCache[T]) Version(key types.NamespacedName) string {
	if stub := c.Mirror.Get(key); stub != nil {
		return stub.ResourceVersion
	}
	return ""
}

// get returns the held object if that is current. Otherwise it calls read, and passes the result to keep.
// It returns nil for an object that does not exist.
func (c *lazyCache[T]) get(
	ctx context.Context, kind string, key types.NamespacedName,
	read func(context.Context, string, metav1.GetOptions) (T, error), keep func(T),
) (none T, err error) {
	if held, ok := c.contents.Load(key); ok && held.(T).GetResourceVersion() == c.Version(key) {
		return held.(T), nil
	}
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	object, err := read(ctx, key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return none, nil
	}
	if err != nil {
		return none, fmt.Errorf("reading %s %s: %w", kind, key, err)
	}
	keep(object)
	return object, nil
}

func (c *lazyCache[T]) hold(object T) {
	object.SetManagedFields(nil)
	c.contents.Store(types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}, object)
}
