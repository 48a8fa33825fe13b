package plan

import (
	"fmt"
	"slices"

	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/graph"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// changingReferents returns the planned objects that o depends on, and whose change reaches it.
func (in *input) changingReferents(o *object) (referents []*object) {
	referents = slices.Clone(o.follows)
	if o.preview != nil {
		for _, ref := range o.preview.DependsOn {
			referents = append(referents, in.byRef[ref])
		}
	}
	return slices.DeleteFunc(referents, func(r *object) bool { return r == nil || !r.planned || !r.reachesDependants() })
}

func (o *object) reachesDependants() bool { return o.changes || o.takesAlong }

// noteInside works out whether an object that has just been previewed may go along with a resource that is replaced.
func (in *input) noteInside(o *object) {
	p := o.preview
	if p == nil {
		return
	}
	inside := slices.ContainsFunc(in.changingReferents(o), func(r *object) bool { return r.takesAlong })
	o.mayGo = inside && p.Real && p.Action == lifecycle.None
	o.takesAlong = o.mayGo || inside && !p.Real || p.Real && p.Action == lifecycle.Replace && o.changes
}

// obstacle says why an object cannot follow a replacement. It is empty for one that can, or that only needs approval.
func (o *object) obstacle() string {
	switch p := o.preview; {
	case o.err != nil:
		return "cannot be planned"
	case p == nil:
		return ""
	case o.mayGo && p.Protected:
		return "is protected, and may go along"
	case p.Held != "" && p.Held != decide.NeedsApproval:
		return "is held back"
	}
	return ""
}

// holdBlocked marks the replacements that would not begin, because an object that depends on them cannot follow.
func (in *input) holdBlocked() {
	reached := map[*object]bool{}
	unreached := func(o *object) []*object {
		return slices.DeleteFunc(in.changingReferents(o), func(r *object) bool { return reached[r] })
	}
	// Those that are marked here are no obstacles themselves.
	blockers := slices.DeleteFunc(slices.Clone(in.objects), func(o *object) bool { return o.obstacle() == "" })
	// One that is held back for a reason of its own goes on showing that.
	blocks := map[*object]bool{}
	for _, blocker := range blockers {
		blocks[blocker] = true
	}
	for _, blocker := range blockers {
		why := fmt.Sprintf("%s depends on it and %s, so the replacement does not begin.", blocker.ref, blocker.obstacle())
		for _, o := range graph.Reachable(unreached, blocker) {
			reached[o] = true
			if p := o.preview; o != blocker && p != nil && p.Action == lifecycle.Replace && !p.Renews && !blocks[o] {
				p.Held = why
			}
		}
	}
}
