package decide

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// This file is about an instance's own part in a change that spans several, and a person's consent to it.

var planActions = map[Action]managed.PlanAction{
	Update: managed.PlanUpdate, Reread: managed.PlanRead,
	DestroyThenCreate: managed.PlanDestroyThenCreate, CreateThenDestroy: managed.PlanCreateThenDestroy,
}

// planOf returns the plan that has the resource's values after an action.
func (s *Situation) planOf(a Action) *observe.Plan {
	if a.Replaces() || a == DestroyAhead {
		return s.Successor
	}
	return s.Plan
}

// basis keeps a later edit from passing for an unknown value that has been filled in.
func (s *Situation) basis() string {
	return fingerprint(s, "change", fmt.Sprint(s.Generation), s.Inputs.EphemeralDigest)
}

// Part returns the instance's part, if it would take the action. moved says that the changes which it follows are a cause
// of that. If the part is new, it also returns the planned value, which the caller has to put in.
func (s *Situation) Part(a Action, f Following, moved bool) (_ *record.Change, planned cty.Value) {
	c := s.newPart(a, f)
	inside := f.some(func(c observe.ReferentChange) bool { return c.TakesAlong })
	real := s.Manages() && !s.StateOnly
	c.MayGo = inside && real && !moved && !a.Replaces()
	c.TakesAlong = c.TakesAlong || inside && !real || c.MayGo || real && a.Replaces()
	c.Digest = record.Hash(c.Resource, c.Basis, s.planDigest(a), fmt.Sprint(c.Action, c.DestroysFirst, c.TakesAlong))

	switch old := s.Record.Change; {
	case s.stands(a) && (old.Digest == c.Digest || old.Approved || old.Requested || f.Begun() || s.Finishing()):
		return s.keptPart(old, c, f), cty.NilVal
	case a == None:
		return c, cty.NilVal
	}
	return c, s.planOf(a).Raw.Planned
}

// newPart returns what a part has whatever its plan is.
func (s *Situation) newPart(a Action, f Following) *record.Change {
	c := &record.Change{
		Action: planActions[a], Answers: f.Answers(), Resource: s.Record.ResourceUID, Basis: s.basis(),
		DestroysFirst: a == DestroyThenCreate || f.DestroysFirst(), Origins: []record.Ref{s.Object},
	}
	for _, seen := range s.Inputs.Seen {
		if seen.Input.Group == "" {
			c.Seen = append(c.Seen, seen)
		}
	}
	if old := s.Record.Change; old.Pending() && old.TakesAlong && s.Finishing() {
		// Those behind the instance stay in a change that has begun until it has passed.
		c.TakesAlong = true
	}
	if len(f.Changes) > 0 {
		c.Origins, c.Depth = nil, f.Changes[0].Depth+1
	}
	for _, followed := range f.Changes {
		c.Origins, c.Depth = append(c.Origins, followed.Origins...), min(c.Depth, followed.Depth+1)
	}
	c.Origins = record.SortRefs(c.Origins)
	return c
}

// keptPart renews a part. What dependants have planned against, and what a person has seen, stay as they are.
func (s *Situation) keptPart(old, c *record.Change, f Following) *record.Change {
	kept := *old
	kept.Answers, kept.Refusal, kept.MayGo, kept.Cleared = c.Answers, record.Refusal{}, c.MayGo, c.Cleared
	kept.Halfway = c.Halfway
	if len(f.Changes) > 0 {
		kept.Origins, kept.Stage = c.Origins, record.Proposed
		if kept.DestroysFirst != c.DestroysFirst && c.DestroysFirst || c.TakesAlong && !kept.TakesAlong {
			kept.DestroysFirst, kept.TakesAlong, kept.Digest = c.DestroysFirst, c.TakesAlong, c.Digest
		}
	} else if !s.Finishing() {
		// The change that it was a part of has been given up. Dependants would not answer one with that origin.
		kept.Origins, kept.Depth = c.Origins, c.Depth
	}
	return &kept
}

func (s *Situation) planDigest(a Action) string {
	switch a {
	case None:
		return ""
	case Update:
		return s.Plan.Raw.Fingerprint()
	}
	return s.planOf(a).Raw.ConfigFingerprint()
}

