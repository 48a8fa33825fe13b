package decide

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// This file is about an instance whose replacement its dependants have to follow.

// Renews says whether the plan is a renewal that a provider with no service asks for, as of a certificate.
// Nothing holds that back, or the certificate would expire.
func (s *Situation) Renews() bool { return s.StateOnly && s.Plan != nil && s.Plan.AskedByProvider }

// Renewed says whether the old resource of a replacement is that of such a renewal.
func (s *Situation) Renewed() bool {
	return s.StateOnly && s.Record.Deposed != nil && s.Record.Change == nil
}

// Overrides says whether a person has asked for the replacement whatever the dependants say.
func (s *Situation) Overrides() bool {
	return s.Record.ReplaceOverrides || s.Record.Change != nil && s.Record.Change.Overrides
}

// Reach says whose word the instance needs. Changes that meet begin together, so that none is left half made for want of
// another.
func (s *Situation) Reach() observe.Reach {
	switch {
	case s.Overrides():
		return observe.Willing
	case s.Finishing():
		return observe.Followers
	}
	return observe.Joined
}

// AwaitAnswers waits for the dependants to plan, for as long as answers keep coming.
func (s *Situation) AwaitAnswers(now time.Time) error {
	missing, undecided := s.Downstream.Unanswered, s.Downstream.Undecided
	if len(undecided) > 0 {
		return hold(problem.New(managed.ReasonAwaitingChange, "The resource is to be replaced. Waiting for %s, which depends "+
			"on it, and cannot plan before another of its inputs has changed.", s.nameOf(undecided[0])))
	}
	if len(missing) == 0 {
		return nil
	}
	left := s.waitFor(fmt.Sprint(s.Record.Change.Digest, len(missing)), now)
	if left <= 0 {
		return nil
	}
	return hold(problem.New(managed.ReasonAwaitingChange,
		"The resource is to be replaced. Waiting for the objects that depend on it to plan what that means for them.").
		Within(left))
}

// WithAffected adds to a stop what the replacement would do to other objects.
func (s *Situation) WithAffected(held error) error {
	stopped, decided := errors.AsType[*Stop](held)
	if !decided || problem.In(stopped.Problem) == nil || len(s.Downstream.Affected())+len(s.Downstream.Unanswered) == 0 {
		return held
	}
	p := *problem.In(stopped.Problem)
	p.Message += "\nThe replacement affects other objects, which status.affected lists."
	// An answer to this stop gives the others their consent too, but lifts none of their other holds.
	others := slices.DeleteFunc(slices.Clone(s.Downstream.Refusing), func(ref record.Ref) bool {
		return s.Downstream.Refusal(ref).Digest != ""
	})
	if len(others) > 0 && !s.Overrides() {
		p.Message += "\n" + s.obstacles(others)
	}
	return &Stop{Problem: &p, Held: stopped.Held}
}

// CheckFollowers holds a replacement back while an object cannot follow it.
func (s *Situation) CheckFollowers() error {
	d := s.Downstream
	blockers := slices.Concat(d.Refusing, d.Unanswered)
	if len(blockers) == 0 || s.Overrides() {
		return nil
	}
	return hold(problem.New(managed.ReasonReplacementBlocked,
		"The resource is to be replaced, but some objects that depend on it cannot make the changes that this "+
			"needs.\n%s\nTo replace it all the same, run %s.",
		s.obstacles(blockers), s.ResolveCommand("--replace --destroy")))
}

// obstacles has a line for each of the first few objects, and counts the others.
func (s *Situation) obstacles(blockers []record.Ref) string {
	var lines []string
	for _, ref := range blockers[:min(len(blockers), observe.MaxNamed)] {
		lines = append(lines, s.nameOf(ref)+" "+s.obstacle(ref)+".")
	}
	if more := len(blockers) - observe.MaxNamed; more > 0 {
		lines = append(lines, fmt.Sprintf("%d more cannot follow.", more))
	}
	return strings.Join(lines, "\n")
}

// obstacle says why an object cannot follow, and what would let it.
func (s *Situation) obstacle(ref record.Ref) string {
	agree := "; " + s.ResolveCommand("--replace") + " shows the whole change and agrees to it"
	if ref.Namespace != s.Object.Namespace {
		agree = ", which only its owners can give"
	}
	switch why := s.Downstream.Refusal(ref); {
	case why.Reason == managed.NoAnswer:
		return "has not yet planned what the change means for it; check that the object exists, and that this " +
			"release of graft runs for its kind"
	case why.Reason == managed.ReasonApprovalRequired:
		return "needs approval" + agree
	case why.Reason == managed.ReasonReplacementRequired && why.Digest != "":
		return "would be replaced too, and needs consent to that" + agree
	case why.Reason == managed.ReasonReplacementRequired, why.Reason == xpv2.ReasonUpdateRestricted:
		return "would have to change, which its managementPolicies or deletionPolicy forbid"
	case why.Reason == managed.ReasonDestroyPrevented && kind.IsModuleGroup(ref.Group):
		return "has a protected resource that would be destroyed or may go along; its status says what protects it"
	case why.Reason == managed.ReasonDestroyPrevented:
		return "would be destroyed or may go along, which the annotation " + managed.AnnotationPreventDestroy + " forbids"
	case why.Reason == managed.ReasonDependantsRemain:
		return "still has the old resource of its last replacement; its status says why"
	case why.Reason == managed.ReasonApplying:
		return "is creating a resource, and plans what the change means for it afterwards"
	case why.Reason == xpv2.ReasonReconcilePaused:
		return "is paused"
	case why.Reason == xpv2.ReasonDeleting:
		return "is being deleted, and has to be gone first"
	case why.Reason == xpv2.ReasonReconcileError:
		return "is failing; its status has the error"
	default:
		return fmt.Sprintf("has stopped with %s; its status says what would let it go on", why.Reason)
	}
}

// AwaitRemaining waits until the dependants that must be replaced have destroyed their resources.
func (s *Situation) AwaitRemaining() error {
	if len(s.Downstream.Remaining) == 0 {
		return nil
	}
	return hold(problem.New(managed.ReasonAwaitingChange,
		"The resource is being replaced. Waiting for those that must be replaced with it to be destroyed, such as %s.",
		s.nameOf(s.Downstream.Remaining[0])))
}

// CheckUnmoved keeps the old resource of a replacement until its dependants have moved to the new one.
func (s *Situation) CheckUnmoved(unmoved []record.Ref) error {
	if len(unmoved) == 0 || s.Record.Change.Overrides {
		return nil
	}
	return stop(problem.New(managed.ReasonDependantsRemain, "The new resource is in place. The old one is kept until these "+
		"have moved to it: %s. Their status says what they wait for. To destroy it all the same, run %s.",
		s.namesOf(unmoved), s.ResolveCommand("--destroy")))
}

// namesOf names the first few objects, and counts the others.
func (s *Situation) namesOf(refs []record.Ref) string {
	var names []string
	for _, ref := range refs[:min(len(refs), observe.MaxNamed)] {
		names = append(names, s.nameOf(ref))
	}
	if more := len(refs) - observe.MaxNamed; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}

// AffectedDigest identifies what a person is shown of the objects that follow the instance. It is empty if there are none.
func (s *Situation) AffectedDigest() (digest string) {
	for _, ref := range s.Downstream.Affected() {
		if c := s.Downstream.Changes[ref]; ref.Namespace == s.Object.Namespace && !s.Downstream.Joined[ref] && (c.Action != "" || c.MayGo) {
			digest = record.Hash(digest, ref.Group, ref.String(), c.Digest)
		}
	}
	return digest
}
