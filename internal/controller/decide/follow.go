package decide

import (
	"cmp"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// This file is about an instance that follows the changes of its referents.

// Following says which of the referents' pending changes an instance plans against.
type Following struct {
	// Changes come before the instance's own, and Ring are those that follow from it.
	Changes, Ring []observe.ReferentChange
	// Later have to wait until the instance has finished a change that has begun.
	Later []observe.ReferentChange
}

// Following sorts the referents' changes.
func (s *Situation) Following(now time.Time) (f Following) {
	own := s.Record.Change
	finishing := s.owesMove() || slices.ContainsFunc(s.Upstream.Pending, func(c observe.ReferentChange) bool {
		return c.Begun && !s.precedes(c)
	})
	for _, c := range s.Upstream.Pending {
		answered := own.AnswerTo(c.Referent).Digest != ""
		// Two changes that were agreed together go on together, unless one of them is given no way to.
		givenUp := c.Stall == observe.Refused || c.Stall == observe.Blocked && s.waitedOut(now)
		switch {
		case s.precedes(c):
			f.Ring = append(f.Ring, c)
		case c.Begun || s.Record.State == nil, c.Overtakes && s.Record.Deposed == nil:
			f.Changes = append(f.Changes, c)
		case s.Record.Deposed != nil, finishing && (!answered || givenUp), own.UnderWay() && !answered && s.Record.Outstanding == "":
			f.Later = append(f.Later, c)
		default:
			f.Changes = append(f.Changes, c)
		}
	}
	return f
}

// precedes says whether the instance comes before a member of its ring: it is nearer to where their change begins.
func (s *Situation) precedes(c observe.ReferentChange) bool {
	own := s.Record.Change
	if !c.Ring || own == nil {
		return c.Ring && slices.Equal(c.Origins, []record.Ref{s.Object})
	}
	return cmp.Or(cmp.Compare(own.Depth, c.Depth), record.CompareRefs(s.Object, c.Referent)) < 0
}

// owesMove says whether a referent has made a change that the instance has yet to follow.
func (s *Situation) owesMove() bool {
	return slices.ContainsFunc(s.Upstream.Applied, func(c observe.ReferentChange) bool {
		return !slices.Contains(s.Record.Followed, c.Digest)
	})
}

// Finishing says whether the instance's next apply is part of a change that has begun.
func (s *Situation) Finishing() bool {
	return s.Record.Change.UnderWay() || s.Upstream.OwnBegun || s.owesMove()
}

// Answers names all the changes as seen.
func (f Following) Answers() (answers []record.Answer) {
	for i, c := range slices.Concat(f.Changes, f.Ring) {
		answers = append(answers, record.Answer{To: c.Referent, Digest: c.Digest, Ring: i >= len(f.Changes)})
	}
	return answers
}

// Awaited says whether all of the referents are in the middle of changes that the instance follows.
func (f Following) Awaited(referents []record.Ref) bool {
	return len(referents) > 0 && len(f.Without(referents)) == 0 && f.Begun()
}

// Without returns the referents whose changes the instance does not follow.
func (f Following) Without(referents []record.Ref) []record.Ref {
	return slices.DeleteFunc(slices.Clone(referents), func(ref record.Ref) bool {
		return f.some(func(c observe.ReferentChange) bool { return c.Referent == ref })
	})
}

func (f Following) some(is func(observe.ReferentChange) bool) bool {
	return slices.ContainsFunc(f.Changes, is)
}

// Stalled says whether none of the changes goes on for now, so that the present values may be used.
func (f Following) Stalled() bool {
	return !f.some(func(c observe.ReferentChange) bool { return c.Stall == observe.Moving })
}

// Begun says whether any of the changes has begun.
func (f Following) Begun() bool {
	return f.some(func(c observe.ReferentChange) bool { return c.Begun })
}

// DestroysFirst says whether a resource that the instance depends on is destroyed before its successor is created.
func (f Following) DestroysFirst() bool {
	return f.some(func(c observe.ReferentChange) bool { return c.DestroysFirst })
}

// Clearing says whether such a destroy now waits for the instance, and all that the instance follows has begun.
func (f Following) Clearing() bool {
	return f.some(func(c observe.ReferentChange) bool { return c.Is(record.Clearing) }) &&
		!f.some(func(c observe.ReferentChange) bool { return !c.Begun })
}

// AwaitChange stops an instance until a referent has made its change.
func (s *Situation) AwaitChange(f Following, now time.Time) error {
	first := f.Changes[0]
	what := "has yet to follow a replacement"
	if first.Action.Replaces() {
		what = "is to be replaced"
	} else if first.Action != "" {
		what = "is to change, as part of a replacement"
	}
	p := problem.New(managed.ReasonAwaitingChange, "Waiting for %s, which %s. Its status says how far that has come.",
		s.nameOf(first.Referent), what)
	if f.Begun() && f.some(func(c observe.ReferentChange) bool { return !c.Begun && c.Stall == observe.Blocked }) {
		p = p.Within(s.waitFor("a blocked change", now))
	}
	return &Stop{Problem: p, Held: p.Message}
}

// CheckFollows stops an instance whose policies keep it from taking a referent's new values.
func (s *Situation) CheckFollows(moved bool) error {
	if !moved || !s.Record.Owner || s.MayUpdate() {
		return nil
	}
	return hold(problem.New(xpv2.ReasonUpdateRestricted, "The replacement of a resource that this one depends on would "+
		"change %s, but spec.managementPolicies does not allow updates.", observe.Fields(s.Plan.Changes)))
}

// CheckMoves is CheckFollows for an instance whose policies have changed since it agreed, so that the referent has its
// new values already. The old resource of that referent has to stay.
func (s *Situation) CheckMoves() error {
	if len(s.Upstream.Applied) == 0 || !s.Plan.Differs() {
		return nil
	}
	var changed ctypath.Set
	for _, c := range s.Plan.Raw.Changes {
		changed.Add(c.Path)
	}
	for field, referents := range s.Inputs.FieldReferents {
		fromNew := slices.ContainsFunc(s.Upstream.Applied, func(c observe.ReferentChange) bool {
			return c.Action.Replaces() && !c.Overrides && slices.Contains(referents, c.Referent)
		})
		if fromNew && changed.Overlaps(ctypath.Set{field}) {
			return s.CheckFollows(true)
		}
	}
	return nil
}

// WithoutPlan returns the record of an instance that waits for an input. If an edit in the middle of a change has
// made its part a replacement, that referent's resource may have been destroyed before its own. Only its other
// referents can then still need it to go first.
func (s *Situation) WithoutPlan(f Following) record.Record {
	r := s.Record
	cameLate := f.some(func(c observe.ReferentChange) bool {
		return c.Action == managed.PlanDestroyThenCreate && slices.Contains(s.Awaited, c.Referent)
	})
	switch {
	case !cameLate || r.Change == nil || r.Change.Action != managed.PlanDestroyThenCreate || r.State == nil ||
		r.Change.Resource != r.ResourceUID:
		return r
	case f.some(func(c observe.ReferentChange) bool { return c.DestroysFirst && !slices.Contains(s.Awaited, c.Referent) }):
		return record.RefuseChange(r, record.Refusal{Reason: managed.ReasonInputUnavailable})
	}
	return record.MarkCleared(r)
}

// CheckMayGo stops a protected instance whose resource may go along with another.
func (s *Situation) CheckMayGo() error {
	if !s.Record.Change.MayGo || !s.PreventDestroy {
		return nil
	}
	return hold(destroyPrevented("This resource may be part of another one that is to be replaced"))
}

// AgreementOutlastsFailure says whether an instance that fails still lets a referent be destroyed. A destroy that has got
// halfway may be the very cause, as when a database takes no more connections, and then only its end can help.
func (s *Situation) AgreementOutlastsFailure(f Following) bool {
	own := s.Record.Change
	agreed := own != nil && own.Refusal == record.Refusal{} && !f.some(func(c observe.ReferentChange) bool {
		return !c.Begun || own.AnswerTo(c.Referent).Digest != c.Digest
	})
	return agreed && f.DestroysFirst() && own.Action != managed.PlanDestroyThenCreate && !s.Deleted && !s.PreventDestroy
}

// StandingFailure is the refusal that a failed destroy has left, or the zero one. It stands while the destroy is tried
// again. Otherwise each try would move the origin, whose write would wake the instance for the next try at once.
func (s *Situation) StandingFailure() record.Refusal {
	if s.Recorded() && s.Stored.Record.Change.Is(record.Clearing) && s.Stored.Record.Change.Refusal.Reason == xpv2.ReasonReconcileError {
		return s.Stored.Record.Change.Refusal
	}
	return record.Refusal{}
}

// RefusalFor sums up the error with which a reconcile has ended for the objects that wait for it.
func (s *Situation) RefusalFor(end error) record.Refusal {
	why := record.Refusal{Reason: xpv2.ReasonReconcileError}
	if p := ProblemOf(end); p != nil {
		why.Reason = p.Reason
	}
	switch {
	case s.Deleted && why.Reason != xpv2.ReasonReconcilePaused:
		why.Reason = xpv2.ReasonDeleting
	case why.Reason == managed.ReasonApprovalRequired:
		why.Digest = s.Record.Proposal.Digest
	case why.Reason != managed.ReasonReplacementRequired || !s.MayReplace():
	case s.Parts != nil:
		why.Digest = managed.PendingDigest(s.Generation, s.Parts.Changes)
	case s.Plan != nil:
		why.Digest = managed.PendingDigest(s.Generation, s.Plan.Changes)
	}
	return why
}
