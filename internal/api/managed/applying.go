package managed

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TypeApplying means that an apply has been running for more than a second. The message says what runs, since
// when, what it waits for, and the timeout if there is one. lastTransitionTime is when the operation began. A
// module's object names the resource whose apply has run longest.
const TypeApplying xpv2.ConditionType = "Applying"

// ReasonApplying means that a create, update or destroy is running. The status is `Unknown`, and the `Applying`
// condition has the details. While graft retries after a failure, `Synced` keeps showing that failure instead.
const ReasonApplying xpv2.ConditionReason = "Applying"

// Operation is one apply by the provider.
type Operation xpv2.ConditionReason

// The operations, which are the reasons of the condition TypeApplying.
const (
	// Creating means that the resource is being created.
	Creating = Operation(xpv2.ReasonCreating)
	// Updating means that the resource is being updated.
	Updating = Operation("Updating")
	// Deleting means that the resource is being destroyed.
	Deleting = Operation(xpv2.ReasonDeleting)
	// DeletingToReplace means that the resource is being destroyed for a replacement. `Creating` follows.
	DeletingToReplace = Operation("DeletingToReplace")
	// CreatingReplacement means that the new resource of a replacement is being created. `DeletingOld` follows.
	CreatingReplacement = Operation("CreatingReplacement")
	// DeletingOld means that the old resource of a replacement is being destroyed.
	DeletingOld = Operation("DeletingOld")
)

// Running returns the condition TypeApplying.
func (o Operation) Running(since metav1.Time, message string) xpv2.Condition {
	return xpv2.Condition{
		Type: TypeApplying, Status: corev1.ConditionTrue, Reason: xpv2.ConditionReason(o), Message: message,
		LastTransitionTime: since.Rfc3339Copy(),
	}
}

// EndApplying removes the condition TypeApplying.
func (s *Status) EndApplying() {
	if s.Is(TypeApplying) {
		applying := func(c xpv2.Condition) bool { return c.Type == TypeApplying }
		s.Conditions = slices.DeleteFunc(slices.Clone(s.Conditions), applying)
	}
}
