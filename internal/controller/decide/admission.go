package decide

import (
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// CheckPaused stops an instance that is paused, or that was stored under another schema and cannot be read.
func (s *Situation) CheckPaused() error {
	switch {
	case s.Unreadable != nil:
		return stop(problem.New(managed.ReasonInvalidSpec, "%s", s.Unreadable))
	case s.PausedBy != "":
		return stop(problem.New(xpv2.ReasonReconcilePaused, "Reconciling, and deleting too, is paused by %s.", s.PausedBy))
	}
	return nil
}

// IntentUnsent says whether the record has an intent whose write seemed to fail but went through.
// No apply has followed it.
func (s *Situation) IntentUnsent() bool {
	phase := s.Record.Phase
	return s.Memory.Unsent && s.Memory.Attempt == s.Record.Attempt && s.Recorded() &&
		phase != record.Settled && phase != record.Finished
}

// CheckPredecessor leaves an instance alone while the previous leader may still be in the middle of it.
// Its late destroy could otherwise hit a new resource of the same name.
func (s *Situation) CheckPredecessor(now time.Time) error {
	left := s.PredecessorEnds.Sub(now)
	if left <= 0 || s.Record.Attempt == s.Memory.Attempt {
		return nil
	}
	phase := s.Record.Phase
	if phase == record.Settled && s.Record.Deposed != nil {
		// The destroy of an old resource has no phase of its own.
		phase = record.Replacing
	}
	switch {
	case phase == record.Updating, phase == record.Replacing, phase == record.Deleting,
		phase == record.Creating && s.Kind.NamedByUser():
		return stop(problem.New(managed.ReasonAwaitingResource,
			"The previous leader may still be %s the resource. graft waits up to %s for the outcome.",
			phase, s.ShutdownGrace).Within(left))
	}
	return nil
}
