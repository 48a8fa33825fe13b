package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/graft-k8s/graft/internal/command/upgrade"
	"github.com/graft-k8s/graft/internal/output"
)

func upgradeCommand() *cobra.Command {
	var (
		o             upgrade.Options
		renames, drop []string
		dryRun        bool
	)
	cmd := &cobra.Command{
		Use:   "upgrade",
		Short: "Move graft.yaml to another release of its provider or module",
		Long: `Upgrade compares the schema of the new provider or module with the kinds that you have released. New
fields are added to the current API version. A kind that would break gets a new API version, and graft
converts between the old one and the new. Upgrade edits graft.yaml and graft.frozen/, and needs no
cluster.

Where only you can decide, such as whether a field was renamed, it prints the question, writes
nothing, and exits with 1. Run it again with --rename or --drop to answer.`,
		Example: `  # See what another release would change
  graft upgrade --to 3.1.2 --dry-run

  # Confirm that a field of the provider's configuration was renamed
  graft upgrade --to ./terraform-provider-helm --rename _provider:registry=registries

  # A module with a renamed variable
  graft upgrade --config queue/graft.yaml --to 6.0.0 --rename module.queue:delay=delay_seconds

  # After changing the provider or a setting in graft.yaml by hand
  graft upgrade`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if o.Answers, err = upgrade.ParseAnswers(renames, drop); err != nil {
				return err
			}
			plan, err := upgrade.Load(cmd.Context(), o)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			fmt.Fprint(out, plan.Report())
			if len(plan.Questions) > 0 {
				return errors.New("nothing is written; run the command again with an answer to each question")
			}
			if dryRun {
				return nil
			}
			if err := commit(cmd, plan.Stage); err != nil {
				return err
			}
			if plan.AddsVersions() {
				fmt.Fprintln(out, "Kinds with several versions need graft's conversion webhook. Once this is deployed, run `graft migrate`.")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.Var(once(&o.ConfigFile), "config", "path of the graft.yaml `file` (default: ./graft.yaml)")
	flags.StringVar(&o.To, "to", "", "the new provider or module, as a `version`, the path of a binary or a source")
	flags.StringVar(&o.Schema, "schema", "", "read the current provider's schema from this `file`")
	flags.StringVar(&o.ToSchema, "to-schema", "", "read the new provider's schema from this `file`")
	flags.StringArrayVar(&renames, "rename", nil,
		"confirm that a field was renamed, as `TYPE:OLD=NEW`, or say that it was not, as TYPE:OLD=; "+
			"repeatable")
	flags.StringArrayVar(&drop, "drop", nil,
		"stop serving this `type`, which the new provider no longer has; delete its objects first; repeatable")
	flags.BoolVar(&o.AllowUnsigned, "allow-unsigned", false, "accept a release for which the registry has no signing key")
	flags.BoolVar(&o.Downgrade, "downgrade", false, "accept a provider that is older than the current one")
	flags.BoolVar(&dryRun, "dry-run", false, "show the report and write nothing")
	return cmd
}

// commit writes all that stage adds, or nothing.
func commit(cmd *cobra.Command, stage func(*output.Set) error) error {
	files := output.New()
	defer files.Discard()
	if err := stage(files); err != nil {
		return err
	}
	result, err := files.Commit()
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "Files: %d written, %d removed, %d unchanged.\n", result.Written, result.Removed, result.Unchanged)
	}
	return err
}
