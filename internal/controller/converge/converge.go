// Package converge brings one resource instance as far towards its desired configuration as it can go now.
//
// A reconcile runs its stages in order, and each stage is a file: identify, own, plan, apply, verify. A stage asks
// package observe for facts, package decide for what follows from them, and package apply for the writes.
// The first error ends the reconcile. It is a *decide.Stop, a failure, or one of package problem's interruptions.
package converge

import (
	"context"
	"errors"

	"github.com/graft-k8s/graft/internal/controller/apply"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/trust"
)

// run is one reconcile.
type run struct {
	decide.Situation
	ctx      context.Context
	observer *observe.Observer
	// write is nil in a preview, which ends at the first apply and takes all other writes as made.
	write *apply.Run
	// parts is nil for an instance that has a resource of its own.
	parts Parts

	// These are what one stage leaves for a later one.
	trust    trust.Level
	validity decide.ReadValidity
	// searched says that the provider was asked for the resource that the instance names, and has found none.
	searched bool
	// owner is another object that owns the resource.
	owner record.Ref
	// applied is the action that has brought the resource to the spec.
	applied          decide.Action
	destroyedDeposed bool

	// appliedBefore is what the referents had applied before the inputs were read.
	appliedBefore observe.Applied
	// following are the referents' changes, once lookedUpstream is set.
	following      decide.Following
	lookedUpstream bool
	// answered says that the record's change is what this reconcile has found, and caughtUp that the resource has all
	// that its inputs call for.
	answered, caughtUp bool
	// outgrowsAnswer says that it goes on to create a resource that its answer to the referents' changes has left out.
	outgrowsAnswer bool
	// unmoved are the dependants that have yet to follow the change that the instance has made, once
	// lookedDownstream is set.
	unmoved          []record.Ref
	lookedDownstream bool
}

// Reconcile makes at most one change to the instance's resource, and leaves the observation as things then stand.
// It returns problem.ErrDone in the outcome once a deleted instance has been let go.
func Reconcile(ctx context.Context, s decide.Situation, write *apply.Run) decide.Outcome {
	return ReconcileParts(ctx, s, write, nil)
}

func (r *run) conclude() decide.Outcome {
	err := problem.Contain(r.reconcile)
	if _, panicked := errors.AsType[*problem.Bug](err); panicked {
		// A step may have been left half done.
		r.validity = decide.Unconfirmed
	}
	r.noteProgress(err)
	r.Memory.Repairing = r.destroyedDeposed && errors.Is(err, problem.ErrAgain)
	return r.Conclude(err, r.validity)
}

func (r *run) reconcile() error {
	if err := r.admit(); err != nil {
		return err
	}
	if r.Deleted {
		return r.delete()
	}
	r.noteApplied()
	if r.parts != nil {
		return r.convergeParts()
	}
	return inOrder(r.identify, r.lookUpstreamAfterInputs, r.converge)
}

// converge runs the stages that follow identify.
func (r *run) converge() error {
	if !r.Manages() {
		r.validity = decide.Confirmed
		return r.convergeReader()
	}
	if err := inOrder(r.own, r.plan); err != nil {
		return err
	}
	planned := r.Reading == observe.Found
	err := inOrder(r.apply, r.verify)
	if planned && decide.ProposalOutdated(err) {
		r.Record = record.EndProposal(r.Record)
	}
	return err
}

// convergeReader is all that is left to do for a data source or an ephemeral resource that has been read.
func (r *run) convergeReader() error {
	if r.caughtUp = true; r.follows() {
		return r.followAsReader()
	}
	r.awaitFollowers()
	r.dropChange()
	return nil
}

// inOrder calls steps until one returns an error.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// save goes on with another record, and stores it.
func (r *run) save(next record.Record) error {
	if r.Record = next; r.write == nil {
		return nil
	}
	return r.write.Save(r.ctx, next)
}
