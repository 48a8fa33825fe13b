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
	managed.Adopt: "the resource exists: import it by --external-name, or by the external name that the object " +
		"has",
	managed.Create: "no resource exists: create one; in a module, this or another --adopt also undoes an --adopt " +
		"of the wrong resource",
	managed.Accept: "the resource in the record is the right one: go on managing it with the object's current " +
		"settings",
	managed.Replace: "replace the resource, this once; this also works on a healthy object, if you name it",
	managed.Destroy: "destroy a deleted object's resource, or the old one of a replacement, although others depend " +
		"on it; with --replace, replace it even if its dependants cannot follow",
	managed.Forget: "finish deleting the object without destroying its resource; with --address, leave that one " +
		"resource of a module instead of destroying it",
}

func resolveCommand() *cobra.Command {
	var (
		selection  selectionFlags
		request    rescue.Request
		all, yes   bool
		candidates candidateFlags
	)
	cmd := &cobra.Command{
		Use:   "resolve [TYPE[/NAME]...] ANSWER",
		Short: "Tell graft how to go on with objects that have stopped for a decision",
		Long: `graft stops working on an object when going on could duplicate or destroy a resource. The object's Synced
condition says what happened and which answers fit. Resolve records your answer on the object, and the
running graft carries it out.

ANSWER is one of --adopt, --create, --accept, --replace, --destroy and --forget, or --replace together with
--destroy. If you do not know whether a resource exists, pass --candidates instead. Only that uses the flags
that choose and run a provider.

TYPE is a Terraform type, such as vault_mount or data.vault_policy_document, or a kind as kubectl takes it,
such as 'mount'.`,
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
	flags.StringVar(&request.Address, "address", "",
		"for a module's object, the `address` of the resource in the module that the answer is for")
	flags.BoolVar(&all, "all", false, "give the answer to every stopped object that it fits")
	flags.BoolVar(&request.DryRun, "dry-run", false, "list the objects that would get the answer, and change nothing")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask for confirmation before --create answers several objects")
	return cmd
}

// confirmCreates warns of twins, and on a terminal goes on only at a yes.
func confirmCreates(cmd *cobra.Command, client *rescue.Client, request rescue.Request) error {
	count := 0
	request.DryRun = true
	if err := client.Resolve(cmd.Context(), request, rescue.Report{Done: func(_, _ string) { count++ }}); err != nil || count == 0 {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "This creates a resource for each of %d objects. Any that has one already "+
		"gets a duplicate, which graft will not know of; --adopt is the answer for those.\n", count)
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
