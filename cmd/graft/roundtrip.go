package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

func roundTripCommand() *cobra.Command {
	var (
		source  projectFlags
		objects int
		seed    uint64
	)
	cmd := &cobra.Command{
		Use:   "roundtrip",
		Short: "Check that conversions between API versions lose nothing",
		Long: `Roundtrip makes random objects of each API version of each kind, and converts them to every other version
and back. It fails if a spec comes back changed, or if a conversion writes a value for which the target
version has no field.`,
		Example: `  graft roundtrip
  graft roundtrip --config graft.yaml --include 'aws_s3_*' --objects 1000 --seed 7`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if objects < 1 {
				return errors.New("--objects must be at least 1")
			}
			p, err := source.load(cmd)
			if err != nil {
				return err
			}
			if err := p.API.CheckRoundTrips(cmd.Context(), seed, objects); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Kinds with several versions: %d. Objects of each version: %d. Nothing was lost.\n", len(p.API.Convertibles()), objects)
			return nil
		},
	}
	source.bind(cmd)
	source.bindSchema(cmd)
	cmd.Flags().IntVar(&objects, "objects", 20, "how many objects to make of each version")
	cmd.Flags().Uint64Var(&seed, "seed", 1, "seed of the random objects; the same seed gives the same objects")
	return cmd
}
