package status

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/command/termtext"
)

var colours = map[State]termtext.Colour{
	Waiting: termtext.Cyan, Pending: termtext.Yellow, Paused: termtext.Cyan, Failing: termtext.Red, Stopped: termtext.Red,
}

// These bound what one object takes of the overview.
const (
	maxNameWidth = 60
	maxChanges   = 10
	maxOthers    = 3
)

// Text renders the report as a tree, with each object below one that it depends on.
func (r *Report) Text(coloured bool) string {
	p, rows := &termtext.Printer{Coloured: coloured}, arrange(r.inTree())
	width := 0
	for _, row := range rows {
		width = max(width, min(utf8.RuneCountInString(row.branch+row.label()), maxNameWidth))
	}
	namespace := ""
	for i, row := range rows {
		if row.branch == "" && (i == 0 || row.Namespace != namespace) {
			namespace = row.Namespace
			heading(p, namespace, i == 0)
		}
		row.write(p, width, namespace)
	}
	if len(rows) > 0 {
		p.WriteByte('\n')
	}
	r.writeCauses(p)
	if r.onlyAttention && len(r.Objects) == 0 {
		p.Line(termtext.Plain, "Nothing needs attention.")
	}
	p.Line(termtext.Plain, "%s", r.summary())
	if n := len(r.Forbidden); n > 0 {
		p.Line(termtext.Yellow, "Left out: %s that you may not list, such as %s.", termtext.Count(n, "kind"), r.Forbidden[0])
	}
	return p.String()
}

func heading(p *termtext.Printer, namespace string, first bool) {
	if !first {
		p.WriteByte('\n')
	}
	if namespace == "" {
		p.Line(termtext.Plain, "Cluster-scoped:")
	} else {
		p.Line(termtext.Plain, "Namespace %s:", namespace)
	}
}

// label is the object as commands take it.
func (o *Object) label() string { return o.TerraformName + "/" + o.Name }

// labelFrom adds the object's namespace if that is another.
func (o *Object) labelFrom(namespace string) string {
	switch o.Namespace {
	case namespace:
		return o.label()
	case "":
		return o.label() + " (cluster-scoped)"
	}
	return o.label() + " in " + o.Namespace
}

func (r row) write(p *termtext.Printer, width int, namespace string) {
	text := fmt.Sprintf("%-*s  %-7s  %s", width, r.branch+r.labelFrom(namespace), r.State, r.Reason)
	text = strings.TrimRight(text, " ")
	if r.Deleting && r.Reason != "Deleting" {
		text += "  (being deleted)"
	}
	if r.Cause > 0 {
		text += fmt.Sprintf("  (cause %d)", r.Cause)
	}
	if r.HoldsUp > 0 {
		text += "  (holds up " + termtext.Count(r.HoldsUp, "object") + ")"
	}
	p.Line(colours[r.State], "%s%s", text, r.alsoAfter(namespace))

	indent, changes := r.stem+"  ", r.PendingChanges
	if r.Plan != nil {
		changes = r.Plan.Changes
	}
	changes, more := abridge(slices.DeleteFunc(slices.Clone(changes), termtext.NeverSet), func(c managed.Change) bool {
		return c.ForcesReplacement || managed.PlanAction(c.To).Destroys()
	})
	for _, c := range changes {
		p.Change(indent, c)
	}
	if more > 0 {
		p.Line(termtext.Plain, "%s… and %d more", indent, more)
	}
	if text := affects(r.Affected); text != "" {
		p.Line(termtext.Yellow, "%sOther objects: %s.", indent, text)
	}
	if r.Operation != nil && r.Operation.Message != r.Message {
		p.Lines(indent, r.Operation.Message)
	}
	if r.Cause == 0 {
		p.Lines(indent, r.Message)
	}
	r.writeResources(p, indent)
}

// abridge returns the first few items and all that destroy something, and how many it leaves out.
func abridge[T any](items []T, destroys func(T) bool) (shown []T, more int) {
	for i, item := range items {
		if i < maxChanges || destroys(item) {
			shown = append(shown, item)
		}
	}
	return shown, len(items) - len(shown)
}

// affects counts what a replacement would do to other objects.
func affects(a *managed.Affected) string {
	if a == nil {
		return ""
	}
	var replaced, updated, mayGo int
	for _, o := range a.Objects {
		switch {
		case o.Action.Replaces():
			replaced++
		case o.MayGo:
			mayGo++
		case o.Action == managed.PlanUpdate:
			updated++
		}
	}
	var parts []string
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", what))
		}
	}
	add(replaced, "to replace")
	add(updated, "to update")
	add(mayGo, "that may go along")
	add(a.More, "more")
	add(a.InOtherNamespaces, "in other namespaces")
	return strings.Join(parts, ", ")
}

func (r row) alsoAfter(namespace string) string {
	if len(r.others) == 0 {
		return ""
	}
	var names []string
	for _, other := range r.others[:min(len(r.others), maxOthers)] {
		names = append(names, other.labelFrom(namespace))
	}
	if len(r.others) > maxOthers {
		names = append(names, fmt.Sprintf("and %d more", len(r.others)-maxOthers))
	}
	return "  (also depends on " + strings.Join(names, ", ") + ")"
}

func (r *Report) summary() string {
	var parts []string
	for _, state := range states {
		if n := r.Summary[state]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", strings.ToLower(string(state))))
		}
	}
	if len(parts) == 0 {
		return "No objects."
	}
	return termtext.Count(r.total(), "object") + ": " + strings.Join(parts, ", ") + "."
}
