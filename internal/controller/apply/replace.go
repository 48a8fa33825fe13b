package apply

import (
	"context"
	"fmt"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

func (r *Run) destroyThenCreate(ctx context.Context) error {
	if err := r.checkSize(r.Successor, r.Record); err != nil {
		return err
	}
	if r.Config.Deleting() {
		return problem.New(managed.ReasonConfigUnavailable, "%s is being deleted.", r.Config.Ref)
	}
	if err := r.announce(ctx, record.BeginChange(r.Record, record.Replacing)); err != nil {
		return err
	}
	replacing := xpv2.Unavailable().WithMessage("The resource is being replaced.")
	if err := r.destroyState(ctx, r.Current, replacing); err != nil {
		return err
	}
	r.Current, r.Reading = lifecycle.State{}, observe.Absent
	if err := r.conclude(ctx, record.Destroyed(r.Record)); err != nil {
		return err
	}
	return r.createSuccessor(ctx, r.Record, xpv2.Creating())
}

func (r *Run) createSuccessor(ctx context.Context, base record.Record, progress xpv2.Condition) error {
	changes := observe.Describe(r.Plan.Changes)
	err := r.create(ctx, r.Successor, base, progress)
	if err == nil && r.Record.Tainted == "" {
		r.source.Inform("ReplacedExternalResource", "Replaced the resource "+decide.Cause(changes))
	}
	return err
}

// destroyDeposed ends a create-first replacement.
func (r *Run) destroyDeposed(ctx context.Context) error {
	if err := r.announce(ctx, record.BeginDestroyDeposed(r.Record)); err != nil {
		return err
	}
	progress := xpv2.UpdateRequested()
	if r.Deleted {
		progress = xpv2.Deleting()
	}
	if err := r.destroyState(ctx, r.Deposed.State, progress); err != nil {
		return fmt.Errorf("the old resource of a replacement remains: %w", err)
	}
	return r.conclude(ctx, record.DropDeposed(r.Record))
}
