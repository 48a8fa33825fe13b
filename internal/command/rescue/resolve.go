package rescue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/command/approve"
	"github.com/graft-k8s/graft/internal/command/lookup"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// Request answers the stops of some objects.
type Request struct {
	Answer managed.Resolution
	// Overrides adds to the answer Replace that no dependant holds the replacement back.
	Overrides bool
	// ExternalName names the resource to adopt, for one object.
	ExternalName string
	// Address names the instance of a module's object that the answer is for.
	Address string

	lookup.Selection
	DryRun bool
}

// Report is told what a request does.
type Report struct {
	// Show is given a replacement that affects other objects, before it is answered for them all. It may be nil.
	Show func(lookup.Object, *approve.Affected)
	// Done is told of each object that has been answered, and how.
	Done func(object, how string)
}

// Resolve leaves the answer on each object for the controller.
// It goes on past an object that it cannot answer, and returns all such errors.
func (c *Client) Resolve(ctx context.Context, r Request, report Report) error {
	if r.ExternalName != "" && (r.Answer != managed.Adopt || len(r.Targets) != 1 || r.Many()) {
		return errors.New("--external-name goes with --adopt and one object")
	}
	if r.Address != "" {
		address, err := module.ParseAddress(r.Address)
		if err != nil {
			return fmt.Errorf("--address: %w", err)
		}
		r.Address = address.String()
	}
	catalog, err := c.catalog()
	if err != nil {
		return err
	}
	query, err := lookup.NewQuery(ctx, catalog, r.Selection)
	if err != nil {
		return err
	}
	found, err := query.Get(ctx)
	errs := []error{err}
	for _, kind := range found.Forbidden {
		errs = append(errs, fmt.Errorf("you may not list %s", kind))
	}
	answered, forOthers := map[managed.Dependency]bool{}, map[managed.Dependency]bool{}
	for _, obj := range found.Objects {
		if r.Answer != managed.Replace || r.fits(obj) != nil {
			continue
		}
		// The objects that follow a replacement go first, so that it finds them all willing.
		affected := approve.ReadAffected(ctx, catalog, obj.Object)
		if affected != nil && report.Show != nil {
			report.Show(obj, affected)
		}
		if !r.DryRun && !r.Overrides {
			errs = append(errs, affected.Agree(ctx, answered, report.Done))
		}
		// One that waits only for them may be replaced at any moment now, and must not be asked for another.
		blocked := obj.Status.Condition(xpv2.TypeSynced).Reason == managed.ReasonReplacementBlocked
		forOthers[obj.ID()] = blocked && approve.AsksForOthers(obj.Object) && !r.Overrides && !r.DryRun
	}
	for _, obj := range found.Objects {
		if answered[obj.ID()] || forOthers[obj.ID()] || !obj.Named && r.fits(obj) != nil {
			continue
		}
		if err := r.answer(ctx, obj); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", obj, err))
		} else {
			report.Done(obj.String(), string(r.annotation()))
		}
	}
	return errors.Join(errs...)
}

// annotation is the answer as the controller reads it.
func (r Request) annotation() managed.Resolution {
	if r.Overrides {
		return managed.ReplaceAndDestroy
	}
	return r.Answer
}

func (r Request) fits(obj lookup.Object) error {
	if r.Answer == managed.Replace && managed.Protects(obj.Annotations) {
		return fmt.Errorf("the annotation %s forbids replacing it; first remove that", managed.AnnotationPreventDestroy)
	}
	if r.Address != "" {
		return r.fitsInstance(obj)
	}
	if err := r.needsAddress(obj); err != nil {
		return err
	}
	synced := obj.Status.Condition(xpv2.TypeSynced)
	answers := managed.Resolutions[synced.Reason]
	if obj.DeletionTimestamp != nil && !obj.Status.Is(xpv2.TypeSynced) && synced.Reason != managed.ReasonApplying {
		answers = append(slices.Clip(answers), managed.Forget)
	}
	// Only a name can ask for a healthy resource to be replaced.
	onDemand := r.Answer == managed.Replace && obj.Named && managed.ReplaceableOnDemand(obj.Object)
	if slices.Contains(answers, r.Answer) || onDemand || r.correctsName(obj) {
		return nil
	}
	if r.Answer == managed.Forget && obj.DeletionTimestamp == nil {
		return errors.New("it is not being deleted; to leave its resource, take Delete out of its " +
			"spec.managementPolicies and then delete it")
	}
	if len(answers) == 0 {
		return fmt.Errorf("it is not stopped (Synced is %s: %s)", synced.Status, cmp.Or(synced.Reason, "no reason yet"))
	}
	return fmt.Errorf("it is stopped with %s, which takes %s", synced.Reason, asFlags(answers))
}

func asFlags(answers []managed.Resolution) string {
	flags := make([]string, len(answers))
	for i, answer := range answers {
		flags[i] = "--" + string(answer)
	}
	return strings.Join(flags, " or ")
}

// correctsName says whether the request gives another name to an object that found nothing to adopt.
func (r Request) correctsName(obj lookup.Object) bool {
	return r.ExternalName != "" && obj.Status.Condition(xpv2.TypeSynced).Reason == managed.ReasonResourceNotFound
}

// answer tries again if the object has changed, but a request for a replacement stays for what was first seen.
func (r Request) answer(ctx context.Context, obj lookup.Object) error {
	seen := ""
	if r.Answer == managed.Replace {
		seen = managed.PendingDigest(obj.Generation, obj.Status.PendingChanges)
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		conflict := r.annotate(ctx, obj, seen)
		if !apierrors.IsConflict(conflict) {
			return conflict
		}
		live, err := obj.Of.Fetch(ctx, mirror.Key(obj.Object))
		if live == nil || live.UID != obj.UID {
			return cmp.Or(err, lookup.ErrNoSuchObject)
		}
		if live.Generation != obj.Generation && obj.Of.IsModule() && r.Answer.NeedsApprover() {
			return errors.New("its spec has just changed; look at it again")
		}
		if r.Answer == managed.Replace && meta.GetExternalCreateSucceeded(live) != meta.GetExternalCreateSucceeded(obj.Object) {
			return errors.New("its resource has just been replaced")
		}
		obj.Object = live
		return conflict
	})
}

var errNotPlanned = errors.New("graft has not planned its present spec yet")

func (r Request) annotate(ctx context.Context, obj lookup.Object, seen string) (err error) {
	if err := r.fits(obj); err != nil {
		return err
	}
	if r.Answer == managed.Replace && obj.Status.ObservedGeneration != obj.Generation {
		return errNotPlanned
	}
	if obj.Of.IsModule() && r.Answer.NeedsApprover() {
		return r.answerAsApprover(ctx, obj)
	}
	edit := managed.Edit{Annotations: map[string]string{
		managed.AnnotationResolve: string(r.annotation()), managed.AnnotationResolveFor: seen,
		managed.AnnotationResolveAddress: r.Address,
	}}
	switch {
	case r.correctsName(obj):
		// The controller has no stop to answer: it looks again under the new name.
		edit.Annotations = map[string]string{meta.AnnotationKeyExternalName: r.ExternalName}
	case r.ExternalName != "":
		edit.Annotations[meta.AnnotationKeyExternalName] = r.ExternalName
	case r.Answer == managed.Adopt && meta.GetExternalName(obj) == "" && obj.Annotations[managed.AnnotationIdentity] == "":
		return errors.New("it has no external name; give one with --external-name")
	}
	if !r.DryRun {
		_, err = obj.Of.Edit(ctx, obj.Object, edit)
	}
	return err
}
