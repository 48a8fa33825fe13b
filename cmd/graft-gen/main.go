// Command graft-gen generates Kubernetes manifests and Go code from annotated Go types. It takes controller-gen's command line.
package main

import (
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/pflag"

	"github.com/graft-k8s/graft/internal/gen"
	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/gosource"
	"github.com/graft-k8s/graft/internal/gen/marker"
	"github.com/graft-k8s/graft/internal/version"
)

const usage = `graft-gen generates CRDs, roles, webhook configurations and Go code from annotated Go types.
It takes the same command line as controller-gen.

Usage:
  graft-gen [flags] GENERATOR[:option=value,...]... [paths=PACKAGES]... [output:RULE]...

Examples:
  # A kubebuilder project's manifests
  graft-gen rbac:roleName=manager-role crd webhook paths=./... output:crd:artifacts:config=config/crd/bases

  # DeepCopy methods
  graft-gen object:headerFile=hack/boilerplate.go.txt paths=./api/...

  # The conversions between API versions, and their test
  graft-gen conversion paths=./api/...

  # An API reference in Markdown
  graft-gen docs paths=./api/... output:dir=docs/reference

  # In CI: fail with a diff if the committed CRDs are stale
  graft-gen --verify crd paths=./api/... output:dir=config/crd/bases

  # The markers of the crd generator, with their arguments
  graft-gen crd -ww

Flags:
`

// jsonLevel is how often -w or -h is given to get JSON.
const jsonLevel = 4

func main() {
	// A run is short and keeps most of what it allocates, so frequent collection would be wasted.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(800)
	}
	if err := run(os.Args[1:], os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string, stdout, stderr io.Writer) error {
	flags := pflag.NewFlagSet("graft-gen", pflag.ContinueOnError)
	verify := flags.Bool("verify", false, "write nothing; print a diff and exit 1 if files are stale or left over")
	lenient := flags.Bool("allow-unknown-markers", false, "warn about unknown markers instead of failing")
	tags := flags.StringSlice("load-build-tags", []string{gosource.GeneratedTag}, "the build tags for reading packages")
	which := flags.CountP("which-markers", "w", "list the named generators' markers; -ww adds their arguments, -wwww prints JSON")
	detail := flags.CountP("detailed-help", "h", "like --help; -hh adds the options' arguments, -hhhh prints JSON")
	help := flags.Bool("help", false, "print this help")
	showVersion := flags.Bool("version", false, "print the version")
	if err := flags.Parse(args); err != nil {
		return fmt.Errorf("%w; graft-gen --help lists the flags", err)
	}
	command, err := gen.Parse(flags.Args())
	switch {
	case *showVersion:
		_, err = fmt.Fprintln(stdout, "Version:", version.String())
	case *help || *detail > 0:
		err = list(stdout, usage+flags.FlagUsages(), catalog.Options(), *detail)
	case err != nil:
	case *which > 0:
		generators := command.Generators()
		err = list(stdout, "", append(catalog.Markers(generators...), catalog.Tags(generators...)...), *which)
	default:
		command.Verify, command.AllowUnknownMarkers, command.Tags = *verify, *lenient, *tags
		diagnostics := command.Run(stdout)
		if err = diagnostics.Err(); err == nil && len(diagnostics) > 0 {
			_, err = fmt.Fprintln(stderr, diagnostics.Error())
		}
	}
	return err
}

func list(w io.Writer, heading string, definitions []*marker.Definition, level int) error {
	text := heading + marker.Help(definitions, level > 1)
	if level >= jsonLevel {
		text = string(marker.HelpJSON(definitions))
	}
	_, err := io.WriteString(w, text)
	return err
}
