package managed

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
)

// The conditions by which kstatus, and so Flux and Helm, tell that an object is not done. They know nothing of
// Synced, and would take an object whose change is held back for done, as it stays Ready. Each is there only while true.
const (
	// TypeStalled means that the object is not synced and waits for `graft resolve`. It has the same reason as
	// `Synced`. Flux, Helm and other users of kstatus read it as a failure.
	TypeStalled xpv2.ConditionType = "Stalled"
	// TypeReconciling means that the object is not synced, and is neither paused nor `Stalled`. It has the same reason
	// as `Synced`. Flux, Helm and other users of kstatus read it as work in progress.
	TypeReconciling xpv2.ConditionType = "Reconciling"
)

// follow makes Stalled and Reconciling agree with a Synced condition. The conditions must be the status's own copy.
func (s *Status) follow(synced xpv2.Condition) {
	c := synced
	c.Type, c.Status, c.Message = TypeReconciling, corev1.ConditionTrue, "See the Synced condition."
	switch {
	case synced.Status == corev1.ConditionTrue || synced.Reason == xpv2.ReasonReconcilePaused:
		c.Type = ""
	case len(Resolutions[synced.Reason]) > 0:
		c.Type = TypeStalled
	}
	s.Conditions = slices.DeleteFunc(s.Conditions, func(old xpv2.Condition) bool {
		return old.Type != c.Type && (old.Type == TypeStalled || old.Type == TypeReconciling)
	})
	if c.Type != "" {
		s.SetCondition(c)
	}
}
