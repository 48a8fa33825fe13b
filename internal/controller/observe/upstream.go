package observe

import (
	"slices"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/graph"
)

// Upstream is the part that an instance's referents have in changes that span several objects.
type Upstream struct {
	// Pending are the changes that are yet to be made, and Applied those that wait for dependants to move.
	Pending, Applied []ReferentChange
	// OwnBegun says that the instance has a part in a change of others, all of which have begun it.
	OwnBegun bool
}

// ReferentChange is the change of one referent.
type ReferentChange struct {
	Referent record.Ref
	*record.Change
	// Begun says that all of its origins have begun it.
	Begun bool
	Stall Stall
	// Ring says that the referent depends on the instance in turn.
	Ring bool
	// Overtakes says that a change which has begun, and which the instance follows, has come to wait for this one.
	Overtakes bool
}

// Stall says why a change does not go on for now.
type Stall uint8

// The stalls, from the least to the most lasting.
const (
	Moving Stall = iota
	// Blocked is for a change that another object holds back, or that has failed.
	Blocked
	// Refused is for one that the referent, or all that it follows, cannot make.
	Refused
)

// FindUpstream reads the changes of the objects that the record depends on, or that the spec waits for.
func (w *Observer) FindUpstream(o *Observation) (found Upstream) {
	referents := slices.Concat(o.Record.DependsOn, o.Awaited)
	if o.Record.Change != nil {
		// The referents go by the stored record, which a reconcile that has no resource leaves as it is.
		referents = append(referents, o.Stored.Record.DependsOn...)
	}
	for _, ref := range referents {
		o.Turn.Track(tracked.Object(ref))
	}
	changing, own := record.SortRefs(w.Cluster.Records.Changing(referents)), o.Record.Change
	if len(changing) == 0 && own == nil {
		return found
	}
	g, ring, stalls := w.graph(o), w.FindRing(o), map[record.Ref]Stall{}
	if own.Is(record.Proposed) && own.Depth > 0 {
		found.OwnBegun, _ = g.fateOf(own)
	}
	for _, ref := range changing {
		c := ReferentChange{Referent: ref, Change: g.recordOf(ref).Change, Ring: slices.Contains(ring, ref)}
		if c.Is(record.Applied) {
			found.Applied = append(found.Applied, c)
			continue
		}
		if !c.Pending() {
			continue
		}
		var withdrawn bool
		if c.Begun, withdrawn = g.fateOf(c.Change); !withdrawn {
			c.Stall = g.stallOf(ref, stalls)
			found.Pending = append(found.Pending, c)
		}
	}
	g.markOvertaking(found.Pending)
	g.markPostponed(found.Pending)
	return found
}

// owed returns the referents that have made a change which an object has yet to follow.
func (g recordGraph) owed(ref record.Ref) []record.Ref {
	r := g.recordOf(ref)
	return slices.DeleteFunc(g.store.Changing(r.DependsOn), func(referent record.Ref) bool {
		c := g.recordOf(referent).Change
		return !c.Is(record.Applied) || slices.Contains(r.Followed, c.Digest)
	})
}

// postpones says whether an object answers a referent's change only once it has followed an earlier one.
func (g recordGraph) postpones(ref, referent record.Ref) bool {
	return g.recordOf(ref).Change.AnswerTo(referent).Digest == "" && len(g.owed(ref)) > 0
}

// markPostponed takes a change as refused if it lacks the answer of an object that waits for the instance to follow it.
func (g recordGraph) markPostponed(pending []ReferentChange) {
	if !slices.ContainsFunc(pending, func(c ReferentChange) bool { return !c.Begun }) {
		return
	}
	for _, ref := range graph.Reachable(g.owed, g.o.Object) {
		for _, referent := range g.recordOf(ref).DependsOn {
			theirs := g.recordOf(referent).Change
			g.await(referent)
			for i, c := range pending {
				if !c.Begun && theirs.Pending() && c.SharesOrigin(theirs) && g.postpones(ref, referent) {
					pending[i].Stall = Refused
				}
			}
		}
	}
}

