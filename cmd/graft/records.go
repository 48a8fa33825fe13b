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
		Short: "List and repair the records that hold the resources' state",
		Long: `Each object has a record: a Secret in graft's namespace that holds the Terraform state of its resource. A
record can outlive its object, for example when the object is deleted and its resource is kept. Such a
record may be the only trace of a resource that still exists. These commands list records, give them to
objects, move them and delete them.`,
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
		Use:   "list",
		Short: "List the records, without secret values",
		Long: `List shows each record with its object and its resource's ID. The STANDING column says what the record
holds:

- 'Owned': the resource of an existing object.
- 'Released': a resource that was kept when its object was deleted. A new object of the same name takes it
  back.
- 'SetAside': the state of a resource that the provider no longer finds. graft checks it less and less
  often, and deletes the record after 30 days without a sign of the resource.
- 'Returned': a resource that was set aside but exists after all, and that no object manages.
- 'Stray': a resource that its object gave up for another, or one from a create that finished after another
  had begun.
- 'NoObject': the resource of an object that was removed without graft handling the deletion.
- 'OtherToken': as 'NoObject', but a new object now has the same name.
- 'Unreadable': a record that is damaged, or that a newer graft wrote.`,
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
	cmd.Flags().BoolVar(&orphans, "orphans", false,
		"list only the records that no object owns, which is all but the 'Owned' ones")
	cmd.Flags().StringVarP(&format, "output", "o", "text", "output `format`: text, json or name")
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
		Long: `Move takes the records of all providers from --namespace to another namespace, which it creates if needed.
Stop graft first, and start it with the new --namespace afterwards. If the move is interrupted, run it
again. Afterwards, delete the ValidatingWebhookConfiguration that graft made for the old namespace, which no
longer gets answers.`,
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
	cmd.Flags().StringVar(&to, "to", "", "`namespace` to move the records to")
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
	cmd := recordCommand("claim", "Give a record, and with it the resource, to an object", "claimed", claim)
	cmd.Long = `Claim gives a record to the object that now has the name in the record, or with --to to another object. A
record whose standing is 'SetAside', 'Returned' or 'Stray' becomes 'Released', if there is no other record
for that name.`
	cmd.Flags().StringVar(&to, "to", "",
		"give one record that no object owns to the object `NAMESPACE/NAME` of the same kind, which need not "+
			"exist yet")
	cmd.PreRunE = func(cmd *cobra.Command, names []string) error {
		if cmd.Flags().Changed("to") && (to == "" || len(names) > 1) {
			return errors.New("--to takes an object's name, and only one record")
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
