// Package mirror keeps a watched copy of API objects that also reflects this process's own writes,
// which an informer does not: its reader sees the past after every write.
package mirror

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
)

// Item is a pointer to an immutable copy of an API object.
type Item interface {
	comparable
	GetNamespace() string
	GetName() string
	GetResourceVersion() string
}

// Mirror holds the newest known version of each object. Its zero value is empty and not synced.
type Mirror[T Item] struct {
	// OnChange, if set before use, is told of each change, in order. A nil argument stands for an
	// object that is absent. It runs under the mirror's lock: it must not block or call the mirror.
	OnChange func(before, after T)
	// OnDelete, if set before use, is given each object whose deletion the watch reports, as it was last stored.
	// It comes before OnChange, unless the mirror has learnt of the deletion in another way. It must not block.
	OnDelete func(last T)

	mu    sync.RWMutex
	items map[string]map[string]T
	// position is the resource version up to which the watch has reported everything.
	position string
	// removed holds what Remove dropped until the watch catches up, so older events do not bring it back.
	removed map[types.NamespacedName]string
	synced  chan struct{}
	once    sync.Once
}

// Run fills the mirror and follows changes until ctx ends. It may be called once.
// The source yields objects of example's type, and keep reduces each to what the mirror holds.
func Run[O runtime.Object, T Item](ctx context.Context, m *Mirror[T], name string, source *cache.ListWatch, example O, keep func(O) T) {
	f, options := feed[O, T]{m, keep}, cache.ReflectorOptions{Name: name, TypeDescription: name}
	cache.NewReflectorWithOptions(f.reducing(source), example, f, options).RunWithContext(ctx)
}

// Synced is closed once the first full listing is in.
func (m *Mirror[T]) Synced() <-chan struct{} {
	m.once.Do(func() { m.synced = make(chan struct{}) })
	return m.synced
}

// HasSynced says whether an object's absence means anything yet.
func (m *Mirror[T]) HasSynced() bool {
	select {
	case <-m.Synced():
		return true
	default:
		return false
	}
}

// Reached says whether the watch has reported every change up to a resource version.
func (m *Mirror[T]) Reached(version string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return !Newer(version, m.position)
}

// Await returns once the watch has Reached a resource version, or ctx has ended.
func (m *Mirror[T]) Await(ctx context.Context, version string) error {
	return wait.PollUntilContextCancel(ctx, 2*time.Millisecond, true, func(context.Context) (bool, error) {
		return m.Reached(version), nil
	})
}

// Get returns the object, or nil.
func (m *Mirror[T]) Get(key types.NamespacedName) T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.items[key.Namespace][key.Name]
}

// In returns the objects of one namespace, in no order.
func (m *Mirror[T]) In(namespace string) []T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.Collect(maps.Values(m.items[namespace]))
}

// All returns every object, in no order.
func (m *Mirror[T]) All() []T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.all()
}

func (m *Mirror[T]) all() (all []T) {
	for _, items := range m.items {
		all = slices.AppendSeq(all, maps.Values(items))
	}
	return all
}

// Put takes an object that the API server has just returned, unless the mirror knows better.
func (m *Mirror[T]) Put(item T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.HasSynced() && Newer(item.GetResourceVersion(), m.position) {
		m.put(item)
	}
}

// Remove drops an object that is known to be deleted, unless a newer one has taken its place.
func (m *Mirror[T]) Remove(item T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.drop(item) {
		m.removed[Key(item)] = item.GetResourceVersion()
	}
}

func (m *Mirror[T]) put(item T) {
	key := Key(item)
	before, known := m.items[key.Namespace][key.Name]
	if !Newer(item.GetResourceVersion(), m.removed[key]) || known && !Newer(item.GetResourceVersion(), before.GetResourceVersion()) {
		return
	}
	if m.items[key.Namespace] == nil {
		m.items[key.Namespace] = map[string]T{}
	}
	m.items[key.Namespace][key.Name] = item
	m.changed(before, item)
}

func (m *Mirror[T]) drop(item T) bool {
	key := Key(item)
	before, known := m.items[key.Namespace][key.Name]
	if !known || Newer(before.GetResourceVersion(), item.GetResourceVersion()) {
		return false
	}
	delete(m.items[key.Namespace], key.Name)
	if len(m.items[key.Namespace]) == 0 {
		delete(m.items, key.Namespace)
	}
	var absent T
	m.changed(before, absent)
	return true
}

func (m *Mirror[T]) changed(before, after T) {
	if m.OnChange != nil {
		m.OnChange(before, after)
	}
}

// Key returns an item's namespace and name.
func Key[T Item](item T) types.NamespacedName {
	return types.NamespacedName{Namespace: item.GetNamespace(), Name: item.GetName()}
}

// Sorted sorts items by namespace and name, for a caller whose requests must come in the same order each time.
func Sorted[T Item](items []T) []T {
	slices.SortFunc(items, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return items
}

// ChangedKey returns the key of the object that OnChange was called for.
func ChangedKey[T Item](before, after T) types.NamespacedName { return Key(cmp.Or(after, before)) }

// Newer says whether resource version a comes after b. Versions that cannot be compared count as newer.
func Newer(a, b string) bool {
	if b == "" {
		return true
	}
	order, err := resourceversion.CompareResourceVersion(a, b)
	return order > 0 || err != nil && a != b
}
