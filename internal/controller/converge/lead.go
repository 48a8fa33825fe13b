package converge

import (
	"cmp"
	"slices"
	"time"

	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// This file is the side of an object whose own replacement is next. It has its dependants plan against that, begins it
// only if all can follow, and keeps the old resource until they have.

// leads says whether a replacement has dependants to take along. Nothing is built on what a failed create has left.
func (r *run) leads() bool {
	return r.inGraph() && r.Record.Tainted == "" && r.Record.Deposed == nil && !r.Renews() &&
		r.observer.HasDependants(r.Observation)
}

// lead returns nil once the replacement may be applied. held is the instance's own reason not to.
func (r *run) lead(action decide.Action, held error) error {
	if err := r.giveWayToUnfinished(); err != nil {
		return cmp.Or(held, err)
	}
	if err := r.notePart(action, false); err != nil {
		return err
	}
	r.answered = true
	if err := r.checkOwnCause(); err != nil {
		return r.refuse(err)
	}
	return r.beginWithFollowers(action == decide.DestroyThenCreate, func() error {
		if held == nil {
			r.Record, held = r.CheckApproval(action)
		}
		return held
	})
}

// giveWayToUnfinished proposes no replacement while a dependant keeps the old resource of an earlier one. That would
// refuse it until its own dependants had moved, and they would wait for the proposal instead of moving.
func (r *run) giveWayToUnfinished() error {
	if r.Finishing() || r.Overrides() {
		return nil
	}
	if r.Downstream = r.observer.FindUnfinished(r.Observation); r.Downstream == nil {
		return nil
	}
	if r.Record.Change.Is(record.Proposed) {
		r.Record = record.SetChange(r.Record, nil)
	}
	return r.CheckFollowers()
}

// beginWithFollowers begins the record's change once all dependants have answered, it has passed its review, and they
// can follow. It returns nil once the instance may make its own step.
func (r *run) beginWithFollowers(destroysFirst bool, review func() error) error {
	r.Downstream = r.observer.FindDownstream(r.Observation, r.Reach())
	if err := r.AwaitAnswers(time.Now()); err != nil {
		return err
	}
	if held := review(); held != nil {
		return r.refuse(r.WithAffected(held))
	}
	if err := r.CheckFollowers(); err != nil {
		// The origin's own refusal would hold back the other origins of the change, and theirs would hold it back.
		if r.Record.Change.Depth > 0 && r.Finishing() {
			return r.refuse(err)
		}
		return err
	}
	stage := record.Begun
	if destroysFirst {
		stage = record.Clearing
	}
	r.Record = record.AdvanceChange(record.AgreeToChange(r.Record), stage)
	if destroysFirst {
		return r.AwaitRemaining()
	}
	return nil
}

// refuse notes why the instance cannot make its change.
func (r *run) refuse(why error) error {
	r.Record = record.RefuseChange(r.Record, r.RefusalFor(why))
	return why
}

// checkOwnCause plans against the changes that the instance's own replacement leads to in its ring.
func (r *run) checkOwnCause() error {
	if err := r.CheckRingOrder(r.following); err != nil || len(r.following.Ring) == 0 || !r.Record.Change.Action.Replaces() {
		return err
	}
	present := r.Inputs.Config
	differ, back, err := r.LookAhead(r.ctx, slices.Concat(r.following.Changes, r.following.Ring))
	defer back()
	if err != nil || !differ {
		return err
	}
	plan, err := r.PlanCurrent(r.ctx)
	if err != nil {
		return err
	}
	var forcedBy []string
	for _, c := range plan.Raw.Changes {
		if c.ForcesReplace && !ctypath.ValueOrSetAt(present, c.Path).RawEquals(ctypath.ValueOrSetAt(r.Inputs.Config, c.Path)) {
			forcedBy = append(forcedBy, r.FieldRoot()+"."+r.FieldPath(c.Path[:1]))
		}
	}
	return r.CheckOwnCause(r.following, slices.Compact(forcedBy))
}

// awaitCleared returns nil once all that depends on the resource has agreed to its destroy, and all that must be
// replaced with it is gone.
func (r *run) awaitCleared() error {
	if !r.observer.HasDependants(r.Observation) {
		return nil
	}
	r.Downstream = r.observer.FindDownstream(r.Observation, r.Reach())
	return cmp.Or(r.AwaitAnswers(time.Now()), r.CheckFollowers(), r.AwaitRemaining())
}

// recheckCleared is awaitCleared after the intent to destroy has been saved, with all records that were saved before it.
// A dependant that comes later sees the intent.
func (r *run) recheckCleared() error {
	if !r.inGraph() || r.Record.Phase != record.Replacing || r.Record.Tainted != "" || r.Renews() {
		return nil
	}
	if r.Record.Change == nil {
		// Looking costs nothing. Waiting for the watch would cost each replacement that has no dependants.
		if r.observer.HasDependants(r.Observation) {
			return problem.ErrAgain
		}
		return nil
	}
	if err := r.observer.Cluster.Records.CatchUp(r.ctx, r.Stored); err != nil {
		return err
	}
	return r.awaitCleared()
}

// offerNewResource lets dependants move to the resource that a replacement has created, whatever is planned for it next.
func (r *run) offerNewResource() error {
	if r.Reading == observe.Found && (r.Record.Made() || r.Record.Deposed != nil && r.Record.Usable()) {
		r.awaitFollowers()
	}
	return nil
}

// awaitFollowers is for an instance that has made its own step, or has none to make. It keeps its change for as long as
// dependants have yet to follow it.
func (r *run) awaitFollowers() {
	if r.inGraph() && !r.follows() && r.observer.HasDependants(r.Observation) && r.AwaitsFollowers() {
		r.offerChange()
	}
}

// offerChange tells dependants that the instance has its new values, and finds those that have yet to take them.
func (r *run) offerChange() {
	if publisher, publishes := r.Source.(observe.Publisher); publishes && !r.Record.Change.Is(record.Applied) {
		// A failure is reported at the end of the reconcile, which tries again.
		_, _ = publisher.PublishConnection(r.ctx, r.Observation)
	}
	r.Record = r.AsApplied(r.following)
	r.unmoved, r.lookedDownstream = r.observer.FindUnmoved(r.Observation), true
}

// dropChange ends the instance's part in a change, if nothing is left of it.
func (r *run) dropChange() {
	if !r.follows() && r.Record.Deposed == nil && (len(r.unmoved) == 0 || r.Overrides()) {
		r.Record = record.SetChange(r.Record, nil)
	}
}

// mayDestroyDeposed says whether no dependant needs the old resource of a replacement any more.
func (r *run) mayDestroyDeposed() bool {
	return !r.inGraph() || !r.observer.HasDependants(r.Observation) || r.Renews() || r.Renewed() ||
		r.Record.Change.Is(record.Applied) && r.lookedDownstream && r.CheckUnmoved(r.unmoved) == nil
}

// checkUnreadable holds the instance's destroy back while a record that cannot be read might depend on it.
func (r *run) checkUnreadable() error {
	if !r.inGraph() || !r.Record.Manages() {
		return nil
	}
	return r.CheckUnreadable(r.observer.FindUnreadable(r.Observation))
}
