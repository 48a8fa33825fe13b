package provider

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/parallel"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/webhook"
)

// Set is several providers in one process. They share their watches and one webhook server, and their objects can
// use each other's selectors, functions and ephemeral resources. Each has its own processes, limits and records.
type Set struct {
	options Options
	// size counts the providers, with those that RunAll has yet to open.
	size int

	mu        sync.Mutex
	providers []*Provider

	// watched is what the controllers read. direct is what the webhooks read, which must see every earlier write.
	watched, direct view
	conversion      webhook.Conversion
}

// NewSet is New for several providers, each of which gets the same options. It fails if any of them does.
func NewSet(ctx context.Context, configs []*config.Config, o Options) (*Set, error) {
	s, err := newSet(configs, o)
	if err != nil {
		return nil, err
	}
	opened := make([]*Provider, len(configs))
	err = parallel.For(ctx, len(configs), func(i int) (err error) {
		opened[i], err = s.open(ctx, configs[i])
		return err
	})
	if err == nil {
		s.providers = opened
		err = project.CheckAllNeeds(s.projects())
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func newSet(configs []*config.Config, o Options) (*Set, error) {
	if len(configs) == 0 {
		return nil, errors.New("graft needs a provider")
	}
	o, err := o.settle()
	if err == nil {
		err = allowModuleFiles(configs, &o)
	}
	return &Set{options: o, size: len(configs)}, err
}

// open adds a provider to the set.
func (s *Set) open(ctx context.Context, cfg *config.Config) (*Provider, error) {
	p, err := newProvider(ctx, cfg, s)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.ContainsFunc(s.providers, func(other *Provider) bool { return other.Name() == p.Name() }) {
		plugin.CloseAll(poolsOf(p)...)
		return nil, project.SameName(p.project)
	}
	s.providers = append(s.providers, p)
	return p, nil
}

// Providers returns the providers in the order of their configurations. Set each up with the same manager.
func (s *Set) Providers() []*Provider {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.providers)
}

// Close waits for the applies in flight, then ends the providers' processes. Call it once the manager
// has returned: one that loses its lease returns at once, and exiting then would lose their results.
func (s *Set) Close() {
	providers := s.Providers()
	// An apply may use another provider's ephemeral resource, so no pool closes before all have ended.
	for _, p := range providers {
		p.awaitController()
	}
	plugin.CloseAll(poolsOf(providers...)...)
	s.watched.close()
	s.direct.close()
}

func poolsOf(providers ...*Provider) (pools []*plugin.Pool) {
	for _, p := range providers {
		if p.pool != nil {
			pools = append(pools, p.pool)
		}
	}
	return pools
}

// view is one way in which the providers of a set see the cluster and each other.
type view struct {
	mu        sync.Mutex
	cluster   *cluster.Cluster
	peers     inputs.Peers
	resolvers map[*Provider]*inputs.Resolver
}

// join returns the view's cluster. The provider then has a resolver on it, as do those that it needs.
func (v *view) join(p *Provider, cfg *rest.Config) (_ *cluster.Cluster, err error) {
	members := append(slices.Collect(maps.Values(p.needed())), p)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.cluster == nil {
		if v.cluster, err = cluster.New(cfg, p.options.Namespace); err != nil {
			return nil, err
		}
		v.resolvers = map[*Provider]*inputs.Resolver{}
	}
	for _, member := range members {
		if v.resolvers[member] == nil {
			v.resolvers[member] = member.newResolver(inputs.Live{Cluster: v.cluster})
			v.peers.Add(v.resolvers[member])
		}
	}
	return v.cluster, nil
}

func (v *view) resolverOf(p *Provider) *inputs.Resolver {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.resolvers[p]
}

func (v *view) close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.cluster != nil {
		v.cluster.Close()
	}
}
