package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graft-k8s/graft/internal/command/importing"
	"github.com/graft-k8s/graft/internal/command/importing/root"
	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/terraform/statefile"
	"github.com/graft-k8s/graft/internal/textfile"
)

// maxImportID is far above any ID, even one that holds a key.
const maxImportID = 1 << 20

type importFlags struct {
	transferFlags
	importing.Options
	state     string
	name      string
	root      root.Options
	discovery importing.Discovery
}

// importSource is one of the ways to import, with its input read.
type importSource func(context.Context, *transfer.Workspace) (*importing.Report, error)

func importCommand() *cobra.Command {
	var f importFlags
	cmd := &cobra.Command{
		Use:   "import (--state FILE [--source DIR] | TYPE ID | --discover GLOB) --out DIR",
		Short: "Import existing resources from a Terraform state, by ID, or by listing them",
		Long: `Import brings existing resources under graft's management. For each resource, it stores the state as a
record in the cluster, puts any sensitive inputs in a Secret, and writes a manifest that holds no secrets.
graft starts to manage the resource when you apply that manifest.

Import changes no resource. The providers run on this machine, with the provider configurations that are in
the cluster.

A state must have format 4, which Terraform 0.12 and later write, in UTF-8 or UTF-16. It may be up to 512
MiB, with addresses of up to 64 KiB.`,
		Example: `  # A whole state. The removed blocks that make Terraform forget the resources go to standard output.
  tofu state pull | graft import --state - --source . --namespace graft-system --object-namespace team-a --out team-a/

  # One resource. With '-' as the ID, it is read from standard input.
  graft import aws_vpc vpc-0a1b2c --name main --out network/

  # Every resource that the provider can list, as manifests that only observe
  graft import --discover 'aws_iam_*' --out iam/`,
		RunE: func(cmd *cobra.Command, args []string) error {
			source, err := f.choose(cmd, args)
			if err != nil {
				return err
			}
			w, err := f.open(cmd)
			if err != nil {
				return err
			}
			defer w.Close()
			report, err := source(cmd.Context(), w)
			if err != nil {
				return err
			}
			return f.print(cmd, report)
		},
	}
	f.bind(cmd)
	flags := cmd.Flags()
	flags.Lookup("include").Usage = "with --state, import only the types or addresses that match this `glob`, " +
		"such as 'vault_*', 'module.db' or 'aws_subnet.a[0]'; repeatable; import " +
		"a resource before those that depend on it"
	flags.StringVar(&f.state, "state", "",
		"Terraform or OpenTofu state `file`, or '-' for standard input; for a remote or encrypted state, pipe "+
			"in 'tofu state pull'")
	flags.StringVar(&f.root.Dir, "source", "",
		"with --state, the `folder` of its Terraform configuration, so that the manifests hold what was "+
			"configured; without it, graft works from the state alone")
	flags.StringArrayVar(&f.root.VarFiles, "var-file", nil,
		"with --source, a `file` of variables, as for 'tofu plan'; repeatable")
	flags.StringArrayVar(&f.root.Vars, "var", nil, "with --source, a variable as `name=value`; repeatable")
	flags.StringVar(&f.name, "name", "", "with TYPE ID, the object's `name` (default: the resource's)")
	flags.StringArrayVar(&f.discovery.Types, "discover", nil,
		"have the provider list the resources of the types that match this `glob`, and import them; "+
			"repeatable")
	flags.StringToStringVar(&f.discovery.Where, "where", nil,
		"with --discover, an argument for the provider's list call as `name=value`, such as region=eu-west-1")
	flags.BoolVar(&f.discovery.Manage, "manage", false,
		"with --discover, write manifests that let graft change and destroy the resources, and not only "+
			"observe them")
	flags.StringArrayVar(&f.Configs, "provider-config", nil,
		"`name` of the provider configuration to use, or BLOCK=NAME for one provider block, such as "+
			"aws.west=prod; repeatable")
	flags.StringVar(&f.Out, "out", "", "`folder` for the manifests, one file each")
	flags.BoolVar(&f.DryRun, "dry-run", false, "say what would be imported, and write nothing")
	return cmd
}

