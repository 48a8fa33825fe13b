package managed

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/mirror"
)

// ReasonWaiting means that the object is queued behind one of graft's limits, which the message names. The status
// is `Unknown`. If objects often wait, raise that limit.
const ReasonWaiting xpv2.ConditionReason = "Waiting"

// Waiting returns the object's status with the message of a wait, and whether that is a change.
// A failure of the present spec says more, and so stays.
func Waiting(obj *Object, message string) (_ Status, changed bool) {
	status := obj.Status
	synced := status.Condition(xpv2.TypeSynced)
	if synced.Status == corev1.ConditionFalse && synced.ObservedGeneration == obj.Generation {
		return status, false
	}
	status.EndApplying()
	status.SetCondition(xpv2.Condition{
		Type: xpv2.TypeSynced, Status: corev1.ConditionUnknown, Reason: ReasonWaiting, Message: message,
		LastTransitionTime: metav1.Now(), ObservedGeneration: obj.Generation,
	})
	return status, !status.Equal(obj.Status)
}

// WithLatestStatus returns the newest known version of an object that differs from it in status alone,
// as it does once it has been shown Waiting.
func WithLatestStatus(objects *Client[Spec], obj *Object) *Object {
	latest := objects.Cached(mirror.Key(obj))
	newer := latest != nil && latest != obj && mirror.Newer(latest.ResourceVersion, obj.ResourceVersion)
	if newer && Digest(latest) == Digest(obj) {
		return latest
	}
	return obj
}

// EndWait removes the conditions that only tell of a wait.
func (s *Status) EndWait() {
	waits := func(c xpv2.Condition) bool { return c.Reason == ReasonWaiting }
	s.Conditions = slices.DeleteFunc(slices.Clone(s.Conditions), waits)
}
