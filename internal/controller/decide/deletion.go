package decide

import (
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// Destroys says whether a deleted instance may have a resource, and is to destroy it.
func (s *Situation) Destroys() bool {
	return s.Allows(xpv2.ManagementActionDelete) && mayHaveResource(s)
}

func mayHaveResource(s *Situation) bool {
	r := &s.Record
	adopts := (s.ExternalName != "" || s.Identity != "") && r.State == nil && s.NamesResource()
	switch {
	case s.Released():
		return false
	case s.Recorded():
		return r.Holds() && !r.Denied || r.Deposed != nil || r.Phase != record.Finished && adopts
	case recordLost(s), otherControllerCreating(s):
		return true
	case foreignRecord(s):
		return s.Stored.Err != nil
	}
	return adopts
}

// KeepsRecord says whether an instance that goes and leaves its resource leaves its record too.
func (s *Situation) KeepsRecord() bool {
	r := &s.Record
	worthKeeping := r.Owner && r.State != nil || r.Deposed != nil || r.Phase == record.Creating && !s.Forgotten()
	return worthKeeping && s.Recorded() && s.Finalizer
}

// BeforeForgetting returns the record with a copy of a state that reads have only stopped finding. It comes before
// whatever takes that state's place: another create, or the end of the record.
func (s *Situation) BeforeForgetting(now time.Time) record.Record {
	if s.Reading != observe.Missed || s.StateOnly {
		return s.Record
	}
	return record.SetStateAside(s.Record, now)
}

// NamesNothing says whether a read has failed because the instance's name is a placeholder, and no old resource of a
// replacement is left either. There is nothing to destroy then.
func (s *Situation) NamesNothing(readErr error) bool {
	return problem.Is(readErr, managed.ReasonResourceNotFound) && s.Record.Deposed == nil
}

func destroyPrevented(what string) *problem.Problem {
	return problem.New(managed.ReasonDestroyPrevented, "%s, but the annotation %s forbids destroying it. Remove that to go on.",
		what, managed.AnnotationPreventDestroy)
}

// CheckProtection stops the deletion of a protected resource.
func (s *Situation) CheckProtection() error {
	if s.PreventDestroy {
		return stop(destroyPrevented("The object is being deleted"))
	}
	return nil
}

// WaitsForDependants says whether a deletion has to wait while a managed resource depends on the instance. One that
// only reads waits as well, if it is what ties such a resource to another, or to its provider configuration.
func (s *Situation) WaitsForDependants(configuresOthers bool) bool {
	r := &s.Record
	// An instance that has only observed its resource so far claims it in order to destroy it.
	owns := r.Manages() || s.Manages() && s.Destroys()
	return s.Recorded() && !r.SkipDeletionOrder && (owns || len(r.DependsOn) > 0 || configuresOthers)
}

// MustShowWait says whether the record has to say that the deletion waits. The others in a cycle, who may be in
// another process, could not tell otherwise.
func (s *Situation) MustShowWait(d observe.Dependants) bool {
	return len(d.Objects) > 0 && !s.Record.WaitingForDependants && len(s.Record.DependsOn) > 0
}

// CheckDependants keeps a resource for as long as it has dependants, unless they all wait for each other.
func (s *Situation) CheckDependants(d observe.Dependants) error {
	if len(d.Objects) == 0 || d.Deadlocked {
		return nil
	}
	return stop(problem.New(managed.ReasonDependantsRemain, "The resource is kept while these depend on it: %s. "+
		"Delete them or remove their references to it; or run %s to destroy it all the same.",
		s.namesOf(d.Objects), s.ResolveCommand("--destroy")))
}

// MayDestroy says whether the resource is the instance's, and a read has just found it. A destroy counts only then,
// as providers take "not found" for success.
func (s *Situation) MayDestroy() bool { return s.Reading == observe.Found && s.Record.MayChange() }

// UpdatesToDestroy says whether the plan is an update that may be applied for the sake of a deletion. Settings such as
// deletion_protection and force_destroy count only once they are in the state, and a deletion cannot be taken back.
func (s *Situation) UpdatesToDestroy(now time.Time) bool {
	return s.Plan.Action == lifecycle.Update && s.MayUpdate() && persistentDiff(s, now) == nil
}

// Leaves words what a deleted instance leaves if it goes now and keeps no record, or returns "" for nothing.
// unmanaged is false where the resource is known to have been somebody else's all along.
func (s *Situation) Leaves() (what string, unmanaged bool) {
	r := &s.Record
	switch {
	case !s.Manages() || !s.Finalizer || s.Released() || r.Phase == record.Finished || s.Reading == observe.Missed:
		return "", false
	case r.Module != nil:
		// Each of its instances tells for itself.
		return "", false
	case r.Phase == record.Creating, otherControllerCreating(s):
		return "A create began for the object, and its outcome is unknown. Any resource that it created is left in " +
			"place, with no record", true
	case recordLost(s), foreignRecord(s) && s.Stored.Err != nil:
		return "The object's record is lost or unreadable, so any resource that it had is left in place", true
	case r.State != nil && s.MustFit() && !r.Denied:
		return strings.TrimSpace("Left the resource "+r.StateID()) + " with no record, as it does not fit the spec", true
	case r.State != nil:
		return strings.TrimSpace("Left the resource "+r.StateID()) + " as it is, as the object does not own it", false
	case s.Reading == observe.NotRead && mayHaveResource(s):
		return "Left any resource that the object names as it is, as the object has not adopted it", false
	}
	return "", false
}
