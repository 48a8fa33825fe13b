package decide

import (
	"cmp"
	"strings"
	"time"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// ReadsBack says whether the resource is read and planned again straight after an action, as a later poll could not
// tell a diff that the apply has left from new drift. After a plain create that is done only where a wrong read later
// would be costly: if the last resource vanished, or if a policy would replace this one.
func (s *Situation) ReadsBack(applied Action) bool {
	return applied != None && (applied != Create || s.Record.Unseen || s.ReplacesUnasked())
}

// AfterReadBack returns the record and the persistent diff to remember, for a plan that differs after an apply.
func (s *Situation) AfterReadBack(now time.Time) (record.Record, *observe.PersistentDiff) {
	diff := s.Memory.PersistentDiff
	// What a failed create has left undone has not been tried as an update yet.
	if s.Record.Tainted == "" {
		diff = &observe.PersistentDiff{Config: s.Inputs.Initial.Hash(), Fields: observe.Fields(s.Plan.Changes), At: now}
		if planRepeats(s) {
			diff.Repeats = s.Memory.PersistentDiff.Repeats + 1
		}
	}
	return record.PinDiffs(s.Record, s.Plan.Forcing), diff
}

// planRepeats says whether the plan is the remembered diff, for the same spec.
func planRepeats(s *Situation) bool {
	last := s.Memory.PersistentDiff
	return last != nil && s.Plan.Differs() &&
		last.Fields == observe.Fields(s.Plan.Changes) && last.Config == s.Inputs.Initial.Hash()
}

// The wait before a persistent diff is applied again doubles between these.
const (
	minReapplyWait = time.Minute
	maxReapplyWait = 6 * time.Hour
)

// persistentDiff returns a problem while the same diff, for the same spec, must not be applied again.
func persistentDiff(s *Situation, now time.Time) *problem.Problem {
	last := s.Memory.PersistentDiff
	if !planRepeats(s) || now.Sub(last.At) > min(minReapplyWait<<min(last.Repeats, 16), maxReapplyWait) {
		return nil
	}
	return problem.New(managed.ReasonPersistentDiff,
		"The provider still wants to change %s straight after applying that, so graft applies it less and less "+
			"often. Write the value as status.pendingChanges shows the provider reporting it, or list it in %s.",
		last.Fields, s.Advice("spec.ignoreChanges", "the module's ignore_changes"))
}

// NoUpdates is why a change is held back that the policies rule out.
const NoUpdates = "spec.managementPolicies does not allow updates."

// CheckResult says what is still wrong once all has been applied that may be. An instance that may not be updated
// is in order whatever differs, so that comes last.
func (s *Situation) CheckResult(now time.Time) error {
	if p := persistentDiff(s, now); p != nil {
		return stop(p)
	}
	if p := cmp.Or(taintProblem(s), returnedProblem(s)); p != nil {
		return stop(p)
	}
	if s.Plan.Differs() && !s.MayUpdate() {
		return &Stop{Held: NoUpdates}
	}
	return nil
}

// returnedProblem says so if a resource that seemed gone exists beside its successor.
func returnedProblem(s *Situation) *problem.Problem {
	if len(s.Returned) == 0 {
		return nil
	}
	return problem.New(managed.ReasonResourceReturned, "An earlier resource of this object seemed gone, but exists. "+
		"graft manages only the present one. `graft records list --orphans --namespace %s` shows the other's ID. "+
		"Destroy or adopt it, or keep it and run `graft records delete %s --namespace %[1]s`.",
		s.Namespace, strings.Join(s.Returned, " "))
}

func taintProblem(s *Situation) *problem.Problem {
	if s.Record.Tainted == "" {
		return nil
	}
	return problem.New(managed.ReasonCreateIncomplete, "The create failed halfway, and graft keeps what it made. "+
		"The object is Ready once an update succeeds, or after %s or %s. The error was: %s",
		s.ResolveCommand("--accept"), s.ResolveCommand("--replace"), s.Record.Tainted)
}
