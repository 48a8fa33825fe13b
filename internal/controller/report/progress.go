package report

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// Progress returns the status with a condition that tells of an apply under way: Applying, from which the others
// follow, or a Synced that says what is wrong with the apply.
func Progress(status managed.Status, generation int64, c xpv2.Condition) managed.Status {
	status.EndWait()
	conditions := []xpv2.Condition{c}
	if c.Type == managed.TypeApplying {
		status.EndApplying()
		conditions = append(conditions, during(managed.Operation(c.Reason)))
		if !triesAgain(status.Condition(xpv2.TypeSynced), generation) {
			// This also ends a stop, which must not be answered a second time.
			c.Type, c.Status, c.Reason = xpv2.TypeSynced, corev1.ConditionUnknown, managed.ReasonApplying
			conditions = append(conditions, c)
		}
	}
	for _, c := range conditions {
		status.SetCondition(c.WithObservedGeneration(generation))
	}
	return status
}

// during returns what Ready or UpToDate says during an operation.
func during(operation managed.Operation) xpv2.Condition {
	switch operation {
	case managed.Creating:
		return xpv2.Creating()
	case managed.Deleting:
		return xpv2.Deleting()
	case managed.DeletingToReplace:
		return xpv2.Unavailable().WithMessage("The resource is being replaced.")
	}
	return xpv2.UpdateRequested()
}

// triesAgain says whether an apply is another try after a failure. That stays in Synced until a try succeeds, or
// alerts would end and begin with each.
func triesAgain(synced xpv2.Condition, generation int64) bool {
	failed := synced.Reason == xpv2.ReasonReconcileError || synced.Reason == managed.ReasonPersistentDiff
	return failed && synced.ObservedGeneration == generation
}
