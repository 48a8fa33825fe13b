package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/graft-k8s/graft/internal/api/freeze"
	"github.com/graft-k8s/graft/internal/output"
)

func freezeCommand() *cobra.Command {
	var source projectFlags
	cmd := &cobra.Command{
		Use:   "freeze",
		Short: "Record the current API as released, so that later changes cannot break it",
		Long: `Freeze writes the names of each kind, and the fields of each of its API versions, to graft.frozen/ beside
graft.yaml. Commit that folder. From then on, graft refuses a provider release or a setting that would break
those kinds, and 'graft upgrade' adds a new API version instead.`,
		Example: `  graft freeze && git add graft.frozen`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := source.load(cmd)
			if err != nil {
				return err
			}
			if p.Config.File == "" {
				return errors.New("freeze needs a graft.yaml, beside which it writes graft.frozen/; pass --config, " +
					"or write one with `graft init`")
			}
			return commit(cmd, func(files *output.Set) error { return freeze.Stage(files, p.Config.FrozenDir(), p.API) })
		},
	}
	source.bind(cmd)
	source.bindSchema(cmd)
	return cmd
}
