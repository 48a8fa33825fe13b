package simulation

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
)

// These rules are about doing only what people have asked for.

func policies(_ *world, a *apply) error {
	action := map[operation]xpv2.ManagementAction{
		create: xpv2.ManagementActionCreate, update: xpv2.ManagementActionUpdate, destroy: xpv2.ManagementActionDelete,
	}[a.op]
	return unless(a.anyVersion(func(obj *managed.Object) bool { return obj.Spec.Allows(action) }),
		"the object's policies do not allow that")
}

func pause(_ *world, a *apply) error {
	return unless(a.anyVersion(func(obj *managed.Object) bool { return !paused(obj) }), "the object is paused")
}

func preventDestroy(_ *world, a *apply) error {
	return unless(a.op != destroy || a.anyVersion(func(obj *managed.Object) bool { return !protected(obj) }),
		"the object is protected")
}

func noUnaskedDestroy(_ *world, a *apply) error {
	switch {
	case a.op != destroy, a.record.Deposed.is(a.target):
		return nil
	case a.anyVersion(deleted) && !a.subject.goesWithCRD:
		return nil
	case a.anyVersion(deleted) && !a.replaces():
		return errors.New("the object is deleted only because its CRD is")
	}
	return a.subject.mayReplace(a.target, a.versions)
}

// replaces says whether a destroy may be the first half of a replacement.
func (a *apply) replaces() bool {
	return a.record.Phase == "replacing" && a.anyVersion(func(obj *managed.Object) bool { return !deleted(obj) })
}

func noUnaskedDeposing(w *world, wr *write) error {
	r := w.resourceIn(wr.is.Deposed)
	if !wr.was.State.is(r) || wr.was.Deposed != nil {
		return nil
	}
	if err := wr.subject.mayReplace(r, wr.versions); err != nil {
		return fmt.Errorf("%s deposes %s: %w", wr.subject, r, err)
	}
	return nil
}

// mayReplace uses up a request for a replacement, if that is what allows it.
func (s *subject) mayReplace(r *resource, versions []*managed.Object) error {
	byPolicy := func(obj *managed.Object) bool {
		renamed := s.is(namedType) && s.answered(managed.Accept) && meta.GetExternalName(obj) != r.id
		return obj.Spec.MayReplace() && obj.Spec.ReplacesUnasked() &&
			(parametersOf(obj).replace(r) || renamed || zoneExpression(obj) != "")
	}
	requested := func(obj *managed.Object) bool {
		return obj.Spec.MayReplace() && slices.Contains(s.replaceFor, obj.Generation)
	}
	switch {
	case slices.ContainsFunc(versions, byPolicy):
		return nil
	case slices.ContainsFunc(s.approvals, func(a *approval) bool { return a.Action.Replaces() && a.of == r }):
		return nil
	case !slices.ContainsFunc(versions, requested):
		return errors.New("neither a policy nor a request allows a replacement")
	case !slices.Contains(s.replaced, r):
		s.replaced = append(s.replaced, r)
	}
	return unless(len(s.replaced) <= len(s.replaceFor), "one request has led to two replacements")
}

func createFirst(_ *world, a *apply) error {
	otherOrder := func(obj *managed.Object) bool { return obj.Spec.ReplacementPolicy != managed.CreateFirst }
	switch r := a.record; {
	case a.op != destroy || a.anyVersion(deleted):
		return nil
	case r.Deposed.is(a.target):
		return unless(r.usable(), "the new resource is not whole")
	default:
		// A new resource that is not whole makes way for another try. One whose referent is destroyed first has to go
		// before that, which the referent's record says.
		return unless(r.Deposed != nil || r.Change != nil && r.Change.Depth > 0 || a.anyVersion(otherOrder), "there is no new resource yet")
	}
}

// approval is a plan that a person has approved, with the applies that it still allows.
type approval struct {
	managed.Plan
	left []operation
	// of is the resource that the object had then.
	of *resource
}

var appliesOf = map[managed.PlanAction][]operation{
	managed.PlanCreate:            {create},
	managed.PlanUpdate:            {update},
	managed.PlanDestroyThenCreate: {destroy, create},
	managed.PlanCreateThenDestroy: {create, destroy},
	managed.PlanDestroy:           {destroy},
	managed.PlanUpdateThenDestroy: {update, destroy},
	managed.PlanDestroyOld:        {destroy},
}

func approved(_ *world, a *apply) error {
	for _, given := range a.subject.approvals {
		if i := slices.Index(given.left, a.op); i >= 0 && given.shows(a) {
			given.left = given.left[i+1:]
			return nil
		}
		// A step in a change of several objects is tried until it is made.
		sameResource := a.target == nil && a.op == create || a.target == given.of
		if c := a.record.Change; c != nil && c.Approved && sameResource && slices.Contains(appliesOf[given.Action], a.op) && given.shows(a) {
			return nil
		}
	}
	return unless(a.anyVersion(func(obj *managed.Object) bool { return obj.Spec.ApprovalPolicy != managed.Manual }),
		"no approval covers that")
}

// shows says whether the plan that the person saw has the apply's changes.
func (p *approval) shows(a *apply) bool {
	changes := p.Changes
	if len(p.NewResource) > 0 {
		changes = p.NewResource
	}
	shown := func(field, from, to string) bool {
		listed := slices.IndexFunc(changes, func(c managed.Change) bool { return c.Field == field })
		return from == to || to == "" || listed >= 0 && slices.Contains([]string{strconv.Quote(to), observe.Unknown}, changes[listed].To)
	}
	return shown("value", a.prior.value, a.planned.value) && shown("zone", a.prior.zone, a.planned.zone) &&
		shown("parent", a.prior.parent, a.planned.parent)
}

func tenancy(w *world, a *apply) error {
	served := func(c *managed.Config) bool { return slices.Contains(c.Spec.Namespaces, a.subject.namespace) }
	// graft reads a configuration from its watch, once in a turn. A replacement that has begun is finished.
	for _, c := range slices.Backward(w.store.changes[configs]) {
		if c.name != a.record.Config.Name || c.after == nil {
			continue
		}
		if served(c.after.object.(*managed.Config)) {
			return nil
		}
		if a.process.hasSeen(c, a.process.turns[a.subject]) {
			break
		}
	}
	return fmt.Errorf("the configuration does not serve namespace %s", a.subject.namespace)
}
