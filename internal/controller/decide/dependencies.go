package decide

import (
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// BuildsOn returns the objects on which an action would build something new.
func (s *Situation) BuildsOn(a Action) []record.Ref {
	switch {
	case a.Creates():
		return s.Dependencies()
	case a == Update:
		return s.Record.Unapplied
	}
	return nil
}

// CheckLeaving holds an apply that would build on a resource which is on its way out.
func (s *Situation) CheckLeaving(referent record.Ref) error {
	if referent == (record.Ref{}) {
		return nil
	}
	return hold(problem.New(managed.ReasonInputUnavailable,
		"%s is being deleted or replaced, so graft creates nothing new that depends on it.", s.nameOf(referent)))
}

// nameOf leaves out the name of an object that the instance's readers may not know of.
func (s *Situation) nameOf(other record.Ref) string {
	terraformName := s.TerraformNameOf(other)
	if !s.MayObserve(other) {
		other.Namespace, other.Name = "", "in another namespace"
	}
	return other.WithType(terraformName)
}

// DependenciesSettled says whether the resource is now built on what its spec names, and on nothing else.
// applied is the action that has just succeeded, if any.
func (s *Situation) DependenciesSettled(applied Action) bool {
	matches := applied != None || s.Plan != nil && !s.Plan.Differs()
	return matches && s.Record.Tainted == "" && s.Record.Deposed == nil
}

// KeepsDeletedMembers says whether the plan has to be made again with the members that a list's selector has dropped,
// as their deletion must not have the resource replaced.
func (s *Situation) KeepsDeletedMembers() bool {
	return s.Inputs.DroppedDeleted && s.Plan.Action == lifecycle.Replace
}

// LeavesAtOnce says whether a deleted instance with nothing to destroy can go without a look at its dependants.
// An observer stays while it is what ties them to another resource.
func (s *Situation) LeavesAtOnce(configuresOthers bool) bool {
	return s.Manages() && !configuresOthers && (s.Record.Manages() || len(s.Record.DependsOn) == 0)
}

// CheckUnreadable holds a destroy back while a record that cannot be read might depend on the resource.
func (s *Situation) CheckUnreadable(records []string) error {
	if len(records) == 0 || s.Record.SkipDeletionOrder || s.Overrides() || s.Renews() || s.Renewed() {
		return nil
	}
	reason, flags := managed.ReasonDependantsRemain, "--destroy"
	if !s.Deleted && (s.Record.Deposed == nil || !s.Record.Usable()) {
		reason, flags = managed.ReasonReplacementBlocked, "--replace --destroy"
	}
	return hold(problem.New(reason, "The record %s/%s cannot be read, and its resource might depend on this one. "+
		"Restore it, run the graft that wrote it, or delete it with `graft records delete`. To go on all the same, run %s.",
		s.Namespace, records[0], s.ResolveCommand(flags)))
}
