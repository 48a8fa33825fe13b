package decide

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// This file keeps an instance from applying inputs that are about to change, and tells its dependants how far it is.

// answerTimeout is how long another object may take to plan before it counts as failing.
const answerTimeout = time.Minute

// waitFor begins a wait for another object to plan, or goes on with it, and returns the time that is left of it.
func (s *Situation) waitFor(what string, now time.Time) time.Duration {
	if s.Memory.Wait.For != what {
		s.Memory.Wait = observe.Wait{For: what, Since: now}
	}
	return answerTimeout - now.Sub(s.Memory.Wait.Since)
}

func (s *Situation) waitedOut(now time.Time) bool {
	return s.Memory.Wait.For != "" && now.Sub(s.Memory.Wait.Since) >= answerTimeout
}

// CheckLags holds an action while values that it would use are about to change. Behind an object that is held or
// failing they are not about to, but a replacement would have to be repeated once they do.
// answering says that the action is only planned, against the changes of referents.
func (s *Situation) CheckLags(a Action, lags []observe.Lag, answering bool, now time.Time) error {
	if i := slices.IndexFunc(lags, func(l observe.Lag) bool { return l.Ahead }); i >= 0 && !answering && s.Finishing() {
		// It is behind objects that stay as they are.
		return hold(problem.New(managed.ReasonAwaitingChange,
			"Waiting for %s, which comes earlier in the same change.", s.nameOf(lags[i].Object)))
	}
	lags = slices.DeleteFunc(lags, func(l observe.Lag) bool {
		if l.Unanswered != (record.Ref{}) && !s.Finishing() {
			return false
		}
		// The members of a change have an order of their own.
		return (answering || s.Finishing()) && l.Change != nil || !l.Applying && !l.Stuck && l.Input == record.Ref{}
	})
	if len(lags) == 0 || s.Renews() {
		return nil
	}
	if i := slices.IndexFunc(lags, func(l observe.Lag) bool { return l.Applying }); i >= 0 {
		return hold(problem.New(managed.ReasonAwaitingChange,
			"Waiting for %s, whose resource is being changed.", s.nameOf(lags[i].Object)))
	}
	if i := slices.IndexFunc(lags, func(l observe.Lag) bool { return !l.Stuck }); i >= 0 {
		lag := lags[i]
		lag.Input = cmp.Or(lag.Unanswered, lag.Input)
		p := problem.New(managed.ReasonAwaitingChange, "Waiting for %s to catch up with %s.",
			s.nameOf(lag.Object), s.nameOf(lag.Input))
		if lag.Change.Pending() && lag.Unanswered == (record.Ref{}) {
			return hold(p)
		}
		if left := s.waitFor(lag.Object.RecordName()+lag.Input.RecordName(), now); left > 0 {
			return hold(p.Within(left))
		}
	}
	if !a.Replaces() || s.Record.Replace || s.Finishing() {
		return nil
	}
	return hold(problem.New(managed.ReasonReplacementBlocked, "The resource is to be replaced, but %s has a change "+
		"that is held back, failing or not planned, and that change could force a second replacement. Fix that "+
		"object first, or run %s.",
		s.nameOf(lags[0].Object), s.ResolveCommand("--replace")))
}

// maxRingApplies is how often each member of a ring may apply for one cause.
const maxRingApplies = 3

// CheckRing returns the record for one more apply of an instance in a ring, or stops a ring that does not settle.
func (s *Situation) CheckRing(ring []record.Ref, mates []observe.RingMate, now time.Time) (record.Record, error) {
	p, own := s.Record.Progress, s.Record.Round
	p.Round = record.Round{Since: now.UTC(), Generation: s.Generation, Applies: 1}
	var cause record.Round
	for _, mate := range mates {
		if mate.Changed && mate.Round.Since.After(cause.Since) {
			cause = mate.Round
		}
	}
	switch {
	case len(ring) == 0:
		p.Round = record.Round{}
	case cause.Since.After(own.Since):
		p.Round.Since = cause.Since
	case cause.Applies < own.Applies || !cause.Since.Equal(own.Since) || own.Generation != s.Generation || own.Applies == 0:
		// The cause is an edit, drift, or an input from outside the ring.
	case own.Applies >= maxRingApplies:
		return s.Record, hold(problem.New(managed.ReasonReferenceCycle, "This object and %s take values from each other, and "+
			"have not settled after %d applies each. Remove one of the references.", s.namesOf(ring), maxRingApplies))
	default:
		p.Round.Since, p.Round.Applies = own.Since, own.Applies+1
	}
	return record.SetProgress(s.Record, p), nil
}

