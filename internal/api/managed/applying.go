package managed

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TypeApplying is the condition of an object whose apply takes long. It is there only while true. Its reason is
// the Operation, and its time is when that began.
const TypeApplying xpv2.ConditionType = "Applying"

// ReasonApplying is that of a Synced condition that is Unknown, as an apply is running.
const ReasonApplying xpv2.ConditionReason = "Applying"

// Operation is one apply by the provider.
type Operation xpv2.ConditionReason

// The operations. A replacement is DeletingToReplace and Creating, or CreatingReplacement and DeletingOld.
const (
	Creating            = Operation(xpv2.ReasonCreating)
	Updating            = Operation("Updating")
	Deleting            = Operation(xpv2.ReasonDeleting)
	DeletingToReplace   = Operation("DeletingToReplace")
	CreatingReplacement = Operation("CreatingReplacement")
	DeletingOld         = Operation("DeletingOld")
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
