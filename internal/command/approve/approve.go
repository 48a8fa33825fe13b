// Package approve shows plans that wait for a person, and approves exactly those.
package approve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/command/lookup"
	"github.com/graft-k8s/graft/internal/command/termtext"
)

// Choose returns the objects whose plans wait for approval; with digests, only those that have one of them.
// A named object that is not among them is an error, and so is a digest that none has.
func Choose(found []lookup.Object, digests []string) (chosen []lookup.Object, err error) {
	var errs []error
	unused := slices.Clone(digests)
	for _, obj := range found {
		err := checkWaiting(obj.Object)
		if err == nil && len(digests) > 0 && !slices.Contains(digests, digestOf(obj.Object)) {
			err = errOtherPlan
		}
		switch {
		case err == nil:
			chosen = append(chosen, obj)
			unused = slices.DeleteFunc(unused, func(d string) bool { return d == digestOf(obj.Object) })
		case obj.Named:
			errs = append(errs, fmt.Errorf("%s: %w", obj, err))
		}
	}
	if len(errs) == 0 && len(unused) > 0 {
		return nil, fmt.Errorf("no plan that waits has the digest %q; the digest changes with the plan", unused[0])
	}
	return chosen, errors.Join(errs...)
}

// digestOf is empty for an object that needs no approval itself.
func digestOf(obj *managed.Object) string { return cmp.Or(obj.Status.Plan, &managed.Plan{}).Digest }

var errOtherPlan = errors.New("its current plan does not have that digest; review it again")

func checkWaiting(obj *managed.Object) error {
	switch synced := obj.Status.Condition(xpv2.TypeSynced); {
	case managed.AwaitsApproval(obj), synced.Reason == managed.ReasonReplacementBlocked && AsksForOthers(obj):
		return nil
	case synced.ObservedGeneration != obj.Generation:
		return errors.New("graft has not planned its present spec yet")
	case obj.Status.Approval() != "":
		return errors.New("its plan is approved already")
	case synced.Reason == managed.ReasonApprovalRequired:
		return errors.New("its CRD has no status.plan; install the CRDs of this release of graft")
	default:
		return fmt.Errorf("no plan waits for approval (Synced is %s: %s)", synced.Status, cmp.Or(synced.Reason, "no reason yet"))
	}
}

// Approve approves the plan that obj shows, and fails if the object has another by now.
func Approve(ctx context.Context, obj lookup.Object) error {
	digest, live := obj.Status.Plan.Digest, obj.Object
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		conflict := obj.Of.Approve(ctx, live)
		if !apierrors.IsConflict(conflict) {
			return conflict
		}
		var err error
		if live, err = obj.Of.Fetch(ctx, mirror.Key(obj.Object)); live == nil {
			return cmp.Or(err, lookup.ErrNoSuchObject)
		}
		if !managed.AwaitsApproval(live) || live.Status.Plan.Digest != digest {
			return errors.New("its plan has changed or been approved since it was shown; review it again")
		}
		return conflict
	})
	if apierrors.IsForbidden(err) {
		err = fmt.Errorf("to approve, you need permission to patch the status: %w", err)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", obj, err)
	}
	return nil
}

// Show writes an object's plan, whole. For a replacement that needs no approval, it writes the pending changes.
func Show(p *termtext.Printer, obj lookup.Object) {
	plan := cmp.Or(obj.Status.Plan, &managed.Plan{Action: "Replace", Changes: obj.Status.PendingChanges})
	colour := termtext.Red
	if plan.Action == managed.PlanCreate || plan.Action == managed.PlanUpdate {
		colour = termtext.Yellow
	}
	p.Line(colour, "%s: %s", obj, plan.Action)
	if name := meta.GetExternalName(obj); name != "" {
		p.Line(termtext.Plain, "  External name: %s", name)
	}
	if config := obj.Spec.ProviderConfigRef; config.Name != "" {
		p.Line(termtext.Plain, "  %s: %s", cmp.Or(config.Kind, "ProviderConfig"), config.Name)
	}
	if plan.Digest != "" {
		p.Line(termtext.Plain, "  Digest: %s", plan.Digest)
	}
	showChanges(p, "  ", plan)
	p.WriteByte('\n')
}

// showChanges indents the changes by one step more than margin.
func showChanges(p *termtext.Printer, margin string, plan *managed.Plan) {
	indent := margin + "  "
	replaces := len(plan.NewResource) > 0 || slices.ContainsFunc(plan.Changes, func(c managed.Change) bool { return c.ForcesReplacement })
	for _, c := range plan.Changes {
		if !replaces || !termtext.NeverSet(c) {
			p.Change(indent, c)
		}
	}
	if len(plan.NewResource) > 0 {
		p.Line(termtext.Plain, "%sThe new resource:", margin)
	}
	for _, c := range plan.NewResource {
		p.Change(indent, c)
	}
	if plan.Truncated {
		p.Line(termtext.Red, "%sThe plan is too large to show whole. `graft plan` on the object's manifest shows all of it.",
			margin)
	}
}
