package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/provider"
)

// transferFlags choose the providers, the cluster and the objects for import and export.
type transferFlags struct {
	source          projectsFlags
	cluster         clusterFlags
	engine          engineFlags
	objectNamespace string
	clusterScoped   bool
}

// bindProviders binds the flags that say which providers run, and how.
func (f *transferFlags) bindProviders(cmd *cobra.Command) {
	f.source.bind(cmd)
	f.engine.bindTenancy(cmd)
}

func (f *transferFlags) bind(cmd *cobra.Command) {
	f.bindProviders(cmd)
	f.cluster.bind(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.objectNamespace, "object-namespace", "",
		"`namespace` of the objects and their Secrets (default: the context's)")
	flags.BoolVar(&f.clusterScoped, "cluster-scoped", false, "use the cluster-scoped kinds where both scopes are served")
}

// open returns a workspace for the caller to close.
func (f *transferFlags) open(cmd *cobra.Command) (*transfer.Workspace, error) {
	// The objects' default namespace is the context's, whatever --namespace says of graft's own.
	cfg, contextNamespace, err := (&clusterFlags{kubeconfig: f.cluster.kubeconfig, context: f.cluster.context}).connect()
	if err != nil {
		return nil, err
	}
	o := f.engine.options(cmd)
	sandbox := plugin.Sandbox{
		Disabled: o.NoSandbox, Required: provider.InPod(), ReadPaths: o.ReadPaths, WritePaths: o.WritePaths,
	}
	cmd.SetContext(plugin.WithSchemaSandbox(cmd.Context(), sandbox))
	projects, err := f.source.load(cmd)
	if err != nil {
		return nil, err
	}
	return transfer.Open(cfg, projects, transfer.Options{
		Namespace:       cmp.Or(f.cluster.namespace, contextNamespace),
		ObjectNamespace: cmp.Or(f.objectNamespace, contextNamespace),
		ClusterScoped:   f.clusterScoped,
		Policy: inputs.Policy{
			CrossNamespace: o.AllowCrossNamespaceReferences, NamespacedConfigs: o.AllowNamespacedConfigs, Env: o.Env,
		},
		Sandbox: sandbox,
		Log:     o.Log,
	})
}

// outcome fails a transfer in which a resource failed, or in which all were left out.
func outcome(report *transfer.Report) error {
	if len(report.Failed) > 0 || len(report.Taken) == 0 && len(report.Left) > report.Held {
		return exitCode(1)
	}
	return nil
}
