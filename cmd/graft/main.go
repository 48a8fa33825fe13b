// Command graft turns a Terraform or OpenTofu provider into a Kubernetes API.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/graft-k8s/graft/internal/progress"
)

//go:generate go test -run TestCommandsPageIsCurrent . -update

func main() { os.Exit(execute()) }

// exitCode ends the program with that status and no further message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	err := rootCommand().ExecuteContext(progress.To(ctx, os.Stderr))
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	fmt.Fprintln(os.Stderr, "graft:", err)
	return 1
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "graft",
		Short: "Turn a Terraform or OpenTofu provider or module into a Kubernetes API",
		Long: `graft serves each resource type of a Terraform or OpenTofu provider, or a whole module, as a Kubernetes
kind. You apply an object, and graft creates its resource and keeps it as the object says. Each resource's
Terraform state is kept in a record, which is a Secret in graft's own namespace.`,
		Example: `  # Try a provider on a throwaway control plane
  graft dev --provider ./terraform-provider-random

  # Serve a provider in the current cluster
  graft run --provider ./terraform-provider-vault --include 'vault_*'`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Build and run:", initCommand(), devCommand(), runCommand(), generateCommand(), packageCommand())
	group("Change safely:", planCommand(), checkCommand(), freezeCommand(), upgradeCommand(), roundTripCommand(), migrateCommand())
	group("Move in and out:", importCommand(), rehearseCommand(), leaveCommand(), exportCommand())
	group("Operate and repair:", statusCommand(), approveCommand(), resolveCommand(), recordsCommand())
	root.AddCommand(versionCommand())
	sandboxSchemas(root)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 120 "))
	return root
}
