package converge

import (
	"time"

	"github.com/graft-k8s/graft/internal/controller/observe"
)

// plan has the provider plan, as far as the policies leave anything to plan.
func (r *run) plan() (err error) {
	switch {
	case r.Reading != observe.Found:
		if err = r.CheckCreate(r.searched); err == nil {
			r.Plan, err = r.observer.PlanCreate(r.ctx, r.Observation, r.searched && r.Kind.NamedByUser())
		}
	case r.MayUpdate():
		err = r.planUpdate()
	case !r.SetsValues && !r.Record.Replace:
		r.Plan = nil
	case r.Plan == nil:
		// This plan only shows what differs. Such a spec need not be complete, so an error is no fault.
		_ = r.planCurrent()
	}
	return err
}

// planUpdate plans for the resource's owner. The first such plan completes an adoption.
func (r *run) planUpdate() error {
	// The own stage has made the plan for a resource that it has compared with the spec.
	if r.Plan == nil {
		if err := r.planCurrent(); err != nil {
			return err
		}
	}
	if r.KeepsDeletedMembers() {
		if err := inOrder(func() error { return r.KeepDeletedMembers(r.ctx) }, r.planCurrent); err != nil {
			return err
		}
	}
	if r.Record = r.AfterPlan(); r.Record.Imported {
		return r.CompleteAdoption()
	}
	return nil
}

func (r *run) planCurrent() (err error) {
	if r.Plan, err = r.PlanCurrent(r.ctx); err == nil && !r.Plan.Differs() {
		r.Memory.PersistentDiff, r.Memory.LastMatch = nil, time.Now()
	}
	return err
}
