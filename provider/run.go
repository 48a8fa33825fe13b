package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/graft-k8s/graft/config"
)

// RunOptions configure Run. Cluster and Namespace are required.
type RunOptions struct {
	Options
	Cluster *rest.Config
	// Scope is the kinds to install and reconcile. Its objects can refer to those of any kind.
	Scope Scope

	// SkipCRDs leaves installing the CRDs to others.
	SkipCRDs bool
	Install  InstallOptions
	// Gated reconciles each kind while its CRD is there, instead of needing them all at the start.
	Gated bool

	// LeaderElect lets only one replica reconcile. A shard always elects one.
	LeaderElect bool
	// MetricsAddress, ProbeAddress and ProfileAddress are where to serve /metrics, /healthz and /readyz,
	// and /debug/pprof. Empty or "0" is off.
	MetricsAddress, ProbeAddress, ProfileAddress string

	// Webhooks are served in a pod, or given a URL, unless their Address is "0". Where Crossplane has set
	// TLS_SERVER_CERTS_DIR, that is their CertDir and Crossplane registers them.
	Webhooks WebhookOptions

	// Prepare, if set, is called when everything is set up, just before the manager starts.
	Prepare func(context.Context, *Provider, manager.Manager) error
}

// Run serves a provider until ctx ends or the lease is lost, and returns once its applies are saved.
func Run(ctx context.Context, cfg *config.Config, o RunOptions) error {
	if o.Cluster == nil {
		return errors.New("graft needs a cluster to run against")
	}
	p, err := New(ctx, cfg, o.Options)
	if err != nil {
		return err
	}
	defer p.Close()
	if err := ensureNamespace(ctx, o.Cluster, o.Namespace); err != nil {
		return err
	}
	hooks, err := p.runWebhooks(ctx, o)
	if err != nil {
		return err
	}
	mgr, err := p.newManager(o, hooks)
	if err != nil {
		return err
	}
	if hooks != nil {
		o.Install.Conversion = hooks.Conversion()
	}
	if !o.SkipCRDs {
		if err := p.InstallCRDs(ctx, o.Cluster, o.Scope, o.Install); err != nil {
			return err
		}
	}
	setup := p.Setup
	if o.Gated {
		setup = p.SetupGated
	}
	if err := setup(mgr, o.Scope); err != nil {
		return err
	}
	if o.Prepare != nil {
		if err := o.Prepare(ctx, p, mgr); err != nil {
			return err
		}
	}
	return mgr.Start(ctx)
}

func (p *Provider) newManager(o RunOptions, hooks *Webhooks) (manager.Manager, error) {
	options := manager.Options{
		Logger:                  p.options.Log,
		LeaderElection:          o.LeaderElect || o.Shard != "",
		LeaderElectionID:        p.LeaseName(),
		LeaderElectionNamespace: o.Namespace,
		// The lease is released only after the applies have drained, so the next leader may start at once.
		LeaderElectionReleaseOnCancel: true,
		GracefulShutdownTimeout:       new(p.options.ShutdownGrace + 2*time.Second),
		Metrics:                       metricsserver.Options{BindAddress: cmp.Or(o.MetricsAddress, "0")},
		HealthProbeBindAddress:        o.ProbeAddress,
		PprofBindAddress:              o.ProfileAddress,
	}
	if hooks != nil {
		options.WebhookServer = hooks.Server
	}
	mgr, err := manager.New(o.Cluster, options)
	if err == nil && hooks != nil {
		err = p.setupRunWebhooks(mgr, hooks)
	}
	if err != nil {
		return nil, err
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping))
}

// ensureNamespace creates graft's namespace if it is missing. In a pod it exists, and may not be readable.
func ensureNamespace(ctx context.Context, cluster *rest.Config, name string) error {
	core, err := typedcorev1.NewForConfig(cluster)
	if err != nil {
		return err
	}
	if _, err = core.Namespaces().Get(ctx, name, metav1.GetOptions{}); apierrors.IsForbidden(err) {
		return nil
	}
	if apierrors.IsNotFound(err) {
		_, err = core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	}
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("preparing graft's namespace %s: %w", name, err)
	}
	return nil
}
