package converge

import (
	"cmp"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// This file is follow.go and lead.go for an instance with Parts. To other objects it is one node with one change.

// PartsPlan is one plan for all Parts.
type PartsPlan interface {
	// Effect sums the plan up. Planned returns the outputs that it leads to, and a digest of all of it.
	Effect() decide.Effect
	Planned() (outputs cty.Value, digest string)
	// Ahead plans against the values that referents are to have.
	Ahead([]observe.ReferentChange) (PartsPlan, error)
	// ReplacedAgain names the parts that the plan replaces, and that one of its Ahead replaces for other values.
	ReplacedAgain(ahead PartsPlan) []string
	// Review says what holds the plan back, and writes nothing. Agree keeps the consent that it has found.
	Review() error
	Agree()
	// DestroyAhead destroys the parts that must go before a referent does. It saves the record, and then calls recheck.
	DestroyAhead(recheck func() error) error
}

// Turns puts the changes of Parts in order with those of other objects, for one reconcile.
type Turns struct {
	*run
	// first says that the instance had no parts yet.
	first bool
	// postponed are the referents' changes that wait for the end of an earlier replacement.
	postponed []observe.ReferentChange
	// held is what the reconcile is to end with, although it goes on with the present values.
	held error
}

// Enter comes once the inputs are resolved, or have failed to be. It returns nil if there is reason to plan.
func (t *Turns) Enter(inputErr error) error {
	if inputErr != nil {
		return t.awaitNewValues(inputErr)
	}
	if err := t.lookUpstreamAfterInputs(); err != nil {
		return err
	}
	switch t.first = t.Record.State == nil; {
	case !t.follows():
	case t.first:
		return t.followWithoutResource()
	case t.OnlyWaits(t.following):
		if t.answered = true; t.following.Clearing() {
			t.Record = record.AdvanceChange(t.Record, record.Clearing)
		}
		return t.AwaitChange(t.following, time.Now())
	}
	return nil
}

// Follows says whether the instance has a part in a change that its referents have yet to make.
func (t *Turns) Follows() bool { return t.follows() }

// NeededWhole says whether a dependant may be built on any of the parts, and not only on those behind the outputs.
func (t *Turns) NeededWhole() bool { return t.observer.NeededWhole(t.Observation) }

// Take returns nil once a plan with the present values may be carried out. It has the plan reviewed.
func (t *Turns) Take(plan PartsPlan) error {
	e := plan.Effect()
	if e.Applies {
		t.applied = decide.Update
	}
	switch {
	case t.first:
		return plan.Review()
	case t.follows() && (!e.HasOld || t.following.Begun()):
		return t.followWith(plan, e)
	case t.follows():
		t.postponed, t.following.Changes = t.following.Changes, nil
	case t.Record.Change.Is(record.Proposed) && !e.Leads && !t.Finishing():
		t.Record = record.SetChange(t.Record, nil)
	}
	lagging := t.checkLags(e.Action)
	if decide.Awaits(lagging) {
		return lagging
	}
	if e.Action.Replaces() {
		lagging = cmp.Or(lagging, t.checkUnreadable())
	}
	var held error
	if e.Leads && t.Record.Tainted == "" && t.observer.HasDependants(t.Observation) {
		held = t.leadWith(plan, e, lagging)
	} else {
		held = cmp.Or(plan.Review(), lagging)
	}
	if held != nil || !e.Applies {
		return held
	}
	return t.checkRing()
}

// note makes a plan the record's change.
func (t *Turns) note(plan PartsPlan, e decide.Effect) error {
	outputs, digest := plan.Planned()
	err := t.setPart(t.PartFor(e, t.following, outputs, digest))
	t.answered = err == nil
	return err
}

func (t *Turns) leadWith(plan PartsPlan, e decide.Effect, held error) error {
	if t.Record.Change.Is(record.Applied) {
		// Those that were destroyed for the last change would wait for this one, and it for those that wait for them.
		if err := t.CheckFollowed(t.observer.FindUnmoved(t.Observation)); err != nil {
			return err
		}
	}
	if err := t.giveWayToUnfinished(); err != nil {
		return err
	}
	if err := t.note(plan, e); err != nil {
		return err
	}
	if err := t.checkOwnCauseOf(plan, plan); err != nil {
		return t.refuse(err)
	}
	err := t.beginWithFollowers(e.DestroysFirst, func() error { return cmp.Or(plan.Review(), held) })
	if err == nil || t.Record.Change.UnderWay() && decide.Awaits(err) {
		plan.Agree()
	}
	return err
}

func (t *Turns) checkOwnCauseOf(present, plan PartsPlan) error {
	if err := t.CheckRingOrder(t.following); err != nil || len(t.following.Ring) == 0 || !t.Record.Change.Action.Replaces() {
		return err
	}
	round, err := present.Ahead(slices.Concat(t.following.Changes, t.following.Ring))
	if err != nil {
		return err
	}
	return t.CheckOwnCause(t.following, plan.ReplacedAgain(round))
}

// followWith answers the referents' changes, and destroys what must go before them.
func (t *Turns) followWith(present PartsPlan, now decide.Effect) error {
	ahead, err := present.Ahead(t.following.Changes)
	if err != nil {
		return t.awaitNewValues(err)
	}
	next := ahead.Effect()
	held := t.answerWith(present, ahead, next)
	if !t.answered || t.Record.Change.Undecided() || decide.Awaits(held) {
		return held
	}
	if held == nil && t.following.Clearing() {
		if t.Record = record.AdvanceChange(t.Record, record.Clearing); !next.Cleared {
			return t.clear(func() error { return ahead.DestroyAhead(t.Recheck) })
		}
	}
	stalled, waiting := t.following.Stalled(), cmp.Or(held, t.AwaitChange(t.following, time.Now()))
	switch {
	case held == nil && now.Action == decide.None && (stalled || next.Action == decide.None):
		return nil
	case stalled && present.Effect().Harmless && (!now.Creates || !t.following.Begun()):
		if t.held, t.outgrowsAnswer = waiting, now.Applies && now.Creates; t.outgrowsAnswer && held == nil {
			// With no answer at all, the changes would count as moving again, and wake the instance after each failure.
			t.Record = record.RefuseChange(t.Record, record.Refusal{Reason: managed.ReasonApplying})
		}
		return nil
	}
	t.caughtUp = now.Action == decide.None
	return waiting
}

// answerWith is answerChanges for a plan against the referents' changes.
func (t *Turns) answerWith(present, ahead PartsPlan, e decide.Effect) error {
	lagging := t.checkLags(e.Action)
	if decide.Awaits(lagging) {
		return t.stayUndecided(lagging)
	}
	if err := t.note(ahead, e); err != nil {
		return err
	}
	held := cmp.Or(t.CheckMayGo(), t.checkOwnCauseOf(present, ahead), ahead.Review(), lagging, t.checkReferents(e.Action))
	if held != nil {
		return t.refuse(held)
	}
	t.Record = record.EndRequest(record.AgreeToChange(t.Record))
	ahead.Agree()
	return nil
}

// Recheck comes between the save that begins a plan and its first step. A dependant that comes later sees that save.
func (t *Turns) Recheck() error {
	if t.outgrowsAnswer {
		return t.recheckNotBegun()
	}
	if !t.Record.Change.Is(record.Clearing) || t.Downstream == nil {
		return nil
	}
	if err := t.observer.Cluster.Records.CatchUp(t.ctx, t.Stored); err != nil {
		return err
	}
	return t.awaitCleared()
}

// recheckNotBegun looks whether a referent has begun on the strength of the answer that the save has taken back.
func (t *Turns) recheckNotBegun() error {
	if err := t.observer.Cluster.Records.CatchUp(t.ctx, t.Stored); err != nil {
		return err
	}
	if slices.ContainsFunc(t.observer.FindUpstream(t.Observation).Pending, func(c observe.ReferentChange) bool { return c.Begun }) {
		return problem.ErrAgain
	}
	return nil
}

// NeedsOld says whether a dependant may still need the old resources of a replacement.
func (t *Turns) NeedsOld() bool {
	return t.observer.HasDependants(t.Observation) &&
		(!t.Record.Change.Is(record.Applied) || t.CheckUnmoved(t.observer.FindUnmoved(t.Observation)) != nil)
}

// end lets dependants follow a change that has been made, and drops it once they have.
func (t *Turns) end(reached Reached, err error) error {
	if problem.Interrupts(err) {
		return err
	}
	if reached != FallsShort {
		t.caughtUp = true
		err = cmp.Or(t.offerOutputs(reached), err)
		// There may be changes that are yet to be answered for the parts as they are now.
		unanswered := len(t.following.Later) > 0 && t.Record.Change == nil || t.postponed != nil && reached == InOrder
		t.Overtaken = t.Overtaken || unanswered || t.follows() && t.applied != decide.None
	}
	if t.outgrowsAnswer && err != nil && t.Record.Change.Refusal.Reason == managed.ReasonApplying {
		err = t.refuse(err)
	}
	if t.postponed != nil {
		// They are refused for whatever keeps the old resource.
		t.following.Changes, t.answered = t.postponed, false
	}
	return cmp.Or(err, t.held)
}

func (t *Turns) offerOutputs(reached Reached) error {
	if t.follows() {
		return nil
	}
	if reached == KeepsOld && t.Record.Change == nil {
		t.Record = record.SetChange(t.Record, t.PartForOld(t.Record.ValuesDigest()))
	}
	c := t.Record.Change
	if t.observer.HasDependants(t.Observation) && (reached == KeepsOld || c.Is(record.Applied) || c.Pending() && t.Finishing()) {
		t.offerChange()
	}
	if reached == InOrder {
		t.dropChange()
		return nil
	}
	err := t.CheckUnmoved(t.unmoved)
	t.Overtaken = t.Overtaken || err == nil
	return err
}
