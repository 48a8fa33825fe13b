// Package apply carries decisions out. It alone changes real resources and records.
//
// Each step leaves the observation as things then stand, also with an error.
package apply

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/go-logr/logr"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Applier holds what the writes for one provider's instances share. It is safe for concurrent use.
type Applier struct {
	Observer *observe.Observer
	Records  *record.Store
	Log      logr.Logger
	// Provider is the provider's name in API groups.
	Provider string
	// HoldConfig is protect.Protector.Hold.
	HoldConfig func(ctx context.Context, config *inputs.Config, user bool) (release func(), err error)

	// Accepting ends when no new apply may begin, and Stopped is set when the providers have been told to stop.
	Accepting context.Context
	Stopped   atomic.Bool
}

// Run makes the writes of one reconcile. Each is guarded by a resource version.
type Run struct {
	*Applier
	*observe.Observation
	source instance.Writer
	// takePermit allows applies for the rest of the reconcile. It returns false if too many are in flight.
	takePermit func() bool
	// recheck is that of the Apply under way.
	recheck func() error

	// confirmed is set while the API server itself has vouched for the source.
	confirmed bool
	// holdsConfig is set once the provider configuration is protected from deletion.
	holdsConfig bool
}

// NewRun begins a reconcile's writes.
func (a *Applier) NewRun(o *observe.Observation, source instance.Writer, takePermit func() bool) *Run {
	return &Run{Applier: a, Observation: o, source: source, takePermit: takePermit}
}

// Apply carries out an action that has been planned. It calls recheck after each intent is saved, and withdraws that
// if there is an error. So of two instances that save an intent and then look at each other, one sees the other's.
func (r *Run) Apply(ctx context.Context, action decide.Action, recheck func() error) error {
	r.recheck = recheck
	if r.Inputs.Open != nil && (action.Creates() || action == decide.Update) {
		closeEphemerals, err := r.openEphemerals(ctx)
		if err != nil {
			return err
		}
		defer closeEphemerals()
	}
	switch action {
	case decide.Create:
		return r.create(ctx, r.Plan, r.Record, managed.Creating)
	case decide.Update:
		return r.update(ctx)
	case decide.DestroyThenCreate:
		return r.destroyThenCreate(ctx)
	case decide.DestroyAhead:
		return r.destroyForSuccessor(ctx)
	case decide.CreateThenDestroy:
		return r.createSuccessor(ctx, record.Depose(r.Record), managed.CreatingReplacement)
	case decide.DestroyDeposed:
		return r.destroyDeposed(ctx)
	case decide.Destroy:
		return r.destroy(ctx)
	}
	panic(fmt.Sprintf("action %d is no apply", action))
}
