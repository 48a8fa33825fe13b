package decide

import (
	"cmp"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// checkReplacement holds a replacement that the user has not asked for.
func checkReplacement(s *Situation) error {
	if p := replacementProblem(s); p != nil {
		// The failure of a create is the likelier cause, and its answers include this one's.
		return hold(cmp.Or(taintProblem(s), p))
	}
	return nil
}

// ReplacementOrder chooses how to replace the resource, once its successor has been planned.
// forDependant says that one of its dependants creates first, which it can only if the old resource stays meanwhile.
func (s *Situation) ReplacementOrder(f Following, forDependant bool) Action {
	roomForOld := s.Record.Deposed == nil || s.Record.Usable()
	if (s.ReplacementPolicy == managed.CreateFirst || forDependant) && roomForOld && !f.DestroysFirst() {
		return CreateThenDestroy
	}
	return DestroyThenCreate
}

// CheckSuccessor finds out, before anything is destroyed, whatever can be known to keep the new resource from being made.
func (s *Situation) CheckSuccessor() error {
	switch err := s.CheckNamesake(s.Successor); {
	case err != nil:
		return err
	case s.Record.Deposed != nil && s.Record.Usable():
		return hold(problem.New(managed.ReasonDependantsRemain, "The resource is to be replaced, but the old one of its last "+
			"replacement is still there. To destroy that although others may need it, run %s.", s.ResolveCommand("--destroy")))
	}
	return nil
}

func replacementProblem(s *Situation) *problem.Problem {
	fields := observe.Fields(observe.Forcing(s.Plan.Changes))
	pinned := func(attribute string) bool { return slices.Contains(s.Record.AdoptedDiffs, attribute) }
	switch {
	case !s.MayReplace():
		return problem.New(managed.ReasonReplacementRequired,
			"The resource must be replaced %s, which the policies forbid, as they do not allow both Create and Delete.",
			Cause(fields))
	case s.PreventDestroy:
		return destroyPrevented("The resource must be replaced " + Cause(fields))
	case s.Record.Replace || s.Triggered:
		return nil
	case slices.ContainsFunc(s.Plan.Forcing, pinned):
		return problem.New(managed.ReasonReplacementRequired,
			"%s has differed from the resource since its adoption or creation, and changing it would destroy the resource. "+
				"Make the spec match status.atProvider, or run %s.", fields, s.ResolveCommand("--replace"))
	case !s.ReplacesUnasked() && s.Plan.AskedByProvider:
		return problem.New(managed.ReasonReplacementRequired, "The provider asks for the resource to be replaced, as for "+
			"a renewal, although the spec has not changed. To allow that each time, set spec.replacementPolicy to "+
			"CreateFirst or DestroyFirst; to allow it once, run %s.", s.ResolveCommand("--replace"))
	case !s.ReplacesUnasked():
		return problem.New(managed.ReasonReplacementRequired, "Changing %s would destroy the resource and create another. "+
			"Undo the change, or set spec.replacementPolicy to DestroyFirst or CreateFirst, or run %s.",
			fields, s.ResolveCommand("--replace"))
	}
	return nil
}

// Cause words the reason for a replacement, from its changes if there are any.
func Cause(changes string) string {
	if changes == "" {
		return "on request"
	}
	return "for " + changes
}

// EndsReplacement says whether a create-first replacement has a whole new resource, so that the old one can go.
func (s *Situation) EndsReplacement() bool {
	whole := s.Record.Usable() && s.Reading == observe.Found
	return s.Record.Deposed != nil && whole && s.Allows(xpv2.ManagementActionDelete)
}

// DestroysDeposed says whether to destroy the old resource of a replacement. That takes a read that has just found it,
// and shown that it is neither the new one nor another object's.
func (s *Situation) DestroysDeposed(old observe.Deposed) (bool, error) {
	destroys := old.State.Exists() && old.Likeness == lifecycle.Distinct && !old.Adopted
	if destroys && s.PreventDestroy {
		return false, stop(destroyPrevented("The old resource of a replacement is still there"))
	}
	return destroys, nil
}

// WithoutDeposed returns the record without an old resource that is not to be destroyed.
func (s *Situation) WithoutDeposed(old observe.Deposed, now time.Time) (record.Record, error) {
	if s.StateOnly || old.Adopted || old.State.Exists() && old.Likeness == lifecycle.Same {
		return record.DropDeposed(s.Record), nil
	}
	if left := s.CreationGrace - now.Sub(s.Record.Created).Abs(); left > 0 {
		return s.Record, stop(problem.New(managed.ReasonAwaitingResource, "The new resource is in place, but reads "+
			"do not find the old one, or cannot tell it from the new. graft tries for %s, and then keeps its state "+
			"in a separate record, which `graft records list` shows.",
			s.CreationGrace).Within(left))
	}
	return record.SetDeposedAside(s.Record, now), nil
}
