package decide

import (
	"time"

	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// Retention is how long a set-aside state is kept without a sign of its resource.
const Retention = 30 * 24 * time.Hour

// maxSetAsideWait bounds the time between two reads of a set-aside state, and between two writes that say it was found.
const maxSetAsideWait = 24 * time.Hour

// SetAsideAction is what to do with a set-aside state.
type SetAsideAction struct {
	Delete bool
	// Save, if set, is the record to store.
	Save *record.Record
}

// StillHeld says whether the object's own record, which may be nil, has the resource of a set-aside state. That is so
// between the first try to create it again and the outcome. The state is then not read; and once a read has found
// the resource, the copy is spare.
func StillHeld(aside, own *record.Record) (held, spare bool) {
	held = own != nil && own.State != nil && own.ResourceUID == aside.ResourceUID
	return held, held && own.Standing == record.Live && own.Phase != record.Creating && own.MissedSince.IsZero()
}

// AfterSetAsideRead says what follows from a read of a set-aside state.
func AfterSetAsideRead(aside *record.Record, read observe.SetAsideRead, now time.Time) SetAsideAction {
	// A read that finds the successor, which has the same name, is no sign of the old resource.
	seen := read.Found && read.Likeness != lifecycle.Same
	returned := seen && read.Likeness == lifecycle.Distinct
	switch {
	case !read.Trusted:
		return SetAsideAction{}
	case returned != aside.Returned, seen && now.Sub(aside.LastSeen) > maxSetAsideWait:
		return SetAsideAction{Save: new(record.NoteSetAsideRead(*aside, seen || aside.Returned, returned, now))}
	}
	return SetAsideAction{Delete: !seen && now.Sub(lastSign(aside)) > Retention}
}

// NextSetAsideRead returns how long to wait before reading a set-aside state again: as long as it has been without a sign.
func NextSetAsideRead(aside *record.Record, now time.Time) time.Duration {
	return min(max(now.Sub(lastSign(aside)).Abs(), time.Second), maxSetAsideWait)
}

func lastSign(aside *record.Record) time.Time {
	if aside.LastSeen.After(aside.Since) {
		return aside.LastSeen
	}
	return aside.Since
}
