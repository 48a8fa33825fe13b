package converge

import (
	"cmp"
	"fmt"
	"time"

	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// delete takes the place of the stages for a deleted instance. It identifies and owns as they do, and then destroys.
func (r *run) delete() error {
	if !r.Finalizer {
		return r.letGo()
	}
	destroys := r.Manages() && r.Destroys()
	if !destroys && r.LeavesAtOnce(r.observer.ConfiguresOthers(r.Observation)) {
		return r.leave()
	}
	switch removed, err := r.Source.APIRemoved(r.ctx); {
	case err != nil:
		return err
	case removed:
		// Removing an API is no request to destroy what it describes.
		return r.leave()
	}
	if !destroys {
		return inOrder(r.awaitDependants, r.leave)
	}
	return inOrder(r.useRecord, r.CheckProtection, r.awaitDependants, r.destroyAll)
}

func (r *run) awaitDependants() error {
	if !r.WaitsForDependants(r.observer.ConfiguresOthers(r.Observation)) {
		return nil
	}
	dependants := r.observer.FindDependants(r.Observation)
	if r.MustShowWait(dependants) {
		if err := r.save(record.MarkWaitingForDependants(r.Record)); err != nil {
			return err
		}
	}
	return cmp.Or(r.CheckDependants(dependants), r.checkUnreadable())
}

// destroyAll destroys whatever is the instance's, and lets it go.
func (r *run) destroyAll() error {
	if r.parts != nil {
		return inOrder(r.parts.Destroy, r.letGo)
	}
	if err := r.observer.ConnectWithoutInputs(r.ctx, r.Observation); err != nil {
		return err
	}
	if err := r.find(); r.NamesNothing(err) {
		return r.letGo()
	} else if err != nil {
		return err
	}
	if mismatch, err := r.claim(); err != nil {
		return err
	} else if mismatch != nil {
		// It is not known to be the resource that the spec describes.
		return r.leave()
	}
	if err := r.secureClaim(); err != nil {
		return err
	}
	if r.Record.Deposed != nil {
		if err := r.removeDeposed(); err != nil {
			return err
		}
	}
	if r.MayDestroy() {
		// A successor may have come during the read.
		return inOrder(r.offer, r.destroy, r.letGo)
	}
	return r.letGo()
}

// destroy applies a pending edit of the spec first, if the provider refuses to destroy without it.
func (r *run) destroy() error {
	var refusal error
	if !r.UpdateProposed() {
		if refusal = r.destroyUnneeded(); !problem.Refused(refusal) || !r.MayUpdate() {
			return refusal
		}
	}
	if err := r.planEdit(); err != nil {
		r.Record = record.EndProposal(r.Record)
		return cmp.Or(refusal, err)
	}
	if r.UpdatesToDestroy(time.Now()) {
		if err := r.perform(decide.Update); err != nil {
			return r.afterRefusal(refusal, err)
		}
	} else if refusal != nil {
		return refusal
	}
	return r.destroyUnneeded()
}

// destroyUnneeded looks for dependants once more, as an object may have adopted a resource that is built on this one
// during the calls to the provider that came first.
func (r *run) destroyUnneeded() error {
	if err := r.awaitDependants(); err != nil {
		return err
	}
	return r.perform(decide.Destroy)
}

// planEdit is the plan stage for a deleted instance, whose inputs have not been resolved.
func (r *run) planEdit() error {
	r.Plan = nil
	if err := r.ResolveInputs(r.ctx); err != nil {
		return err
	}
	if err := cmp.Or(r.Validate(r.ctx), r.Invalid); err != nil {
		return err
	}
	return r.planUpdate()
}

// afterRefusal words the failure of an update that was to get past a refused destroy.
func (r *run) afterRefusal(refusal, err error) error {
	if !decide.Failed(err) || refusal == nil {
		return err
	}
	return fmt.Errorf("%w; and with the spec's changes applied first: %s", refusal, r.Explain(err))
}

// leave lets the instance go, and leaves its resource as it is.
func (r *run) leave() error {
	if !r.KeepsRecord() {
		return r.letGo()
	}
	if r.parts != nil {
		if err := r.parts.Release(); err != nil {
			return err
		}
	}
	return cmp.Or(r.write.Release(r.ctx), problem.ErrDone)
}

// letGo lets the instance go with its record, whose resource has been destroyed, or is another's, or is gone.
// If it may leave a resource after all, an event says so.
func (r *run) letGo() error {
	left, unmanaged := r.Leaves()
	r.Record = r.BeforeForgetting(time.Now())
	if err := r.write.LetGo(r.ctx); err != nil {
		return err
	}
	r.write.TellLeft(left, unmanaged)
	return problem.ErrDone
}
