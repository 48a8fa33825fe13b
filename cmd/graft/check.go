package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/graft-k8s/graft/internal/crd/crdcheck"
	"github.com/graft-k8s/graft/internal/crd/crddiff"
)

type checkFlags struct {
	against, release, format string
	quiet                    bool
}

func checkCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Validate CRDs offline, and find breaking changes",
		Long: `Check validates any CRDs, not only graft's, as the API server would. That includes the cost of CEL
rules and the size limit. A PATH is a file, a folder, or '-' for standard input. With --against, it
also compares the CRDs with an earlier release, and reports each difference as safe or breaking.

The exit code is 1 if a CRD is invalid, a change is breaking or the input cannot be read, and 0
otherwise.`,
		Example: `  # Validate the CRDs in a folder
  graft check config/crd/bases

  # In CI: does this branch break what is released?
  graft check crds --against released/crds

  # Against what a cluster serves
  kubectl get crd widgets.example.org -o yaml | graft check widgets.yaml --against -`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if f.format != "text" && f.format != "json" {
				return fmt.Errorf("--output is text or json, not %q", f.format)
			}
			report, err := f.run(cmd.Context(), paths)
			if err != nil {
				return err
			}
			if err := f.print(cmd.OutOrStdout(), report); err != nil {
				return err
			}
			if report.Invalid+report.Breaking > 0 {
				return exitCode(1)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.against, "against", "", "`path` of the earlier CRDs to compare with")
	flags.StringVar(&f.release, "kubernetes-version", crdcheck.DefaultRelease,
		"validate as the API server of this Kubernetes `version` would, from 1.31 to 1.37")
	flags.StringVarP(&f.format, "output", "o", "text",
		"output `format`: text, or json for one object with 'format' (1), the counts, 'faults', 'changes' and "+
			"any 'warnings'")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "do not list the safe changes")
	return cmd
}

type checkReport struct {
	Format   int              `json:"format"`
	CRDs     int              `json:"crds"`
	Invalid  int              `json:"invalid"`
	Breaking int              `json:"breaking"`
	Safe     int              `json:"safe"`
	Faults   []checkFault     `json:"faults"`
	Changes  []crddiff.Change `json:"changes"`
	// Warnings are the losses between a CRD's own versions that are not among the Changes.
	Warnings []crddiff.Change `json:"warnings,omitempty"`
}

type checkFault struct {
	CRD     string `json:"crd"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
	text    string
}

func (f checkFlags) run(ctx context.Context, paths []string) (*checkReport, error) {
	definitions, err := crdcheck.Load(ctx, paths...)
	if err != nil {
		return nil, err
	}
	faults, err := crdcheck.Validate(ctx, definitions, f.release)
	if err != nil {
		return nil, err
	}
	report := &checkReport{Format: 1, CRDs: len(definitions), Faults: []checkFault{}, Changes: []crddiff.Change{}}
	for i, list := range faults {
		report.Invalid += min(len(list), 1)
		for _, d := range list {
			report.Faults = append(report.Faults, checkFault{definitions[i].CRD.Name, d.Pos.File, d.Pos.Line, d.Path, d.Message, d.Error()})
		}
	}
	// A CRD that could not be read in full would seem to have lost everything.
	after, unread := crdcheck.CRDs(definitions)
	if unread == nil && f.against != "" {
		err = f.compare(ctx, after, report)
	}
	for _, crd := range after {
		reported := func(c crddiff.Change) bool { return c.In(report.Changes) }
		report.Warnings = append(report.Warnings, slices.DeleteFunc(crddiff.Unconverted(crd), reported)...)
	}
	return report, err
}

func (f checkFlags) compare(ctx context.Context, after []*crddiff.CRD, report *checkReport) error {
	definitions, err := crdcheck.Load(ctx, f.against)
	if err != nil {
		return err
	}
	before, err := crdcheck.CRDs(definitions)
	if err != nil {
		return err
	}
	changes := crddiff.Sets(before, after)
	breaking := slices.DeleteFunc(slices.Clone(changes), func(c crddiff.Change) bool { return !c.Breaking })
	report.Breaking, report.Safe = len(breaking), len(changes)-len(breaking)
	if !f.quiet {
		report.Changes = append(report.Changes, slices.DeleteFunc(changes, func(c crddiff.Change) bool { return c.Breaking })...)
	}
	// Last, where the eye lands.
	report.Changes = append(report.Changes, breaking...)
	return nil
}

func (f checkFlags) print(w io.Writer, r *checkReport) error {
	if f.format == "json" {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r)
	}
	var b []byte
	for _, loss := range r.Warnings {
		b = fmt.Appendf(b, "%-8s  %s\n", "warning", loss)
	}
	for _, change := range r.Changes {
		b = fmt.Appendf(b, "%-8s  %s\n", map[bool]string{true: "BREAKING", false: "safe"}[change.Breaking], change)
	}
	for _, fault := range r.Faults {
		b = fmt.Appendln(b, fault.text)
	}
	if b = fmt.Appendf(b, "CRDs: %d valid, %d invalid", r.CRDs-r.Invalid, r.Invalid); f.against != "" {
		b = fmt.Appendf(b, "; changes: %d safe, %d breaking", r.Safe, r.Breaking)
	}
	_, err := w.Write(append(b, '\n'))
	return err
}
