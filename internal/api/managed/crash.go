package managed

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TypeProviderCrashed marks a failing object whose call was in flight when the provider crashed. It lets graft keep
// the object's calls away from other objects' after a restart. The condition is there only while it is true.
const TypeProviderCrashed xpv2.ConditionType = "ProviderCrashed"

// SetProviderCrashed adds or removes the condition TypeProviderCrashed.
func (s *Status) SetProviderCrashed(crashed bool, generation int64) {
	if crashed {
		s.SetCondition(xpv2.Condition{
			Type: TypeProviderCrashed, Status: corev1.ConditionTrue, Reason: "CallInFlight",
			Message:            "The provider crashed during a call for this object, which now gets a process of its own.",
			LastTransitionTime: metav1.Now(), ObservedGeneration: generation,
		})
	} else if s.Is(TypeProviderCrashed) {
		isCrash := func(c xpv2.Condition) bool { return c.Type == TypeProviderCrashed }
		s.Conditions = slices.DeleteFunc(slices.Clone(s.Conditions), isCrash)
	}
}
