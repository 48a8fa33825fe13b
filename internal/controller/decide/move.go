package decide

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// This file is about a rename. The old object offers its record between two of its own applies, and the new one takes
// it. So the resource is never in the hands of both, whichever shards they are in.

// MoveSource returns the object whose record the instance has begun to take over, or is yet to.
func (s *Situation) MoveSource() (_ record.Ref, wanted bool) {
	switch {
	case s.Renames == nil:
		return record.Ref{}, false
	case s.Stored != nil && s.Stored.Record.Moving:
		return s.Stored.Record.MovedFrom, true
	case s.MovedFrom == "" || s.Deleted || inputs.CheckMovedFrom(s.Object.Name, s.MovedFrom) != nil:
		return record.Ref{}, false
	}
	from := s.Object.Named(s.MovedFrom)
	return from, s.Stored.Vacant() && !hasMoved(s.Stored, from)
}

// hasMoved says whether a record, which may be nil, has come from that object. spec.movedFrom means nothing more then.
func hasMoved(e *record.Entry, from record.Ref) bool {
	return e != nil && e.Record.MovedFrom == from && !e.Record.Moving
}

// MoveStep is what the new object of a rename does next.
type MoveStep uint8

// The steps.
const (
	// NoMove is for an object whose predecessor has left nothing.
	NoMove MoveStep = iota
	TakeRecord
	// EndMove follows a TakeRecord that was cut short after the original was emptied, and DiscardCopy one whose
	// offer was withdrawn.
	EndMove
	DiscardCopy
)

// NextMoveStep chooses the step, or stops an instance that has to wait for its predecessor.
func (s *Situation) NextMoveStep(p observe.Predecessor) (MoveStep, error) {
	source := &cmp.Or(p.Stored, &record.Entry{}).Record
	copied := s.Stored != nil && s.Stored.Record.Moving
	switch {
	case p.Stored != nil && p.Stored.Err != nil:
		return NoMove, moveBlocked("The record %s/%s of %s cannot be read, as %v. Restore it, or remove spec.movedFrom.",
			s.Namespace, p.Stored.Name, p.Ref, p.Stored.Err)
	case source.OfferedTo(s.Object):
		return TakeRecord, nil
	case copied && source.Holds() && source.ResourceUID == s.Stored.Record.ResourceUID:
		return DiscardCopy, nil
	case copied:
		return EndMove, nil
	case p.Successor == s.Object:
		return NoMove, nil
	case p.Successor != record.Ref{}:
		return NoMove, moveBlocked("The resource of %s is being moved, or has been moved, to %s. Correct or remove "+
			"spec.movedFrom.",
			p.Ref, s.nameOf(p.Successor))
	case p.Exists:
		return NoMove, stop(problem.New(managed.ReasonAwaitingMove, "Waiting for %s to hand its resource over. It does "+
			"that once it has one, unless it is paused or its own spec.movedFrom leads back here.", p.Ref))
	case !source.Holds():
		return NoMove, nil
	case source.Standing == record.Released && !source.Moving:
		return TakeRecord, nil
	}
	return NoMove, moveBlocked("%s is gone, but its record was never handed over. Restore the object, or run "+
		"`graft records claim %s --to %s --namespace %s`.",
		p.Ref, p.Stored.Name, strings.TrimPrefix(s.Object.Key().String(), "/"), s.Namespace)
}

// WouldBeOffered says whether the predecessor will offer its record as soon as the instance exists.
func WouldBeOffered(p observe.Predecessor) bool {
	return p.Exists && p.Stored != nil && p.Successor == record.Ref{} && mayBeOffered(&p.Stored.Record)
}

// mayBeOffered is false during a create, as its outcome would be saved under the old name.
func mayBeOffered(r *record.Record) bool { return r.Active() && r.Phase != record.Creating }

func moveBlocked(format string, args ...any) error {
	return stop(problem.New(managed.ReasonMoveBlocked, format, args...))
}

// MovedTo returns the object that has taken the instance's record over, if there is one.
func (s *Situation) MovedTo() (_ record.Ref, moved bool) {
	if s.Stored == nil || !s.Stored.Record.MovedAway() || !s.Stored.Record.IsFor(s.Subject) {
		return record.Ref{}, false
	}
	return s.Stored.Record.MovedTo, true
}

// CheckMoved stops an instance whose record another has taken over.
func (s *Situation) CheckMoved() error {
	if to, moved := s.MovedTo(); moved {
		return stop(problem.New(managed.ReasonMoved,
			"%s has taken the resource over. Delete this object, which destroys nothing.", s.nameOf(to)))
	}
	return nil
}

// AwaitSuccessor stops an instance while its successor takes the record, and the Secrets that would go with it.
func (s *Situation) AwaitSuccessor(to record.Ref) error {
	return stop(problem.New(managed.ReasonAwaitingMove, "Waiting for %s to take the resource over.", s.nameOf(to)))
}

// ChooseSuccessor returns the object to offer the record to, or the zero Ref. An offer stays with the object that has
// it. It stops a deletion that would destroy what another object has asked for.
func (s *Situation) ChooseSuccessor(all []observe.Successor) (chosen record.Ref, _ error) {
	all = slices.DeleteFunc(all, func(n observe.Successor) bool { return hasMoved(n.Stored, s.Object) })
	for _, n := range all {
		takes := n.Stored.Vacant() || n.Stored.Record.Moving && n.Stored.Record.MovedFrom == s.Object
		if takes && (chosen == record.Ref{} || n.Ref == s.Record.MovedTo) {
			chosen = n.Ref
		}
	}
	switch {
	case chosen != record.Ref{} && s.Recorded() && mayBeOffered(&s.Record):
		return chosen, nil
	case len(all) == 0 || !s.Deleted || !s.Finalizer || !s.Destroys():
		return record.Ref{}, nil
	case chosen == record.Ref{}:
		return record.Ref{}, moveBlocked("%s names this object in spec.movedFrom, but has a resource of its own. "+
			"To have this object's destroyed, remove that field.", all[0].Ref)
	}
	return record.Ref{}, moveBlocked("%s names this object in spec.movedFrom, but graft has no record of a resource to "+
		"hand over, or is not sure that its create has succeeded. To go on with the deletion, remove that field.", chosen)
}
