package modules

import (
	"context"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// slowApply is the condition Applying of one instance.
type slowApply struct {
	attempt   *attempt
	condition xpv2.Condition
}

// Progress has the object show the instance whose apply has run longest. That costs no write for the others.
func (d *declarer) Progress(ctx context.Context, c xpv2.Condition) {
	r := d.run
	r.locked(func() {
		c.Message = r.masked(d.attempt.Address) + ": " + c.Message
		if c.Type != managed.TypeApplying {
			r.source.Progress(ctx, c)
			return
		}
		c.Reason = xpv2.ConditionReason(r.operation())
		r.running = append(r.without(d.attempt), slowApply{d.attempt, c})
		r.source.Progress(ctx, r.running[0].condition)
	})
}

// endProgress is for an attempt whose stages have ended. The object no longer names its instance.
func (r *run) endProgress(a *attempt) {
	r.locked(func() {
		if len(r.running) == 0 {
			return
		}
		shown := r.running[0].condition.WithMessage("Carrying out the rest of the module's plan.")
		if r.running = r.without(a); len(r.running) > 0 {
			shown = r.running[0].condition
		}
		r.source.Progress(r.ctx, shown)
	})
}

func (r *run) without(a *attempt) []slowApply {
	return slices.DeleteFunc(r.running, func(s slowApply) bool { return s.attempt == a })
}

// operation is what an instance's apply means for the object as a whole.
func (r *run) operation() managed.Operation {
	switch {
	case r.own.Deleted:
		return managed.Deleting
	case r.own.Record.Tainted != "":
		return managed.Creating
	}
	return managed.Updating
}
