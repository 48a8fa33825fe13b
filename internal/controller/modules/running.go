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

// beginProgress lists the planned instances. That costs a write of its own only if the status has none yet.
func (r *run) beginProgress() {
	if r.progress = r.resources(); len(r.source.Object.Status.Resources) == 0 {
		r.source.ModuleProgress(r.ctx, r.progress)
	}
}

// noteProgress brings a listed instance up to date. Its message has to wait for the end of the reconcile, which bounds
// the size of all messages. The caller holds the lock.
func (r *run) noteProgress(m *member) {
	if len(r.progress) == 0 {
		return
	}
	now := r.resource(m)
	switch i := slices.IndexFunc(r.progress, func(listed managed.Resource) bool { return listed.Address == now.Address }); {
	case i < 0:
	case m.gone && m.declared == nil:
		r.progress = slices.Delete(r.progress, i, i+1)
	default:
		if found := r.problemOf(m); found != nil {
			now.Reason = found.Reason
		}
		r.progress[i] = now
	}
}

// Progress has the object show the instance whose apply has run longest. That costs no write for the others.
func (d *declarer) Progress(ctx context.Context, c xpv2.Condition) {
	r := d.run
	r.locked(func() {
		c.Message = r.masked(d.attempt.Address) + ": " + c.Message
		if c.Type != managed.TypeApplying {
			r.source.ModuleProgress(ctx, r.progress, c)
			return
		}
		c.Reason = xpv2.ConditionReason(r.operation())
		r.running = append(r.without(d.attempt), slowApply{d.attempt, c})
		r.source.ModuleProgress(ctx, r.progress, r.running[0].condition)
	})
}

// endProgress is for an attempt whose stages have ended. The object no longer names its instance.
func (r *run) endProgress(a *attempt) {
	r.locked(func() {
		if r.noteProgress(a.member); len(r.running) == 0 {
			return
		}
		shown := r.running[0].condition.WithMessage("Carrying out the rest of the module's plan.")
		if r.running = r.without(a); len(r.running) > 0 {
			shown = r.running[0].condition
		}
		r.source.ModuleProgress(r.ctx, r.progress, shown)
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
