package observe

import (
	"slices"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/graph"
)

// Downstream is how the other objects in an instance's change stand.
type Downstream struct {
	// Changes has the part of each object that has planned against the change, and Objects has those in order.
	Changes map[record.Ref]*record.Change
	Objects []record.Ref
	// Joined are those of Objects that do not follow the instance. Their change meets its own in a common dependant.
	Joined map[record.Ref]bool
	// Unanswered have yet to see it, Undecided have yet to plan against it, and Refusing cannot follow.
	Unanswered, Undecided, Refusing []record.Ref
	// Remaining are to be destroyed before the instance's resource, and still have theirs.
	Remaining []record.Ref
}

// MaxNamed bounds the objects that a message names.
const MaxNamed = 5

// fewObjects is the size up to which a change is looked at again whenever any of its objects gets further.
const fewObjects = 32

// Reach says how far FindDownstream looks.
type Reach uint8

const (
	// Willing stops at each object that refuses.
	Willing Reach = iota
	// Followers takes all that follow the instance, however indirectly.
	Followers
	// Joined also takes the other changes that those follow, and all that follow these.
	Joined
)

// FindDownstream follows the record's Change through the answers of its dependants.
// The instance is reconciled again when those that it waits for get further.
func (w *Observer) FindDownstream(o *Observation, reach Reach) *Downstream {
	g, found := w.graph(o), &Downstream{Changes: map[record.Ref]*record.Change{}, Joined: map[record.Ref]bool{}}
	changeOf := func(ref record.Ref) *record.Change {
		if ref == o.Object {
			return o.Record.Change
		}
		return g.recordOf(ref).Change
	}
	unanswered := map[record.Ref]bool{}
	followers := func(ref record.Ref) (next []record.Ref) {
		c := changeOf(ref)
		if !c.Pending() || reach == Willing && c.Refuses() && ref != o.Object {
			return nil
		}
		for _, d := range g.answering(ref) {
			switch answer := changeOf(d).AnswerTo(ref); {
			case answer.Digest != c.Digest && d == o.Object:
				// The change comes back to the instance, which has yet to plan against that.
				if c.Depth > o.Record.Change.Depth {
					unanswered[ref] = true
				}
			case answer.Digest != c.Digest:
				unanswered[d] = true
			case !answer.Ring && d != o.Object:
				next = append(next, d)
			}
		}
		return next
	}
	own := graph.Reachable(followers, o.Object)
	found.Objects = own
	if reach == Joined {
		found.Objects = graph.Reachable(func(ref record.Ref) []record.Ref {
			return append(followers(ref), followedBy(changeOf(ref), changeOf)...)
		}, o.Object)
	}
	for _, ref := range found.Objects {
		found.Changes[ref], found.Joined[ref] = changeOf(ref), true
	}
	for _, ref := range own {
		delete(found.Joined, ref)
	}
	for _, ref := range record.SortRefs(found.Objects) {
		switch c := found.Changes[ref]; {
		case unanswered[ref]:
		case c.Undecided():
			found.Undecided = append(found.Undecided, ref)
		case c.Refuses():
			found.Refusing = append(found.Refusing, ref)
		case c.Action == managed.PlanDestroyThenCreate && !found.Joined[ref] && g.recordOf(ref).Manages() &&
			c.Resource == g.recordOf(ref).ResourceUID && !c.Cleared:
			found.Remaining = append(found.Remaining, ref)
		}
	}
	for ref := range unanswered {
		found.Unanswered = append(found.Unanswered, ref)
	}
	if len(found.Objects) <= fewObjects {
		// The status shows their parts. With more of them, that is brought up to date at the next poll.
		g.awaitSome(slices.Clone(found.Objects), fewObjects)
	}
	g.awaitSome(found.Unanswered, 1)
	g.awaitSome(found.Undecided, 1)
	g.awaitSome(found.Refusing, MaxNamed)
	g.awaitSome(found.Remaining, 1)
	return found
}

// followedBy returns the referents whose changes give an object something to do.
func followedBy(c *record.Change, changeOf func(record.Ref) *record.Change) []record.Ref {
	if !c.Pending() || c.Action == "" {
		return nil
	}
	return answered(c, changeOf)
}

// answered returns the referents whose changes come before c, and are yet to be made.
func answered(c *record.Change, changeOf func(record.Ref) *record.Change) (referents []record.Ref) {
	for _, a := range c.Answers {
		if !a.Ring && changeOf(a.To).Pending() {
			referents = append(referents, a.To)
		}
	}
	return referents
}

// answering returns the dependants whose word counts: those that have a resource of their own, or others behind them.
// A module's object speaks for its instances.
func (g recordGraph) answering(ref record.Ref) []record.Ref {
	g.o.Turn.Track(tracked.Dependants(ref))
	return slices.DeleteFunc(g.store.Dependants(ref), func(d record.Ref) bool {
		r := g.recordOf(d)
		return d.IsInstance() || !r.Depends() || !r.Manages() && r.Change == nil && g.store.CountDependants(d) == 0
	})
}

// FindUnfinished returns as Refusing all that depends on the instance, however indirectly, and keeps the old resource of
// a replacement for its own dependants. It returns nil if there is none.
func (w *Observer) FindUnfinished(o *Observation) *Downstream {
	g, found := w.graph(o), &Downstream{Changes: map[record.Ref]*record.Change{}}
	for _, ref := range record.SortRefs(graph.Reachable(g.answering, o.Object)) {
		if r := g.recordOf(ref); ref != o.Object && r.Deposed != nil && r.Change.Is(record.Applied) {
			found.Objects, found.Refusing = append(found.Objects, ref), append(found.Refusing, ref)
			found.Changes[ref] = &record.Change{Refusal: record.Refusal{Reason: managed.ReasonDependantsRemain}}
		}
	}
	if len(found.Objects) == 0 {
		return nil
	}
	g.awaitSome(found.Refusing, MaxNamed)
	return found
}

// FindUnmoved returns the dependants that have yet to follow the instance's change, which has been applied.
func (w *Observer) FindUnmoved(o *Observation) []record.Ref {
	g := w.graph(o)
	unmoved := slices.DeleteFunc(g.answering(o.Object), func(d record.Ref) bool {
		r := g.recordOf(d)
		// One that waits for the next change would keep the instance from answering that.
		stuckWithout := !r.Holds() && (r.Outstanding != "" || len(g.proposalsBefore(d)) > 0)
		return stuckWithout || slices.Contains(r.Followed, o.Record.Change.Digest) || slices.Contains(r.Unapplied, o.Object)
	})
	g.awaitSome(unmoved, MaxNamed)
	return unmoved
}

// Affected returns, in order, the objects to which the change does anything, or that cannot follow it.
func (d *Downstream) Affected() []record.Ref {
	if d == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.Objects), func(ref record.Ref) bool {
		c := d.Changes[ref]
		return c.Action == "" && !c.MayGo && !c.Refuses()
	})
}

// Refusal says why an object of Refusing or Unanswered cannot follow.
func (d *Downstream) Refusal(ref record.Ref) record.Refusal {
	if c := d.Changes[ref]; c.Refuses() {
		return c.Refusal
	}
	return record.Refusal{Reason: managed.NoAnswer}
}
