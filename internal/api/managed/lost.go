package managed

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TypeRecordLost marks an object that has had a record, which graft does not have. It outlasts the annotations that
// told of that: after a restore, the next apply of the manifest removes those, but not the status.
// The condition is there only while it is true.
const TypeRecordLost xpv2.ConditionType = "RecordLost"

// SetRecordLost adds or removes the condition TypeRecordLost.
func (s *Status) SetRecordLost(lost bool, generation int64) {
	if lost {
		s.SetCondition(xpv2.Condition{
			Type: TypeRecordLost, Status: corev1.ConditionTrue, Reason: ReasonRecordMissing,
			Message:            "The object has had a record. graft creates nothing for it until that is back, or a person answers.",
			LastTransitionTime: metav1.Now(), ObservedGeneration: generation,
		})
	} else if s.Is(TypeRecordLost) {
		isLost := func(c xpv2.Condition) bool { return c.Type == TypeRecordLost }
		s.Conditions = slices.DeleteFunc(slices.Clone(s.Conditions), isLost)
	}
}
