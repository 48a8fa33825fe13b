package mirror

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// feed is the store that a reflector writes to.
type feed[O runtime.Object, T Item] struct {
	m    *Mirror[T]
	keep func(O) T
}

func (f feed[O, T]) Add(obj any) error { return f.Update(obj) }

func (f feed[O, T]) Update(obj any) error {
	item := f.reduce(obj).item
	f.m.mu.Lock()
	defer f.m.mu.Unlock()
	f.m.position = item.GetResourceVersion()
	f.m.put(item)
	return nil
}

func (f feed[O, T]) Delete(obj any) error {
	item := f.reduce(obj).item
	if f.m.OnDelete != nil {
		f.m.OnDelete(item)
	}
	f.m.mu.Lock()
	defer f.m.mu.Unlock()
	f.m.position = item.GetResourceVersion()
	f.m.drop(item)
	if key := Key(item); !Newer(f.m.removed[key], f.m.position) {
		delete(f.m.removed, key)
	}
	return nil
}

func (f feed[O, T]) Replace(objects []any, position string) error {
	items, listed := make([]T, len(objects)), make(map[types.NamespacedName]bool, len(objects))
	for i, obj := range objects {
		items[i] = f.reduce(obj).item
		listed[Key(items[i])] = true
	}
	m := f.m
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.items == nil {
		m.items = map[string]map[string]T{}
	}
	// The position goes back when etcd is restored from a snapshot; then nothing held is true.
	rewound := m.HasSynced() && Newer(m.position, position)
	stays := func(item T) bool {
		return !rewound && (listed[Key(item)] || Newer(item.GetResourceVersion(), position))
	}
	for _, item := range Sorted(slices.DeleteFunc(m.all(), stays)) {
		m.drop(item)
	}
	m.position, m.removed = position, map[types.NamespacedName]string{}
	for _, item := range items {
		m.put(item)
	}
	if !m.HasSynced() {
		close(m.synced)
	}
	return nil
}

func (feed[O, T]) Resync() error { return nil }
