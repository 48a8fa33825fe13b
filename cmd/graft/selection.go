package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/api/served"
	"github.com/graft-k8s/graft/internal/command/lookup"
)

// selectionFlags choose a cluster, and objects in it, as kubectl does.
type selectionFlags struct {
	cluster    clusterFlags
	selector   string
	everywhere bool
}

func (f *selectionFlags) bind(cmd *cobra.Command) {
	f.cluster.bindContext(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.cluster.namespace, "namespace", "n", "", "the objects' `namespace` (default: the context's)")
	flags.BoolVarP(&f.everywhere, "all-namespaces", "A", false, "look in every namespace")
	flags.StringVarP(&f.selector, "selector", "l", "", "select only the objects whose labels match this `selector`")
}

// connect returns the cluster's configuration, and the selection of the targets. A namespace that is given, and is not merely
// the context's, leaves cluster-scoped objects out.
func (f *selectionFlags) connect(targets []string) (*rest.Config, lookup.Selection, error) {
	selection := lookup.Selection{Targets: targets, OnlyNamespaced: f.cluster.namespace != "" && !f.everywhere}
	selector, err := labels.Parse(f.selector)
	if err != nil {
		return nil, selection, fmt.Errorf("--selector: %w", err)
	}
	cfg, namespace, err := f.cluster.connect()
	if err != nil {
		return nil, selection, err
	}
	if selection.Selector = selector; !f.everywhere {
		selection.Namespace = namespace
	}
	return cfg, selection, nil
}

// discover is connect for a command that needs only the cluster's kinds.
func (f *selectionFlags) discover(targets []string) (*served.Catalog, lookup.Selection, error) {
	cfg, selection, err := f.connect(targets)
	if err != nil {
		return nil, selection, err
	}
	catalog, err := served.Discover(cfg)
	return catalog, selection, err
}

// checkMeant refuses a command line that would act on many objects without saying so.
func (f *selectionFlags) checkMeant(targets []string, all bool) error {
	if (lookup.Selection{Targets: targets}).Many() && !all && f.selector == "" {
		return errors.New("name an object as TYPE/NAME, or pass --all or --selector")
	}
	return nil
}
