package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graft-k8s/graft/internal/command/importing"
)

// candidateFlags are those of graft resolve --candidates, which alone needs a provider.
type candidateFlags struct {
	transferFlags
	wanted bool
}

func (f *candidateFlags) bind(cmd *cobra.Command) {
	f.bindProviders(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.wanted, "candidates", false,
		"list the existing resources that an interrupted create may have made; this runs the provider")
	flags.StringVar(&f.cluster.namespace, "records-namespace", "", "with --candidates, graft's own `namespace` (default: the context's)")
}

// show takes the flags of graft resolve, whose namespace is the object's.
func (f *candidateFlags) show(cmd *cobra.Command, cluster clusterFlags, targets []string) error {
	if len(targets) != 1 || !strings.Contains(targets[0], "/") {
		return errors.New("--candidates takes one object, as TYPE/NAME")
	}
	f.cluster.kubeconfig, f.cluster.context, f.objectNamespace = cluster.kubeconfig, cluster.context, cluster.namespace
	w, err := f.open(cmd)
	if err != nil {
		return err
	}
	defer w.Close()
	typeName, name, _ := strings.Cut(targets[0], "/")
	candidates, err := importing.Candidates(cmd.Context(), w, typeName, name)
	out := cmd.OutOrStdout()
	for _, c := range candidates {
		if len(c.Differing) == 0 {
			fmt.Fprintf(out, "%s\tmatches the spec\n", c.ExternalName)
		} else {
			fmt.Fprintf(out, "%s\tdiffers in %s\n", c.ExternalName, strings.Join(c.Differing, ", "))
		}
	}
	switch {
	case len(candidates) > 0:
		fmt.Fprintln(out, "If one of these is the object's, answer with --adopt --external-name ID.")
	case err == nil:
		fmt.Fprintln(out, "Every resource that the provider lists is another object's, or cannot be this one. "+
			"If you agree, answer with --create.")
	}
	return err
}
