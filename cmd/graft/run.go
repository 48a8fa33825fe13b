package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/heap"
	"github.com/graft-k8s/graft/provider"
)

func runCommand() *cobra.Command {
	var (
		source  projectsFlags
		cluster clusterFlags
		engine  engineFlags
		serving runFlags
	)
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Install providers' CRDs and reconcile their objects",
		Long: `Run is the controller. It installs the CRDs of one or more providers and modules, and keeps each object's
resource as the object says. It keeps the state of each resource in a Secret in its own namespace, and
creates that namespace if it is missing. Back those Secrets up together with the objects.`,
		Example: `  # Some types of a provider binary
  graft run --provider ./terraform-provider-vault --include 'vault_*'

  # From graft.yaml, as one of several replicas
  graft run --config graft.yaml --namespace graft-system --leader-elect

  # Several providers in one process
  graft run --config vault/graft.yaml --config postgresql/graft.yaml --provider hashicorp/random

  # A module, beside the provider that it uses
  graft run --config queue/graft.yaml --config aws/graft.yaml

  # As the shard for one team's objects
  graft run --shard payments --selector team=payments`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			configs, err := source.configs(cmd)
			if err != nil {
				return err
			}
			o, err := serving.options(engine.options(cmd))
			if err != nil {
				return err
			}
			if o.Cluster, o.Namespace, err = cluster.connect(); err != nil {
				return err
			}
			go heap.Tend(cmd.Context())
			return unlessInterrupted(cmd.Context(), provider.RunAll(cmd.Context(), configs, o))
		},
	}
	source.bind(cmd)
	cluster.bind(cmd)
	engine.bind(cmd)
	serving.bind(cmd)
	return cmd
}

// runFlags say how graft run sets itself up in a cluster.
type runFlags struct {
	provider.RunOptions
	installCRDs     bool
	groups          []string
	shard, selector string
}

func (f *runFlags) bind(cmd *cobra.Command) {
	// Outside a pod nothing listens unasked, and there are no replicas.
	metrics, probes := "0", "0"
	if provider.InPod() {
		metrics, probes = ":8080", ":8081"
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.installCRDs, "install-crds", !provider.UnderCrossplane(),
		"install or update the CRDs at the start; off by default under Crossplane")
	flags.BoolVar(&f.Install.TakeOver, "take-over-crds", false, "also change CRDs that graft did not install, such as Upjet's")
	flags.StringVar(&f.Roles, "fill-roles", "",
		"for the Helm chart: write the rules that the served kinds need into the ClusterRoles whose names "+
			"start with this `prefix`")
	flags.BoolVar(&f.Gated, "gated", provider.UnderCrossplane(),
		"start even if CRDs are missing, and reconcile each kind while its CRD exists; on by default under "+
			"Crossplane")
	flags.BoolVar(&f.LeaderElect, "leader-elect", provider.InPod(),
		"run as one of several replicas, and exit if the lease cannot be renewed; on by default in a pod, and "+
			"always on for a shard")
	flags.StringVar(&f.MetricsAddress, "metrics-bind-address", metrics,
		"`address` on which to serve /metrics, or 0 for none; in a pod, it defaults to ':8080'")
	flags.StringVar(&f.ProbeAddress, "health-probe-bind-address", probes,
		"`address` on which to serve /healthz and /readyz, or 0 for none; in a pod, it defaults to ':8081'")
	flags.StringVar(&f.ProfileAddress, "pprof-bind-address", "0",
		"`address` on which to serve /debug/pprof, or 0 for none")
	flags.StringVar(&f.Webhooks.Address, "webhook-bind-address", "",
		"`address` on which to serve the webhooks, or 0 for none (default: that of a loopback --webhook-url, "+
			"else ':9443')")
	flags.StringVar(&f.Webhooks.URL, "webhook-url", "",
		"`URL` at which the API server reaches the webhooks; outside a pod, graft serves no webhooks without "+
			"it")
	flags.StringVar(&f.Webhooks.Service, "webhook-service", "",
		"`name` of the Service in front of the webhooks (default: graft-<provider>, or 'graft' with several providers)")
	flags.StringVar(&f.Webhooks.CertDir, "webhook-cert-dir", "",
		"`folder` with tls.crt, tls.key and optionally ca.crt (default: a certificate that graft makes)")
	flags.StringArrayVar(&f.groups, "group", nil,
		"serve only this API `group`, given in full or by its first label; repeatable")
	flags.StringVar(&f.selector, "selector", "", "reconcile only objects whose labels match this `selector`")
	flags.StringVar(&f.shard, "shard", "",
		"`name` of this shard, when several grafts divide the objects among them; each shard has its own "+
			"lease (default: made from --group and --selector)")
}

func (f *runFlags) options(engine provider.Options) (provider.RunOptions, error) {
	o := f.RunOptions
	o.Options, o.SkipCRDs, o.Scope, o.Shard = engine, !f.installCRDs, provider.Group(f.groups...), f.shard
	if f.selector != "" {
		var err error
		if o.Selector, err = labels.Parse(f.selector); err != nil {
			return o, fmt.Errorf("--selector: %w", err)
		}
	}
	if o.Shard == "" && (len(f.groups) > 0 || f.selector != "") {
		o.Shard = "shard-" + record.Hash(strings.Join(slices.Sorted(slices.Values(f.groups)), ","), f.selector)[:8]
	}
	return o, nil
}
