package cluster

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

type configMaps struct {
	lazyCache[*corev1.ConfigMap]
	start sync.Once
	// early holds the keys that were read before the watch could report their changes.
	early sync.Map
}

// ConfigMap returns a ConfigMap, or nil. In a cluster that is being watched, the first call starts the watch
// that ConfigMapChanges reports, so a graft whose objects read no ConfigMap needs no right to.
func (c *Cluster) ConfigMap(ctx context.Context, key types.NamespacedName) (*corev1.ConfigMap, error) {
	m, read := &c.configMaps, c.Core.ConfigMaps(key.Namespace).Get
	if !c.Secrets.Mirror.HasSynced() {
		return m.get(ctx, "ConfigMap", key, read, func(*corev1.ConfigMap) {})
	}
	if !m.Mirror.HasSynced() {
		m.early.Store(key, nil)
	}
	configMap, err := m.get(ctx, "ConfigMap", key, read, m.hold)
	if err == nil {
		m.start.Do(func() {
			go c.watchNames(&m.Mirror, "configmaps", "")
			go c.reportEarlyConfigMaps()
		})
	}
	return configMap, err
}

func (c *Cluster) reportEarlyConfigMaps() {
	select {
	case <-c.watching.Done():
	case <-c.configMaps.Mirror.Synced():
		for key := range c.configMaps.early.Range {
			c.ConfigMapChanges.Notify(key.(types.NamespacedName))
		}
		c.configMaps.early.Clear()
	}
}
