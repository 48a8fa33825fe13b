package provider

import (
	"sync"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/reconcile"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// controllers holds a provider's controller. One runs only once, so each term as the leader gets a new one,
// which takes over the kinds.
type controllers struct {
	cluster *cluster.Cluster
	options reconcile.Options
	// pools are the provider's one, or those of a module's providers.
	pools []*plugin.Pool

	mu     sync.Mutex
	latest *reconcile.Controller
	kinds  map[*kind.Kind]struct{}
}

func newControllers(shared *cluster.Cluster, pools []*plugin.Pool, o reconcile.Options) *controllers {
	return &controllers{
		cluster: shared, options: o, pools: pools, latest: reconcile.New(shared, o), kinds: map[*kind.Kind]struct{}{},
	}
}

func (c *controllers) current() *reconcile.Controller {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.latest
}

// Watch is the controller's, and lasts into later terms.
func (c *controllers) Watch(k *kind.Kind) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kinds[k] = struct{}{}
	c.latest.Watch(k)
}

// Unwatch undoes Watch.
func (c *controllers) Unwatch(k *kind.Kind) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.kinds, k)
	c.latest.Unwatch(k)
}

// renew replaces a controller that has ended. It drops that one's mirrors, which the other providers would go on
// reading.
func (c *controllers) renew() {
	c.mu.Lock()
	defer c.mu.Unlock()
	ended := c.latest
	c.cluster.DropConfigs(c.options.API.Configs)
	for _, pool := range c.pools {
		pool.Resume()
	}
	c.latest = reconcile.New(c.cluster, c.options)
	for k := range c.kinds {
		ended.Unwatch(k)
		c.latest.Watch(k)
	}
}
