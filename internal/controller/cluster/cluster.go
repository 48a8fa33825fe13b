// Package cluster is graft's connection to the API server, with the watches that all providers share.
package cluster

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Cluster serves any number of providers whose records are in one namespace.
// It reads from the API server whatever is not being watched.
type Cluster struct {
	// Namespace is graft's own.
	Namespace string
	Core      typedcorev1.CoreV1Interface
	Metadata  metadata.Interface
	Leases    coordinationv1.LeaseInterface
	Records   *record.Store
	Secrets   *Secrets

	// RecordChanges and SecretChanges report what the watches see after their first listing.
	RecordChanges Listeners[RecordChange]
	SecretChanges Listeners[types.NamespacedName]
	// ConfigMapChanges reports nothing until a ConfigMap has been read.
	ConfigMapChanges Listeners[types.NamespacedName]
	// ObjectChanges reports each managed object that has come, gone, been deleted or been labelled anew.
	ObjectChanges Listeners[record.Ref]
	// ConfigChanges reports each provider configuration of the kinds given to FollowConfigs that has come, gone or changed.
	ConfigChanges Listeners[record.Ref]

	followed   sync.Map
	configMaps configMaps
	connection rest.Interface
	watching   context.Context
	stop       context.CancelFunc
	start      sync.Once
	lookups    singleflight.Group

	mu      sync.Mutex
	objects map[*kind.Kind]*managed.Client[managed.Spec]
	// watched are those of objects that a controller runs.
	watched map[schema.GroupKind]*managed.Client[managed.Spec]
	configs map[*kind.ConfigKind]*managed.Client[managed.ConfigSpec]
}

// RecordChange is one change of a record. Nil stands for a record that is absent.
type RecordChange struct{ Before, After *record.Entry }

// New connects to a cluster, with the records in that namespace. It sends no request.
func New(cfg *rest.Config, namespace string) (*Cluster, error) {
	c := &Cluster{
		Namespace: namespace,
		objects:   map[*kind.Kind]*managed.Client[managed.Spec]{},
		watched:   map[schema.GroupKind]*managed.Client[managed.Spec]{},
		configs:   map[*kind.ConfigKind]*managed.Client[managed.ConfigSpec]{},
	}
	if err := c.connect(rest.CopyConfig(cfg)); err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	c.watching, c.stop = context.WithCancel(context.Background())
	c.Records = record.NewStore(c.Core, namespace)
	c.Records.OnChange = func(before, after *record.Entry) { c.RecordChanges.Notify(RecordChange{before, after}) }
	c.Secrets = &Secrets{core: c.Core}
	c.Secrets.reportTo(&c.SecretChanges)
	c.configMaps.reportTo(&c.ConfigMapChanges)
	return c, nil
}

func (c *Cluster) connect(cfg *rest.Config) error {
	if cfg.QPS == 0 {
		// client-go's default of five requests a second is one create a second.
		cfg.QPS = -1
	}
	if cfg.WarningHandler == nil && cfg.WarningHandlerWithContext == nil {
		// The API server warns of Crossplane's finalizer name once for every object.
		cfg.WarningHandlerWithContext = ctrllog.NewKubeAPIWarningLogger(ctrllog.KubeAPIWarningLoggerOptions{Deduplicate: true})
	}
	httpClient, err := mirror.HTTPClient(cfg)
	if err != nil {
		return err
	}
	if c.connection, err = managed.NewREST(cfg, httpClient); err != nil {
		return err
	}
	if c.Metadata, err = metadata.NewForConfigAndClient(cfg, httpClient); err != nil {
		return err
	}
	cfg.ContentType = runtime.ContentTypeProtobuf
	if c.Core, err = typedcorev1.NewForConfigAndClient(cfg, httpClient); err != nil {
		return err
	}
	coordination, err := coordinationv1.NewForConfigAndClient(cfg, httpClient)
	if err != nil {
		return err
	}
	c.Leases = coordination.Leases(c.Namespace)
	return nil
}

