package provider

import (
	"context"
	"errors"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/command/project"
)

// RunOptions configure Run and RunAll. Cluster and Namespace are required.
type RunOptions struct {
	Options
	Cluster *rest.Config
	// Scope is the kinds to install and reconcile, of all providers. Its objects can refer to those of any kind.
	Scope Scope

	// SkipCRDs leaves installing the CRDs to others.
	SkipCRDs bool
	Install  InstallOptions
	// Roles, if set, starts the names of ClusterRoles that exist and whose rules Run writes, as the Helm chart needs:
	// <Roles>-<provider>-controller, -viewer, -editor and -approver.
	Roles string
	// Gated reconciles each kind while its CRD is there, instead of needing them all at the start.
	Gated bool

	// LeaderElect says that this is one of several replicas, as a shard always is: it stops once it cannot renew
	// its lease. Without it graft still takes the lease, and stops only if another has taken it.
	LeaderElect bool
	// MetricsAddress, ProbeAddress and ProfileAddress are where to serve /metrics, /healthz and /readyz,
	// and /debug/pprof. Empty or "0" is off.
	MetricsAddress, ProbeAddress, ProfileAddress string

	// Webhooks are served in a pod, or given a URL, unless their Address is "0". Where Crossplane has set
	// TLS_SERVER_CERTS_DIR, that is their CertDir and Crossplane registers them.
	Webhooks WebhookOptions

	// Prepare, if set, is called for each provider when all are set up, just before the manager starts, and for one
	// that failed at first once it is set up too. Its error ends the run.
	// The lease is the provider's, so what Prepare adds to the manager runs on every replica.
	Prepare func(context.Context, *Provider, manager.Manager) error
}

// Run serves a provider until ctx ends or the lease is lost, and returns once its applies are saved.
func Run(ctx context.Context, cfg *config.Config, o RunOptions) error {
	return RunAll(ctx, []*config.Config{cfg}, o)
}

// RunAll is Run for the providers of a Set, each under its own lease. While one of them can start, the others'
// failures are logged and tried again; one that loses its lease stops, and waits for it anew.
func RunAll(ctx context.Context, configs []*config.Config, o RunOptions) error {
	if o.Cluster == nil {
		return errors.New("graft needs a cluster to run against")
	}
	set, err := newSet(configs, o.Options)
	if err != nil {
		return err
	}
	defer set.Close()
	r := &runner{RunOptions: o, set: set}
	for _, cfg := range configs {
		r.startups = append(r.startups, &startup{config: cfg})
	}

	// Nothing is written to the cluster before a provider has passed its checks.
	checks := []step{r.open, r.check}
	// A module's check needs its providers to be open.
	if err := advanceAll(ctx, r.startups, checks[:1]); err != nil {
		return err
	}
	if len(set.Providers()) == len(configs) {
		if err := project.CheckAllNeeds(set.projects()); err != nil {
			return err
		}
	}
	if err := advanceAll(ctx, r.startups, checks); err != nil {
		return err
	}
	if err := r.prepareShared(ctx); err != nil {
		return err
	}
	steps := append(checks, r.fillRoles, r.serveWebhooks, r.installCRDs, r.setUp, r.keepRights)
	if err := advanceAll(ctx, r.startups, steps); err != nil {
		return err
	}
	for _, s := range r.startups {
		if err := r.finish(ctx, s, steps); err != nil {
			return err
		}
	}
	return r.manager.Start(ctx)
}
