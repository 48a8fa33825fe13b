package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graft-k8s/graft/internal/command/scaffold"
	"github.com/graft-k8s/graft/internal/command/termtext"
	"github.com/graft-k8s/graft/internal/terraform/install"
)

func initCommand() *cobra.Command {
	var o scaffold.Options
	cmd := &cobra.Command{
		Use:   "init [PROVIDER]",
		Short: "Install a provider or a module, and write graft.yaml and graft.lock",
		Long: `Init installs a provider from its registry or a mirror, verifies its checksums and signature, and writes
graft.yaml and graft.lock. PROVIDER is a registry address, [host/]namespace/type, or the path of a binary.
Without PROVIDER, init installs the provider or module that the existing graft.yaml names, and writes the
lock if there is none.

With --module, it turns a Terraform module into a kind, and keeps a copy of the module and of all modules
that it calls in graft.modules/. Run it again after you change the module, and it adds a new revision to the
lock.`,
		Example: `  # The newest release of a provider
  graft init hashicorp/vault

  # Some types of a provider, under your own domain
  graft init hashicorp/aws --version '~> 6.46' --include 'aws_iam_*' --domain example.org

  # A module as a kind
  graft init --module terraform-aws-modules/sqs/aws --version 5.2.1 --kind Queue
  graft init --module ./modules/network --kind Network --config network/graft.yaml

  # Keep the API of an Upjet provider
  graft init --from-upjet provider-vault

  # With no network
  graft init hashicorp/random --mirror /srv/providers

  # Also lock the checksums for the platform of the cluster's nodes
  graft init --platform linux_arm64`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				if o.Provider != "" {
					return errors.New("name the provider once, as an argument or with --provider")
				}
				o.Provider = args[0]
			}
			result, err := scaffold.Init(cmd.Context(), o)
			if err != nil {
				return err
			}
			if result.Project.Module != nil {
				printModuleInit(cmd, result)
			} else {
				printInit(cmd, result)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.Var(once(&o.ConfigFile), "config", "path of the graft.yaml `file` (default: ./graft.yaml)")
	flags.Var(once(&o.Provider), "provider", "the provider's `address` or binary, in place of the argument")
	flags.Var(once(&o.Module), "module", "a module's `source`: a folder, a registry address, a Git URL or an archive")
	flags.StringVar(&o.Kind, "kind", "", "`name` of the module's kind, such as Network")
	flags.StringVar(&o.Version, "version", "", "`version` or constraint (default: the newest release)")
	flags.StringVar(&o.Mirror, "mirror", "", "install from this `mirror`, a folder or a URL, instead of the registry")
	flags.StringArrayVar(&o.Include, "include", nil, "serve only the types that match this `glob`; repeatable")
	flags.StringVar(&o.Domain, "domain", "", "`domain` at the end of every API group (default: graft.dev)")
	flags.StringVar(&o.Scope, "scope", "", "`scope` of the kinds: Namespaced (the default), Cluster or Both")
	flags.StringVar(&o.FromUpjet, "from-upjet", "", "derive the configuration from an Upjet provider's checkout or CRDs in this `folder`")
	flags.StringArrayVar(&o.Platforms, "platform", nil,
		"also download the provider for this `os_arch`, and add its checksums to the lock; repeatable")
	flags.BoolVar(&o.Relock, "relock", false,
		"ignore the existing lock, and take the newest release that graft.yaml allows")
	flags.BoolVar(&o.AllowUnsigned, "allow-unsigned", false, "accept a release for which the registry has no signing key")
	return cmd
}

func printInitWarnings(cmd *cobra.Command, r *scaffold.Result) {
	for _, warning := range r.Warnings {
		cmd.PrintErrln("warning:", warning)
	}
}

func printInit(cmd *cobra.Command, r *scaffold.Result) {
	printInitWarnings(cmd, r)
	out := cmd.OutOrStdout()
	fmt.Fprint(out, r.Report)
	if r.Lock != nil {
		signed := "not signed"
		if r.Lock.SignedBy != "" {
			signed = "signed by " + r.Lock.SignedBy
		}
		fmt.Fprintf(out, "Installed %s %s (%s).\n", r.Lock.Source, r.Lock.Version, signed)
	}
	if len(r.Files) > 0 {
		fmt.Fprintf(out, "Wrote %s.\n", strings.Join(r.Files, " and "))
	}
	fmt.Fprintf(out, "Kinds: %d. Try them with `graft dev`, or ship them with `graft package`.\n", len(r.Project.API.Kinds))
}

func printModuleInit(cmd *cobra.Command, r *scaffold.Result) {
	printInitWarnings(cmd, r)
	out := cmd.OutOrStdout()
	installed, k := r.Project.Module, r.Project.API.Module()
	current, last := installed.Lock.Revisions[0], len(r.Files)-1
	source := strings.TrimSpace(install.DisplaySource(current.Sources[0].Source) + " " + current.Sources[0].Version)
	fmt.Fprintf(out, "Locked %s as revision %s.\n", source, current.ID)
	fmt.Fprintf(out, "Wrote %s and %s.\n", strings.Join(r.Files[:last], ", "), r.Files[last])
	fmt.Fprintf(out, "Kind: %s.%s, with %s and %s.\n", k.Kind, k.Group,
		termtext.Count(len(k.Reconcile.Tree().Fields), "variable"), termtext.Count(len(k.Tree().Fields), "output"))
	var sources []string
	for _, p := range installed.Tree.Providers {
		sources = append(sources, p.Source)
	}
	if len(sources) > 0 {
		slices.Sort(sources)
		fmt.Fprintf(out, "Providers that it needs: %s.\n", strings.Join(slices.Compact(sources), ", "))
	}
}
