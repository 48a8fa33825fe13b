package record

import (
	"slices"
	"time"
)

// Progress tells dependants whether the resource has caught up with its inputs. It is kept current only while there
// are dependants. A record of an earlier release has none, and counts as having caught up.
type Progress struct {
	// Seen are the inputs with which the resource was last applied, or found to be in order.
	Seen []Seen `json:"seen,omitempty"`
	// Outstanding says how the last reconcile fell short.
	Outstanding Outstanding `json:"outstanding,omitempty"`
	// Followed are the digests of the referents' changes, at the stage Applied, that the resource has moved for.
	Followed []string `json:"followed,omitempty"`
	// CreatesFirst is set for a dependant whose replacementPolicy is CreateFirst.
	CreatesFirst bool `json:"createsFirst,omitempty"`
	// Round counts the applies of an object that depends on itself by way of others.
	Round Round `json:"round,omitzero"`
}

// Seen is one input as it was read.
type Seen struct {
	Input Ref `json:"input"`
	// Version is a referent's ValuesDigest, or the resource version of a Secret or a ConfigMap.
	Version string `json:"version"`
}

// Outstanding says how a reconcile fell short. It is empty for one that did not, or that only waits for others.
type Outstanding string

const (
	// Stopped is for a reconcile that ended before it could tell whether anything has to change.
	Stopped Outstanding = "stopped"
	// Held is for one that has planned a change, which is held back or has failed.
	Held Outstanding = "held"
)

// Round is the applies in a ring that one cause has led to.
type Round struct {
	// Since is when the first member applied for that cause, and Generation is that of this member's spec.
	Since      time.Time `json:"since"`
	Generation int64     `json:"generation"`
	Applies    int       `json:"applies"`
}

// ValuesDigest identifies the values that the record offers to others. It is empty if it offers none.
func (r *Record) ValuesDigest() string {
	if !r.Usable() {
		return ""
	}
	return Hash(string(r.State.Attributes))[:16]
}

// SetProgress keeps how far the resource has come.
func SetProgress(r Record, p Progress) Record {
	r.Progress = p
	return r
}

// SameProgress says whether two are the same.
func (p *Progress) SameProgress(other Progress) bool {
	return p.Outstanding == other.Outstanding && p.CreatesFirst == other.CreatesFirst && p.Round == other.Round &&
		slices.Equal(p.Seen, other.Seen) && slices.Equal(p.Followed, other.Followed)
}
