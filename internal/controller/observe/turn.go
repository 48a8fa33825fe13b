package observe

import (
	"slices"

	"github.com/graft-k8s/graft/internal/controller/tracked"
)

// Turn is what a reconcile has of the scheduler.
type Turn interface {
	// Track has the object reconciled again when an input changes.
	Track(input tracked.Input)
	// Yield gives up the worker's slot, as the reconcile has to wait long.
	Yield()
	// Defer runs release when the reconcile ends.
	Defer(release func())
}

// WithoutScheduler calls look with a Turn that tracks nothing, and then releases all that look has held. It is for
// plans and admission, which run outside the controller, and for a part of a reconcile that must give its provider
// process back early. within is that reconcile's turn, or nil.
func WithoutScheduler(within Turn, look func(Turn)) {
	turn := &noScheduler{within: within}
	defer func() {
		for _, release := range slices.Backward(turn.releases) {
			release()
		}
	}()
	look(turn)
}

type noScheduler struct {
	within   Turn
	releases []func()
}

func (*noScheduler) Track(tracked.Input) {}

func (n *noScheduler) Yield() {
	if n.within != nil {
		n.within.Yield()
	}
}

func (n *noScheduler) Defer(release func()) { n.releases = append(n.releases, release) }