// CheckRingOrder stops an instance that needs a value from a member of its ring whose resource would be destroyed before
// the instance's turn, and created again only after it.
func (s *Situation) CheckRingOrder(f Following) error {
	for _, c := range f.Ring {
		if s.Record.Change.DestroysFirst && c.Action == managed.PlanDestroyThenCreate && slices.Contains(s.Inputs.DependsOn, c.Referent) {
			return hold(problem.New(managed.ReasonReferenceCycle, "This object and %s take values from each other, and the change "+
				"would leave each waiting for the other's new resource. Remove one of the references, or use the "+
				"replacementPolicy CreateFirst.", s.nameOf(c.Referent)))
		}
	}
	return nil
}

// CheckOwnCause stops an instance whose replacement would have it replaced again. forcedBy are the fields that
// force a replacement, and that the changes of its ring would give other values.
func (s *Situation) CheckOwnCause(f Following, forcedBy []string) error {
	if len(forcedBy) == 0 {
		return nil
	}
	var ring []record.Ref
	for _, c := range f.Ring {
		ring = append(ring, c.Referent)
	}
	return hold(problem.New(managed.ReasonReferenceCycle, "Replacing the resource would change %s, and with that "+
		"its own %s, which would force another replacement. Remove one of the references.",
		s.namesOf(ring), strings.Join(forcedBy, ", ")))
}

// BeforeApply returns the record with the inputs that an apply is about to use.
func (s *Situation) BeforeApply(a Action) record.Record {
	p := s.Record.Progress
	if p.Outstanding = ""; a.Creates() || a == Update {
		p.Seen, p.CreatesFirst = s.Inputs.Seen, s.createsFirst()
	}
	return record.SetProgress(s.Record, p)
}

func (s *Situation) createsFirst() bool {
	return s.ReplacementPolicy == managed.CreateFirst && len(s.Record.DependsOn) > 0
}

// ProgressAfter returns how far the instance has come in a reconcile that has ended so.
// caughtUp says that it has done all that its inputs call for, as far as its policies ever will.
func (s *Situation) ProgressAfter(end error, caughtUp bool) record.Progress {
	p := s.Record.Progress
	p.CreatesFirst = s.createsFirst()
	// A later change may have the same digest, but not before the instance has answered it.
	p.Followed = slices.DeleteFunc(slices.Clone(p.Followed), func(digest string) bool {
		return !slices.ContainsFunc(s.Upstream.Applied, func(c observe.ReferentChange) bool { return c.Digest == digest })
	})
	switch {
	case caughtUp:
		p.Seen, p.Outstanding, p.Followed = s.Inputs.Seen, "", s.followed()
	case Awaits(end):
		p.Outstanding = ""
	case s.Plan.Differs() || s.Record.Replace:
		p.Outstanding = record.Held
	case p.Outstanding == "":
		p.Outstanding = record.Stopped
	}
	return p
}

// followed names the referents' changes that the instance is through with, along with all that depends on it.
// A member of its ring that comes after it does not wait for the rest of the ring.
func (s *Situation) followed() (digests []string) {
	own := s.Record.Change
	through := s.Record.Deposed == nil && !own.Is(record.Applied) && !own.Pending()
	for _, c := range s.Upstream.Applied {
		if through || s.precedes(c) || slices.Contains(s.Record.Followed, c.Digest) {
			digests = append(digests, c.Digest)
		}
	}
	return digests
}

// CaughtUp says whether the plan has nothing left that will be applied.
func (s *Situation) CaughtUp(now time.Time) bool {
	settled := !s.Plan.Differs() || s.Plan.Action != lifecycle.Create && (!s.MayUpdate() || persistentDiff(s, now) != nil)
	return settled && s.Record.Tainted == ""
}

// Awaits says whether a reconcile has ended only to wait for another object's change.
func Awaits(end error) bool { return StopsFor(end, managed.ReasonAwaitingChange) }
