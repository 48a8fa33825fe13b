package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/graft-k8s/graft/internal/command/approve"
	"github.com/graft-k8s/graft/internal/command/lookup"
	"github.com/graft-k8s/graft/internal/command/termtext"
)

type approveFlags struct {
	selectionFlags
	digests          []string
	all, yes, dryRun bool
}

func approveCommand() *cobra.Command {
	var f approveFlags
	cmd := &cobra.Command{
		Use:   "approve [TYPE[/NAME]...]",
		Short: "Show the plans that wait under approvalPolicy: Manual, and approve them",
		Long: `An approval is for the plan that is shown, once. If the plan changes before it is applied, it needs another.
TYPE is a kind as kubectl takes it, or a Terraform type. Approving takes the right to patch the objects' status.`,
		Example: `  # Review one plan, and answer on the terminal
  graft approve vault_mount/kv -n team-a

  # Approve the plan that was reviewed earlier, from a script
  graft approve vault_mount/kv -n team-a --digest x3k7q2m5v6w4z2a7b3c5d6e4fg

  # Review all that wait in a namespace
  graft approve --all -n team-a`,
		RunE: func(cmd *cobra.Command, targets []string) error {
			chosen, err := f.choose(cmd, targets)
			if err != nil {
				return err
			}
			return f.approve(cmd, chosen)
		},
	}
	f.bind(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.digests, "digest", nil, "approve the plan with this `digest` without asking, and no other (repeatable)")
	flags.BoolVar(&f.all, "all", false, "take every object whose plan waits")
	flags.BoolVarP(&f.yes, "yes", "y", false, "approve whatever is shown without asking")
	flags.BoolVar(&f.dryRun, "dry-run", false, "only show the plans")
	return cmd
}

func (f *approveFlags) choose(cmd *cobra.Command, targets []string) ([]lookup.Object, error) {
	if err := f.checkMeant(targets, f.all); err != nil {
		return nil, err
	}
	catalog, selection, err := f.discover(targets)
	if err != nil {
		return nil, err
	}
	query, err := lookup.NewQuery(cmd.Context(), catalog, selection)
	if err != nil {
		return nil, err
	}
	found, err := query.Get(cmd.Context())
	if err != nil {
		return nil, err
	}
	return approve.Choose(found.Objects, f.digests)
}

func (f *approveFlags) approve(cmd *cobra.Command, chosen []lookup.Object) error {
	out, p := cmd.OutOrStdout(), &termtext.Printer{Coloured: coloured()}
	if len(chosen) == 0 {
		fmt.Fprintln(out, "No plan waits for approval.")
		return nil
	}
	for _, obj := range chosen {
		approve.Show(p, obj)
	}
	fmt.Fprint(out, p.String())
	switch {
	case f.dryRun:
		return nil
	case f.yes || len(f.digests) > 0:
	case !term.IsTerminal(int(os.Stdin.Fd())):
		return errors.New("nothing was approved, as there is no terminal to ask on; pass --digest, or --yes")
	case !confirmed(cmd, "Approve what is shown above?"):
		return errors.New("nothing was approved")
	}
	var errs []error
	for _, obj := range chosen {
		if err := approve.Approve(cmd.Context(), obj); err != nil {
			errs = append(errs, err)
		} else {
			fmt.Fprintf(out, "%s: approved\n", obj)
		}
	}
	return errors.Join(errs...)
}