// stands says whether an action is the record's change, with no more than its unknown values filled in.
func (s *Situation) stands(a Action) bool {
	c, wanted := s.Record.Change, planActions[a]
	if a == DestroyAhead || a == Create && s.Record.State == nil {
		wanted = managed.PlanDestroyThenCreate
	}
	if c == nil || c.Is(record.Applied) || wanted == "" || c.Action != wanted ||
		c.Resource != s.Record.ResourceUID || c.Basis != s.basis() {
		return false
	}
	if c.Digest == record.Hash(c.Resource, c.Basis, s.planDigest(a), fmt.Sprint(c.Action, c.DestroysFirst, c.TakesAlong)) {
		return true
	}
	t, actual := s.Kind.Schema.Block.Type(), s.planOf(a).Raw.Planned
	if c.Planned.Omitted != "" {
		if now, err := record.NewPlanned(t, actual, nil); err != nil || now.Omitted != c.Planned.Omitted {
			return false
		}
	}
	shown, err := c.Planned.Decode(t)
	return err == nil && lifecycle.Refines(shown, actual)
}

// approvedAsPart says whether a person has approved the action along with the whole change.
func (s *Situation) approvedAsPart(a Action) bool {
	c := s.Record.Change
	if c == nil || !c.Approved {
		return false
	}
	return a == DestroyDeposed && c.Action == managed.PlanCreateThenDestroy && s.Record.Made() || s.stands(a)
}

// Consents says whether a replacement may be made although the replacementPolicy does not allow it: a person has agreed
// to it as part of a change, or will be asked to approve it as such.
func (s *Situation) Consents(a Action, f Following) bool {
	if !s.MayReplace() || s.PreventDestroy || s.Record.Tainted != "" {
		return false
	}
	return len(f.Changes) > 0 && needsApproval(s) || s.stands(a) && (s.Record.Change.Approved || s.Record.Change.Requested)
}

// AfterAgreement returns the record of a follower that has all the consent that it needs. A request for a replacement
// that the plan calls for anyway has done its work then.
func (s *Situation) AfterAgreement() record.Record {
	r := record.AgreeToChange(s.Record)
	if s.Plan != nil && s.Plan.Action == lifecycle.Replace {
		return record.EndRequest(r)
	}
	return r
}

// KeepsPart says whether the record's change still holds for an instance whose turn has come, and which is not to be
// replaced. Its dependants go on waiting for an update that they have planned against.
func (s *Situation) KeepsPart(a Action) bool {
	switch c := s.Record.Change; {
	case c.Is(record.Applied), s.Record.Made(), s.Record.Tainted != "", s.Record.State == nil:
		return true
	case c.Action.Replaces():
		return false
	}
	return s.Finishing() || a != None && s.stands(a)
}

// AwaitsFollowers says whether an instance that is in order, and has dependants, keeps its change until they have
// followed. That is how the origin learns that all have, however far they are from it.
func (s *Situation) AwaitsFollowers() bool {
	c := s.Record.Change
	return s.Record.Deposed != nil && !s.Renewed() || c.Is(record.Applied) || s.Record.Made() ||
		c.Pending() && slices.ContainsFunc(s.Upstream.Applied, func(u observe.ReferentChange) bool {
			return !u.Ring || !s.precedes(u)
		})
}

// AsApplied returns the record with its change at the stage Applied. An old resource that has none gets one.
// While that resource remains, the instance refuses the changes that would come next.
func (s *Situation) AsApplied(f Following) record.Record {
	r := s.Record
	if r.Change == nil || r.Change.Action == "" && r.Deposed != nil {
		r = record.SetChange(r, s.PartForOld(r.ResourceUID))
	}
	if r = record.AdvanceChange(r, record.Applied); r.Deposed == nil || len(f.Later) == 0 {
		return record.AnswerChanges(r, f.Answers())
	}
	f.Changes = f.Later
	return record.RefuseChange(record.AnswerChanges(r, f.Answers()), record.Refusal{Reason: managed.ReasonDependantsRemain})
}
