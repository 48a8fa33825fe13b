package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/spf13/cobra"

	"github.com/graft-k8s/graft/internal/command/pack"
	"github.com/graft-k8s/graft/internal/command/project"
)

type packageFlags struct {
	projects projectsFlags
	pack.Options
	pack.Outputs
	image     string
	platforms []string
	generic   bool
}

func packageCommand() *cobra.Command {
	var f packageFlags
	cmd := &cobra.Command{
		Use:   "package",
		Short: "Build an image that is also a Crossplane package, and manifests to run it",
		Long: `Package builds an OCI image that holds graft, the providers and their graft.yaml files. It needs no
Docker, and the same input gives the same digest. The image is also a Crossplane package. It is
written to a file, unless you pass --push.`,
		Example: `  # Write 'provider-NAME.xpkg' to this folder
  graft package

  # For a cluster without Crossplane
  graft package --image registry.example.org/provider-vault:v1.0.0 --push --manifests deploy

  # For Crossplane, with a package for each API group
  graft package --image registry.example.org/acme/provider-aws:v1.0.0 --push --per-group --manifests deploy --crossplane

  # Two providers, for two platforms
  graft package --config vault/graft.yaml --config tls/graft.yaml \
    --platform linux/amd64,linux/arm64 --graft-binary amd64/graft --graft-binary arm64/graft`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.projects.bind(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.image, "image", "",
		"the image's `name` and tag, such as registry.example.org/provider-vault:v1.0.0")
	flags.BoolVar(&f.Push, "push", false, "push the image, with the registry logins of docker or podman")
	flags.StringVar(&f.File, "file", "",
		"write the image to this `file` (default: 'provider-NAME.xpkg', or none with --push)")
	flags.StringVar(&f.ManifestDir, "manifests", "", "write a kustomization that runs the image to this `folder`")
	flags.BoolVar(&f.Crossplane, "crossplane", false, "with --manifests, install the image as a Crossplane package")
	flags.StringVar(&f.Provider, "provider-name", "",
		"with --crossplane, the `name` of the Provider object; give that of an installed one to upgrade it "+
			"(default: graft-provider-NAME)")
	flags.StringVar(&f.Namespace, "namespace", "",
		"`namespace` in the manifests (default: graft-system, or crossplane-system with --crossplane)")
	flags.BoolVar(&f.PerGroup, "per-group", false, "build a Crossplane package for each API group, and one that they depend on")
	flags.BoolVar(&f.generic, "generic", false,
		"build the Helm chart's image, which holds no provider and downloads them when it starts; the default "+
			"--file is then graft.tar")
	flags.StringSliceVar(&f.platforms, "platform", []string{"linux/" + runtime.GOARCH},
		"`platforms` to build for, such as 'linux/amd64,linux/arm64'; several make an image index (default: "+
			"linux with this machine's architecture)")
	// The usage names the default in words, so that the help is the same on every machine.
	flags.Lookup("platform").DefValue = "[]"
	flags.StringArrayVar(&f.Grafts, "graft-binary", nil,
		"graft's executable `file` for a platform, from its release archive; needed on macOS and for each "+
			"other architecture; repeatable (default: this one)")
	flags.StringVar(&f.Base, "base", "",
		"build on this `image` instead of an empty one, for a provider that needs libraries or programs")
	for _, other := range []string{"config", "provider", "include", "per-group", "manifests"} {
		cmd.MarkFlagsMutuallyExclusive("generic", other)
	}
	return cmd
}

func (f *packageFlags) run(cmd *cobra.Command) (err error) {
	if err := f.complete(); err != nil {
		return err
	}
	var projects []*project.Project
	if !f.generic {
		if projects, err = f.projects.load(cmd); err != nil {
			return err
		}
	}
	if err := f.name(projects); err != nil {
		return err
	}
	set, err := pack.Build(cmd.Context(), projects, f.Options)
	if err != nil {
		return err
	}
	defer func() { _ = set.Close() }()
	warn(cmd, set.Warnings)
	if err := set.Deliver(cmd.Context(), f.Outputs); err != nil {
		return err
	}
	for _, built := range set.Packages {
		fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSpace(built.Pinned()+" "+built.FileName(f.File)))
	}
	if f.ManifestDir != "" {
		cmd.PrintErrln("To install it:")
		if !f.Crossplane {
			cmd.PrintErrln("  kubectl create namespace", f.Namespace)
		}
		cmd.PrintErrln("  kubectl apply -k", filepath.Clean(f.ManifestDir))
	}
	return nil
}

// complete checks the flags against each other, and fills in the defaults that need no project.
func (f *packageFlags) complete() error {
	for _, platform := range f.platforms {
		system, arch, _ := strings.Cut(strings.Replace(platform, "_", "/", 1), "/")
		if system != "linux" {
			return fmt.Errorf("--platform is linux/ARCH, not %q", platform)
		}
		f.Archs = append(f.Archs, arch)
	}
	f.Archs = slices.Compact(slices.Sorted(slices.Values(f.Archs)))
	switch {
	case len(f.Archs) == 0:
		return errors.New("--platform is linux/ARCH, not empty")
	case f.image == "" && (f.Push || f.PerGroup || f.ManifestDir != ""):
		return errors.New("--push, --per-group and --manifests need --image, the name that the cluster will pull")
	case f.Crossplane && f.ManifestDir == "":
		return errors.New("--crossplane needs --manifests; the image is a Crossplane package in any case")
	case f.Provider != "" && !f.Crossplane:
		return errors.New("--provider-name needs --crossplane")
	case f.PerGroup && f.ManifestDir != "" && !f.Crossplane:
		return errors.New("only Crossplane installs the packages of --per-group, so --manifests needs --crossplane")
	case f.Crossplane:
		f.Namespace = cmp.Or(f.Namespace, pack.CrossplaneNamespace)
	default:
		f.Namespace = cmp.Or(f.Namespace, "graft-system")
	}
	self, err := os.Executable()
	for _, graft := range f.Grafts {
		if _, err := os.Stat(graft); err != nil {
			return fmt.Errorf("--graft-binary: %w", err)
		}
	}
	if len(f.Grafts) < len(f.Archs) {
		f.Grafts = append(f.Grafts, self)
	}
	return err
}

func (f *packageFlags) name(projects []*project.Project) (err error) {
	switch {
	case f.Push:
	case f.generic:
		f.File = cmp.Or(f.File, "graft.tar")
	default:
		f.File = cmp.Or(f.File, pack.Name(projects)+".xpkg")
	}
	if f.Tag, err = name.NewTag(cmp.Or(f.image, pack.Name(projects)+":latest")); err != nil {
		return fmt.Errorf("--image: %w", err)
	}
	return nil
}
