package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graft-k8s/graft/internal/heap"
	"github.com/graft-k8s/graft/provider"
	"github.com/graft-k8s/graft/provider/planreport"
)

type planFlags struct {
	provider.PlanOptions
	source         projectsFlags
	cluster        clusterFlags
	engine         engineFlags
	output, colour string
}

func planCommand() *cobra.Command {
	var f planFlags
	cmd := &cobra.Command{
		Use:   "plan [-f FILE...]",
		Short: "Show what applying manifests would do to the real resources",
		Long: `Plan reads each object's resource and shows, field by field, what applying the manifest would change. It
changes nothing. Secrets, provider configurations and referenced objects in the files are used in place of
those in the cluster. Given a module and no files, it plans every object of that module in the cluster under
the module's current revision. Pass the same provider, sandbox and --allow-* flags as to 'graft run'.

The exit code is 0 if nothing would change, 2 if something would, and 1 on an error.`,
		Example: `  # A folder of manifests
  graft plan -f manifests/ --namespace graft-system

  # A stack of several providers
  graft plan -f stack/ --config vault/graft.yaml --provider hashicorp/random

  # What a new revision of a module would do to every object
  graft plan --config queue/graft.yaml --config aws/graft.yaml --namespace graft-system

  # In CI, from what kustomize renders
  kustomize build . | graft plan -f - -o json`,
		RunE: func(cmd *cobra.Command, more []string) error {
			// A shell's glob after -f arrives as arguments.
			f.Paths = append(f.Paths, more...)
			switch {
			case !slices.Contains([]string{"text", "json", "markdown"}, f.output):
				return fmt.Errorf("--output must be text, json or markdown, not %q", f.output)
			case cmd.Flags().Changed("prune") && strings.TrimSpace(f.Prune) == "":
				return errors.New("--prune needs a label selector, such as app=shop")
			case !slices.Contains([]string{"auto", "always", "never"}, f.colour):
				return fmt.Errorf("--color must be auto, always or never, not %q", f.colour)
			}
			report, err := f.plan(cmd)
			if err != nil {
				return err
			}
			return f.print(cmd, report)
		},
	}
	f.source.bind(cmd)
	f.cluster.bind(cmd)
	f.engine.bindTenancy(cmd)
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.Paths, "filename", "f", nil,
		"`file` or folder of manifests, or '-' for standard input; folders are searched at any depth; "+
			"repeatable")
	flags.StringVarP(&f.output, "output", "o", "text", "output `format`: text, json or markdown")
	flags.StringVar(&f.colour, "color", "auto",
		"`when` to colour the text: always, never, or auto, which colours on a terminal unless NO_COLOR is "+
			"set")
	flags.StringVar(&f.Namespace, "object-namespace", "",
		"`namespace` for manifests that have none (default: the context's)")
	flags.StringVar(&f.Prune, "prune", "",
		"also plan the deletion of the objects that match this label `selector` and are not in the files")
	return cmd
}

func (f *planFlags) plan(cmd *cobra.Command) (*planreport.Report, error) {
	defer heap.Hurry()()
	configs, err := f.source.configs(cmd)
	if err != nil {
		return nil, err
	}
	// The objects' default namespace is the context's, whatever --namespace says of graft's own.
	cluster, contextNamespace, err := (&clusterFlags{kubeconfig: f.cluster.kubeconfig, context: f.cluster.context}).connect()
	if err != nil {
		return nil, err
	}
	o := f.engine.options(cmd)
	o.Namespace, f.Namespace = cmp.Or(f.cluster.namespace, contextNamespace), cmp.Or(f.Namespace, contextNamespace)
	providers, err := provider.NewSet(cmd.Context(), configs, o)
	if err != nil {
		return nil, err
	}
	defer providers.Close()
	return providers.Plan(cmd.Context(), cluster, f.PlanOptions)
}

func (f *planFlags) print(cmd *cobra.Command, report *planreport.Report) (err error) {
	switch f.output {
	case "json":
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(report)
	case "markdown":
		_, err = fmt.Fprint(cmd.OutOrStdout(), report.Markdown())
	default:
		_, err = fmt.Fprint(cmd.OutOrStdout(), report.Text(f.colour == "always" || f.colour == "auto" && coloured()))
	}
	switch {
	case err != nil:
		return err
	case report.Summary.Errors > 0:
		return exitCode(1)
	case report.Summary.Changes():
		return exitCode(2)
	}
	return nil
}
