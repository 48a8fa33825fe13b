package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Resolution is what to do with a person's answer to a stop.
type Resolution struct {
	Action AnswerAction
	// Why says why the answer is ignored or declined.
	Why string
	// Record is the one that the answer leads to, and Ends the signs of a resource that it makes untrue.
	Record record.Record
	Ends   instance.Signs
	// MustExist says that the provider has to find the resource of Record first. A mistaken answer would otherwise
	// make a twin, or drop the only copy of a generated key.
	MustExist bool
}

// AnswerAction is the sort of a Resolution.
type AnswerAction uint8

const (
	// IgnoreAnswer is for an answer that does not fit the stop.
	IgnoreAnswer AnswerAction = iota
	// DeclineAnswer is for one that fits, but that cannot be carried out.
	DeclineAnswer
	// TakeAnswer saves the Resolution's record.
	TakeAnswer
	// AcceptConfig takes the provider configuration's present values for all of its instances.
	AcceptConfig
)

// Forgotten says whether a person has asked for a deleted instance to go, and for its resource to stay.
func (s *Situation) Forgotten() bool { return s.Review.Answer == managed.Forget && s.Deleted }

// Resolve decides on the instance's answer.
func (s *Situation) Resolve(now time.Time) Resolution {
	switch given := s.Review.Answer; {
	case !answerFits(s, given) && !replacesOnDemand(s):
		return Resolution{Why: "The object is not stopped in a way that " + string(given) + " resolves"}
	case given == managed.Replace && !s.MayReplace():
		return Decline(given, "the policies do not allow both Create and Delete")
	case given == managed.Replace && s.PreventDestroy:
		return Decline(given, "the annotation "+managed.AnnotationPreventDestroy+" forbids destroying the resource")
	case stoppedFor(s) == managed.ReasonAccountUnconfirmed:
		return Resolution{Action: AcceptConfig}
	}
	return takeAnswer(s, now)
}

// Decline refuses an answer for a reason.
func Decline(given managed.Resolution, why string) Resolution {
	return Resolution{Action: DeclineAnswer, Why: fmt.Sprintf("The answer --%s was not carried out: %s", given, why)}
}

// answerFits says whether the answer suits the stop that the record shows now. The outcome of a create
// may have arrived since the user looked, and creating again would then make a twin.
func answerFits(s *Situation, given managed.Resolution) bool {
	if given == managed.Adopt && s.GivenName() == "" && s.Identity == "" {
		return false
	}
	reason := stoppedFor(s)
	if !slices.Contains(managed.Resolutions[reason], given) {
		return false
	}
	r := &s.Record
	hasResource := r.State != nil && r.Phase != record.Creating && r.MissedSince.IsZero()
	switch reason {
	case managed.ReasonReplacementRequired, managed.ReasonReplacementBlocked, managed.ReasonCreateIncomplete:
		return hasResource
	case managed.ReasonCreateUnconfirmed, managed.ReasonUpdateUnconfirmed,
		managed.ReasonRecordMissing, managed.ReasonResourceExists:
		return !hasResource
	case managed.ReasonDependantsRemain:
		return s.Deleted || r.Deposed != nil || r.Module != nil && r.Change.Is(record.Applied)
	case managed.ReasonExternalNameChanged, managed.ReasonConfigChanged:
		return editProblem(s) != nil
	}
	return true
}

// stoppedFor returns the reason that the record gives. The other stops take the provider to find, so the status must tell.
func stoppedFor(s *Situation) xpv2.ConditionReason {
	if p := cmp.Or(recordProblem(s), editProblem(s)); p != nil {
		return p.Reason
	}
	return s.History.Reason
}

func takeAnswer(s *Situation, now time.Time) Resolution {
	given, r := s.Review.Answer, s.Record
	movesState := given == managed.Accept && s.ConfigRef != r.Config && r.State != nil
	d := Resolution{Action: TakeAnswer, MustExist: given == managed.Adopt || movesState}
	switch {
	case stoppedFor(s) == managed.ReasonResourceMismatch:
		d.Record = record.AcceptMismatch(r, record.Name{External: s.GivenName(), Identity: s.Identity})
	case given == managed.Destroy && !s.Deleted:
		d.Record = record.OverrideDependants(s.AsApplied(Following{}))
	case given == managed.Destroy:
		d.Record = record.SkipDeletionOrder(r)
	case given == managed.Accept:
		d.Record = record.Accept(r, record.Name{External: s.ExternalName, Identity: s.Identity}, s.ConfigRef, now)
	case given == managed.Replace:
		// Without the digest of what the person saw, the answer is for the status as it is.
		d.Record = record.RequestReplacement(r, cmp.Or(s.Review.AnswerFor, s.History.PendingDigest), s.Review.Overrides)
	case given == managed.Create && r.State == nil && r.Deposed != nil:
		d.Record = record.Withdraw(r)
	case given == managed.Create && !s.Kind.NamedByUser():
		d.Record, d.Ends = record.Reset(r, s.ExternalName, now), instance.Signs{Created: true, Name: true}
	default:
		d.Record, d.Ends = record.Reset(r, "", now), instance.Signs{Created: true}
	}
	return d
}
