package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// plan returns status.plan: the record's proposal, with the approval that the object has for it.
func (s summary) plan() *managed.Plan {
	proposal, before := s.Record.Proposal, s.before.Plan
	same := before != nil && before.Digest == proposal.Digest
	if !problem.Is(s.Err, managed.ReasonApprovalRequired) {
		// A passing failure must not cost an approval.
		if same && s.before.ObservedGeneration == s.Generation {
			return before
		}
		return nil
	}
	plan := &managed.Plan{Digest: proposal.Digest, Action: proposal.Action}
	if same {
		plan.Approved = before.Approved
	}
	if s.Parts != nil {
		plan.Changes, plan.Truncated = s.Parts.Changes, s.Parts.Truncated
		return plan
	}
	review := func(p *observe.Plan) []managed.Change {
		changes, truncated := observe.ForReview(s.Observation, p)
		plan.Truncated = plan.Truncated || truncated
		return append([]managed.Change(nil), changes...) // an empty list is read back as nil
	}
	switch proposal.Action {
	case managed.PlanDestroy, managed.PlanDestroyOld:
	case managed.PlanDestroyThenCreate, managed.PlanCreateThenDestroy:
		plan.Changes, plan.NewResource = review(s.Plan), review(s.Successor)
	default:
		plan.Changes = review(s.Plan)
	}
	return plan
}

// pending returns status.pending, which `kubectl get` shows.
func (s summary) pending(status *managed.Status) string {
	fields := someFields(status.PendingChanges)
	switch {
	case status.Plan != nil:
		return strings.TrimSpace(string(status.Plan.Action) + " " + fields)
	case fields == "":
		return ""
	case !s.known():
		return s.before.Pending
	}
	action := "Update "
	if s.Plan.Action == lifecycle.Replace {
		action = "Replace "
	}
	if s.Err == nil {
		// The Synced condition has no reason to give.
		return action + fields + " (held by managementPolicies)"
	}
	return action + fields
}

// maxField bounds a field's name in the summary, as it may hold a map's key.
const maxField = 40

// someFields names the first change, or the first that forces a replacement, and counts the others.
func someFields(changes []managed.Change) string {
	if len(changes) == 0 {
		return ""
	}
	forcing := slices.IndexFunc(changes, func(c managed.Change) bool { return c.ForcesReplacement })
	first := problem.Shorten(changes[max(forcing, 0)].Field, maxField)
	if len(changes) == 1 {
		return first
	}
	return fmt.Sprintf("%s +%d", first, len(changes)-1)
}

// maxDependencies bounds status.dependsOn, as a selector can choose any number of objects.
const maxDependencies = 100

// dependencies returns status.dependsOn. It leaves out other namespaces, whose names the object's readers
// may have no right to: its provider configuration can take values from there.
func (s summary) dependencies() (shown []managed.Dependency) {
	for _, ref := range slices.Concat(s.Record.DependsOn, s.Awaited) {
		visible := s.Object.Namespace == "" || ref.Namespace == "" || ref.Namespace == s.Object.Namespace
		dependency := managed.Dependency(ref)
		if visible && ref.Group != "" && len(shown) < maxDependencies && !slices.Contains(shown, dependency) {
			shown = append(shown, dependency)
		}
	}
	// The order in which a spec's references are met is not fixed, and must cause no write.
	slices.SortFunc(shown, func(a, b managed.Dependency) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return shown
}
