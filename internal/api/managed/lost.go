package managed

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TypeRecordLost means that the object has had a record, which graft no longer has. The reason is `RecordMissing`.
// graft creates nothing for the object until the record is restored or you run `graft resolve`, even if Argo CD or
// Flux removes graft's annotations after a restore.
const TypeRecordLost xpv2.ConditionType = "RecordLost"

// SetRecordLost adds or removes the condition TypeRecordLost.
func (s *Status) SetRecordLost(lost bool, generation int64) {
	if lost {
		s.SetCondition(xpv2.Condition{
			Type: TypeRecordLost, Status: corev1.ConditionTrue, Reason: ReasonRecordMissing,
			Message: "The object's state record is missing. graft creates nothing for it until the " +
				"record is restored, or you run `graft resolve`.",
			LastTransitionTime: metav1.Now(), ObservedGeneration: generation,
		})
	} else if s.Is(TypeRecordLost) {
		isLost := func(c xpv2.Condition) bool { return c.Type == TypeRecordLost }
		s.Conditions = slices.DeleteFunc(slices.Clone(s.Conditions), isLost)
	}
}
