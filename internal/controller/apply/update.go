package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/metrics"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// update changes the resource in place.
func (r *Run) update(ctx context.Context) error {
	if err := r.checkSize(r.Plan, r.Record); err != nil {
		return err
	}
	if err := r.announce(ctx, record.BeginChange(r.Record, record.Updating)); err != nil {
		return err
	}
	if !r.Memory.LastMatch.IsZero() && r.History.Current {
		metrics.CountDrift(r.Kind, time.Since(r.Memory.LastMatch))
	}
	result, failure := r.applyPlan(ctx, r.Plan, managed.Updating, r.Kind.Settings.Timeouts.Update)
	if failure != nil {
		failure = fmt.Errorf("%w: %w", problem.ErrUpdateFailed, failure)
	}
	if errors.Is(failure, plugin.ErrNoAnswer) {
		return failure
	}
	if result.Exists() {
		if err := r.SetState(result); err != nil {
			return err
		}
	}
	if err := cmp.Or(r.conclude(ctx, record.Updated(r.Record, failure == nil)), failure); err != nil {
		return err
	}
	r.source.Inform(instance.EventUpdated, "Updated "+observe.Describe(r.Plan.Changes))
	r.markApplied()
	return nil
}
