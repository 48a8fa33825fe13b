// Package report sums a reconcile up as a status. Its functions write nothing.
package report

import (
	"cmp"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
)

// summary is what a status is made from.
type summary struct {
	*observe.Observation
	decide.Outcome
	before *managed.Status
}

// Status returns the status that follows before, and the error that its Synced condition tells of.
func Status(o *observe.Observation, outcome decide.Outcome, before managed.Status) (managed.Status, error) {
	s, status := summary{o, outcome, &before}, before
	status.ObservedGeneration = o.Generation
	status.EndApplying()
	if s.known() || problem.Is(s.Err, managed.ReasonMoved) {
		err := s.showResource(&status)
		s.Err = cmp.Or(s.Err, err)
	}
	status.Plan, status.DependsOn = s.plan(), s.dependencies()
	status.Affected = s.affected()
	status.Pending = s.pending(&status)
	s.showParts(&status)
	for _, condition := range []func() (xpv2.Condition, bool){s.ready, s.upToDate} {
		if c, due := condition(); due {
			status.SetCondition(c.WithObservedGeneration(o.Generation))
		}
	}
	status.SetCondition(Synced(o, s.Err))
	status.SetProviderCrashed(s.ProviderCrashed, o.Generation)
	status.SetRecordLost(s.RecordLost, o.Generation)
	return status, s.Err
}

// known says whether the reconcile has learnt how the resource is.
func (s summary) known() bool {
	return s.Reading != observe.NotRead && s.Validity != decide.Unconfirmed
}

// visible says whether there is a resource for the status to show.
func (s summary) visible() bool { return s.Reading == observe.Found && s.Validity == decide.Confirmed }

func (s summary) showResource(status *managed.Status) (err error) {
	status.AtProvider, status.PendingChanges = nil, nil
	if !s.visible() {
		return nil
	}
	if s.Plan != nil {
		status.PendingChanges = s.Plan.Changes
	}
	hidden := func(path cty.Path, _ cty.Value) bool { return s.Screen.Covers(path) }
	status.AtProvider, err = s.Kind.Reconcile.Observe(s.Current.Value, hidden)
	return err
}
