package plan

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
)

// liveSource is the cluster as it is. It reads each thing once, so all objects of a plan see the same.
type liveSource struct {
	live       inputs.Live
	secrets    memo[types.NamespacedName, *corev1.Secret]
	configMaps memo[types.NamespacedName, *corev1.ConfigMap]
	configs    memo[record.Ref, *managed.Config]
	inherited  memo[record.Ref, []string]
	objects    memo[tracked.List, []*managed.Object]
	referents  memo[record.Ref, *inputs.Referent]
	recorded   memo[record.Address, []inputs.Referent]
	writers    memo[string, record.Ref]
}

// memo holds the first answer for each key.
type memo[K comparable, T any] struct{ answers sync.Map }

func (m *memo[K, T]) get(key K, ask func() (T, error)) (T, error) {
	answer, _ := m.answers.LoadOrStore(key, sync.OnceValues(ask))
	return answer.(func() (T, error))()
}

func (t *liveSource) Secret(ctx context.Context, key types.NamespacedName) (*corev1.Secret, error) {
	return t.secrets.get(key, func() (*corev1.Secret, error) { return t.live.Secret(ctx, key) })
}

func (t *liveSource) ConfigMap(ctx context.Context, key types.NamespacedName) (*corev1.ConfigMap, error) {
	return t.configMaps.get(key, func() (*corev1.ConfigMap, error) {
		return t.live.ConfigMap(ctx, key)
	})
}

func (t *liveSource) Config(
	ctx context.Context, k *kind.ConfigKind, key types.NamespacedName,
) (*managed.Config, error) {
	return t.configs.get(inputs.ConfigRef(k, key), func() (*managed.Config, error) {
		return t.live.Config(ctx, k, key)
	})
}

func (t *liveSource) Inherited(ctx context.Context, config record.Ref, track inputs.Track) ([]string, error) {
	return t.inherited.get(config, func() ([]string, error) { return t.live.Inherited(ctx, config, track) })
}

func (t *liveSource) Objects(ctx context.Context, k *kind.Kind, namespace string) ([]*managed.Object, error) {
	all := tracked.List{Group: k.Group, Kind: k.Kind, Namespace: namespace}
	return t.objects.get(all, func() ([]*managed.Object, error) { return t.live.Objects(ctx, k, namespace) })
}

func (t *liveSource) Referent(ctx context.Context, k *kind.Kind, key types.NamespacedName) (*inputs.Referent, error) {
	return t.referents.get(inputs.ObjectRef(k, key), func() (*inputs.Referent, error) {
		return t.live.Referent(ctx, k, key)
	})
}

func (t *liveSource) Recorded(
	ctx context.Context, terraformName string, key types.NamespacedName,
) ([]inputs.Referent, error) {
	address := record.Address{TerraformName: terraformName, Namespace: key.Namespace, Name: key.Name}
	return t.recorded.get(address, func() ([]inputs.Referent, error) {
		return t.live.Recorded(ctx, terraformName, key)
	})
}

func (t *liveSource) ObjectOfRecord(ctx context.Context, recordName string) (record.Ref, error) {
	return t.writers.get(recordName, func() (record.Ref, error) {
		return t.live.ObjectOfRecord(ctx, recordName)
	})
}
