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
	Converge(*Turns) (Reached, error)
	// Destroy destroys them all, and Release leaves them all. Each returns nil only once that is done.
	Destroy() error
	Release() error
}

// Reached says how far Parts have come.
type Reached uint8

const (
	// FallsShort is for parts that are not yet what their inputs call for.
	FallsShort Reached = iota
	// KeepsOld is for those that are, but for old resources that dependants may need.
	KeepsOld
	// InOrder is for those with nothing left to do.
	InOrder
)

// ReconcileParts is Reconcile for such an instance. It is admitted and let go as any other.
func ReconcileParts(ctx context.Context, s decide.Situation, write *apply.Run, parts Parts) decide.Outcome {
	return (&run{Situation: s, ctx: ctx, observer: write.Observer, write: write, parts: parts}).conclude()
}

// AdmitDry is what DryRun does before it looks at a resource, for an instance with Parts.
func AdmitDry(ctx context.Context, s decide.Situation, observer *observe.Observer) error {
	return (&run{Situation: s, ctx: ctx, observer: observer}).admitDry()
}

func (r *run) convergeParts() error {
	if err := inOrder(r.useRecord, r.refreshSecrets); err != nil {
		return err
	}
	r.validity = decide.Confirmed
	turns := &Turns{run: r}
	return turns.end(r.parts.Converge(turns))
}
