package managed

import "k8s.io/apimachinery/pkg/types"

func (c *Client[S]) keep(obj *Of[S]) cachedObject {
	if obj.trim(); c.Foreign != nil && c.Foreign(obj) {
		return partialOf(&obj.ObjectMeta, movedFrom(obj).Name)
	}
	return obj
}

// Synced is closed once Run has listed every object.
func (c *Client[S]) Synced() <-chan struct{} { return c.mirror.Synced() }

// HasSynced says whether Synced is closed.
func (c *Client[S]) HasSynced() bool { return c.mirror.HasSynced() }

// Cached returns the object as Run last saw it, or nil.
func (c *Client[S]) Cached(key types.NamespacedName) *Of[S] { return objectOf[S](c.mirror.Get(key)) }

// All returns the objects that Run has seen and that are not Foreign, in no order.
func (c *Client[S]) All() (objects []*Of[S]) {
	for _, h := range c.mirror.All() {
		if obj, whole := h.(*Of[S]); whole {
			objects = append(objects, obj)
		}
	}
	return objects
}

// Gone takes note that an object is deleted, before the watch reports it.
func (c *Client[S]) Gone(obj *Of[S]) { c.mirror.Remove(obj) }

// OnDelete sets the mirror's function of that name. It must be called before Run.
func (c *Client[S]) OnDelete(deleted func(last *Of[S])) {
	c.mirror.OnDelete = func(last cachedObject) { deleted(objectOf[S](last)) }
}
