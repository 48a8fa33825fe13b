package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/graft-k8s/graft/internal/command/generate"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/output"
)

type generateFlags struct {
	project       projectFlags
	out           string
	verify, prune bool
	more          generate.Options
}

func generateCommand() *cobra.Command {
	var f generateFlags
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Write the CRDs of a provider or module, and optionally examples, API docs and Go packages",
		Long: `Generate writes one CRD for each kind to DIR/crds/<group>_<plural>.yaml, where DIR is the folder given by
--out.

The same input always gives the same bytes. A run that fails writes nothing, and a file whose content is
unchanged is not touched.`,
		Example: `  # Every resource type of a provider
  graft generate --provider ./terraform-provider-vault --out package

  # Some types, from a schema file
  tofu providers schema -json > schema.json
  graft generate --schema schema.json --include 'aws_iam_*' --out package

  # With examples, an API reference and Go types, described by the provider's own docs
  graft generate --examples --reference --go --provider-docs ../terraform-provider-aws

  # In CI: fail if the committed files are not what graft.yaml gives
  graft generate --out package --verify --prune`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.project.bind(cmd)
	f.project.bindSchema(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", ".", "the `folder` to write to, called DIR here")
	flags.BoolVar(&f.verify, "verify", false, "write nothing, and exit 1 with a diff if any file is out of date")
	flags.BoolVar(&f.prune, "prune", false, "remove the provider's CRD files that an earlier run wrote and this one does not")
	flags.BoolVar(&f.more.Examples, "examples", false,
		"also write an example manifest for each kind to DIR/examples/<group>/<kind>.yaml")
	flags.BoolVar(&f.more.Reference, "reference", false,
		"also write an API reference to DIR/reference: a README.md, and a Markdown page for each kind with "+
			"every field of each served version")
	flags.BoolVar(&f.more.Go, "go", false,
		"also write Go types, controllers and a main package to DIR/apis, DIR/controller and DIR/cmd/provider")
	flags.StringVar(&f.more.ImportPath, "go-import-path", "",
		"with --go, the Go import `path` of DIR (default: from the go.mod in or above it)")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	return cmd
}

func (f *generateFlags) run(cmd *cobra.Command) error {
	p, err := f.project.load(cmd)
	if err != nil {
		return err
	}
	files := output.New()
	if f.verify {
		files = output.NewVerifier()
	}
	defer files.Discard()
	if err := f.stageCRDs(cmd, p, files); err != nil {
		return err
	}
	if err := generate.Stage(cmd.Context(), p, files, f.out, f.more); err != nil {
		return err
	}
	result, err := files.Commit()
	if stale, ok := errors.AsType[*output.StaleError](err); ok {
		_, _ = fmt.Fprint(cmd.OutOrStdout(), stale.Diff)
	}
	if err != nil {
		return err
	}
	cmd.PrintErrf("%s: %d written, %d unchanged, %d removed\n", f.out, result.Written, result.Unchanged, result.Removed)
	return nil
}

func (f *generateFlags) stageCRDs(cmd *cobra.Command, p *project.Project, files *output.Set) error {
	dir := filepath.Join(f.out, "crds")
	if err := p.WriteCRDs(cmd.Context(), files, dir); err != nil {
		return err
	}
	leftovers, err := p.LeftoverCRDs(files, dir)
	if err != nil || len(leftovers) == 0 {
		return err
	}
	if !f.prune {
		cmd.PrintErrf("warning: CRD files left from an earlier run: %d, such as %s; --prune removes them\n", len(leftovers), leftovers[0])
		return nil
	}
	for _, path := range leftovers {
		if err := files.Remove(path); err != nil {
			return err
		}
	}
	return nil
}
