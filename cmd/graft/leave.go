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
provider's objects, and the annotations that link the objects to their records. A record that may be the
only trace of a resource is kept and listed. Leave changes no resource, and refuses to run while graft still
serves the provider.`,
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
			fmt.Fprint(cmd.OutOrStdout(), "\nThese records are kept, as no object refers to their resources:\n")
			return printRecords(cmd.OutOrStdout(), left.Kept)
		},
	}
	source.bind(cmd)
	cluster.bind(cmd)
	return cmd
}
