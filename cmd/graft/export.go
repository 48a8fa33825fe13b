package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/graft-k8s/graft/internal/command/exporting"
)

func exportCommand() *cobra.Command {
	var (
		flags transferFlags
		out   string
	)
	cmd := &cobra.Command{
		Use:   "export --out DIR",
		Short: "Write a namespace's resources as a Terraform state and configuration",
		Long: `Export writes terraform.tfstate and main.tf for the objects of one namespace, so that 'tofu plan' finds
nothing to change. Both files hold secrets, so they are readable only by their owner. Export changes nothing
in the cluster, and graft goes on managing the resources.`,
		Example: `  graft export --namespace graft-system --object-namespace team-a --out team-a/`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			w, err := flags.open(cmd)
			if err != nil {
				return err
			}
			defer w.Close()
			report, err := exporting.Run(cmd.Context(), w, out)
			if err != nil {
				return err
			}
			fmt.Fprint(cmd.OutOrStdout(), report.Text("Exported"))
			if len(report.Taken) > 0 {
				fmt.Fprintf(cmd.OutOrStdout(), "The files in %s hold secrets. Before Terraform applies them, "+
					"set spec.managementPolicies to [Observe] on the objects.\n", out)
			}
			return outcome(report)
		},
	}
	flags.bind(cmd)
	cmd.Flags().StringVar(&out, "out", "", "`folder` for terraform.tfstate and main.tf")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}
