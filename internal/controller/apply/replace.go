package apply

import (
	"context"
	"fmt"
	"strings"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

func (r *Run) destroyThenCreate(ctx context.Context) error {
	if err := r.destroyForSuccessor(ctx); err != nil {
		return err
	}
	return r.createSuccessor(ctx, r.Record, managed.Creating)
}

func (r *Run) destroyForSuccessor(ctx context.Context) error {
	if err := r.checkSize(r.Successor, r.Record); err != nil {
		return err
	}
	if r.Config.Deleting() {
		return problem.New(managed.ReasonConfigUnavailable, "%s is being deleted.", r.Config.Ref)
	}
	if err := r.announce(ctx, record.BeginChange(r.Record, record.Replacing)); err != nil {
		return err
	}
	if err := r.destroyState(ctx, r.Current, managed.DeletingToReplace); err != nil {
		return err
	}
	r.source.Inform(instance.EventDeletedOld, strings.TrimSpace("Destroyed the old resource "+r.Record.StateID()))
	r.Current, r.Reading = lifecycle.State{}, observe.Absent
	return r.conclude(ctx, record.Destroyed(r.Record))
}

func (r *Run) createSuccessor(ctx context.Context, base record.Record, op managed.Operation) error {
	changes := observe.Describe(observe.Forcing(r.Plan.Changes))
	err := r.create(ctx, r.Successor, base, op)
	if err == nil && r.Record.Tainted == "" {
		r.source.Inform(instance.EventReplaced, "Replaced the resource "+decide.Cause(changes))
	}
	return err
}

// destroyDeposed ends a create-first replacement.
func (r *Run) destroyDeposed(ctx context.Context) error {
	if err := r.announce(ctx, record.BeginDestroyDeposed(r.Record)); err != nil {
		return err
	}
	op := managed.DeletingOld
	if r.Deleted {
		op = managed.Deleting
	}
	if err := r.destroyState(ctx, r.Deposed.State, op); err != nil {
		return fmt.Errorf("the old resource of a replacement remains: %w", err)
	}
	r.source.Inform(instance.EventDeletedOld, "Destroyed the old resource of a replacement")
	return r.conclude(ctx, record.DropDeposed(r.Record))
}
