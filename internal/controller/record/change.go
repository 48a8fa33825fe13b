package record

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// Change is an object's part in a replacement that spans several objects: its own, or one that it depends on.
// The objects may be in different processes, so their records are all that they know of each other.
// docs/architecture.md follows one such change from beginning to end.
type Change struct {
	// Action is what the object would do. It is empty if its resource stays as it is.
	Action managed.PlanAction `json:"action,omitempty"`
	Stage  Stage              `json:"stage,omitempty"`
	// Origins are the objects where the change begins, and Depth is the number of references to the nearest.
	Origins []Ref `json:"origins,omitempty"`
	Depth   int   `json:"depth,omitempty"`

	// Digest identifies all that dependants plan against. Answers names the changes that this one was planned against.
	Digest  string   `json:"digest,omitempty"`
	Answers []Answer `json:"answers,omitempty"`
	Planned Planned  `json:"planned,omitzero"`
	// Resource is the ResourceUID at the time of the plan. Basis is the digest of the spec's generation and the account.
	Resource string `json:"resource,omitempty"`
	Basis    string `json:"basis,omitempty"`
	// Seen are the Secrets and ConfigMaps that the plan was made from. A dependant does not answer before its other
	// referents have caught up with them, as one edit of those can begin several changes.
	Seen []Seen `json:"seen,omitempty"`

	// DestroysFirst says that this resource, or one that it depends on, is destroyed before its successor is created.
	DestroysFirst bool `json:"destroysFirst,omitempty"`
	// TakesAlong says that a resource will be destroyed inside which this one's dependants may live.
	// MayGo says that this resource may itself live inside one, and that the change does not move it.
	TakesAlong bool `json:"takesAlong,omitempty"`
	MayGo      bool `json:"mayGo,omitempty"`
	// Cleared says that the object has no resource left that must be destroyed before a referent's, although its record
	// has a state: it is a module's object, or its resource or the one that this was built on has gone by other means.
	Cleared bool `json:"cleared,omitempty"`
	// Halfway says that a module's outputs may name a resource which an earlier plan has destroyed.
	Halfway bool `json:"halfway,omitempty"`

	// Refusal is why the object cannot follow, or is empty.
	Refusal Refusal `json:"refusal,omitzero"`
	// Approved says that a person has approved Planned, and Requested that one has asked for the replacement.
	// Overrides is their word that no dependant holds the change back.
	Approved  bool `json:"approved,omitempty"`
	Requested bool `json:"requested,omitempty"`
	Overrides bool `json:"overrides,omitempty"`
}

// Stage says how far a Change has come.
type Stage string

// The stages, in their order.
const (
	// Proposed is a change that dependants plan against, and that may still be refused.
	Proposed Stage = ""
	// Begun is one that all have agreed to. Those that follow it need not repeat that.
	Begun Stage = "begun"
	// Clearing asks the dependants that must be replaced to destroy their resources now.
	Clearing Stage = "clearing"
	// Applied is one that the object has made, and that its dependants have yet to follow.
	Applied Stage = "applied"
)

// Answer names the Change of a referent that a dependant has seen.
type Answer struct {
	To     Ref    `json:"to"`
	Digest string `json:"digest"`
	// Ring is set where the dependant goes first, as the referent's change follows from its own.
	Ring bool `json:"ring,omitempty"`
}

// Refusal is the reason of the object's Synced condition. Digest identifies what a person is asked to agree to.
type Refusal struct {
	Reason xpv2.ConditionReason `json:"reason"`
	Digest string               `json:"digest,omitempty"`
}

// Pending says whether there is a change, and dependants have to plan against it.
func (c *Change) Pending() bool {
	return c != nil && c.Stage != Applied && (c.Action != "" || c.TakesAlong)
}

// UnderWay says whether there is a change that has begun, and that the object has yet to make.
func (c *Change) UnderWay() bool { return c != nil && (c.Stage == Begun || c.Stage == Clearing) }

// Is says whether there is a change, and it is at that stage.
func (c *Change) Is(s Stage) bool { return c != nil && c.Stage == s }

// Refuses says whether there is a change that the object cannot follow.
func (c *Change) Refuses() bool { return c != nil && c.Refusal.Reason != "" && !c.Undecided() }

// Undecided says whether the object has seen the changes that it answers, but cannot plan before its other inputs
// have come to rest.
func (c *Change) Undecided() bool {
	return c != nil && c.Refusal.Reason == managed.ReasonAwaitingChange
}

// SharesOrigin says whether both are parts of one change. other may be nil.
func (c *Change) SharesOrigin(other *Change) bool {
	return other != nil && slices.ContainsFunc(c.Origins, func(origin Ref) bool { return slices.Contains(other.Origins, origin) })
}

// AnswerTo returns the answer to a referent's change, or the zero Answer.
func (c *Change) AnswerTo(referent Ref) Answer {
	if c != nil {
		if i := slices.IndexFunc(c.Answers, func(a Answer) bool { return a.To == referent }); i >= 0 {
			return c.Answers[i]
		}
	}
	return Answer{}
}

// SetChange keeps the object's part in a change. nil ends it.
func SetChange(r Record, c *Change) Record {
	r.Change = c
	return r
}

// Made says whether the record's change is a replacement whose new resource is in place.
func (r *Record) Made() bool {
	return r.Change != nil && r.Change.Action.Replaces() && r.Change.Resource != r.ResourceUID && r.Usable()
}

func editChange(r Record, transition string, edit func(*Change)) Record {
	r.require(r.Change != nil, transition)
	next := *r.Change
	edit(&next)
	return SetChange(r, &next)
}

// AdvanceChange moves the change to a stage.
func AdvanceChange(r Record, s Stage) Record {
	return editChange(r, "AdvanceChange", func(c *Change) {
		if c.Stage, c.Refusal = s, (Refusal{}); s == Applied {
			c.Planned = Planned{}
		}
	})
}

// AgreeToChange moves a person's consent from the proposal and the request into the change, where it lasts until that is
// made, or is no longer what they saw.
func AgreeToChange(r Record) Record {
	return EndProposal(editChange(r, "AgreeToChange", func(c *Change) {
		c.Approved, c.Requested = c.Approved || r.Proposal != Proposal{}, c.Requested || r.Replace
		c.Overrides, c.Refusal = c.Overrides || r.ReplaceOverrides, Refusal{}
	}))
}

// RefuseChange says why the object cannot follow, or with the zero Refusal that it can.
func RefuseChange(r Record, why Refusal) Record {
	return editChange(r, "RefuseChange", func(c *Change) { c.Refusal = why })
}

// MarkCleared says that the resource which the change would have destroyed is gone already.
func MarkCleared(r Record) Record {
	return editChange(r, "MarkCleared", func(c *Change) { c.Cleared = true })
}

// AnswerChanges names the referents' changes that the object has seen.
func AnswerChanges(r Record, answers []Answer) Record {
	return editChange(r, "AnswerChanges", func(c *Change) { c.Answers = answers })
}

// OverrideDependants is a person's word that the old resource of a replacement may go before its dependants have moved.
func OverrideDependants(r Record) Record {
	return editChange(r, "OverrideDependants", func(c *Change) { c.Overrides = true })
}
