package observe

import (
	"slices"

	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/graph"
)

// Lag is an object that an instance depends on, and whose values may be about to change.
type Lag struct {
	Object record.Ref
	// Applying says that it is in the middle of an apply.
	Applying bool
	// Input is one that has changed since the object last planned, or the zero Ref.
	Input record.Ref
	// Unanswered is a referent of its own whose change it has yet to plan against, or the zero Ref.
	Unanswered record.Ref
	// Stuck says that it has stopped before it could plan with Input, or has a change that it cannot make.
	Stuck bool
	// Change is its part in a change that spans several objects, or nil.
	Change *record.Change
	// Ahead says that this part is a step which is yet to be taken, in the change that the instance has a part in.
	Ahead bool
}

// FindLags looks at all that the instance takes values from, but for the members of its ring.
//
// With a single input it looks no further than the direct referents: one edit can then reach the instance by only one
// way, and each object on that way waits for the one before.
func (w *Observer) FindLags(o *Observation) (lags []Lag) {
	if len(o.Inputs.DependsOn) == 0 {
		return nil
	}
	g, referents := w.graph(o), o.Inputs.DependsOn
	if len(o.Inputs.Seen) > 1 {
		referents = graph.Reachable(func(ref record.Ref) []record.Ref {
			if ref == o.Object {
				return o.Inputs.DependsOn
			}
			return g.recordOf(ref).DependsOn
		}, o.Object)
	}
	latest := map[record.Ref]string{}
	note := func(seen []record.Seen) {
		for _, s := range seen {
			if s.Input.Group == "" && (latest[s.Input] == "" || mirror.Newer(s.Version, latest[s.Input])) {
				latest[s.Input] = s.Version
			}
		}
	}
	note(o.Inputs.Seen)
	for _, ref := range referents {
		if r := g.recordOf(ref); r.Outstanding == "" {
			note(r.Seen)
		}
	}
	for _, c := range o.Upstream.Pending {
		note(c.Seen)
	}
	outdated := func(seen []record.Seen) record.Ref {
		for _, s := range seen {
			if s.Input.Group != "" && latest[s.Input] == "" {
				latest[s.Input] = g.recordOf(s.Input).ValuesDigest()
			}
			if latest[s.Input] != "" && latest[s.Input] != s.Version {
				return s.Input
			}
		}
		return record.Ref{}
	}
	// The instance's own inputs may have changed since it read them, or its process may not have seen that yet.
	if input := outdated(o.Inputs.Seen); input != (record.Ref{}) {
		lags = append(lags, Lag{Object: o.Object, Input: input})
	}
	for _, ref := range referents {
		r := g.recordOf(ref)
		lag := Lag{Object: ref, Input: outdated(r.Seen), Change: r.Change}
		stale := lag.Input != record.Ref{}
		lag.Stuck = r.Outstanding == record.Held || r.Outstanding == record.Stopped && stale
		lag.Applying = r.Outstanding == "" && (r.Phase == record.Updating || r.Phase == record.Replacing || r.Phase == record.Creating)
		lag.Ahead = r.Change.Pending() && r.Change.Action != "" && r.Change.SharesOrigin(o.Record.Change) && !lag.Stuck
		for _, theirs := range g.store.Changing(r.DependsOn) {
			c := g.recordOf(theirs).Change
			unanswered := c.Pending() && (r.Change.AnswerTo(theirs).Digest != c.Digest || r.Change.Undecided())
			// If it answers only after its own change, and that waits for the instance, the instance cannot wait for it.
			if r.Outstanding == "" && unanswered && (!r.Change.Pending() || !g.postpones(ref, theirs)) {
				lag.Unanswered = theirs
			}
		}
		if r.Depends() && (stale || lag.Unanswered != record.Ref{} || lag.Ahead || lag.Stuck || lag.Applying) {
			lags = append(lags, lag)
		}
	}
	if len(lags) > 0 {
		ring := w.FindRing(o)
		lags = slices.DeleteFunc(lags, func(l Lag) bool { return slices.Contains(ring, l.Object) })
	}
	for _, lag := range lags {
		if lag.Object != o.Object {
			g.await(lag.Object)
		}
	}
	return lags
}

// RingMate is a referent that depends on the instance in turn.
type RingMate struct {
	Round record.Round
	// Changed says that its values are not those that the instance last applied.
	Changed bool
}

// FindRingMates returns the members of a ring that the instance reads.
func (w *Observer) FindRingMates(o *Observation, ring []record.Ref) (mates []RingMate) {
	g := w.graph(o)
	for _, seen := range o.Inputs.Seen {
		if slices.Contains(ring, seen.Input) {
			mates = append(mates, RingMate{g.recordOf(seen.Input).Round, !slices.Contains(o.Record.Seen, seen)})
		}
	}
	return mates
}
