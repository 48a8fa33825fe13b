package apply

import (
	"context"
	"strings"
	"time"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// destroy destroys the resource of a deleted instance, and empties the record.
func (r *Run) destroy(ctx context.Context) error {
	if err := r.beginDestroy(ctx); err != nil {
		return err
	}
	if err := r.destroyState(ctx, r.Current, managed.Deleting); err != nil {
		return err
	}
	r.source.Inform(instance.EventDeleted, strings.TrimSpace("Destroyed the resource "+r.Record.StateID()))
	r.Current, r.Reading = lifecycle.State{}, observe.Absent
	if !r.Recorded() {
		return nil
	}
	return r.conclude(ctx, record.Finish(r.Record))
}

// beginDestroy saves an intent only where there is an approval to use up. A destroy is otherwise safe to repeat.
func (r *Run) beginDestroy(ctx context.Context) error {
	if r.Record.Approving() {
		return r.announce(ctx, record.BeginChange(r.Record, record.Deleting))
	}
	if err := r.prepare(ctx); err != nil {
		return err
	}
	return r.confirmRecord(ctx)
}

// Release lets a deleted instance go, and keeps its record for a later one.
func (r *Run) Release(ctx context.Context) error {
	namespace, err := r.Observer.NamespaceUID(ctx, r.Observation)
	if err != nil {
		return err
	}
	if err := r.confirm(ctx); err != nil {
		return err
	}
	if err := r.store(ctx, record.Release(r.Record, namespace, time.Now())); err != nil {
		return err
	}
	r.source.Inform(instance.EventReleased, "Left the resource as it is; its state is in record "+r.RecordName)
	// If the finalizer cannot be removed, nothing may be written over the released record.
	r.Record, r.Reading = record.New(r.Record.Subject), observe.NotRead
	return r.source.RemoveFinalizer(ctx)
}

// LetGo removes the finalizer and the record. The record is emptied first and deleted last, so that after
// a crash between any two writes it is clear that nothing is left to do.
func (r *Run) LetGo(ctx context.Context) error {
	if r.Finalizer {
		if err := r.emptyRecord(ctx); err != nil {
			return err
		}
		if err := r.source.RemoveFinalizer(ctx); err != nil {
			return err
		}
	}
	if r.Recorded() && r.Record.Phase == record.Finished {
		if err := r.Records.Delete(ctx, r.Stored); err != nil {
			// The source may be gone, and with it the place to report this; the sweep tries again.
			r.Log.Error(err, "deleting a finished record", "object", r.Object.String(), "type", r.TerraformName)
		}
	}
	return nil
}

func (r *Run) emptyRecord(ctx context.Context) error {
	switch {
	case !r.Recorded():
		return r.confirmRecord(ctx)
	case r.Record.Phase == record.Finished:
		return nil
	}
	if err := r.confirm(ctx); err != nil {
		return err
	}
	r.Reading = observe.NotRead
	return r.store(ctx, record.Finish(r.Record))
}
