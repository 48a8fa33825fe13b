package apply

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// confirm fails unless the API server itself has the source as observed.
func (r *Run) confirm(ctx context.Context) error {
	if r.confirmed {
		return nil
	}
	err := r.source.Confirm(ctx)
	r.confirmed = err == nil
	return err
}

// confirmRecord is confirm for the record.
func (r *Run) confirmRecord(ctx context.Context) error {
	live, err := r.Records.Fetch(ctx, r.RecordName)
	if err == nil && live.Version() != r.Stored.Version() {
		return problem.ErrStale
	}
	return err
}

// prepare waits until an apply can be sent at once, and makes sure that the API server itself still has the source
// that the plan was made from. So a shutdown never finds an intent whose apply is only waiting its turn.
func (r *Run) prepare(ctx context.Context) error {
	switch {
	case r.Accepting.Err() != nil:
		return problem.ErrDone
	case !r.takePermit():
		return problem.ErrBusy
	}
	slow := time.AfterFunc(observe.SlowCall, r.Turn.Yield)
	err := r.Lease.AwaitApply(r.Accepting)
	r.confirmed = slow.Stop() && r.confirmed
	switch {
	case r.Accepting.Err() != nil:
		return problem.ErrDone
	case err != nil:
		return err
	}
	if err := r.register(ctx); err != nil {
		return err
	}
	return r.confirm(ctx)
}

// announce saves the intent to apply. It succeeds only if the API server itself still has the source
// and the record that the plan was made from; from then on the apply must be made and concluded.
func (r *Run) announce(ctx context.Context, intent record.Record) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	if err := r.holdConfig(ctx); err != nil {
		return err
	}
	err := r.saveIntent(ctx, intent)
	written := mayBeWritten(err)
	if err == nil {
		err = r.recheck()
		written = err != nil
	}
	if written {
		r.withdraw(ctx, intent)
	}
	return err
}

func (r *Run) saveIntent(ctx context.Context, intent record.Record) error {
	err := r.store(ctx, r.WithInputRedaction(intent))
	r.Memory.Attempt, r.Memory.Unsent = intent.Attempt, err != nil
	return err
}

// mayBeWritten says whether a write that failed so may have gone through all the same.
func mayBeWritten(err error) bool {
	return err != nil && problem.In(err) == nil && !problem.Interrupts(err) &&
		!apierrors.IsForbidden(err) && !apierrors.IsInvalid(err)
}
