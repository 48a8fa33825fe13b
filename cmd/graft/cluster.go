package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/graft-k8s/graft/internal/version"
)

// clusterFlags choose a cluster as kubectl does, and graft's own namespace in it.
type clusterFlags struct {
	kubeconfig, context, namespace string
}

func (f *clusterFlags) bind(cmd *cobra.Command) {
	f.bindContext(cmd)
	cmd.Flags().StringVar(&f.namespace, "namespace", "",
		"graft's own `namespace`, which holds its records and leases; 'graft dev' uses graft-system "+
			"(default: the pod's, else the context's)")
}

// bindContext is bind for a command that has no use for graft's namespace.
func (f *clusterFlags) bindContext(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "",
		"kubeconfig `file` (default: $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	flags.StringVar(&f.context, "context", "", "`name` of the kubeconfig context (default: the current one)")
}

// connect returns the configuration of a cluster that has just answered, and graft's namespace.
func (f *clusterFlags) connect() (*rest.Config, string, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	overrides := &clientcmd.ConfigOverrides{CurrentContext: f.context}
	overrides.Context.Namespace = f.namespace
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)

	cfg, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster is configured; pass --kubeconfig, set KUBECONFIG, or start a local one with `graft dev`")
	}
	if err != nil {
		return nil, "", fmt.Errorf("reading the kubeconfig: %w", err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, "", fmt.Errorf("reading the kubeconfig: %w", err)
	}
	// The API server's priority and fairness does the throttling.
	cfg.QPS = -1
	cfg.UserAgent = "graft/" + version.String()
	return cfg, namespace, ping(cfg)
}

func ping(cfg *rest.Config) error {
	quick := rest.CopyConfig(cfg)
	quick.Timeout = 15 * time.Second
	client, err := discovery.NewDiscoveryClientForConfig(quick)
	if err == nil {
		_, err = client.ServerVersion()
	}
	if err != nil {
		return fmt.Errorf("cannot reach the cluster at %s: %w", cfg.Host, err)
	}
	return nil
}
