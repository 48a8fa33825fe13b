package decide

import (
	"cmp"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// This file is about a person's request for one replacement, which holds only for the plan that they saw.

// replacesOnDemand says whether the answer asks for the replacement of a resource that is in order.
// Such an answer must say what the person saw, or one that came late for a stop would pass for it.
func replacesOnDemand(s *Situation) bool {
	asked := s.Review.Answer == managed.Replace && s.Review.AnswerFor != ""
	whole := s.Record.Owner && s.Record.Usable() && s.Record.MissedSince.IsZero()
	return asked && whole && s.History.Replaceable && cmp.Or(recordProblem(s), editProblem(s)) == nil
}

// requestStands says whether a request is on record, and the plan is still the one that it was made for.
func requestStands(s *Situation) bool {
	r := &s.Record
	switch {
	case !r.Replace || s.Plan == nil || !s.MayReplace():
		return false
	case r.ReplacesForAnyPlan():
		return r.Tainted != "" || s.Plan.Action == lifecycle.Replace
	case r.Tainted != "" && r.ReplaceFor == managed.PendingDigest(s.Generation, nil):
		// Straight after a create that failed halfway, the status does not show what is missing yet.
		return true
	}
	return r.ReplaceFor == managed.PendingDigest(s.Generation, s.Plan.Changes)
}

// RequestOutdated says whether a request is on record for another plan. It must end, so that it cannot strike later.
func (s *Situation) RequestOutdated() bool { return s.Record.Replace && !requestStands(s) }

// RequestUnderWay says whether a requested replacement has begun, and the spec still calls for it. The consent is then in
// the record's change, and outlasts what a destroy that got halfway has done to the old resource.
func (s *Situation) RequestUnderWay() bool {
	c := s.Record.Change
	return c.UnderWay() && c.Requested && s.Plan != nil && s.Plan.Action == lifecycle.Replace && c.Basis == s.basis()
}
