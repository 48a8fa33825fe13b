package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/graft-k8s/graft/internal/command/lookup"
	"github.com/graft-k8s/graft/internal/command/status"
)

type statusFlags struct {
	selectionFlags
	output           string
	watch, attention bool
	wait             time.Duration
}

func statusCommand() *cobra.Command {
	var f statusFlags
	cmd := &cobra.Command{
		Use:   "status [TYPE[/NAME]...]",
		Short: "Show objects with their dependencies, what holds each up, and what to run about it",
		Long: `Status shows objects as a tree of what depends on what. For each one that is not ready, it says why, and
gives the command to run if one is needed. By default it shows graft's objects in the context's namespace
and the cluster-scoped ones. With --namespace, it shows only that namespace.

TYPE is a Terraform type, such as vault_mount or data.vault_policy_document, or a kind as kubectl takes it,
such as 'mount'.

The exit code is 0 if all objects are ready, 2 if some are waiting, pending or paused, 3 if some are failing
or stopped, and 1 on an error.`,
		Example: `  # One namespace
  graft status -n team-a

  # Only what needs a person, in all namespaces
  graft status -A --attention

  # In CI, after kubectl apply
  graft status -n team-a --wait 10m`,
		RunE: func(cmd *cobra.Command, targets []string) error {
			if !slices.Contains([]string{"text", "json", "mermaid"}, f.output) {
				return fmt.Errorf("--output is text, json or mermaid, not %q", f.output)
			}
			query, err := f.query(cmd.Context(), targets)
			if err != nil {
				return err
			}
			report, err := f.show(cmd, query)
			if err == nil && report.ExitCode() != 0 {
				return exitCode(report.ExitCode())
			}
			return err
		},
	}
	f.bind(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "text",
		"output `format`: text, json for one line of JSON, or mermaid for a flowchart")
	flags.BoolVar(&f.attention, "attention", false, "show only the objects that need a person's attention")
	flags.BoolVarP(&f.watch, "watch", "w", false,
		"show the objects again whenever they change, until Ctrl-C or the end of --wait")
	flags.DurationVar(&f.wait, "wait", 0, "wait until all objects are ready, for at most this `duration`")
	return cmd
}

func (f *statusFlags) query(ctx context.Context, targets []string) (*lookup.Query, error) {
	catalog, selection, err := f.discover(targets)
	if err == nil {
		err = catalog.Identify(ctx)
	}
	if err != nil {
		return nil, err
	}
	return lookup.NewQuery(ctx, catalog, selection)
}

// show returns the last report that it has printed.
func (f *statusFlags) show(cmd *cobra.Command, query *lookup.Query) (*status.Report, error) {
	shown := ""
	printNew := func(report *status.Report) {
		text := f.render(report)
		if text != shown {
			fmt.Fprint(cmd.OutOrStdout(), f.separator(shown == "")+text)
		}
		shown = text
	}
	following := status.Following{Forever: f.watch && f.wait <= 0, Wait: f.wait}
	if f.watch {
		following.Each = printNew
	}
	report, err := status.Follow(cmd.Context(), query, following)
	if err == nil {
		printNew(report)
	}
	return report, err
}

func (f *statusFlags) render(report *status.Report) string {
	if f.attention {
		report = report.OnlyAttention()
	}
	switch f.output {
	case "text":
		return report.Text(coloured())
	case "mermaid":
		return report.Mermaid()
	}
	text, _ := json.Marshal(report) // it holds only strings, numbers and booleans
	return string(text) + "\n"
}

// separator goes before each report: a watch on a terminal clears the screen.
func (f *statusFlags) separator(first bool) string {
	switch {
	case !f.watch || f.output == "json":
		return ""
	case term.IsTerminal(int(os.Stdout.Fd())):
		return "\x1b[H\x1b[2J"
	case first:
		return ""
	}
	return "---\n"
}
