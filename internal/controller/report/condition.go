package report

import (
	"errors"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
)

// Synced returns the Synced condition for the error with which a reconcile has ended, or nil.
func Synced(o *observe.Observation, err error) xpv2.Condition {
	if err == nil {
		return xpv2.ReconcileSuccess().WithObservedGeneration(o.Generation)
	}
	c := xpv2.ReconcileError(errors.New(o.Explain(err)))
	namesForget := false
	if p := problem.In(err); p != nil {
		c.Reason, namesForget = p.Reason, p.NamesForget
	}
	if o.Deleted && c.Reason != xpv2.ReasonReconcilePaused && !namesForget {
		c.Message += "\nTo let the object go and leave any resource as it is, run " + o.ResolveCommand("--forget") + "."
	}
	if o.Memory.Declined != "" && len(managed.Resolutions[c.Reason]) > 0 {
		c.Message += "\n" + o.Memory.Declined
	}
	return c.WithObservedGeneration(o.Generation)
}

// ready returns the Ready condition, unless the reconcile has learnt nothing of it.
func (s summary) ready() (c xpv2.Condition, learnt bool) {
	creates := s.Manages() && s.Allows(xpv2.ManagementActionCreate)
	for _, reason := range []xpv2.ConditionReason{
		managed.ReasonResourceNotFound, managed.ReasonResourceClaimed, managed.ReasonResourceMismatch,
	} {
		creates = creates && !problem.Is(s.Err, reason)
	}
	saidBefore := s.before.Condition(xpv2.TypeReady).Reason != ""
	hasResource := s.Recorded() && s.Record.State != nil
	switch {
	case s.Deleted:
		return xpv2.Deleting(), true
	case problem.Is(s.Err, managed.ReasonMoved):
		return xpv2.Unavailable(), true
	case !s.known() && (saidBefore || hasResource || problem.Is(s.Err, xpv2.ReasonReconcilePaused)):
		return c, false
	case !s.visible() && creates, s.Parts != nil && s.Record.Tainted != "":
		return xpv2.Creating(), true
	case !s.visible(), s.Record.Tainted != "", s.Record.Preexisting, !s.Recorded(), s.lacksParts():
		return xpv2.Unavailable(), true
	}
	return xpv2.Available(), true
}

// upToDate returns the UpToDate condition, unless the status has none and the reconcile has compared nothing.
func (s summary) upToDate() (c xpv2.Condition, due bool) {
	switch {
	case s.Plan == nil || !s.visible() || s.Record.Tainted != "" || s.Deleted:
		c = xpv2.ObserveMatched()
		c.Status, c.Reason = corev1.ConditionUnknown, managed.ReasonNotCompared
		return c, s.before.Condition(c.Type).Reason != ""
	case errors.Is(s.Err, problem.ErrUpdateFailed):
		return xpv2.UpdateFailed(), true
	case s.Plan.Differs():
		return xpv2.UpdateRestricted(), true
	}
	return xpv2.ObserveMatched(), true
}
