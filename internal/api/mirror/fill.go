package mirror

import "k8s.io/apimachinery/pkg/types"

// Fill gives a mirror that is not run one listing, after which it counts as synced. It may be called once.
func (m *Mirror[T]) Fill(items []T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.items, m.removed = map[string]map[string]T{}, map[types.NamespacedName]string{}
	for _, item := range items {
		m.put(item)
	}
	m.Synced()
	close(m.synced)
}
