package apply

import (
	"cmp"
	"context"
	"errors"

	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// TakeRecord takes another object's record over, and ends the move.
func (r *Run) TakeRecord(ctx context.Context, source *record.Entry) error {
	if source.Record.Standing == record.Live {
		if err := r.register(ctx); err != nil {
			return err
		}
	}
	if err := r.confirm(ctx); err != nil {
		return err
	}
	copied, err := r.Records.Move(ctx, source, r.Stored, record.BeginMove(source.Record, r.Record.Subject))
	r.Stored = cmp.Or(copied, r.Stored)
	switch {
	case errors.Is(err, record.ErrChanged):
		return problem.ErrAgain
	case err != nil:
		return err
	}
	return r.EndMove(ctx)
}

// EndMove takes the Secrets that belong to the resource, and then lets the former object go.
func (r *Run) EndMove(ctx context.Context) error {
	from := r.Stored.Record.MovedFrom
	if err := r.Renames.TakeSecrets(ctx, from); err != nil {
		return err
	}
	ended, err := r.Records.Save(ctx, r.Provider, r.RecordName, r.Stored, record.EndMove(r.Stored.Record))
	if errors.Is(err, record.ErrChanged) {
		return problem.ErrStale
	}
	if err == nil {
		r.Stored = ended
		r.source.Inform(instance.EventMoved, "Took the resource over from "+from.String())
	}
	return err
}

// DiscardCopy deletes the copy of a record that its object has kept after all.
func (r *Run) DiscardCopy(ctx context.Context) error {
	err := r.Records.Delete(ctx, r.Stored)
	if errors.Is(err, record.ErrChanged) {
		return problem.ErrStale
	}
	return err
}
