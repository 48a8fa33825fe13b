package decide

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// CheckConfigRef stops an instance that names no provider configuration that could exist.
func (s *Situation) CheckConfigRef() error {
	if s.ConfigErr != nil {
		return stop(problem.New(managed.ReasonConfigUnavailable, "%s", s.ConfigErr))
	}
	return nil
}

// CheckRecord stops an instance whose record does not say for certain which resource, if any, it stands for,
// or that has been edited so that a read would look in the wrong place.
func (s *Situation) CheckRecord() error {
	return cmp.Or(s.CheckConfigRef(), stop(cmp.Or(recordProblem(s), editProblem(s))))
}

// foreignRecord says whether the record's name is taken by something that is not this object's to overwrite.
func foreignRecord(s *Situation) bool {
	if s.Released() {
		return !takingBack(s)
	}
	return s.Stored != nil && !s.Stored.Record.IsFor(s.Record.Subject) && (s.Stored.Err != nil || s.Stored.Record.Holds())
}

// takingBack says whether the working record is a released one that is not saved as the object's yet.
func takingBack(s *Situation) bool { return s.Released() && s.Record.Holds() }

// TakeBack returns the record to go on with: a released one of the instance's name, if that may be the instance's.
// Those who could use the name before can use it now, unless the namespace is a new one.
func (s *Situation) TakeBack(now time.Time) record.Record {
	if !s.Released() || s.Deleted || s.ConfigErr != nil || obstacleToTakingBack(s) != "" {
		return s.Record
	}
	released := s.Stored.Record
	given := released.IsFor(s.Subject)
	taken := record.TakeBack(released, s.Record, given)
	if !released.Owner && !given {
		// A discovery left it for an observer. The object claims the resource as any other does, if it may write.
		return taken
	}
	return record.Claim(taken, now)
}

func obstacleToTakingBack(s *Situation) string {
	released, name := &s.Stored.Record, s.ExternalName
	switch {
	case released.IsFor(s.Subject):
		// A person has given the object the record's token, or has restored the object from a backup.
		return ""
	case released.Config != s.ConfigRef:
		return fmt.Sprintf("it belongs to %s", released.Config)
	case name != "" && !released.HasName(name):
		return "the object has a different external name"
	case s.Object.Namespace == "":
		return ""
	case released.NamespaceUID == "" || s.NamespaceUID == "":
		return "graft may not read the namespace, and so cannot tell whether it has been deleted and created again"
	case released.NamespaceUID != s.NamespaceUID:
		return "the namespace has been deleted and created again"
	}
	return ""
}

// recordConflict stops an object that cannot have the record of an earlier one. why may be empty.
func recordConflict(s *Situation, why string) *problem.Problem {
	if why != "" {
		why = " This object does not take it back by itself, as " + why + "."
	}
	return problem.New(managed.ReasonRecordConflict,
		"An earlier object of this name left a record, and its resource may still exist.%s "+
			"To take it over, run `graft records claim %s --namespace %s`; "+
			"to start afresh, run `graft records delete %[2]s --namespace %[3]s`.", why, s.RecordName, s.Namespace)
}

func recordProblem(s *Situation) *problem.Problem {
	switch {
	case foreignRecord(s) && s.Stored.Err != nil:
		return problem.New(managed.ReasonRecordUnreadable,
			"The record %s/%s cannot be read, as %v. Restore it, or run `graft records delete %[2]s --namespace %[1]s`.",
			s.Namespace, s.RecordName, s.Stored.Err)
	case foreignRecord(s) && s.Released():
		return recordConflict(s, obstacleToTakingBack(s))
	case foreignRecord(s):
		return recordConflict(s, "")
	case recordLost(s):
		return unknownFate(s, managed.ReasonRecordMissing,
			"graft created a resource for this object, or for one that it was copied from, but has no record of it. "+
				"It carries on if the record is restored.")
	case s.Record.Phase == record.Creating && !s.Kind.FoundByName(), otherControllerCreating(s):
		return createUnconfirmed(s)
	}
	return nil
}

// recordLost also asks the status, as `kubectl replace` takes the annotations away.
func recordLost(s *Situation) bool {
	if s.Recorded() || s.Released() || !s.Manages() {
		return false
	}
	return hadRecord(s) || !s.NamesResource() && s.Inherits()
}

// hadRecord also asks the token, which begins with the UID that it was made for. A backup can be from the middle of a
// create; and adopting a resource anew would keep its real record, which knows more, from being restored.
func hadRecord(s *Situation) bool {
	restored := !strings.HasPrefix(s.Record.Token, string(s.UID))
	return s.History.CreatedByGraft || s.History.RecordLost || restored && (s.Writes() || !s.NamesResource())
}

// awaitsRecord says whether a record that turns up under the instance's name can only be the one that it has lost.
func awaitsRecord(s *Situation) bool {
	return recordLost(s) && hadRecord(s) && (s.Stored == nil || s.Stored.Err != nil)
}

// otherControllerCreating says whether another controller began a create and never named its result.
func otherControllerCreating(s *Situation) bool {
	return s.History.CreateBegun && !s.Recorded() && !s.Released() && s.GivenName() == "" && s.Identity == ""
}

func createUnconfirmed(s *Situation) *problem.Problem {
	return unknownFate(s, managed.ReasonCreateUnconfirmed,
		"A create began but its outcome is unknown, so creating it again could make a duplicate. graft carries on "+
			"if the outcome arrives.")
}

// unknownFate stops an object for which a resource may or may not exist.
func unknownFate(s *Situation, reason xpv2.ConditionReason, what string) *problem.Problem {
	ifNot := "--create"
	if s.Deleted {
		ifNot = "--forget"
	}
	p := problem.New(reason, "%s Look for the resource. If it exists, run %s; if not, run %s.",
		what, s.ResolveCommand("--adopt --external-name ID"), s.ResolveCommand(ifNot))
	p.NamesForget = s.Deleted
	return p
}

// editProblem finds edits after which a read would look in the wrong place, find nothing and make a twin.
func editProblem(s *Situation) *problem.Problem {
	r := &s.Record
	choices := func() string {
		return fmt.Sprintf("Undo the edit; or run %s if it is still the same resource; "+
			"or run %s to leave that one and adopt the one named now.", s.ResolveCommand("--accept"), s.ResolveCommand("--adopt"))
	}
	switch {
	case !r.Holds() || !s.Manages():
		return nil
	case s.ConfigRef != r.Config:
		return problem.New(managed.ReasonConfigChanged,
			"The resource belongs to %s, but %s now names %s. %s", r.Config,
			s.Advice("spec.providerConfigRef", "spec.providerConfigRefs"), s.ConfigRef, choices())
	case r.State == nil && r.Phase != record.Creating:
		// Only the old resource of a replacement is left, which no name stands for any more.
		return nil
	case s.Renamed():
		// The name is left out, as an import ID can be a password.
		return problem.New(managed.ReasonExternalNameChanged,
			"The external name or identity was edited; status.atProvider shows the resource that it named. %s", choices())
	}
	return nil
}
