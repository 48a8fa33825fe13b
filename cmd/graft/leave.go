package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func leaveCommand() *cobra.Command {
	var (
		source  projectFlags
		cluster clusterFlags
	)
	cmd := &cobra.Command{
		Use:   "leave",
		Short: "Remove graft's finalizers and records after a switch back to Upjet",
		Long: `Leave is the last step of going back to an Upjet provider. It removes graft's finalizers, the records of the
provider's objects, and the annotations that tie the objects to those. It keeps and lists each record that may be all
that is left of a resource. It changes no resource, and refuses while graft still serves the provider.`,
		Example: "  graft leave --namespace crossplane-system",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := source.load(cmd)
			if err != nil {
				return err
			}
			client, namespace, err := rescueClient(&cluster)
			if err != nil {
				return err
			}
			left, err := client.Leave(cmd.Context(), namespace, p.API)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Records deleted: %d. graft's finalizers are removed.\n", left.Deleted)
			if len(left.Kept) == 0 {
				return nil
			}
			fmt.Fprint(cmd.OutOrStdout(), "\nThese records stay, as no object tells of their resources:\n")
			return printRecords(cmd.OutOrStdout(), left.Kept)
		},
	}
	source.bind(cmd)
	cluster.bind(cmd)
	return cmd
}
