package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/command/approve"
	"github.com/graft-k8s/graft/internal/command/lookup"
	"github.com/graft-k8s/graft/internal/command/rescue"
	"github.com/graft-k8s/graft/internal/command/termtext"
)

var answerHelp = map[managed.Resolution]string{
	managed.Adopt:   "make the object stand for the resource that its external name names",
	managed.Create:  "state that no resource exists, so that one is created",
	managed.Accept:  "keep the recorded resource as it is, under the object's present settings",
	managed.Replace: "destroy the resource and create another, this once; also for a healthy object, if it is named",
	managed.Destroy: "destroy a resource although others still depend on it; with --replace, whatever they say",
	managed.Forget:  "let an object that is being deleted go, and leave any resource as it is",
}

func resolveCommand() *cobra.Command {
	var (
		selection  selectionFlags
		request    rescue.Request
		all, yes   bool
		candidates candidateFlags
	)
	cmd := &cobra.Command{
		Use:   "resolve [TYPE[/NAME]...] --adopt|--create|--accept|--replace [--destroy]|--destroy|--forget|--candidates",
		Short: "Answer objects that have stopped for a person's decision",
		Long: `graft stops an object where going on could duplicate or destroy a resource. Its Synced condition
says what happened and which answers fit. The running controller carries the answer out.`,
		Example: `  # graft was killed during a create, and the resource is there
  graft resolve vpcs.ec2.aws.m.graft.dev/main -n network --adopt --external-name vpc-0a1b2c

  # Rotate a password that has leaked
  graft resolve random_password/db -n team-a --replace

  # One resource of a module's object
  graft resolve module.network/main -n team-a --address 'aws_subnet.private[0]' --adopt --external-name subnet-0a1b2c

  # The records are lost: adopt by the external names that the objects have
  graft resolve --all --all-namespaces --adopt`,
		RunE: func(cmd *cobra.Command, targets []string) error {
			if candidates.wanted {
				return candidates.show(cmd, selection.cluster, targets)
			}
			if err := selection.checkMeant(targets, all); err != nil {
				return err
			}
			for answer := range answerHelp {
				if given, _ := cmd.Flags().GetBool(string(answer)); given {
					request.Answer = answer
				}
			}
			if cmd.Flags().Changed(string(managed.Replace)) && cmd.Flags().Changed(string(managed.Destroy)) {
				request.Answer = managed.Replace
				request.Overrides, _ = cmd.Flags().GetBool(string(managed.Destroy))
			}
			cfg, selected, err := selection.connect(targets)
			if err != nil {
				return err
			}
			client, err := rescue.New(cfg)
			if err != nil {
				return err
			}
			request.Selection, request.OnlyNamespaced = selected, false
			if request.Many() && request.Answer == managed.Create && !request.DryRun && !yes {
				if err := confirmCreates(cmd, client, request); err != nil {
					return err
				}
			}
			return answerStops(cmd, client, request)
		},
	}
	selection.bind(cmd)
	flags := cmd.Flags()
	candidates.bind(cmd)
	names := []string{"candidates"}
	for answer, help := range answerHelp {
		flags.Bool(string(answer), false, help)
		names = append(names, string(answer))
	}
	slices.Sort(names)
	cmd.MarkFlagsOneRequired(names...)
	for _, combines := range []managed.Resolution{managed.Replace, managed.Destroy} {
		cmd.MarkFlagsMutuallyExclusive(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == string(combines) })...)
	}
	flags.StringVar(&request.ExternalName, "external-name", "", "with --adopt, the resource's import `ID`")
	flags.StringVar(&request.Address, "address", "", "for a module's object, the `address` of the instance to answer for")
	flags.BoolVar(&all, "all", false, "answer every object that the answer fits")
	flags.BoolVar(&request.DryRun, "dry-run", false, "only list the objects")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask before --create answers many objects")
	return cmd
}

// confirmCreates warns of twins, and on a terminal goes on only at a yes.
func confirmCreates(cmd *cobra.Command, client *rescue.Client, request rescue.Request) error {
	count := 0
	request.DryRun = true
	if err := client.Resolve(cmd.Context(), request, rescue.Report{Done: func(_, _ string) { count++ }}); err != nil || count == 0 {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "This creates a resource for each of %d objects. Any that has one already gets a twin, "+
		"which graft will not know of; --adopt is the answer for those.\n", count)
	if !term.IsTerminal(int(os.Stdin.Fd())) || confirmed(cmd, "Have you checked that none of them exists?") {
		return nil
	}
	return errors.New("no object was answered")
}

func answerStops(cmd *cobra.Command, client *rescue.Client, request rescue.Request) error {
	answered, note := 0, ""
	if request.DryRun {
		note = " (dry run)"
	}
	err := client.Resolve(cmd.Context(), request, rescue.Report{
		Show: func(obj lookup.Object, affected *approve.Affected) {
			p := &termtext.Printer{Coloured: coloured()}
			approve.Show(p, obj)
			affected.Show(p)
			fmt.Fprint(cmd.OutOrStdout(), p.String())
		},
		Done: func(object, how string) {
			answered++
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %s%s\n", object, how, note)
		},
	})
	if err == nil && answered == 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "No object is stopped in a way that --%s resolves.\n", request.Answer)
	}
	return err
}

func rescueClient(cluster *clusterFlags) (*rescue.Client, string, error) {
	cfg, namespace, err := cluster.connect()
	if err != nil {
		return nil, "", err
	}
	client, err := rescue.New(cfg)
	return client, namespace, err
}
