package reconcile

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"

	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/schedule"
)

// recordReconciler looks after records apart from their objects: it gives them their finalizer, puts back those
// that were deleted, and reads set-aside states again.
type recordReconciler struct {
	records  *record.Store
	observer *observe.Observer
	watches  *watches
	log      logr.Logger
	// poll bounds the wait after a failure.
	poll time.Duration
}

func (c *Controller) recordReconciler() recordReconciler {
	return recordReconciler{c.cluster.Records, c.observer, &c.watches, c.Log, c.Poll}
}

func (r recordReconciler) takeTurn(ctx context.Context, name string, t *turn) schedule.Result {
	e := r.records.Cached(name)
	switch {
	case e == nil:
		return schedule.Forget()
	case e.NeedsPutBack():
		return r.putBack(ctx, e, t)
	case e.Unprotected():
		if err := r.records.Protect(ctx, e); err != nil {
			return schedule.Retry(r.poll, 0)
		}
		return schedule.Requeue()
	case e.Record.Standing != record.SetAside:
		return schedule.Forget()
	case !t.Due:
		return schedule.Skip()
	}
	// An error is not reported, as it may hold secrets and no object is about it. The state is kept meanwhile.
	err := problem.Contain(func() error { return r.readAgain(ctx, e, t) })
	if bug, panicked := errors.AsType[*problem.Bug](err); panicked {
		r.log.Error(bug, "reading a set-aside state panicked", "record", e.Name, "stack", string(bug.Stack))
	}
	if errors.Is(err, record.ErrChanged) {
		return schedule.Retry(r.poll, 0)
	}
	return schedule.Poll(decide.NextSetAsideRead(&e.Record, time.Now()))
}

// putBackAfter leaves time to whoever deletes a record on purpose, and so removes its finalizer next.
const putBackAfter = 3 * time.Second

func (r recordReconciler) putBack(ctx context.Context, e *record.Entry, t *turn) schedule.Result {
	if t.Memory.deletedSince.IsZero() {
		t.Memory.deletedSince = time.Now()
	}
	if time.Since(t.Memory.deletedSince) < putBackAfter {
		return schedule.Poll(time.Second)
	}
	if err := r.records.PutBack(ctx, e); err != nil {
		r.log.Error(err, "a record was deleted and is not put back yet; backups may leave it out", "record", e.Name)
		return schedule.Retry(r.poll, 0)
	}
	r.log.Info("put back a record that was deleted", "record", e.Name, "object", e.Record.Object.String())
	t.Memory.deletedSince = time.Time{}
	return schedule.Poll(time.Second)
}

func (r recordReconciler) readAgain(ctx context.Context, e *record.Entry, t *turn) error {
	aside := &e.Record
	w := r.watches.of(aside.Object)
	if w == nil {
		return nil
	}
	var own *record.Record
	if stored := r.records.Cached(aside.Object.RecordName()); stored != nil {
		own = &stored.Record
	}
	switch held, spare := decide.StillHeld(aside, own); {
	case spare:
		return r.deleteSpare(ctx, e)
	case held:
		return nil
	}
	read, err := r.observer.ReadSetAside(ctx, w.kind, aside, own, t)
	if err != nil {
		return err
	}
	switch action := decide.AfterSetAsideRead(aside, read, time.Now()); {
	case action.Delete:
		return r.records.Delete(ctx, e)
	case action.Save != nil:
		_, err = r.records.Save(ctx, e.Provider, e.Name, e, *action.Save)
	}
	return err
}

// deleteSpare asks the API server first, as the copy may be the only one by now.
func (r recordReconciler) deleteSpare(ctx context.Context, e *record.Entry) error {
	own, err := r.records.Fetch(ctx, e.Record.Object.RecordName())
	if own == nil {
		return err
	}
	if _, spare := decide.StillHeld(&e.Record, &own.Record); !spare {
		return nil
	}
	return r.records.Delete(ctx, e)
}
