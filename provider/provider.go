// Package provider runs a Terraform or OpenTofu provider as a Kubernetes API.
//
// Run is all of `graft run`. To embed a provider in a manager of your own, make one with New, call
// SetupWebhookWithManager and Setup or SetupGated before the manager starts, and Close after it ends.
// RunAll and NewSet do the same for several providers, and for modules beside their providers.
package provider

import (
	"cmp"
	"context"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/lease"
	"github.com/graft-k8s/graft/internal/controller/metrics"
	"github.com/graft-k8s/graft/internal/controller/reconcile"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/shard"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// Provider is one provider binary with its kinds and its processes. It serves one manager.
// A module is a Provider too, with one kind. It uses the processes of the others in its Set.
type Provider struct {
	set     *Set
	options Options
	project *project.Project
	// pool is nil for a module.
	pool   *plugin.Pool
	binary record.Provider

	mu          sync.Mutex
	manager     manager.Manager
	controllers *controllers
	gate        *gate

	// election is set by Run, and takenOver once it is won: see lease.Election.Run.
	election  *lease.Election
	takenOver time.Time

	handlers handlers
}

// New finds or installs the configuration's provider and works out its kinds. It needs no cluster.
func New(ctx context.Context, cfg *config.Config, o Options) (*Provider, error) {
	s, err := NewSet(ctx, []*config.Config{cfg}, o)
	if err != nil {
		return nil, err
	}
	return s.providers[0], nil
}

func newProvider(ctx context.Context, cfg *config.Config, s *Set) (*Provider, error) {
	o := s.options
	if cfg.Module != nil {
		return newModule(ctx, cfg, s)
	}
	providerLog, err := plugin.ParseLogLevel(o.ProviderLog)
	if err != nil {
		return nil, err
	}
	sandbox := plugin.Sandbox{Disabled: o.NoSandbox, Required: InPod(), ReadPaths: o.ReadPaths, WritePaths: o.WritePaths}
	proj, err := project.New(plugin.WithSchemaSandbox(ctx, sandbox), cfg)
	if err != nil {
		return nil, err
	}
	for _, warning := range proj.Warnings {
		o.Log.Info(warning)
	}
	fingerprint, err := plugin.Fingerprint(proj.Binary)
	if err != nil {
		return nil, err
	}
	pool, err := plugin.NewPool(proj.Binary, proj.Schema, plugin.PoolOptions{
		MaxProcesses:   o.MaxProcesses,
		CallsPerSecond: o.CallsPerSecond,
		Sandbox:        sandbox,
		IdleTimeout:    idleTimeout(o.Poll),
		Log:            o.Log,
		ProviderLog:    providerLog,
		OnCall:         metrics.CountCall,
	})
	if err != nil {
		return nil, err
	}
	binary := record.Provider{Fingerprint: fingerprint, Version: proj.Version}
	return &Provider{set: s, options: o, project: proj, pool: pool, binary: binary}, nil
}

// idleTimeout ends a process between polls, unless they are so frequent that its starts would cost more than it does.
func idleTimeout(poll time.Duration) time.Duration {
	return min(max(cmp.Or(poll, reconcile.DefaultPoll)/20, 5*time.Second), 30*time.Second)
}

// Close waits for the applies in flight, then ends the provider's processes. Call it once the manager
// has returned: one that loses its lease returns at once, and exiting then would lose their results.
// It closes the provider's whole Set.
func (p *Provider) Close() { p.set.Close() }

func (p *Provider) awaitController() {
	p.mu.Lock()
	controllers := p.controllers
	p.mu.Unlock()
	if controllers != nil {
		controllers.current().Wait()
	}
}

// Name returns the provider's name in API groups, such as "vault". That of a module is such as "module-network".
func (p *Provider) Name() string { return p.project.API.Name }

// LeaseName returns the leader election ID that a manager must use for shards to find each other.
func (p *Provider) LeaseName() string { return lease.Name(p.Name(), p.options.Shard) }

func (p *Provider) leaser() plugin.Leaser {
	if p.pool == nil {
		return nil
	}
	return p.pool
}

func (p *Provider) newResolver(source inputs.Source) *inputs.Resolver {
	o := p.options
	return &inputs.Resolver{
		API: p.project.API, Source: source, Pool: p.leaser(),
		Policy: inputs.Policy{
			CrossNamespace: o.AllowCrossNamespaceReferences, NamespacedConfigs: o.AllowNamespacedConfigs, Env: o.Env,
		},
	}
}

func (p *Provider) reconcileOptions(resolverOf func(*Provider) *inputs.Resolver) reconcile.Options {
	o := p.options
	providers := map[string]reconcile.Options{}
	for source, needed := range p.needed() {
		providers[source] = needed.reconcileOptions(resolverOf)
	}
	return reconcile.Options{
		API: p.project.API, Pool: p.leaser(), Provider: p.binary, Resolver: resolverOf(p), Providers: providers,
		Log: o.Log, PredecessorEnds: p.predecessorEnds(),
		Shard: shard.Shard{Name: o.Shard, Selector: o.Selector},
		Poll:  o.Poll, CreationGrace: o.CreationGrace, ShutdownGrace: o.ShutdownGrace, Workers: o.Workers, MaxApplies: o.MaxApplies,
	}
}
