package apply

import (
	"context"
	"fmt"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// slowApply is how long an apply runs before the status says that it does.
const slowApply = time.Second

// call is one apply by the provider.
type call struct {
	do func(context.Context) (lifecycle.State, error)
	// operation is shown if it is slow, and limit is the kind's timeout for it, if any.
	operation managed.Operation
	limit     time.Duration
}

// await runs one apply to its end, however long that takes, and meanwhile keeps the status truthful.
func (r *Run) await(ctx context.Context, c call) (result lifecycle.State, err error) {
	defer time.AfterFunc(observe.SlowCall, r.Turn.Yield).Stop()
	done := make(chan error, 1)
	go func() {
		done <- problem.Contain(func() (err error) {
			result, err = c.do(r.WithWarnings(ctx))
			return err
		})
	}()
	began, slow := time.Now(), time.NewTimer(slowApply)
	defer slow.Stop()
	var late <-chan time.Time
	if c.limit > 0 {
		late = time.After(c.limit)
	}
	for {
		select {
		case err := <-done:
			r.confirmed = false
			return result, err
		case <-slow.C:
			if c.operation == managed.Deleting && r.Record.Phase == record.Settled && r.Record.MayChange() {
				// Only a slow destroy can outlast a lease, so only that pays for telling the next leader.
				_ = r.saveIntent(ctx, record.BeginChange(r.Record, record.Deleting))
			}
			r.source.Progress(ctx, r.running(c, began))
		case <-late:
			r.source.Progress(ctx, xpv2.ReconcileError(fmt.Errorf("the provider has overrun the timeout of %s; "+
				"graft keeps waiting, as giving up could lose the resource", c.limit)))
		}
	}
}

func (r *Run) applyPlan(
	ctx context.Context, p *observe.Plan, op managed.Operation, limit time.Duration,
) (lifecycle.State, error) {
	do := func(ctx context.Context) (lifecycle.State, error) { return r.Resource.Apply(ctx, p.Raw) }
	return r.await(ctx, call{do, op, limit})
}

// destroyState is for a state that a read has just found.
func (r *Run) destroyState(ctx context.Context, s lifecycle.State, op managed.Operation) error {
	do := func(ctx context.Context) (lifecycle.State, error) { return r.Resource.Destroy(ctx, s) }
	if _, err := r.await(ctx, call{do, op, r.Kind.Settings.Timeouts.Delete}); err != nil {
		return fmt.Errorf("destroying the resource: %w", err)
	}
	return nil
}

// checkSize refuses an apply whose result could not be saved in next.
func (r *Run) checkSize(p *observe.Plan, next record.Record) error {
	expected, err := r.Encode(lifecycle.State{Value: cty.UnknownAsNull(p.Raw.Planned)})
	if err != nil || len(expected.Attributes) < record.MaxSize/4 && next.Baseline == nil && next.Deposed == nil {
		return err
	}
	next = record.Refresh(next, record.Refreshed{State: expected})
	return r.Because(managed.ReasonStateTooLarge, next.Fits())
}

// markApplied notes that an apply has just brought the resource to its spec.
func (r *Run) markApplied() {
	r.Plan, r.Memory.LastMatch = &observe.Plan{Action: lifecycle.None}, time.Now()
}
