package managed

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TypeProviderCrashed means that the object is failing, and the provider crashed during one of its calls. The
// reason is `CallInFlight`. graft gives the object a provider process of its own, also after a restart, so that it
// cannot harm other objects. See `Synced` for the error.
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
