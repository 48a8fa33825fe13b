package converge

import (
	"context"
	"time"

	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Preview is how far a reconcile would come before its first apply. The observation has its plan.
type Preview struct {
	decide.Outcome
	// ConnectFailed says that the configuration or the inputs could not be resolved, or the provider not started.
	ConnectFailed bool
	// Deferred is set for a data source that can be read only after another change.
	Deferred bool
	// SearchErr is the failure of a search for a new instance's resource, which may be for want of what that depends on.
	// The rest of the preview takes it that there is none.
	SearchErr error
}

// DryRun runs the stages without any write. It takes the instance not to be paused, answered or deleted.
func DryRun(ctx context.Context, s decide.Situation, observer *observe.Observer) (p Preview) {
	r := &run{Situation: s, ctx: ctx, observer: observer}
	err := problem.Contain(func() error {
		if err := r.admitDry(); err != nil {
			return err
		}
		err := r.connect()
		p.ConnectFailed, p.Deferred = decide.Failed(err), err == nil && r.Kind.Mode == tfschema.Data && r.Inputs.Pending
		if err != nil || p.Deferred {
			return err
		}
		err = r.find()
		if decide.Failed(err) && r.Manages() && !r.Record.Holds() && r.Inputs.Pending {
			p.SearchErr, r.Reading, err = err, observe.Absent, nil
		}
		if err != nil {
			return err
		}
		return r.converge()
	})
	p.Outcome = r.Conclude(err, r.validity)
	return p
}

func (r *run) admitDry() error {
	if err := inOrder(r.takeOver, r.CheckMoved); err != nil {
		return err
	}
	r.Record = r.TakeBack(time.Now())
	return nil
}
