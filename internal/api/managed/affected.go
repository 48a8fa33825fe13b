package managed

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

const (
	// ReasonAwaitingChange means that the object waits for its turn in a change that affects several objects, or for
	// an input that is about to change. If it lasts, look at the object that the message names.
	ReasonAwaitingChange xpv2.ConditionReason = "AwaitingChange"
	// ReasonReplacementBlocked means that the resource has to be replaced, but an object that depends on it cannot
	// follow. The message and status.affected say which and why. Deal with that object, or answer --replace to agree
	// to the whole change, or `--replace --destroy` to replace the resource regardless of its dependants.
	ReasonReplacementBlocked xpv2.ConditionReason = "ReplacementBlocked"
)

// PlanRead is the action of a data source or an ephemeral resource whose inputs a change gives other values.
const PlanRead PlanAction = "Read"

// Replaces says whether the action puts another resource in the place of the object's.
func (a PlanAction) Replaces() bool { return a == PlanDestroyThenCreate || a == PlanCreateThenDestroy }

// Destroys says whether the action destroys a resource, as a replacement does too.
func (a PlanAction) Destroys() bool {
	return a.Replaces() || a == PlanDestroy || a == PlanDestroyOld || a == PlanUpdateThenDestroy
}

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

// NoAnswer means that an object in status.affected has not yet planned what the replacement means for it. Check
// that the object exists, and that this release of graft runs for its kind.
const NoAnswer xpv2.ConditionReason = "NoAnswer"
