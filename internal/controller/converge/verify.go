package converge

import (
	"cmp"
	"time"

	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// verify looks at what the apply has left, ends a create-first replacement, and says what is still wrong.
func (r *run) verify() error {
	if r.ReadsBack(r.applied) {
		if err := r.readBack(); err != nil {
			return err
		}
	}
	if err := r.CheckMoves(); err != nil {
		return err
	}
	if r.caughtUp = r.CaughtUp(time.Now()); r.caughtUp {
		r.awaitFollowers()
	}
	if err := r.endReplacement(); err != nil {
		return err
	}
	if r.caughtUp {
		r.dropChange()
	}
	if len(r.following.Later) > 0 && r.Record.Change == nil || r.follows() && r.applied != decide.None {
		// There are changes that are yet to be answered for the resource as it is now.
		r.Overtaken = true
	}
	if r.DependenciesSettled(r.applied) {
		r.Record = record.SettleDependencies(r.WithFieldReferents(), r.Dependencies())
	}
	if r.Record.Deposed != nil && r.lookedDownstream {
		return cmp.Or(r.CheckResult(time.Now()), r.CheckUnmoved(r.unmoved))
	}
	return r.CheckResult(time.Now())
}

// readBack reads and plans again. The apply has succeeded whatever the provider says now, so its errors are left to
// the next poll.
func (r *run) readBack() error {
	r.Plan = nil
	found, err := r.ReadState(r.ctx, r.Current)
	if err != nil || !found.Exists() {
		return nil
	}
	r.Record = record.Found(r.Record)
	if r.Plan, _ = r.PlanFrom(r.ctx, found); !r.Plan.Differs() {
		r.Memory.PersistentDiff = nil
		return nil
	}
	r.Record, r.Memory.PersistentDiff = r.AfterReadBack(time.Now())
	return r.SetState(found)
}

func (r *run) endReplacement() error {
	if r.EndsReplacement() && r.mayDestroyDeposed() {
		if err := r.removeDeposed(); err != nil {
			return err
		}
	}
	switch {
	case !r.destroyedDeposed:
		return nil
	case r.Memory.Repairing:
		// The repair has ended in the same way, so what differs now would do so for ever.
		return r.readBack()
	}
	// Destroying the old resource can take a part of the new one along, as where two grants overlap.
	return problem.ErrAgain
}
