package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

func bindSandbox(cmd *cobra.Command, read, write *[]string, disabled *bool) {
	flags := cmd.Flags()
	flags.StringArrayVar(read, "sandbox-read", nil,
		"let the provider, which runs in a sandbox on Linux, read the file or folder at this `path`; "+
			"repeatable")
	flags.StringArrayVar(write, "sandbox-write", nil,
		"let the provider change the file or folder at this `path`; repeatable")
	flags.BoolVar(disabled, "no-sandbox", false,
		"turn the sandbox off, so that the provider can use every file that graft can, including its service "+
			"account token")
}

// sandboxSchemas gives the sandbox's flags to each command that may ask a provider for its schema.
func sandboxSchemas(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		flags := cmd.Flags()
		if (flags.Lookup("provider") != nil || flags.Lookup("config") != nil) && flags.Lookup("no-sandbox") == nil {
			bindSandbox(cmd, new([]string), new([]string), new(bool))
		}
	}
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		flags := cmd.Flags()
		if flags.Lookup("no-sandbox") == nil {
			return nil
		}
		var s plugin.Sandbox
		var errs [3]error
		s.ReadPaths, errs[0] = flags.GetStringArray("sandbox-read")
		s.WritePaths, errs[1] = flags.GetStringArray("sandbox-write")
		s.Disabled, errs[2] = flags.GetBool("no-sandbox")
		cmd.SetContext(plugin.WithSchemaSandbox(cmd.Context(), s))
		return errors.Join(errs[:]...)
	}
}
