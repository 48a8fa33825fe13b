package object

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/metrics"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/report"
)

// WriteStatus sums a reconcile up in the object's status. It writes only if that says something new.
func (s *Source) WriteStatus(ctx context.Context, o *observe.Observation, outcome decide.Outcome) error {
	s.Object = managed.WithLatestStatus(s.client, s.Object)
	before := s.Object.Status
	status, failure := report.Status(o, outcome, before)
	if request, ok := meta.GetReconcileRequest(s.Object); ok {
		status.LastHandledReconcileAt = request
	}
	if failure == nil {
		o.Memory.Declined, o.Memory.ApplyError, s.Memory.failure = "", "", 0
	} else {
		s.announceFailure(failure, before.Condition(xpv2.TypeSynced), status.Condition(xpv2.TypeSynced))
	}
	if status.Equal(before) {
		return nil
	}
	s.countProgress(before, status)
	err := s.setStatus(ctx, status)
	rejected := apierrors.IsInvalid(err) || apierrors.IsRequestEntityTooLargeError(err) || apierrors.IsInternalError(err)
	if rejected && status.AtProvider != nil {
		// The conditions must get through even if the observation does not fit the CRD or etcd.
		status.AtProvider = nil
		status.SetCondition(report.Synced(o, fmt.Errorf("the API server does not take status.atProvider: %w", err)))
		_ = s.setStatus(ctx, status) // the first error is the one to report
	}
	if err == nil {
		s.Memory.statusFailure = 0
		return nil
	}
	err = errors.New(o.Explain(err))
	if gist := gistOf(xpv2.ReconcileError(err)); gist != s.Memory.statusFailure {
		s.Memory.statusFailure = gist
		s.Log().Error(err, "writing the status")
	}
	return err
}

func (s *Source) countProgress(before, after managed.Status) {
	age := time.Since(s.Object.CreationTimestamp.Time)
	if before.ObservedGeneration == 0 {
		metrics.CountFirstStatus(s.instance.Kind, age)
	}
	wasReady := s.Memory.WasReady || before.Is(xpv2.TypeReady)
	if after.Is(xpv2.TypeReady) && !wasReady {
		metrics.CountFirstReady(s.instance.Kind, age)
	}
	s.Memory.WasReady = wasReady || after.Is(xpv2.TypeReady)
}

// Progress implements instance.Writer.
func (s *Source) Progress(ctx context.Context, c xpv2.Condition) { s.ModuleProgress(ctx, nil, c) }

// ModuleProgress is Progress that also lists a module's instances. With none, the status keeps those that it has.
func (s *Source) ModuleProgress(ctx context.Context, resources []managed.Resource, conditions ...xpv2.Condition) {
	if s.vanished {
		return
	}
	s.Object = managed.WithLatestStatus(s.client, s.Object)
	status := s.Object.Status
	for _, c := range conditions {
		status = report.Progress(status, s.Object.Generation, c)
	}
	if len(resources) > 0 {
		status.Resources = slices.Clone(resources)
	}
	if !status.Equal(s.Object.Status) {
		_ = s.setStatus(ctx, status)
	}
}

// endProgress is for an object that another finalizer keeps, and that no reconcile will report on again.
func (s *Source) endProgress(ctx context.Context) {
	if status := s.Object.Status; status.Is(managed.TypeApplying) {
		status.EndApplying()
		status.SetCondition(xpv2.ReconcileSuccess().WithObservedGeneration(s.Object.Generation))
		_ = s.setStatus(ctx, status) // graft is done with the object all the same
	}
}

// setStatus goes on with the object as written, unless more than its status has changed: the reconcile has not
// seen that.
func (s *Source) setStatus(ctx context.Context, status managed.Status) error {
	written, err := s.client.SetStatus(ctx, s.Object, status)
	expected := *s.Object
	expected.Status = status
	if err == nil && managed.Digest(written) == managed.Digest(&expected) {
		s.Object = written
	}
	if apierrors.IsNotFound(err) {
		// That takes the object out of the mirror, whose watch may be late, so that nothing more is written for it.
		_, err = s.client.Fetch(ctx, mirror.Key(s.Object))
	}
	return err
}