// markOvertaking sets Overtakes. An object whose resource was destroyed for one change is not created again while the
// next is proposed, so all that is behind it has to answer the next one too.
func (g recordGraph) markOvertaking(pending []ReferentChange) {
	var begun []record.Ref
	for _, c := range pending {
		if c.Begun {
			begun = append(begun, c.Referent)
		}
	}
	if len(begun) == len(pending) {
		return
	}
	for _, referent := range begun {
		g.await(referent)
		for _, proposal := range g.proposalsBefore(referent) {
			for i, c := range pending {
				pending[i].Overtakes = c.Overtakes || c.SharesOrigin(proposal)
			}
		}
	}
}

// proposalsBefore returns the changes that an object waits for, however indirectly, and that have not begun.
func (g recordGraph) proposalsBefore(object record.Ref) (proposals []*record.Change) {
	changeOf := func(ref record.Ref) *record.Change { return g.recordOf(ref).Change }
	if changeOf(object) == nil {
		return nil
	}
	for _, ref := range graph.Reachable(func(ref record.Ref) []record.Ref { return answered(changeOf(ref), changeOf) }, object) {
		g.await(ref)
		if begun, _ := g.fateOf(changeOf(ref)); !begun {
			proposals = append(proposals, changeOf(ref))
		}
	}
	return proposals
}

// Applied tells which of some referents had made a change that their dependants have yet to follow, at one moment.
type Applied struct {
	referents []record.Ref
	digests   map[record.Ref]string
}

// FindApplied looks at the referents that the record depends on. Only those wait for the instance.
func (w *Observer) FindApplied(o *Observation) Applied {
	found := Applied{o.Record.DependsOn, map[record.Ref]string{}}
	for _, ref := range w.Cluster.Records.Changing(found.referents) {
		if c := w.graph(o).recordOf(ref).Change; c.Is(record.Applied) {
			found.digests[ref] = c.Digest
		}
	}
	return found
}

// Lacks says whether one of those referents has applied one of the changes since.
func (a Applied) Lacks(changes []ReferentChange) bool {
	return slices.ContainsFunc(changes, func(c ReferentChange) bool {
		return a.digests[c.Referent] != c.Digest && slices.Contains(a.referents, c.Referent)
	})
}

// fateOf says whether a change's origins have all begun it, or have all given it up.
func (g recordGraph) fateOf(c *record.Change) (begun, withdrawn bool) {
	if c.UnderWay() {
		return true, false
	}
	begun, withdrawn = true, true
	for _, origin := range c.Origins {
		g.o.Turn.Track(tracked.Progress(origin))
		if theirs := g.recordOf(origin).Change; theirs != nil {
			begun, withdrawn = begun && !theirs.Is(record.Proposed), false
		}
	}
	return begun && !withdrawn, withdrawn
}

// stallOf is that of the object itself, or else the least of those that it follows. known holds earlier results.
func (g recordGraph) stallOf(ref record.Ref, known map[record.Ref]Stall) Stall {
	if stall, found := known[ref]; found {
		return stall
	}
	known[ref] = Moving
	r := g.recordOf(ref)
	g.await(ref)
	switch {
	case !r.Change.Pending():
	case r.Change.Halfway:
		// However long the change takes, the present values are of no use.
	case r.Change.Refuses():
		known[ref] = Refused
	case r.Outstanding != "":
		known[ref] = Blocked
	default:
		var followed []Stall
		for _, a := range r.Change.Answers {
			if !a.Ring && g.recordOf(a.To).Change.Pending() {
				followed = append(followed, g.stallOf(a.To, known))
			}
		}
		if len(followed) > 0 {
			known[ref] = slices.Min(followed)
		}
	}
	return known[ref]
}
