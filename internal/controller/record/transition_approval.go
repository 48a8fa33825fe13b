package record

import (
	"crypto/rand"
	"strings"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// Proposal is a plan that waits for a person's approval.
type Proposal struct {
	// Digest is what the status shows and a person approves. It is random, and so says nothing of the plan.
	Digest string             `json:"digest"`
	Action managed.PlanAction `json:"action"`
	// Fingerprint identifies the whole plan, and SecondApplyDigest its second apply if it has one.
	Fingerprint       string `json:"fingerprint"`
	SecondApplyDigest string `json:"sequel,omitempty"`
	// Alone is set where the record was first stored for the sake of a proposal.
	Alone bool `json:"alone,omitempty"`
}

// OnlyProposes says whether the record has never been anything but a place for a proposal. Its object then counts
// as having no record.
func (r *Record) OnlyProposes() bool { return r.Proposal.Alone && !r.Holds() }

// Propose puts a plan up for approval in the place of any other, under a new digest.
func Propose(r Record, p Proposal) Record {
	p.Digest, p.Alone = strings.ToLower(rand.Text()), !r.Holds() && (r.Format == 0 || r.Proposal.Alone)
	r.Proposal = p
	return r
}

// EndProposal drops a proposal that is no longer the plan, so that its approval cannot strike later.
func EndProposal(r Record) Record {
	r.Proposal = Proposal{}
	return r
}

// Approving says whether the next apply has an approval to use up, and so needs an intent.
func (r *Record) Approving() bool { return r.Proposal != Proposal{} || r.SecondApplyDigest != "" }

// RequestReplacement notes a person's request for one replacement, with the digest of what they saw.
func RequestReplacement(r Record, seen string, overrides bool) Record {
	r.require(r.open() && r.State != nil, "RequestReplacement")
	r.Replace, r.ReplaceFor, r.ReplaceOverrides = true, seen, overrides
	return r
}

// EndRequest ends that request.
func EndRequest(r Record) Record {
	r.Replace, r.ReplaceFor, r.ReplaceOverrides = false, "", false
	return r
}
