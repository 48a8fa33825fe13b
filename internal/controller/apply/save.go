package apply

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Save stores next as the instance's record. The source gets its finalizer and token first,
// so that no record is ever without them, and the configuration is protected from deletion.
func (r *Run) Save(ctx context.Context, next record.Record) error {
	if err := r.register(ctx); err != nil {
		return err
	}
	if next.Active() {
		if err := r.holdConfig(ctx); err != nil {
			return err
		}
	}
	return r.store(ctx, next)
}

func (r *Run) register(ctx context.Context) error {
	wrote, err := r.source.Register(ctx, r.Record.Token)
	r.confirmed = r.confirmed || wrote
	return err
}

// store is Save without what goes before the record's own write.
func (r *Run) store(ctx context.Context, next record.Record) error {
	entry, err := r.Records.Save(ctx, r.Provider, r.RecordName, r.Stored, next)
	switch {
	case errors.Is(err, record.ErrChanged):
		return problem.ErrStale
	case errors.Is(err, record.ErrTooLarge):
		return r.Because(managed.ReasonStateTooLarge, err)
	case err == nil:
		r.Stored, r.Record = entry, entry.Record
	}
	return err
}

func (r *Run) holdConfig(ctx context.Context) error {
	if r.Config == nil || r.holdsConfig {
		return nil
	}
	release, err := r.HoldConfig(ctx, r.Config, r.Recorded() && r.Stored.Record.Holds() || r.History.RecordLost)
	if err == nil {
		r.Turn.Defer(release)
		r.holdsConfig = true
	}
	return r.Because(managed.ReasonConfigUnavailable, err)
}

// Propose saves a record with a new proposal. If that is all that it holds, the source gets no finalizer and no token,
// and the configuration is not held: nothing has been done for it.
func (r *Run) Propose(ctx context.Context) error {
	switch {
	case r.Record.OnlyProposes():
		return r.store(ctx, r.Record)
	case r.Record.State != nil:
		return r.saveRead(ctx)
	}
	return r.Save(ctx, r.Record)
}

// SaveClaim saves the record of a new owner, and returns once the store has all records that were saved before.
func (r *Run) SaveClaim(ctx context.Context) error {
	if err := r.saveRead(ctx); err != nil {
		return err
	}
	if err := r.Records.CatchUp(ctx, r.Stored); err != nil {
		return fmt.Errorf("waiting for the other records: %w", err)
	}
	return nil
}

// SaveLearnt ends a reconcile's writes with what it has found out, as far as that is new.
func (r *Run) SaveLearnt(ctx context.Context, outcome decide.Outcome) error {
	if err := r.Observer.Trust.Save(ctx, r.Record.Config); err != nil {
		// It is tried again after each reconcile, and can be found out anew.
		r.Log.V(1).Info("could not save that a provider configuration leads to the same account",
			"error", err.Error())
	}
	if r.Reading == observe.NotRead || outcome.Validity != decide.Confirmed || r.Record.State == nil {
		return r.saveProgress(ctx)
	}
	return r.saveRead(ctx)
}

// saveProgress stores only what other objects need to know, as nothing else of the reconcile is to be kept.
func (r *Run) saveProgress(ctx context.Context) error {
	if !r.Recorded() || r.Stored == nil || r.Stored.Record.Format < record.Format || !r.Stored.Record.Depends() ||
		!r.Stored.Record.IsFor(r.Subject) {
		return nil
	}
	learnt, stored := r.Record, r.Stored.Record
	if stored.SameProgress(learnt.Progress) && reflect.DeepEqual(stored.Change, learnt.Change) {
		return nil
	}
	defer func() { r.Record = learnt }()
	if next := record.SetChange(record.SetProgress(stored, learnt.Progress), learnt.Change); !next.Same(&stored) {
		return r.store(ctx, next)
	}
	return nil
}

// saveRead stores what a read has shown, if that is anything new.
func (r *Run) saveRead(ctx context.Context) error {
	if r.Recorded() && r.Record.Same(&r.Stored.Record) && (r.Stored.Restorable() || !r.Record.Owner) {
		return r.holdConfig(ctx)
	}
	message := ""
	switch {
	case r.Released():
		message = "Took back the resource that an earlier object of this name, or an import, had left"
	case r.Adopting():
		message = "Adopted the existing resource"
	}
	err := r.Save(ctx, r.Record)
	if err == nil && message != "" {
		r.source.Inform(instance.EventAdopted, message)
	}
	return err
}
