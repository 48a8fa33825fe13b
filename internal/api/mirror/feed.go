package mirror

import (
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
	listed := make(map[types.NamespacedName]T, len(objects))
	for _, obj := range objects {
		item := f.reduce(obj).item
		listed[Key(item)] = item
	}
	m := f.m
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.items == nil {
		m.items = map[string]map[string]T{}
	}
	// The position goes back when etcd is restored from a snapshot; then nothing held is true.
	rewound := m.HasSynced() && Newer(m.position, position)
	for _, item := range m.all() {
		_, stays := listed[Key(item)]
		if rewound || !stays && !Newer(item.GetResourceVersion(), position) {
			m.drop(item)
		}
	}
	m.position, m.removed = position, map[types.NamespacedName]string{}
	for _, item := range listed {
		m.put(item)
	}
	if !m.HasSynced() {
		close(m.synced)
	}
	return nil
}

func (feed[O, T]) Resync() error { return nil }
