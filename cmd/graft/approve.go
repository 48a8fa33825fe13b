package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/served"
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
		Short: "Review and approve the changes that wait for manual approval",
		Long: `With 'approvalPolicy: Manual', each change to a resource waits until somebody approves its plan.
Approve shows the plans that wait for approval, and asks whether graft may apply them. An approval
covers only the plan that is shown, and only once. If the plan changes before it is applied, it needs
a new approval. A replacement is shown together with what it does to other objects of the namespace,
and the approval covers those too.

TYPE is a Terraform type, such as vault_mount or data.vault_policy_document, or a kind as kubectl
takes it, such as 'mount'. To approve, you need permission to patch the objects' status.`,
		Example: `  # Review one plan, and answer on the terminal
  graft approve vault_mount/kv -n team-a

  # Approve the plan that was reviewed earlier, from a script
  graft approve vault_mount/kv -n team-a --digest x3k7q2m5v6w4z2a7b3c5d6e4fg

  # Review all plans that wait in a namespace
  graft approve --all -n team-a`,
		RunE: func(cmd *cobra.Command, targets []string) error {
			if err := f.checkMeant(targets, f.all); err != nil {
				return err
			}
			catalog, selection, err := f.discover(targets)
			if err != nil {
				return err
			}
			chosen, err := f.choose(cmd, catalog, selection)
			if err != nil {
				return err
			}
			return f.approve(cmd, catalog, chosen)
		},
	}
	f.bind(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.digests, "digest", nil,
		"approve only the plan with this `digest`, as shown in status.plan, without asking; repeatable")
	flags.BoolVar(&f.all, "all", false, "select every object that has a plan waiting for approval")
	flags.BoolVarP(&f.yes, "yes", "y", false,
		"approve all plans that are shown without asking; without a terminal, pass this or --digest")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the plans, and approve nothing")
	return cmd
}

func (f *approveFlags) choose(cmd *cobra.Command, catalog *served.Catalog, selection lookup.Selection) ([]lookup.Object, error) {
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

func (f *approveFlags) approve(cmd *cobra.Command, catalog *served.Catalog, chosen []lookup.Object) error {
	out, p := cmd.OutOrStdout(), &termtext.Printer{Coloured: coloured()}
	if len(chosen) == 0 {
		fmt.Fprintln(out, "No plan waits for approval.")
		return nil
	}
	affected := make([]*approve.Affected, len(chosen))
	for i, obj := range chosen {
		affected[i] = approve.ReadAffected(cmd.Context(), catalog, obj.Object)
		approve.Show(p, obj)
		affected[i].Show(p)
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
	answered := map[managed.Dependency]bool{}
	done := func(object, how string) { fmt.Fprintf(out, "%s: %s\n", object, how) }
	// The objects that follow a replacement go first, so that it finds them all willing.
	for _, a := range affected {
		errs = append(errs, a.Agree(cmd.Context(), answered, done))
	}
	for _, obj := range chosen {
		if answered[obj.ID()] || !managed.AwaitsApproval(obj.Object) {
			continue
		}
		if err := approve.Approve(cmd.Context(), obj); err != nil {
			errs = append(errs, err)
		} else {
			done(obj.String(), "approved")
		}
	}
	return errors.Join(errs...)
}
