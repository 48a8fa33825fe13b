package apply

import (
	"cmp"
	"context"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
)

// openEphemerals gives the plans the ephemeral values that they were made without, and returns what closes those.
// It comes before an apply's first write, so that nothing is destroyed for a create that could not follow.
func (r *Run) openEphemerals(ctx context.Context) (done func(), err error) {
	if !r.takePermit() {
		return nil, problem.ErrBusy
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(r.Kind.Settings.Timeouts.Read, observe.DefaultReadTimeout))
	defer cancel()
	defer time.AfterFunc(observe.SlowCall, r.Turn.Yield).Stop()
	opened, err := r.Inputs.Open(ctx)
	if err != nil {
		return nil, err
	}
	r.Screen.Secrets.Merge(&opened.Secrets)
	done = func() {
		if err := opened.Close(); err != nil {
			r.source.Warn(instance.EventEphemeralResourceFailed, err.Error())
		}
	}
	if r.Plan, err = r.complete(ctx, r.Plan, opened.Config); err == nil {
		r.Successor, err = r.complete(ctx, r.Successor, opened.Config)
	}
	if err != nil {
		done()
	}
	return done, err
}

// complete returns the plan as it was if there is an error.
func (r *Run) complete(ctx context.Context, p *observe.Plan, config cty.Value) (_ *observe.Plan, err error) {
	if p == nil || p.Raw == nil {
		return p, nil
	}
	completed := *p
	switch completed.Raw, err = r.Resource.Complete(ctx, p.Raw, config); {
	case problem.Refused(err):
		return p, r.Because(managed.ReasonInvalidSpec, err)
	case err != nil:
		return p, err
	}
	return &completed, nil
}
