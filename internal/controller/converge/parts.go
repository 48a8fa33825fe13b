package converge

import (
	"context"

	"github.com/graft-k8s/graft/internal/controller/apply"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
)

// Parts are the resources of an instance that has none of its own, as a module's object has not.
type Parts interface {
	// Converge takes the place of all stages from identify on.
	Converge() error
	// Destroy destroys them all, and Release leaves them all. Each returns nil only once that is done.
	Destroy() error
	Release() error
}

// ReconcileParts is Reconcile for such an instance. It is admitted and let go as any other.
func ReconcileParts(ctx context.Context, s decide.Situation, write *apply.Run, parts Parts) decide.Outcome {
	return (&run{Situation: s, ctx: ctx, observer: write.Observer, write: write, parts: parts}).conclude()
}

// AdmitDry is what DryRun does before it looks at a resource, for an instance with Parts.
func AdmitDry(ctx context.Context, s decide.Situation, observer *observe.Observer) error {
	return (&run{Situation: s, ctx: ctx, observer: observer}).admitDry()
}

func (r *run) convergeParts() error {
	if err := r.useRecord(); err != nil {
		return err
	}
	r.validity = decide.Confirmed
	if err := r.parts.Converge(); err != nil {
		return err
	}
	r.lookUpstream()
	if r.caughtUp = true; !r.follows() {
		r.dropChange()
		return nil
	}
	if err := r.notePart(decide.None, false); err != nil {
		return err
	}
	r.answered = true
	if err := r.CheckMayGo(); err != nil {
		return r.refuse(err)
	}
	return nil
}
