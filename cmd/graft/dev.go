package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/command/controlplane"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/command/rescue"
	"github.com/graft-k8s/graft/internal/command/termtext"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/provider"
)

func devCommand() *cobra.Command {
	var (
		source       projectsFlags
		engine       = engineFlags{poll: 30 * time.Second}
		assets, link string
	)
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run providers on a throwaway local control plane",
		Long: `Dev starts etcd and kube-apiserver on 127.0.0.1 and runs graft against them. It creates an empty provider
configuration named 'default' for each provider. Ctrl-C removes the control plane, but not the real resources
that were created, so delete their objects first. If any are left, graft saves their records to a file that only
you can read, and prints how to go on with them.

It looks for the two binaries in --assets, $KUBEBUILDER_ASSETS, .tools/bin and the PATH. If they are not
there, it downloads them once.`,
		Example: `  # Two providers from their registry
  graft dev --provider hashicorp/random --provider hashicorp/tls

  # Some types of a provider binary
  graft dev --provider ./terraform-provider-vault --include 'vault_kv_*' --write-kubeconfig dev.kubeconfig`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			// A mistake in the provider or its settings should not wait for the control plane.
			projects, err := source.load(cmd)
			if err != nil {
				return err
			}
			if err := project.CheckAllNeeds(projects); err != nil {
				return err
			}
			o := provider.RunOptions{Options: engine.options(cmd)}
			fmt.Fprintln(cmd.ErrOrStderr(), "Starting etcd and kube-apiserver…")
			plane, err := startPlane(assets)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, plane.Stop()) }()
			address, err := controlplane.ReserveAddress()
			if err != nil {
				return err
			}
			defer address.Release()
			o.Cluster, o.Namespace, o.Webhooks.URL = plane.Config, "graft-system", "https://"+address.String()
			var configs []*config.Config
			for _, proj := range projects {
				configs = append(configs, proj.Config)
			}
			var prepared atomic.Int64
			o.Prepare = func(ctx context.Context, p *provider.Provider, mgr manager.Manager) error {
				if err := p.CreateDefaultConfigs(ctx, plane.Config); err != nil || prepared.Add(1) < int64(len(projects)) {
					return err
				}
				if err := controlplane.CollectSecrets(mgr); err != nil {
					return err
				}
				if link != "" {
					if err := plane.LinkKubeconfig(link); err != nil {
						return err
					}
				}
				greet(cmd.OutOrStdout(), projects, plane.Kubeconfig)
				return nil
			}
			err = unlessInterrupted(cmd.Context(), provider.RunAll(cmd.Context(), configs, o))
			return errors.Join(err, saveLeftRecords(cmd, plane, o.Namespace))
		},
	}
	source.bind(cmd)
	engine.bind(cmd)
	cmd.Flags().StringVar(&assets, "assets", "", "`folder` that holds etcd and kube-apiserver")
	cmd.Flags().StringVar(&link, "write-kubeconfig", "",
		"once graft is ready, also put the kubeconfig at this `path`, which must not exist yet")
	return cmd
}

// saveLeftRecords keeps the state of real resources from going with the control plane.
func saveLeftRecords(cmd *cobra.Command, plane *controlplane.Plane, namespace string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(cmd.Context()), time.Minute)
	defer cancel()
	client, err := rescue.New(plane.Config)
	if err != nil {
		return err
	}
	backup, left, err := client.BackUp(ctx, namespace)
	if err != nil || left == 0 {
		return err
	}
	file, err := os.CreateTemp("", "graft-dev-records-*.yaml")
	if err != nil {
		return err
	}
	_, err = file.Write(backup)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), `
graft has left %s in place. The records, which may hold secrets, are in %s.
To go on with them, start graft again, run "kubectl create -f" on that file, and then apply the manifests.
`, termtext.Count(left, "real resource"), file.Name())
	return nil
}

func startPlane(assets string) (*controlplane.Plane, error) {
	o := controlplane.Find(assets, os.Getenv("KUBEBUILDER_ASSETS"), filepath.Join(".tools", "bin"))
	if cache, err := plugin.CacheDir(); err == nil {
		o.Cache = filepath.Join(cache, "control-plane")
	}
	plane, err := controlplane.Start(o)
	if err != nil && (o.Etcd == "" || o.APIServer == "") {
		err = fmt.Errorf("%w; put etcd and kube-apiserver on the PATH, or name their folder with --assets", err)
	}
	return plane, err
}

func greet(out io.Writer, projects []*project.Project, kubeconfig string) {
	var served []string
	explain := ""
	for _, proj := range projects {
		switch kinds := proj.API.Kinds; {
		case len(kinds) == 0:
			served = append(served, "the configurations of provider "+proj.API.Name)
			continue
		case proj.Module != nil:
			served = append(served, "the module "+kinds[0].Kind)
		default:
			served = append(served, fmt.Sprintf("%s of provider %s", termtext.Count(len(kinds), "kind"), proj.API.Name))
		}
		k := proj.API.Kinds[0]
		explain = cmp.Or(explain, fmt.Sprintf("  kubectl explain %s.%s.spec.forProvider\n", k.Plural, k.Group))
	}
	fmt.Fprintf(out, `
graft is serving %s. In another terminal:

  export KUBECONFIG=%s
%s  kubectl get managed

Press Ctrl-C to stop and clean up.
`, strings.Join(served, ", "), kubeconfig, explain)
}
