package cluster

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
)

// configMaps holds the names and versions of all ConfigMaps, and the content of those that were asked for.
type configMaps struct {
	mirror   mirror.Mirror[*mirror.Stub]
	start    sync.Once
	contents sync.Map // types.NamespacedName to *corev1.ConfigMap
	// early holds the keys that were read before the watch could report their changes.
	early sync.Map
}

// ConfigMap returns a ConfigMap, or nil. In a cluster that is being watched, the first call starts the watch
// that ConfigMapChanges reports, so a graft whose objects read no ConfigMap needs no right to.
func (c *Cluster) ConfigMap(ctx context.Context, key types.NamespacedName) (*corev1.ConfigMap, error) {
	m, watched := &c.configMaps, c.Secrets.Mirror.HasSynced()
	if watched && !m.mirror.HasSynced() {
		m.early.Store(key, nil)
	}
	held, ok := m.contents.Load(key)
	if stub := m.mirror.Get(key); ok && stub != nil && stub.ResourceVersion == held.(*corev1.ConfigMap).ResourceVersion {
		return held.(*corev1.ConfigMap), nil
	}
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	configMap, err := c.Core.ConfigMaps(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading ConfigMap %s: %w", key, err)
	}
	if watched {
		m.start.Do(c.watchConfigMaps)
	}
	if err != nil {
		return nil, nil
	}
	if watched {
		configMap.ManagedFields = nil
		m.contents.Store(key, configMap)
	}
	return configMap, nil
}

func (c *Cluster) watchConfigMaps() {
	m := &c.configMaps
	m.mirror.OnChange = func(before, after *mirror.Stub) {
		key := mirror.ChangedKey(before, after)
		if after == nil {
			m.contents.Delete(key)
		}
		c.ConfigMapChanges.Notify(key)
	}
	names := c.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("configmaps"))
	go mirror.RunStubs(c.watching, &m.mirror, "configmaps", names, "")
	go func() {
		select {
		case <-c.watching.Done():
		case <-m.mirror.Synced():
			for key := range m.early.Range {
				c.ConfigMapChanges.Notify(key.(types.NamespacedName))
			}
			m.early.Clear()
		}
	}()
}
