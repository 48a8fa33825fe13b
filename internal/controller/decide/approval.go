package decide

import (
	"errors"
	"fmt"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// needsApproval goes by the stricter of the kind's policy and the object's.
func needsApproval(s *Situation) bool {
	return s.Kind.Settings.ApprovalPolicy == config.ApprovalManual || s.ApprovalPolicy == managed.Manual
}

// NeedsApproval says whether the instance's applies wait for a person.
func (s *Situation) NeedsApproval() bool { return needsApproval(s) }

// CheckApproval comes before every apply, and lets it through only if it needs no approval, or is exactly the one
// that a person has approved. It returns the record to go on with, which may have a new proposal to save.
func (s *Situation) CheckApproval(a Action) (record.Record, error) {
	r := s.Record
	if !needsApproval(s) || s.approvedAsPart(a) {
		// A proposal that was left over must not cover the second apply of this change.
		return record.EndProposal(r), nil
	}
	switch wanted := proposalFor(s, a); {
	case isSecondApply(s, a, wanted.Fingerprint):
		return record.EndProposal(r), nil
	case wanted.Fingerprint != r.Proposal.Fingerprint:
		r = record.Propose(r, wanted)
	case s.Review.Approval == r.Proposal.Digest:
		return r, nil
	}
	return r, &Stop{Problem: approvalRequired(s, r.Proposal), Held: NeedsApproval}
}

// ProposalOutdated says whether a reconcile that has planned, and then ended with that error, shows the proposal not
// to be the plan. A failure of the apply's own preparation leaves it standing.
func ProposalOutdated(end error) bool {
	stopped, decided := errors.AsType[*Stop](end)
	return end == nil || errors.Is(end, problem.ErrAgain) || decided && stopped.Held != NeedsApproval &&
		!Awaits(end) && !StopsFor(end, managed.ReasonReplacementBlocked)
}

// UpdateProposed says whether the update that lets a deletion go on has been put up for approval. It is then planned
// without another refused destroy, which would need an approval of its own.
func (s *Situation) UpdateProposed() bool {
	return needsApproval(s) && s.Record.Proposal.Action == managed.PlanUpdateThenDestroy
}

// isSecondApply says whether an apply is the second half of an approved plan, whose first half has been made.
func isSecondApply(s *Situation, a Action, fingerprint string) bool {
	r := &s.Record
	switch {
	case a == DestroyDeposed:
		return r.SecondApplyDigest == destroyingDeposed(s)
	case a == Create && r.State != nil && r.Phase != record.Replacing:
		// The destroy was not made, so this create is for a resource that has vanished since.
		return false
	}
	return r.SecondApplyDigest == fingerprint
}

// NeedsApproval is the Held of a change that nothing else holds back.
const NeedsApproval = "It needs approval, as approvalPolicy is Manual."

func proposalFor(s *Situation, a Action) record.Proposal {
	propose := func(action managed.PlanAction, first, second string) record.Proposal {
		if second != "" {
			first = record.Hash(string(action), first, second)
		}
		if affected := s.AffectedDigest(); affected != "" {
			first = record.Hash(first, affected)
		}
		return record.Proposal{Action: action, Fingerprint: first, SecondApplyDigest: second}
	}
	switch {
	case a == Create:
		return propose(managed.PlanCreate, applying(s, s.Plan), "")
	case a == Update && s.Deleted:
		return propose(managed.PlanUpdateThenDestroy, applying(s, s.Plan), destroying(s))
	case a == Update:
		return propose(managed.PlanUpdate, applying(s, s.Plan), "")
	case a == DestroyThenCreate, a == DestroyAhead:
		return propose(managed.PlanDestroyThenCreate, applying(s, s.Plan), applying(s, s.Successor))
	case a == CreateThenDestroy:
		both := applying(s, s.Plan) + applying(s, s.Successor)
		return propose(managed.PlanCreateThenDestroy, both, destroyingDeposed(s))
	case a == DestroyDeposed:
		return propose(managed.PlanDestroyOld, fingerprint(s, "destroy", string(s.Record.Deposed.Attributes)), "")
	}
	return propose(managed.PlanDestroy, destroying(s), "")
}

// The fingerprints of single applies. Each covers the resource, and the account in which it would be applied.

func applying(s *Situation, p *observe.Plan) string {
	return fingerprint(s, "apply", s.Record.ResourceUID, p.Raw.Fingerprint(), s.Inputs.EphemeralDigest)
}

func destroying(s *Situation) string { return fingerprint(s, "destroy", s.Record.ResourceUID) }

// destroyingDeposed is for a second apply only. That needs no word of the resource, as only the same intent can have
// deposed it, and must have none of its state, which may be another at each read.
func destroyingDeposed(s *Situation) string { return fingerprint(s, "destroy deposed") }

func fingerprint(s *Situation, parts ...string) string {
	return record.Hash(append(parts, s.ConfigRef.Group, s.ConfigRef.String(), s.ConfigHash)...)
}

var planPhrases = map[managed.PlanAction]string{
	managed.PlanCreate:            "create the resource",
	managed.PlanUpdate:            "update the resource",
	managed.PlanDestroyThenCreate: "destroy the resource and create another",
	managed.PlanCreateThenDestroy: "create another resource and destroy this one",
	managed.PlanDestroy:           "destroy the resource",
	managed.PlanUpdateThenDestroy: "apply the spec's changes and destroy the resource, which the provider will not destroy as it is",
	managed.PlanDestroyOld:        "destroy the old resource of a replacement",
}

func approvalRequired(s *Situation, proposal record.Proposal) *problem.Problem {
	message := fmt.Sprintf("graft needs approval to %s. Review status.plan, and run %s.",
		planPhrases[proposal.Action], s.Source.Command("approve", "--digest "+proposal.Digest))
	if s.Memory.ApplyError != "" {
		message += "\nThe last apply failed: " + s.Memory.ApplyError
	}
	return problem.New(managed.ReasonApprovalRequired, "%s", message)
}
