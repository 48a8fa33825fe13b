package planreport

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/command/termtext"
)

var styles = map[string]struct {
	sign   string
	colour termtext.Colour
}{
	"create": {"+", termtext.Green}, "update": {"~", termtext.Yellow}, "replace": {"-/+", termtext.Red},
	"adopt": {"=", termtext.Cyan}, "read": {"<=", termtext.Cyan}, ActionError: {"!", termtext.Red},
	ActionDestroy: {"-", termtext.Red}, ActionForget: {".", termtext.Cyan}, "mayGo": {"?", termtext.Red},
}

type printer struct{ termtext.Printer }

// Text renders the report for people. Unchanged objects are only counted.
func (r *Report) Text(coloured bool) string {
	p := &printer{termtext.Printer{Coloured: coloured}}
	for _, result := range r.Objects {
		p.result(result)
	}
	p.Line(termtext.Plain, "%s", r.Summary)
	return p.String()
}

// headline returns what would happen to the object in a few words, and the key of its style. Both are empty for nothing.
func (r Result) headline() (words, style string) {
	action := r.Action
	if action == ActionDestroy && r.Drops > 0 {
		action = fmt.Sprintf("destroy %d of its resources", r.Drops)
	}
	and := func(first, style string) (string, string) {
		if r.Action == "none" {
			return first, style
		}
		return first + " and " + action, r.Action
	}
	switch {
	case r.MovedFrom != "":
		return and("move from "+r.MovedFrom, "adopt")
	case r.Adopts:
		return and("adopt", "adopt")
	case r.MovedTo != "" && r.Action == ActionForget:
		return "delete the object; its resource moves to " + r.MovedTo, "adopt"
	case r.MovedTo != "":
		return "its resource moves to " + r.MovedTo + "; delete this object", "adopt"
	case r.Action == ActionForget:
		return "delete the object, and leave any resource", ActionForget
	case r.Deferred:
		return "read after the changes that it depends on", "read"
	case r.New:
		return "a new object, which only reads", "read"
	case r.MayGo:
		return "no change, but it may go along with a resource that is replaced, and lose its data", "mayGo"
	case r.Action == "none":
		return "", ""
	}
	return action, r.Action
}

func (r Result) label() string { return r.Kind + " " + path.Join(r.Namespace, r.Name) }

// origin says why the object is in the plan.
func (r Result) origin() string {
	if r.Action == ActionDestroy && r.Drops == 0 || r.Action == ActionForget {
		return "no longer in the manifests"
	}
	origin := cmp.Or(r.Source, "a dependant outside the manifests")
	if r.Stored {
		origin = "as it is in the cluster"
	}
	if r.Revision != "" {
		origin += ", now under revision " + r.Revision
	}
	return origin
}

func (r Result) title() string {
	words, key := r.headline()
	return fmt.Sprintf("%s %s: %s (%s) [%s]", styles[key].sign, r.label(), words, r.origin(), r.TerraformName)
}

func (p *printer) result(r Result) {
	if words, key := r.headline(); words != "" {
		p.Line(styles[key].colour, "%s", r.title())
		p.details(r)
		p.WriteByte('\n')
	}
}

func (p *printer) details(r Result) {
	for _, c := range r.Changes {
		if change := managed.Change(c); r.Action != "replace" || !termtext.NeverSet(change) {
			p.Change("    ", change)
		}
	}
	if r.Note != "" {
		p.Line(termtext.Cyan, "    Note: %s", r.Note)
	}
	if r.Held != "" {
		p.Line(termtext.Cyan, "    Held back: %s", r.Held)
	}
	if r.Error != "" {
		p.Line(termtext.Plain, "    %s", strings.TrimPrefix(r.Reason+": "+r.Error, ": "))
	}
}

// String is the last line of the text.
func (s Summary) String() string {
	var parts []string
	for _, part := range []struct {
		n    int
		what string
	}{
		{s.Create, "to create"}, {s.Update, "to update"}, {s.Replace, "to replace"}, {s.Destroy, "to destroy"},
		{s.Adopt, "to adopt"}, {s.Move, "to move"}, {s.Forget, "to forget"},
		{s.Held, "of these held back"}, {s.Deferred, "to read later"}, {s.New, "new and only reading"},
		{s.Unchanged, "unchanged"}, {s.Errors, "failed"}, {s.Skipped, "skipped as not this provider's"},
	} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprint(part.n, " ", part.what))
		}
	}
	if len(parts) == 0 {
		return "Plan: no objects."
	}
	return "Plan: " + strings.Join(parts, ", ") + "."
}
