package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/command/project"
)

// projectFlags choose a provider and its kinds.
type projectFlags struct{ project.Options }

func (f *projectFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(once(&f.ConfigFile), "config",
		"the graft.yaml `file` to read (default: ./graft.yaml, unless --provider or --schema is given)")
	flags.Var(once(&f.Provider), "provider",
		"the `provider`, as the path of a binary or a registry address such as hashicorp/vault@5.9.0; it "+
			"replaces the one in graft.yaml, and needs no such file")
	bindShared(cmd, &f.Include, &f.Docs, &f.AllowUnsigned)
}

// bindShared binds the flags that mean the same for one provider and for several.
func bindShared(cmd *cobra.Command, include *[]string, docs *string, allowUnsigned *bool) {
	flags := cmd.Flags()
	flags.BoolVar(allowUnsigned, "allow-unsigned", false, "accept a release for which the registry has no signing key")
	flags.StringArrayVar(include, "include", nil,
		"serve only the types that match this `glob`, such as 'vault_kv_*' or 'data.vault_*'; it replaces "+
			"'include', dataSources and ephemeralResources in graft.yaml; repeatable")
	flags.StringVar(docs, "provider-docs", "",
		"take missing descriptions and references from the provider's documentation in this `folder`")
	cobra.CheckErr(cmd.MarkFlagFilename("config", "yaml", "yml"))
}

// bindSchema adds --schema, for a command that never runs the provider.
func (f *projectFlags) bindSchema(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.SchemaFile, "schema", "",
		"read the provider's schema from this `file`, written by 'tofu providers schema -json'")
	cobra.CheckErr(cmd.MarkFlagFilename("schema", "json"))
}

// load opens the project and prints its warnings.
func (f *projectFlags) load(cmd *cobra.Command) (*project.Project, error) {
	p, err := project.Load(cmd.Context(), f.Options)
	if err != nil {
		return nil, err
	}
	warn(cmd, p.Warnings)
	return p, nil
}

func warn(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		cmd.PrintErrln("warning:", warning)
	}
}

// projectsFlags choose any number of providers and their kinds.
type projectsFlags struct{ project.Several }

func (f *projectsFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.ConfigFiles, "config", nil,
		"a graft.yaml `file` to read; repeat it for several providers and modules (default: ./graft.yaml, "+
			"unless --provider is given)")
	flags.StringArrayVar(&f.Providers, "provider", nil,
		"a `provider`, as the path of a binary or a registry address such as hashicorp/vault@5.9.0; it "+
			"replaces the provider of that name in a --config, or else gets default settings; repeatable")
	bindShared(cmd, &f.Include, &f.Docs, &f.AllowUnsigned)
}

// configs returns each provider's configuration, for a command that opens the providers itself.
func (f *projectsFlags) configs(cmd *cobra.Command) ([]*config.Config, error) {
	return project.LoadConfigs(cmd.Context(), f.Several)
}

// load opens the projects and prints their warnings.
func (f *projectsFlags) load(cmd *cobra.Command) ([]*project.Project, error) {
	projects, err := project.LoadAll(cmd.Context(), f.Several)
	for _, p := range projects {
		warn(cmd, p.Warnings)
	}
	return projects, err
}

// onceValue is a flag that other commands take repeatedly, so a second value must not win in silence.
type onceValue struct{ target *string }

func once(target *string) onceValue { return onceValue{target} }

func (v onceValue) String() string { return *v.target }
func (onceValue) Type() string     { return "string" }

func (v onceValue) Set(value string) error {
	if *v.target != "" {
		return errors.New("this command works on one provider, so give the flag once")
	}
	*v.target = value
	return nil
}
