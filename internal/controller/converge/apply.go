package converge

import (
	"cmp"
	"time"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// apply carries out the plan, as far as ownership, the policies and approval allow.
func (r *run) apply() error {
	// A new claim is saved only now, so that one write also holds the baseline that the plan has found.
	if err := inOrder(r.secureClaim, r.checkVisible, r.follow, r.offerNewResource); err != nil {
		return err
	}
	action, held := r.chooseAction()
	if err := r.takeTurn(action, held); err != nil || action == decide.None {
		return err
	}
	if err := r.perform(action); err != nil {
		return err
	}
	if r.applied = action; !action.Creates() {
		return nil
	}
	// The create may have overwritten a resource that another object owns.
	return cmp.Or(r.giveWayToOwner(false), r.CheckOwner(r.owner), r.CheckPreexisting())
}

func (r *run) endOutdatedRequest() error {
	if !r.RequestOutdated() {
		return nil
	}
	if r.Record = record.EndRequest(r.Record); r.Reading != observe.Found || r.write == nil || r.RequestUnderWay() {
		return nil
	}
	const why = "the spec or the pending changes have changed since the answer was given"
	return r.write.Resolve(r.ctx, decide.Decline(managed.Replace, why))
}

// chooseAction returns the action that carries out the plan. With an error it is still the one that is held back.
func (r *run) chooseAction() (decide.Action, error) {
	if err := cmp.Or(inOrder(r.CheckSpecToApply, r.endOutdatedRequest), r.CheckOwner(r.owner)); err != nil {
		return decide.None, err
	}
	action, held := r.Change(time.Now())
	// Others have to know of a replacement even while it is held back.
	shared := r.inGraph() && (r.follows() || r.Record.Change != nil || r.observer.HasDependants(r.Observation))
	if action != decide.Replace || held != nil && !shared {
		return action, held
	}
	return r.planReplacement(held)
}

// planReplacement plans the new resource, and chooses the order. held is the policies' objection, if any.
func (r *run) planReplacement(held error) (_ decide.Action, err error) {
	// A record has room for one old resource.
	if held == nil && r.Record.Deposed != nil && r.Record.Usable() && r.mayDestroyDeposed() {
		if err := r.removeDeposed(); err != nil {
			return decide.None, err
		}
	}
	if r.Successor, err = r.observer.PlanCreate(r.ctx, r.Observation, false); err != nil {
		return decide.None, cmp.Or(held, err)
	}
	action := r.ReplacementOrder(r.following, r.inGraph() && r.observer.DependantCreatesFirst(r.Observation))
	if r.Consents(action, r.following) {
		held = nil
	}
	return action, cmp.Or(held, r.CheckSuccessor())
}

// takeTurn returns nil once the action may be applied, as far as the other objects of the graph go.
func (r *run) takeTurn(action decide.Action, held error) error {
	if !r.inGraph() || decide.Failed(held) || problem.Interrupts(held) {
		return held
	}
	if r.Record.Change != nil && !r.follows() && !action.Replaces() && !r.KeepsPart(action) {
		r.Record = record.SetChange(r.Record, nil)
	}
	if action.Replaces() && r.Record.Tainted == "" {
		held = cmp.Or(held, r.checkUnreadable())
	}
	leads := action.Replaces() && r.leads()
	if held != nil && !leads || action == decide.None {
		return held
	}
	stopped := r.checkLags(action)
	if leads && !decide.Awaits(stopped) {
		leaving := r.CheckLeaving(r.observer.FindLeaving(r.Observation, r.BuildsOn(action)))
		stopped = r.lead(action, cmp.Or(held, stopped, leaving))
	}
	if stopped != nil || action == decide.Create {
		return stopped
	}
	return r.checkRing()
}

// removeDeposed destroys the old resource of a create-first replacement, or gives up on one that is not to be found.
func (r *run) removeDeposed() (err error) {
	if r.Deposed, err = r.observer.ReadDeposed(r.ctx, r.Observation); err != nil {
		return err
	}
	switch destroys, err := r.DestroysDeposed(r.Deposed); {
	case err != nil:
		return err
	case destroys:
		if err := r.checkUnreadable(); err != nil {
			return err
		}
		r.destroyedDeposed = true
		return r.perform(decide.DestroyDeposed)
	}
	next, err := r.WithoutDeposed(r.Deposed, time.Now())
	if err != nil {
		return err
	}
	return r.save(next)
}

// errWouldApply ends a preview.
var errWouldApply = &decide.Stop{}

// perform is the only way to an apply, so that none gets past approval.
func (r *run) perform(action decide.Action) error {
	// A ring counts only the applies that nothing holds back.
	counted := r.Record.Round
	if r.Recorded() {
		r.Record.Round = r.Stored.Record.Round
	}
	if r.Gate != nil {
		if err := r.Gate(action); err != nil {
			return err
		}
	}
	buildsOn := r.BuildsOn(action)
	checkReferents := func() error { return r.CheckLeaving(r.observer.FindLeaving(r.Observation, buildsOn)) }
	if err := checkReferents(); err != nil {
		return err
	}
	proposed := r.Record.Proposal.Digest
	next, held := r.CheckApproval(action)
	switch r.Record = next; {
	case r.write == nil:
		return cmp.Or[error](held, errWouldApply)
	case held != nil && next.Proposal.Digest != proposed:
		return cmp.Or(r.write.Propose(r.ctx), held)
	case held != nil:
		return held
	case action == decide.Create:
		r.Record = r.BeforeForgetting(time.Now())
	}
	r.Record.Round = counted
	r.Record = r.BeforeApply(action)
	recheck := func() error { return inOrder(checkReferents, r.recheckNamesake, r.recheckCleared) }
	err := r.applyBeyondAnswer(func() error { return r.write.Apply(r.ctx, action, recheck) })
	if decide.Failed(err) {
		r.Memory.ApplyError = r.Explain(err)
	}
	return err
}
