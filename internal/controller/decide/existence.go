package decide

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/trust"
)

// Interpret returns what a read counts as, and the record with the name under which it has searched.
func (s *Situation) Interpret(read observe.Read) (observe.Read, record.Record) {
	if len(read.Fit.Conflicts) > 0 {
		// It is a namesake, which may hide the one that was created.
		read.Reading = observe.Unfindable
	}
	if !read.ByName {
		return read, s.Record
	}
	name := record.Name{External: s.GivenName(), Identity: s.Identity}
	namedByUpjet := s.Inherits() && s.History.CreateSucceeded
	replaced := read.Reading != observe.Found && s.CreatesUnderName()
	name.ByUser = s.Kind.NamedByUser() || name.External != "" && !namedByUpjet && !replaced
	if read.Reading == observe.Found {
		return read, record.Import(s.Record, name, s.ConfigHash)
	}
	return read, record.SetName(s.Record, name)
}

// AfterRead returns the record with what follows from a read whose state it has taken.
// level says how far the configuration's values are trusted, if they have changed.
func (s *Situation) AfterRead(read observe.Read, level trust.Level) record.Record {
	switch r := s.Record; {
	case read.Reading != observe.Found || read.ByName || !s.Manages():
		return r
	case r.Phase == record.Creating:
		return record.SetConfigHash(record.Created(r, r.Created, "", false), s.ConfigHash)
	case !r.Owner && !read.Unchanged && r.ConfigHash != s.ConfigHash:
		// An observer follows its configuration wherever that leads, so what it finds may be another resource.
		return record.UnmarkFitted(record.SetConfigHash(record.Found(r), s.ConfigHash))
	case level == trust.Accepted:
		return record.SetConfigHash(record.Found(r), s.ConfigHash)
	default:
		return record.Found(r)
	}
}

// MissMatters says whether anything would follow from believing that the recorded resource is gone. Nothing does for
// an instance that neither owns it nor would create another. A resource that is only a state is gone at once.
func (s *Situation) MissMatters() bool {
	harmless := !s.Record.Owner && (s.Deleted || mayNotCreate(s) != nil)
	return s.Reading == observe.Missed && (s.Record.Phase == record.Creating || !s.StateOnly && !harmless)
}

// CheckMiss passes once reads have missed the resource for all of the grace, as one miss proves nothing.
// The first miss must be on record.
func (s *Situation) CheckMiss() error {
	since := s.Record.MissedSince
	// A read in between may have found the resource and not been saved, so this process must have seen the misses too.
	// A miss on record that lies in the future was noted under a clock that has been set back since.
	if s.Memory.MissedSince.After(since) || since.After(s.ReadAt) {
		since = s.Memory.MissedSince
	}
	// The grace must lie between two reads, so it is measured up to the last one.
	if left := s.CreationGrace - s.ReadAt.Sub(since); left > 0 {
		return stop(problem.New(managed.ReasonAwaitingResource,
			"The provider does not find the resource. graft treats it as gone if it stays missing for %s.",
			s.CreationGrace).Within(left))
	}
	if s.Record.Phase == record.Updating {
		return stop(unknownFate(s, managed.ReasonUpdateUnconfirmed, "An update began but its outcome is unknown, "+
			"and the resource is no longer where it was: the update may have renamed it."))
	}
	return nil
}

// CheckLostCreate stops an instance whose create was never concluded, and whose result a search by name cannot show.
func (s *Situation) CheckLostCreate() error {
	if s.Record.Phase == record.Creating && s.Reading == observe.Unfindable {
		return stop(createUnconfirmed(s))
	}
	return nil
}

// CheckTakeover stops an instance whose name finds nothing, if another controller, such as Upjet, has left signs of a
// resource on it.
func (s *Situation) CheckTakeover() error {
	signs := s.Inherits() || s.History.Ready || s.History.CreateSucceeded
	if signs && !s.Recorded() && s.Allows(xpv2.ManagementActionCreate) {
		return stop(unknownFate(s, managed.ReasonRecordMissing, "The object had a resource before graft took it "+
			"over, but graft finds none under its name, and creating another could make a duplicate."))
	}
	return nil
}
