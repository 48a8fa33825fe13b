// Package problem holds the errors that a reconcile ends with.
package problem

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// These interrupt a reconcile, and leave nothing to report.
var (
	ErrStale   = errors.New("the object or its record has changed")
	ErrAgain   = errors.New("the resource must be looked at afresh")
	ErrBusy    = errors.New("too many applies are in flight")
	ErrForeign = errors.New("another shard owns the object")
	ErrDone    = errors.New("nothing more is to be done")
)

// Interrupts says whether an error ends a reconcile with nothing to report.
func Interrupts(err error) bool {
	interruptions := []error{ErrStale, ErrAgain, ErrBusy, ErrForeign, ErrDone}
	return err != nil && slices.ContainsFunc(interruptions, func(target error) bool { return errors.Is(err, target) })
}

// Problem is an error with a reason of its own for the Synced condition. Its message holds no secret.
type Problem struct {
	Reason  xpv2.ConditionReason
	Message string
	// RetryWithin, if set, bounds the wait before the next try.
	RetryWithin time.Duration
	// NamesForget is set if the message already says how to let a deleted object go, with `graft resolve --forget`.
	NamesForget bool
}

// New returns a problem with a formatted message.
func New(reason xpv2.ConditionReason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// minRetry keeps a wait that is nearly over from becoming a busy loop.
const minRetry = 250 * time.Millisecond

// Within makes the next try come no later than after d.
func (p *Problem) Within(d time.Duration) *Problem {
	p.RetryWithin = max(d, minRetry)
	return p
}

func (p *Problem) Error() string { return p.Message }

// NeedsPerson says whether trying again before something changes is pointless.
func (p *Problem) NeedsPerson() bool {
	switch p.Reason {
	case xpv2.ReasonReconcilePaused, managed.ReasonRecordConflict, managed.ReasonRecordUnreadable,
		managed.ReasonResourceReturned, managed.ReasonDestroyPrevented, managed.ReasonApprovalRequired,
		managed.ReasonMoved:
		return true
	case managed.ReasonAwaitingChange:
		// The other object's record ends the wait.
		return p.RetryWithin == 0
	case managed.ReasonCreateIncomplete, managed.ReasonAccountUnconfirmed, managed.ReasonResourceExists,
		managed.ReasonDependantsRemain:
		// A later look may find that things have come right.
		return false
	}
	return len(managed.Resolutions[p.Reason]) > 0
}

// In returns the problem that an error is or wraps, or nil.
func In(err error) *Problem {
	p, _ := errors.AsType[*Problem](err)
	return p
}

// Is says whether an error is a problem with that reason.
func Is(err error, reason xpv2.ConditionReason) bool {
	p := In(err)
	return p != nil && p.Reason == reason
}

// Bug is a panic that Contain has caught.
type Bug struct {
	Value any
	Stack []byte
}

func (b *Bug) Error() string { return fmt.Sprintf("internal error, please report it: %v", b.Value) }

// Contain calls f, and returns a panic as a *Bug. That fails one object, and not the process with all its applies.
func Contain(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Bug{Value: value, Stack: debug.Stack()}
		}
	}()
	return f()
}

// These are wrapped by the failure of an apply that was sent to the provider.
var (
	// ErrCreateRefused is for a create that is known to have made nothing.
	ErrCreateRefused = errors.New("creating the resource")
	// ErrOutcomeUnknown is for one that may have made a resource all the same.
	ErrOutcomeUnknown = errors.New("creating the resource")
	ErrUpdateFailed   = errors.New("updating the resource")
)
