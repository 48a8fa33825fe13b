package managed

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

const (
	// ReasonAwaitingChange is that of an object which waits for its turn in a change that spans several.
	ReasonAwaitingChange xpv2.ConditionReason = "AwaitingChange"
	// ReasonReplacementBlocked is that of an object whose replacement another object holds back.
	ReasonReplacementBlocked xpv2.ConditionReason = "ReplacementBlocked"
)

// PlanRead is the action of a data source or an ephemeral resource whose inputs a change gives other values.
const PlanRead PlanAction = "Read"

// Replaces says whether the action puts another resource in the place of the object's.
func (a PlanAction) Replaces() bool { return a == PlanDestroyThenCreate || a == PlanCreateThenDestroy }

// Affected is what a replacement that is held back would do to the objects that depend on the resource.
type Affected struct {
	// Objects are those of the same namespace. The ones that hold the replacement back come first.
	Objects []AffectedObject `json:"objects,omitempty"`
	// More counts those past MaxAffected, and InOtherNamespaces those that are not named.
	More              int `json:"more,omitempty"`
	InOtherNamespaces int `json:"inOtherNamespaces,omitempty"`
}

// MaxAffected bounds Affected.Objects.
const MaxAffected = 1000

// AffectedObject is one object's part in a replacement.
type AffectedObject struct {
	Dependency `json:",inline"`
	// Action is empty for a resource that stays as it is.
	Action PlanAction `json:"action,omitempty"`
	// MayGo is set for a resource that the change does not move, and that may live inside one that it destroys.
	MayGo bool `json:"mayGo,omitempty"`
	// Reason is why the object cannot follow, if it cannot: that of its Synced condition, or NoAnswer.
	Reason xpv2.ConditionReason `json:"reason,omitempty"`
	// Digest identifies what the object asks a person to agree to: its Plan's digest, or its PendingDigest.
	Digest string `json:"digest,omitempty"`
}

// NoAnswer is the AffectedObject.Reason of an object that has not planned against the change.
const NoAnswer xpv2.ConditionReason = "NoAnswer"
