package status

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/command/termtext"
)

// writeResources lists a module's instances: all of them for an object that was named, and else the first few
// that are not in order, and all that are to be destroyed.
func (o *Object) writeResources(p *termtext.Printer, indent string) {
	shown, more, width := o.Resources, 0, 0
	if !o.named {
		shown = slices.DeleteFunc(slices.Clone(shown), func(r managed.Resource) bool { return resourceState(r) == Ready })
		shown, more = abridge(shown, func(r managed.Resource) bool { return managed.PlanAction(r.Pending).Destroys() })
	}
	for _, r := range shown {
		width = max(width, min(utf8.RuneCountInString(r.Address), maxNameWidth))
	}
	for _, r := range shown {
		state, detail := resourceState(r), cmp.Or(string(r.Reason), r.Pending, r.ExternalName)
		p.Line(colours[state], "%s%-*s  %s", indent, width, r.Address, strings.TrimSpace(pad(state)+"  "+detail))
		if strings.Contains(o.Message, r.Message) {
			continue
		}
		for line := range strings.Lines(r.Message) {
			p.Line(termtext.Plain, "%s  %s", indent, strings.TrimSuffix(line, "\n"))
		}
	}
	if more > 0 {
		p.Line(termtext.Plain, "%s… and %d more; name the object to see all", indent, more)
	}
}

func pad(s State) string { return string(s) + strings.Repeat(" ", len(Waiting)-len(s)) }

func resourceState(r managed.Resource) State {
	switch {
	case r.Reason != "":
		return stateOf(r.Reason)
	case r.Pending != "":
		return Pending
	case !r.Ready:
		return Waiting
	}
	return Ready
}
