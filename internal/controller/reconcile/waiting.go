package reconcile

import (
	"context"
	"fmt"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/schedule"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// tellWait says in an object's status which of the scheduler's limits holds it up.
// It returns true if it has written that.
func (c *Controller) tellWait(ctx context.Context, wait schedule.Wait) bool {
	object, isObject := wait.Key.(schedule.ObjectKey)
	unusual := wait.Due && wait.Limit != schedule.WorkerLimit
	return isObject && c.showWait(ctx, record.Ref(object), c.waitMessage(wait.Limit), unusual)
}

// tellPoolWait does the same for the pool's limits, during the object's turn.
func (c *Controller) tellPoolWait(ctx context.Context, ref record.Ref, limit plugin.Limit) {
	c.showWait(ctx, ref, fmt.Sprintf("Waiting for %s.", limit), false)
}

// showWait leaves an object alone whose status answers its present spec, unless the wait is unusual:
// a round of polls must not cost two writes for each.
func (c *Controller) showWait(ctx context.Context, ref record.Ref, message string, unusual bool) bool {
	w := c.watches.of(ref)
	if w == nil {
		return false
	}
	obj := w.client.Cached(ref.Key())
	if obj == nil || !c.member.Has(obj) {
		return false
	}
	synced := obj.Status.Condition(xpv2.TypeSynced)
	if synced.ObservedGeneration == obj.Generation && synced.Reason != managed.ReasonWaiting && !unusual {
		return false
	}
	status, changed := managed.Waiting(obj, message)
	if changed {
		_, _ = w.client.SetStatus(ctx, obj, status) // the object's turn will write the status anyway
	}
	return changed
}

func (c *Controller) waitMessage(limit schedule.Limit) string {
	const share = "its namespace or its provider configuration already uses its share of"
	switch limit {
	case schedule.ApplyLimit:
		return fmt.Sprintf("Waiting to apply: %s the %d applies that --max-applies allows at once.",
			share, c.MaxApplies)
	case schedule.SlowCallLimit:
		return fmt.Sprintf("Waiting for slow provider calls to return: "+
			"%s those that --workers and --max-applies allow.", share)
	}
	return fmt.Sprintf("Waiting in line for one of the %d workers that --workers allows.", c.Workers)
}
