package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/graft-k8s/graft/internal/command/rescue"
)

func recordsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "records",
		Short: "List state records, and deal with those that have no object",
		Long: `Each object has a record in graft's namespace that holds its resource's state. An object that leaves its
resource leaves its record too, and a state that reads no longer find is set aside: either may be all that is
left of a resource that still exists.`,
		Example: "  graft records list --orphans --namespace graft-system",
	}
	cmd.AddCommand(
		listRecordsCommand(),
		moveRecordsCommand(),
		claimRecordCommand(),
		recordCommand("delete", "Delete a record that no object owns; its resource stays as it is", "deleted", (*rescue.Client).Delete),
	)
	return cmd
}

func listRecordsCommand() *cobra.Command {
	var (
		cluster clusterFlags
		orphans bool
		format  string
	)
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the records, with no secret values",
		Example: "  graft records list --orphans -o json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !slices.Contains([]string{"text", "json", "name"}, format) {
				return fmt.Errorf("-o takes text, json or name, not %q", format)
			}
			client, namespace, err := rescueClient(&cluster)
			if err != nil {
				return err
			}
			records, err := client.Records(cmd.Context(), namespace)
			if err != nil {
				return err
			}
			if len(records) == 0 && format == "text" {
				fmt.Fprintf(cmd.ErrOrStderr(), "Namespace %s has no records. Name graft's own with --namespace.\n", namespace)
				return nil
			}
			records = slices.DeleteFunc(records, func(s rescue.Summary) bool { return orphans && s.Standing == rescue.Owned })
			if format == "json" {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(records)
			}
			if format == "name" {
				for _, s := range records {
					fmt.Fprintln(cmd.OutOrStdout(), s.Name)
				}
				return nil
			}
			if len(records) == 0 {
				fmt.Fprintf(cmd.ErrOrStderr(), "Every record in namespace %s has its object.\n", namespace)
				return nil
			}
			return printRecords(cmd.OutOrStdout(), records)
		},
	}
	cluster.bind(cmd)
	cmd.Flags().BoolVar(&orphans, "orphans", false, "list only the records that no object owns")
	cmd.Flags().StringVarP(&format, "output", "o", "text", "`format`: text, json or name")
	return cmd
}

func printRecords(out io.Writer, records []rescue.Summary) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "NAME\tSTANDING\tTYPE\tOBJECT\tPHASE\tEXTERNAL-NAME\tID")
	for _, s := range records {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%q\t%q\n", s.Name, s.Standing, cmp.Or(s.TerraformName, "-"),
			cmp.Or(s.Error, strings.TrimSpace(s.Object.String()+" "+s.Address)), cmp.Or(s.Phase, "-"), s.ExternalName, s.ID)
	}
	return table.Flush()
}

func moveRecordsCommand() *cobra.Command {
	var (
		cluster clusterFlags
		to      string
	)
	cmd := &cobra.Command{
		Use:   "move --to NAMESPACE",
		Short: "Move all records to another namespace, also out of one that is being deleted",
		Long: `Move takes the records of all providers from --namespace to another, which it creates if need be.
Stop graft first, and start it with the new --namespace afterwards. If the move is cut short, run it again.`,
		Example: "  graft records move --namespace graft-system --to platform",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if to == "" {
				return errors.New("name the new namespace with --to")
			}
			client, from, err := rescueClient(&cluster)
			if err != nil {
				return err
			}
			moved, err := client.Move(cmd.Context(), from, to)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Records moved: %d. Start graft with --namespace %s.\n", moved, to)
			}
			return err
		},
	}
	cluster.bind(cmd)
	cmd.Flags().StringVar(&to, "to", "", "the `namespace` that is to hold the records")
	return cmd
}

func claimRecordCommand() *cobra.Command {
	var to string
	claim := func(c *rescue.Client, ctx context.Context, namespace, name string) error {
		if to == "" {
			return c.Claim(ctx, namespace, name)
		}
		return c.Give(ctx, namespace, name, to)
	}
	cmd := recordCommand("claim", "Give a record, and its resource, to the object that has its name now, or to another", "claimed", claim)
	cmd.Flags().StringVar(&to, "to", "", "give one record to the object `NAMESPACE/NAME` of the same kind, which need not exist yet")
	cmd.PreRunE = func(cmd *cobra.Command, names []string) error {
		if cmd.Flags().Changed("to") && (to == "" || len(names) > 1) {
			return errors.New("--to takes an object's name, and goes with one record")
		}
		return nil
	}
	return cmd
}

func recordCommand(verb, short, done string, act func(c *rescue.Client, ctx context.Context, namespace, name string) error) *cobra.Command {
	var cluster clusterFlags
	cmd := &cobra.Command{
		Use:     verb + " RECORD...",
		Short:   short,
		Example: "  graft records " + verb + " graft-record-5f1c09e2… --namespace graft-system",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			client, namespace, err := rescueClient(&cluster)
			if err != nil {
				return err
			}
			var errs []error
			for _, name := range names {
				if err := act(client, cmd.Context(), namespace, name); err != nil {
					errs = append(errs, fmt.Errorf("%s: %w", name, err))
				} else {
					fmt.Fprintln(cmd.OutOrStdout(), name, done)
				}
			}
			return errors.Join(errs...)
		},
	}
	cluster.bind(cmd)
	return cmd
}
