package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/api/served"
	"github.com/graft-k8s/graft/internal/crd/migrate"
)

func migrateCommand() *cobra.Command {
	var (
		cluster clusterFlags
		o       migrate.Options
	)
	cmd := &cobra.Command{
		Use:   "migrate [CRD...]",
		Short: "Rewrite stored objects in the storage version, so that old API versions can be removed",
		Long: `Migrate rewrites every object of a CRD in its storage version, and then removes the other versions from
status.storedVersions. Give each CRD by its name or by a glob. The default is every kind that graft serves
in the cluster.

You can stop it at any point, and it carries on when you run it again. Keep graft running meanwhile, as its
webhook converts the objects.`,
		Example: `  # Try it first, and then migrate all of graft's kinds
  graft migrate --dry-run
  graft migrate

  # Some CRDs, which need not be graft's
  graft migrate '*.vault.m.graft.dev' widgets.example.org`,
		RunE: func(cmd *cobra.Command, globs []string) error {
			if o.PageSize < 1 || o.Parallel < 1 {
				return errors.New("--page-size and --parallel must be at least 1")
			}
			cfg, _, err := cluster.connect()
			if err != nil {
				return err
			}
			migrator, err := migrate.New(cfg, o)
			if err != nil {
				return err
			}
			var names []string
			if len(globs) == 0 {
				names, err = servedCRDs(cmd.Context(), cfg)
			} else {
				names, err = migrator.Select(cmd.Context(), globs)
			}
			if err != nil {
				return err
			}
			return migrateEach(cmd, migrator, names, o.DryRun)
		},
	}
	cluster.bind(cmd)
	flags := cmd.Flags()
	// All namespaces are migrated, or the old version could not go.
	_ = flags.MarkHidden("namespace")
	flags.BoolVar(&o.DryRun, "dry-run", false, "have the API server convert and admit every write, but store none")
	flags.Int64Var(&o.PageSize, "page-size", migrate.DefaultPageSize,
		"how many objects to list at a time; progress is saved after each page")
	flags.IntVar(&o.Parallel, "parallel", migrate.DefaultParallel, "how many objects to write at once")
	return cmd
}

// servedCRDs returns the names of the CRDs of graft's kinds.
func servedCRDs(ctx context.Context, cfg *rest.Config) (names []string, err error) {
	catalog, err := served.Discover(cfg)
	if err == nil {
		err = catalog.Identify(ctx)
	}
	if err != nil {
		return nil, err
	}
	for _, k := range catalog.Where(func(*served.Kind) bool { return true }) {
		names = append(names, k.String())
	}
	return names, nil
}

func migrateEach(cmd *cobra.Command, migrator *migrate.Migrator, names []string, dryRun bool) error {
	rewrote, can := "rewrote", "can now"
	if dryRun {
		rewrote, can = "would rewrite", "could then"
	}
	var errs []error
	current := 0
	for _, name := range names {
		switch result, err := migrator.Migrate(cmd.Context(), name); {
		case cmd.Context().Err() != nil:
			return errors.New("interrupted; run the command again to carry on")
		case err != nil:
			errs = append(errs, err)
		case len(result.Retired)+result.Objects == 0:
			current++
		case len(result.Retired) == 0:
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %s %d objects whose managed fields named a version that is not served\n", name, rewrote, result.Objects)
		default:
			resumed := ""
			if result.Resumed > 0 {
				resumed = fmt.Sprintf(" (%d in an earlier run)", result.Resumed)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %s %d objects as %s%s; %s %s be removed\n",
				name, rewrote, result.Objects, result.Storage, resumed, strings.Join(result.Retired, ", "), can)
		}
	}
	if current > 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "%d of %d CRDs needed no migration\n", current, len(names))
	}
	return errors.Join(errs...)
}
