package converge

import (
	"time"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
)

// checkLags holds an action while values that it would use are about to change. A first create does not look, as it
// has no record by which its referents would know that it waits for them.
func (r *run) checkLags(action decide.Action) error {
	if !r.inGraph() || action == decide.None && !r.follows() || action == decide.Create && r.Record.Change == nil {
		return nil
	}
	return r.CheckLags(action, r.observer.FindLags(r.Observation), r.follows(), time.Now())
}

// checkRing counts the apply that is about to be made, if the instance is in a ring.
func (r *run) checkRing() (err error) {
	if r.inGraph() {
		ring := r.observer.FindRing(r.Observation)
		r.Record, err = r.CheckRing(ring, r.observer.FindRingMates(r.Observation, ring), time.Now())
	}
	return err
}

// noteProgress leaves in the record what others need to know of how the reconcile has ended.
func (r *run) noteProgress(end error) {
	if !decide.Awaits(end) && !decide.StopsFor(end, managed.ReasonReplacementBlocked) && r.Downstream == nil &&
		len(r.following.Later) == 0 {
		r.Memory.Wait = observe.Wait{}
	}
	if !r.inGraph() || problem.Interrupts(end) || !r.Recorded() || !r.Record.Depends() {
		return
	}
	if !r.answered {
		r.answerForStop(end)
	}
	if later := len(r.following.Later); later > 0 && len(r.Following(time.Now()).Later) < later {
		// The part that they had to wait for has ended, and nothing else would wake the instance to answer them.
		r.Overtaken = true
	}
	before, after := r.Record, record.SetProgress(r.Record, r.ProgressAfter(end, r.caughtUp))
	if after.SameProgress(before.Progress) {
		return
	}
	r.Turn.Track(tracked.Dependants(r.Object))
	needed := len(r.Upstream.Applied) > 0 || after.CreatesFirst != before.CreatesFirst || r.observer.HasDependants(r.Observation)
	if needed || !before.Same(&r.Stored.Record) {
		r.Record = after
	}
}

// answerForStop speaks for an instance whose reconcile has ended before it could plan against its referents' changes.
func (r *run) answerForStop(end error) {
	if !r.lookedUpstream {
		r.lookUpstream()
	}
	// A provider configuration can take values from the resource that is being replaced.
	awaitsInput := decide.StopsFor(end, managed.ReasonConfigUnavailable)
	switch {
	case end == nil, decide.Awaits(end):
	case !r.follows() && (r.Deleted || r.Record.Change.Is(record.Proposed) && !r.Finishing()) && r.Record.Deposed == nil:
		// Nothing has come of the change, and nobody is to wait for it.
		if r.Deleted || r.Record.Change.Depth > 0 {
			r.Record = record.SetChange(r.Record, nil)
		} else {
			r.Record = record.RefuseChange(r.Record, r.RefusalFor(end))
		}
	case !r.follows():
	case !r.Deleted && (r.Record.State == nil && r.Record.Phase != record.Creating || awaitsInput && r.following.Begun()):
		r.keepAnswering()
	case decide.Failed(end) && r.AgreementOutlastsFailure(r.following):
		if r.following.Clearing() {
			r.Record = record.AdvanceChange(r.Record, record.Clearing)
		}
	default:
		if r.Deleted {
			r.Record = record.SetChange(r.Record, nil)
		}
		if r.keepAnswering(); r.Record.Change != nil {
			r.Record = record.RefuseChange(r.Record, r.RefusalFor(end))
		}
	}
}
