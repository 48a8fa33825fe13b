package converge

import (
	"cmp"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// This file is the side of an object whose referents are to change. It plans against their planned values, and
// answers in its own record. lead.go is the other side.

// inGraph is false in a preview, which has its own way to see the others' changes, and within a module.
func (r *run) inGraph() bool { return r.write != nil && !r.Object.IsInstance() }

// lookUpstream finds the changes that the instance has to follow.
func (r *run) lookUpstream() {
	if r.inGraph() {
		r.Upstream = r.observer.FindUpstream(r.Observation)
		r.following, r.lookedUpstream = r.Following(time.Now()), true
	}
}

func (r *run) noteApplied() {
	if r.inGraph() {
		r.appliedBefore = r.observer.FindApplied(r.Observation)
	}
}

// lookUpstreamAfterInputs begins the reconcile again if a referent has applied its change since the inputs were read.
// They would be the old ones, and the instance would take itself to have followed.
func (r *run) lookUpstreamAfterInputs() error {
	if r.lookUpstream(); r.appliedBefore.Lacks(r.Upstream.Applied) {
		return problem.ErrAgain
	}
	return nil
}

func (r *run) follows() bool { return len(r.following.Changes) > 0 }

// follow answers the referents' changes, and takes the instance's step in them if that is due before theirs.
// It returns nil if the reconcile may go on with the present values.
func (r *run) follow() error {
	if !r.follows() {
		return nil
	}
	if err := r.CheckOwner(r.owner); err != nil {
		return err
	}
	if r.Reading != observe.Found || r.Record.Tainted != "" {
		return r.followWithoutResource()
	}
	present := r.Plan
	differ, back, err := r.LookAhead(r.ctx, r.following.Changes)
	if err == nil && differ && present != nil {
		r.Plan, err = r.PlanCurrent(r.ctx)
	}
	if err != nil {
		back()
		return r.awaitNewValues(err)
	}
	moved := r.Plan != present && r.Plan.Differs() && r.Plan.Raw.Fingerprint() != present.Raw.Fingerprint()
	action, held := r.answerChanges(moved)
	if !r.answered || r.Record.Change.Undecided() {
		return held
	}
	if held == nil && r.following.Clearing() {
		if r.Record = record.AdvanceChange(r.Record, record.Clearing); action == decide.DestroyThenCreate {
			return r.clear(func() error { return r.perform(decide.DestroyAhead) })
		}
	}
	stalled := r.following.Stalled()
	atRest := held == nil && !present.Differs() && !r.Record.Replace && (stalled || action == decide.None)
	if atRest || stalled && r.StateOnly && present != nil && present.AskedByProvider {
		back()
		return nil
	}
	if stalled && present.Differs() && (!moved || !r.NeedsApproval()) {
		if updated, err := r.updateMeanwhile(back); updated {
			return cmp.Or(err, problem.ErrAgain)
		}
	}
	// What the resource has now may be all that its present inputs call for.
	r.caughtUp = !present.Differs()
	return cmp.Or(held, r.AwaitChange(r.following, time.Now()))
}

// answerChanges puts the instance's part into its record. The error says why it cannot follow. If answered is not set
// afterwards, the instance has yet to find out.
func (r *run) answerChanges(moved bool) (decide.Action, error) {
	action, held := r.chooseAction()
	if action == decide.None && held != nil {
		return action, held
	}
	lagging := r.checkLags(action)
	if decide.Awaits(lagging) {
		return action, r.stayUndecided(lagging)
	}
	if err := r.notePart(action, moved); err != nil {
		return action, err
	}
	held = cmp.Or(held, r.CheckFollows(moved), r.CheckMayGo(), r.checkOwnCause(), lagging)
	if held == nil {
		held = r.checkReferents(action)
	}
	if held == nil && action != decide.None {
		r.Record, held = r.CheckApproval(action)
	}
	if r.answered = true; held != nil {
		r.Record = record.RefuseChange(r.Record, r.RefusalFor(held))
	} else {
		r.Record = r.AfterAgreement()
	}
	return action, held
}

// stayUndecided answers for an instance that cannot plan before another of its inputs has come to rest.
func (r *run) stayUndecided(lagging error) error {
	if !r.following.Begun() {
		r.keepAnswering()
		r.Record = record.RefuseChange(r.Record, r.RefusalFor(lagging))
	}
	return lagging
}

// checkReferents says what, among the other records, keeps the instance from agreeing to an action.
func (r *run) checkReferents(action decide.Action) (held error) {
	if action.Replaces() {
		held = r.checkUnreadable()
	}
	if held != nil || r.following.Begun() {
		return held
	}
	return r.CheckLeaving(r.observer.FindLeaving(r.Observation, r.following.Without(r.BuildsOn(action))))
}

// notePart makes the action the record's change.
func (r *run) notePart(action decide.Action, moved bool) error {
	return r.setPart(r.Part(action, r.following, moved))
}

func (r *run) setPart(part *record.Change, planned cty.Value) (err error) {
	if planned != cty.NilVal {
		part.Planned, err = r.EncodePlanned(r.ctx, planned)
	}
	if err == nil {
		r.Record = record.SetChange(r.Record, part)
	}
	return err
}

// updateMeanwhile applies an update from the present values, if there is one to apply. Otherwise it leaves the plan
// against the referents' changes in place.
func (r *run) updateMeanwhile(back func()) (tried bool, err error) {
	inputs, plan, successor := r.Inputs, r.Plan, r.Successor
	back()
	action, held := r.Change(time.Now())
	if action != decide.Update || held != nil || r.Invalid != nil || r.Record.Change.Refuses() && r.NeedsApproval() {
		r.Inputs, r.Plan, r.Successor = inputs, plan, successor
		return false, nil
	}
	if err := r.checkLags(action); err != nil {
		return true, err
	}
	return true, inOrder(r.checkRing, func() error { return r.perform(action) }, r.readBack)
}

// clear destroys what must go before a resource that the instance depends on, once its own dependants have done so.
func (r *run) clear(destroy func() error) error {
	err := r.awaitCleared()
	if err == nil {
		r.Record = record.RefuseChange(r.Record, r.StandingFailure())
		if err = destroy(); !problem.Interrupts(err) {
			r.Record = record.RefuseChange(r.Record, record.Refusal{})
		}
	}
	if err != nil && !decide.Awaits(err) && !problem.Interrupts(err) {
		r.Record = record.RefuseChange(r.Record, r.RefusalFor(err))
	}
	return cmp.Or(err, r.AwaitChange(r.following, time.Now()))
}

// followWithoutResource is for an instance that has nothing which a change could harm. It waits for the new values,
// unless those are not on their way.
func (r *run) followWithoutResource() error {
	if r.keepAnswering(); r.Record.Change != nil && r.Record.State != nil && r.Reading != observe.Found {
		r.Record = record.MarkCleared(r.Record)
	}
	if !r.following.Stalled() || r.following.Begun() {
		return r.AwaitChange(r.following, time.Now())
	}
	r.outgrowsAnswer = r.Record.Change != nil
	return nil
}

// applyBeyondAnswer makes an apply for which the instance's answer does not hold, and keeps the referents' changes back
// until it has answered again. With no answer at all, they would count as moving, and wake it after each failure.
func (r *run) applyBeyondAnswer(apply func() error) error {
	if !r.outgrowsAnswer || r.Record.Change == nil {
		return apply()
	}
	r.Record = record.RefuseChange(r.Record, record.Refusal{Reason: managed.ReasonApplying})
	err := apply()
	if err != nil && r.Record.Change != nil && r.Record.Phase != record.Creating && (r.Record.Tainted != "" || !r.Current.Exists()) {
		r.Record = record.RefuseChange(r.Record, record.Refusal{})
	}
	return err
}

// awaitNewValues turns the lack of an input into a wait, if the referent has no resource only for the sake of a change.
func (r *run) awaitNewValues(err error) error {
	if len(r.Awaited) == 0 {
		return err
	}
	if r.lookUpstream(); !r.following.Awaited(r.Awaited) {
		return err
	}
	r.keepAnswering()
	return r.AwaitChange(r.following, time.Now())
}

// awaitInputs is awaitNewValues for an instance that cannot plan at all, and so cannot destroy its resource either.
func (r *run) awaitInputs(err error) error {
	if err = r.awaitNewValues(err); decide.Awaits(err) {
		r.Record = r.WithoutPlan(r.following)
	}
	return err
}

// keepAnswering says that the instance has seen the changes, and leaves its part as it is.
func (r *run) keepAnswering() {
	if r.Record.Change == nil && r.Record.Active() {
		part, _ := r.Part(decide.None, r.following, false)
		r.Record = record.SetChange(r.Record, part)
	}
	if r.answered = true; r.Record.Change != nil {
		r.Record = record.RefuseChange(record.AnswerChanges(r.Record, r.following.Answers()), record.Refusal{})
	}
}

// followAsReader is follow for a data source or an ephemeral resource, whose values are unknown if its inputs change.
func (r *run) followAsReader() error {
	differ, back, err := r.LookAhead(r.ctx, r.following.Changes)
	defer back()
	if err != nil {
		return err
	}
	action := decide.None
	if differ {
		action, r.Plan = decide.Reread, &observe.Plan{Raw: lifecycle.PlanWithoutProvider(r.Kind.Schema, r.Inputs.Initial)}
	}
	if err := r.notePart(action, differ); err != nil {
		return err
	}
	if r.answered = true; r.following.Clearing() {
		r.Record = record.AdvanceChange(r.Record, record.Clearing)
	}
	return nil
}
