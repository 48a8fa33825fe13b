package decide

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// This file is about the part of a module's object in a change that spans several objects.

// Effect is what a plan for the resources of a module's object means to other objects.
type Effect struct {
	// Action stands for the most drastic step. It is Update also where only outputs change.
	Action Action
	// Applies says that the plan has steps, and Creates that it makes a resource or may come to.
	Applies, Creates bool
	// Harmless says that it needs no person, and destroys nothing but for a renewal.
	Harmless bool
	// Leads says that it destroys something that outputs are made of, in a way that dependants have to plan against.
	Leads bool
	// HasOld says that an old resource of an earlier replacement remains.
	HasOld bool
	// Lacks says that an instance which outputs are made of has no resource.
	Lacks bool
	// These are as in a record.Change.
	DestroysFirst, TakesAlong, MayGo, Cleared bool
}

// PartFor is Part for a module's object. outputs are the planned ones, and steps is a digest of the plan.
func (s *Situation) PartFor(e Effect, f Following, outputs cty.Value, steps string) (_ *record.Change, planned cty.Value) {
	c := s.newPart(e.Action, f)
	c.DestroysFirst, c.MayGo, c.Cleared = e.DestroysFirst || f.DestroysFirst(), e.MayGo, e.Cleared
	c.TakesAlong = c.TakesAlong || e.TakesAlong
	c.Digest = record.Hash(c.Resource, c.Basis, steps, fmt.Sprint(c.Action, c.DestroysFirst, c.TakesAlong))

	old := s.Record.Change
	c.Halfway = e.Lacks && old != nil && (old.UnderWay() || old.Halfway)
	switch {
	case old == nil || old.Is(record.Applied):
	case old.Digest == c.Digest || (f.Begun() || s.Finishing()) && s.isLeftOf(old, c, outputs):
		return s.keptPart(old, c, f), cty.NilVal
	}
	if e.Action == None {
		return c, cty.NilVal
	}
	return c, outputs
}

// isLeftOf says whether a part is what remains of an earlier one, now that some steps are made or some values known.
func (s *Situation) isLeftOf(old, c *record.Change, outputs cty.Value) bool {
	if old.Basis != c.Basis || old.Action == "" || c.Action.Replaces() && !old.Action.Replaces() || old.Cleared && !c.Cleared ||
		c.DestroysFirst && !old.DestroysFirst {
		return false
	}
	shown, err := old.Planned.Decode(s.Kind.Schema.Block.Type())
	return err == nil && lifecycle.Refines(shown, outputs)
}

// OnlyWaits says whether a module's object has done all that it can for changes that are on their way. To plan again
// would only read resources whose referents may be gone for the moment.
func (s *Situation) OnlyWaits(f Following) bool {
	c := s.Record.Change
	if c == nil || c.Is(record.Applied) || !c.Cleared || c.Refusal != (record.Refusal{}) || c.Basis != s.basis() {
		return false
	}
	return f.Begun() && !f.Stalled() && slices.Equal(c.Answers, f.Answers())
}

// CheckFollowed holds a replacement back until dependants have followed the last one.
func (s *Situation) CheckFollowed(unmoved []record.Ref) error {
	if len(unmoved) == 0 || s.Overrides() {
		return nil
	}
	return hold(problem.New(managed.ReasonDependantsRemain, "Another replacement is due, but these objects have "+
		"not yet been updated for the last one: %s. Their status says what they wait for. To go on all the "+
		"same, run %s.",
		s.namesOf(unmoved), s.ResolveCommand("--destroy")))
}

// PartForOld returns a change for an old resource that has none. id tells it from earlier ones.
func (s *Situation) PartForOld(id string) *record.Change {
	return &record.Change{Action: managed.PlanCreateThenDestroy, Digest: record.Hash("replaced", id), Origins: []record.Ref{s.Object}}
}
