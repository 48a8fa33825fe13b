// Package decide holds all of the controller's policy. Its functions are pure: from what has been observed and the
// time, they say what follows. A method named Check returns nil to let a reconcile go on, and else a *Stop.
package decide

import (
	"errors"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// Situation is all that a decision rests on.
type Situation struct {
	*observe.Observation
	Settings
	// Gate, if set, is asked before each apply, and holds it back with an error. It is for an instance whose changes are
	// reviewed and put in order together with those of others.
	Gate func(Action) error
}

// Settings are the same for all instances of a controller.
type Settings struct {
	// Namespace is graft's own, for the commands in messages.
	Namespace                    string
	CreationGrace, ShutdownGrace time.Duration
	// PredecessorEnds is when a leader that lost its lease to this one has stopped applying.
	PredecessorEnds time.Time
}

// Stop is the error that ends a reconcile by a decision, as against a failure.
type Stop struct {
	// Problem is what the Synced condition says. It is nil where a change is held back and all is in order.
	Problem error
	// Held says why a planned change is left undone. It is empty if the reconcile has not come that far.
	Held string
}

func (s *Stop) Error() string {
	if s.Problem == nil {
		return s.Held
	}
	return s.Problem.Error()
}

// Failed says whether an error is a failure, and neither a decision nor an interruption.
func Failed(err error) bool {
	_, decided := errors.AsType[*Stop](err)
	return err != nil && !decided && !problem.Interrupts(err)
}

// ProblemOf returns the problem that an error is, or that it stops for, or nil.
func ProblemOf(err error) *problem.Problem {
	if stopped, decided := errors.AsType[*Stop](err); decided {
		err = stopped.Problem
	}
	return problem.In(err)
}

// StopsFor says whether that problem has the reason.
func StopsFor(err error, reason xpv2.ConditionReason) bool {
	p := ProblemOf(err)
	return p != nil && p.Reason == reason
}

func stop(p *problem.Problem) error {
	if p == nil {
		return nil
	}
	return &Stop{Problem: p}
}

func hold(p *problem.Problem) error {
	if p == nil {
		return nil
	}
	return &Stop{Problem: p, Held: p.Message}
}

// ReadValidity says how far what a read has returned may be saved and shown.
type ReadValidity uint8

const (
	// Unconfirmed leaves the record and the status as they were, as it is not known whose resource was read.
	Unconfirmed ReadValidity = iota
	// Confirmed is for a read that says how the instance's own resource is, or one that it may observe.
	Confirmed
	// Foreign is for a resource that is not the instance's to see. It is not saved, and the status shows none.
	Foreign
)

// Outcome is how a reconcile has ended.
type Outcome struct {
	// Err is nil if the instance is in sync.
	Err      error
	Held     string
	Validity ReadValidity
	// CreateRefused says that the provider has refused a create.
	CreateRefused bool
	// RecordLost says that the instance has had a record, and waits for it.
	RecordLost bool
	// ProviderCrashed says that the reconcile has failed, and that the pool isolates the instance after a crash.
	ProviderCrashed bool
}

// Conclude turns the error with which a reconcile's stages have ended into its outcome.
func (s *Situation) Conclude(err error, validity ReadValidity) Outcome {
	outcome := Outcome{Err: err, Validity: validity, CreateRefused: errors.Is(err, problem.ErrCreateRefused)}
	outcome.RecordLost = awaitsRecord(s)
	stopped, decided := errors.AsType[*Stop](err)
	switch {
	case decided:
		outcome.Err, outcome.Held = stopped.Problem, stopped.Held
	case err == nil, problem.Interrupts(err):
	case errors.Is(err, problem.ErrOutcomeUnknown) && !s.Kind.FoundByName():
		outcome.Err = createUnconfirmed(s)
	case outcome.CreateRefused && lifecycle.AlreadyExists(err) && s.Reading == observe.Found:
		// The instance has its resource, so there is nothing to adopt.
		outcome.Err = problem.New(managed.ReasonResourceExists, "%s\nGive the replacement another name, "+
			"or %s if it is to have the old one's.", s.Explain(err),
			s.Advice("set spec.replacementPolicy to DestroyFirst", "take create_before_destroy out of the module"))
	case outcome.CreateRefused && lifecycle.AlreadyExists(err):
		outcome.Err = problem.New(managed.ReasonResourceExists,
			"%s\nIf that resource is meant to be this object's, run %s.",
			s.Explain(err), s.ResolveCommand("--adopt --external-name ID"))
	case s.Invalid != nil && !s.Deleted:
		// The provider has refused the spec, and whatever failed afterwards follows from that.
		outcome.Err = s.Invalid
	}
	if outcome.CreateRefused || problem.Is(outcome.Err, managed.ReasonResourceExists) {
		outcome.Err = withFirstRefusal(s, outcome.Err)
	}
	return outcome
}