// choose reads the input before anything is started, so that a bad one is refused at once.
func (f *importFlags) choose(cmd *cobra.Command, args []string) (importSource, error) {
	fromState, discovers := f.state != "", len(f.discovery.Types) > 0
	switch {
	case fromState && discovers, (fromState || discovers) != (len(args) == 0), len(args) != 0 && len(args) != 2:
		return nil, errors.New("give one of --state FILE, TYPE ID and --discover GLOB")
	case f.root.Dir != "" && !fromState:
		return nil, errors.New("--source is for --state")
	case f.root.Dir == "" && len(f.root.VarFiles)+len(f.root.Vars) > 0:
		return nil, errors.New("--var-file and --var are for --source")
	case f.name != "" && len(args) == 0:
		return nil, errors.New("--name is for TYPE ID")
	case !discovers && (f.discovery.Manage || len(f.discovery.Where) > 0):
		return nil, errors.New("--manage and --where are for --discover")
	case f.Out == "" && !f.DryRun:
		return nil, errors.New("name a folder for the manifests with --out")
	case fromState:
		return f.fromState(cmd.InOrStdin())
	case discovers:
		return func(ctx context.Context, w *transfer.Workspace) (*importing.Report, error) {
			return importing.Discover(ctx, w, f.discovery, f.Options)
		}, nil
	}
	return f.byID(cmd.InOrStdin(), args[0], args[1])
}

func (f *importFlags) fromState(stdin io.Reader) (importSource, error) {
	state, err := f.readState(stdin)
	if err == nil && f.root.Dir != "" {
		f.Source, err = root.Load(f.root)
	}
	// Here the globs pick from the state, and may be addresses.
	include := f.source.Include
	f.source.Include = nil
	return func(ctx context.Context, w *transfer.Workspace) (*importing.Report, error) {
		return importing.FromState(ctx, w, state, include, f.Options)
	}, err
}

func (f *importFlags) readState(stdin io.Reader) (*statefile.State, error) {
	if f.state == "-" {
		return statefile.Load("standard input", stdin)
	}
	return statefile.LoadFile(f.state)
}

func (f *importFlags) byID(stdin io.Reader, terraformName, id string) (importSource, error) {
	one := importing.One{TerraformName: terraformName, ID: id, SecretID: id == "-", Name: f.name}
	if one.SecretID {
		text, err := io.ReadAll(io.LimitReader(textfile.NewReader(stdin), maxImportID+1))
		if err != nil {
			return nil, fmt.Errorf("reading the ID: %w", err)
		}
		if len(text) > maxImportID {
			return nil, errors.New("the ID is over the limit of 1 MiB")
		}
		one.ID = strings.TrimSuffix(strings.TrimSuffix(string(text), "\n"), "\r")
	}
	if one.ID == "" {
		return nil, errors.New("the ID is empty")
	}
	return func(ctx context.Context, w *transfer.Workspace) (*importing.Report, error) {
		return importing.ByID(ctx, w, one, f.Options)
	}, nil
}

// print keeps standard output for the removed blocks, so that it can go to a .tf file.
func (f *importFlags) print(cmd *cobra.Command, report *importing.Report) error {
	if f.DryRun {
		cmd.PrintErr(report.Text("Would import"))
	} else {
		cmd.PrintErr(report.Text("Imported"))
	}
	if report.Earlier > 0 {
		cmd.PrintErrf("%d of them had a record already, which stays as it is.\n", report.Earlier)
	}
	if !f.DryRun && len(report.Taken) > report.Earlier {
		cmd.PrintErrf("graft manages nothing until the manifests are applied: kubectl apply -f %s\n", f.Out)
	}
	if report.Removals != "" {
		cmd.PrintErrln("To make Terraform forget these resources, replace their blocks by:")
		fmt.Fprint(cmd.OutOrStdout(), report.Removals)
	}
	return outcome(&report.Report)
}
