package provider

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// runner is one call of RunAll.
type runner struct {
	RunOptions
	set      *Set
	startups []*startup

	// prepareShared sets these. webhooks stays nil where there are none.
	webhooks *Webhooks
	manager  manager.Manager
	// keepers holds a *roles.Keeper by the name of each provider that has started.
	keepers sync.Map
}

func (r *runner) open(ctx context.Context, s *startup) (err error) {
	s.provider, err = r.set.open(ctx, s.config)
	return err
}

func (r *runner) check(ctx context.Context, s *startup) error {
	p := s.provider
	if err := p.project.CheckNeeds(r.set.projects()); err != nil {
		return err
	}
	if err := p.checkConversion(r.RunOptions); err != nil {
		return err
	}
	if err := p.checkNamespace(ctx, r.Cluster, p.shareOf(r.Scope)); err != nil {
		return err
	}
	return p.elect(r.Cluster, r.LeaderElect || r.Shard != "")
}

// prepareShared makes what serves all providers.
func (r *runner) prepareShared(ctx context.Context) (err error) {
	// A name in the scope may be that of a provider that could not be opened.
	if providers := r.set.Providers(); len(providers) == len(r.startups) {
		if err := r.Scope.check(providers); err != nil {
			return err
		}
	}
	if err := ensureNamespace(ctx, r.Cluster, r.Namespace); err != nil {
		return err
	}
	if r.webhooks, err = r.set.runWebhooks(ctx, r.RunOptions); err != nil {
		return err
	}
	r.manager, err = r.newManager()
	return err
}

func (r *runner) newManager() (manager.Manager, error) {
	options := manager.Options{
		Logger: r.set.options.Log,
		// The controller ends its own applies in time, and then outlasts any outage to save their outcomes.
		GracefulShutdownTimeout: new(time.Duration(-1)),
		Metrics:                 metricsserver.Options{BindAddress: cmp.Or(r.MetricsAddress, "0")},
		HealthProbeBindAddress:  r.ProbeAddress,
		PprofBindAddress:        r.ProfileAddress,
	}
	if r.webhooks != nil {
		options.WebhookServer = r.webhooks.Server
	}
	mgr, err := manager.New(r.Cluster, options)
	if err == nil && r.webhooks != nil {
		// Crossplane's package manager knows this one path.
		err = errors.Join(r.webhooks.Server.Handle("/convert", &r.set.conversion), r.webhooks.AddTo(mgr))
	}
	if err != nil {
		return nil, err
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("rights", r.hasRights))
}

func (r *runner) fillRoles(ctx context.Context, s *startup) error {
	return s.provider.fillRoles(ctx, r.RunOptions)
}

// serveWebhooks serves every kind, whatever is reconciled, since shards share a Service.
func (r *runner) serveWebhooks(_ context.Context, s *startup) error {
	// Handlers cannot be taken back, so a fault in their settings lasts.
	if s.err != nil || r.webhooks == nil {
		return s.err
	}
	return s.provider.SetupWebhookWithManager(r.manager, All())
}

func (r *runner) installCRDs(ctx context.Context, s *startup) error {
	if r.SkipCRDs {
		return nil
	}
	p, o := s.provider, r.Install
	if r.webhooks != nil {
		o.Conversion = r.webhooks.ConversionOf(p)
	}
	return p.InstallCRDs(ctx, r.Cluster, p.shareOf(r.Scope), o)
}

func (r *runner) setUp(_ context.Context, s *startup) error {
	p := s.provider
	if r.Gated {
		return p.SetupGated(r.manager, p.shareOf(r.Scope))
	}
	return p.Setup(r.manager, p.shareOf(r.Scope))
}

// finish calls Prepare for a provider that is set up. For any other it leaves the rest to the running manager.
func (r *runner) finish(ctx context.Context, s *startup, steps []step) error {
	prepare := func(ctx context.Context) error {
		if r.Prepare == nil {
			return nil
		}
		return r.Prepare(ctx, s.provider, r.manager)
	}
	if s.err == nil {
		return prepare(ctx)
	}
	return r.manager.Add(manager.RunnableFunc(func(ctx context.Context) error {
		if r.retry(ctx, s, steps) != nil {
			return nil //nolint:nilerr // the manager is stopping
		}
		return prepare(ctx)
	}))
}