// Watch starts the watches of records and Secrets, unless they run already, and waits for their first listing.
// They last until Close, as applies outlive the context of the controller that began them.
func (c *Cluster) Watch(ctx context.Context) error {
	c.start.Do(func() {
		go c.Records.Run(c.watching)
		go c.watchNames(&c.Secrets.Mirror, "secrets", "type!="+string(record.SecretType))
	})
	for _, synced := range []<-chan struct{}{c.Records.Synced(), c.Secrets.Mirror.Synced()} {
		select {
		case <-synced:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (c *Cluster) watchNames(m *mirror.Mirror[*mirror.Stub], resource, fieldSelector string) {
	names := c.Metadata.Resource(corev1.SchemeGroupVersion.WithResource(resource))
	mirror.RunStubs(c.watching, m, resource, names, fieldSelector)
}

// Close ends the watches.
func (c *Cluster) Close() { c.stop() }

// Objects returns the client of a managed kind.
func (c *Cluster) Objects(k *kind.Kind) *managed.Client[managed.Spec] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.objects[k] == nil {
		c.objects[k] = c.NewObjects(k)
	}
	return c.objects[k]
}

// NewObjects returns a fresh client at the kind's reconcile version, for UseObjects.
func (c *Cluster) NewObjects(k *kind.Kind) *managed.Client[managed.Spec] {
	resource := schema.GroupVersionResource{Group: k.Group, Version: k.Reconcile.Name, Resource: k.Plural}
	return managed.NewClient[managed.Spec](c.connection, resource)
}

// UseObjects makes a client, which the caller runs, the kind's. Nil goes back to reading from the API server.
func (c *Cluster) UseObjects(k *kind.Kind, client *managed.Client[managed.Spec]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.objects[k], c.watched[schema.GroupKind{Group: k.Group, Kind: k.Kind}] = client, client
}

// BeingDeleted says whether this process has seen the deletion of an object begin.
func (c *Cluster) BeingDeleted(ref record.Ref) bool {
	c.mu.Lock()
	client := c.watched[schema.GroupKind{Group: ref.Group, Kind: ref.Kind}]
	c.mu.Unlock()
	if client == nil {
		return false
	}
	obj := client.Cached(ref.Key())
	return obj != nil && obj.DeletionTimestamp != nil
}

// Configs returns the client of a kind of provider configuration. The provider's controller runs it.
func (c *Cluster) Configs(k *kind.ConfigKind) *managed.Client[managed.ConfigSpec] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.configs[k] == nil {
		c.configs[k] = c.newConfigs(k)
	}
	return c.configs[k]
}

func (c *Cluster) newConfigs(k *kind.ConfigKind) *managed.Client[managed.ConfigSpec] {
	resource := schema.GroupVersionResource{Group: k.Group, Version: k.Version, Resource: k.Plural}
	return managed.NewClient[managed.ConfigSpec](c.connection, resource)
}

// FollowConfigs has ConfigChanges report on a kind until Close. That is for modules: their providers may be led by
// another replica, and this one then runs no client of the kind.
func (c *Cluster) FollowConfigs(k *kind.ConfigKind) {
	if _, running := c.followed.LoadOrStore(k, true); running {
		return
	}
	client := c.newConfigs(k)
	client.OnChange = func(before, after *managed.Config) {
		if before == nil || after == nil || before.Generation != after.Generation {
			key := mirror.ChangedKey(before, after)
			c.ConfigChanges.Notify(record.Ref{Group: k.Group, Kind: k.Kind, Namespace: key.Namespace, Name: key.Name})
		}
	}
	go client.Run(c.watching)
}

// DropConfigs forgets the clients of these kinds once they no longer run. Configs then makes new ones.
func (c *Cluster) DropConfigs(kinds []*kind.ConfigKind) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, k := range kinds {
		delete(c.configs, k)
	}
}
