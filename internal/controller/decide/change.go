package decide

import (
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// Action is a change to real resources.
type Action uint8

// The actions.
const (
	None Action = iota
	Create
	Update
	// Replace becomes one of the next two, once the new resource has been planned.
	Replace
	DestroyThenCreate
	CreateThenDestroy
	// DestroyDeposed ends a replacement that created first.
	DestroyDeposed
	Destroy
	// DestroyAhead is the first half of a DestroyThenCreate whose second has to wait for a referent's new resource.
	DestroyAhead
	// Reread is all that a change can do to a data source or an ephemeral resource.
	Reread
)

// Replaces says whether the action puts another resource in the place of the instance's.
func (a Action) Replaces() bool { return a == DestroyThenCreate || a == CreateThenDestroy }

// Creates says whether the action makes a new resource.
func (a Action) Creates() bool {
	return a == Create || a == DestroyThenCreate || a == CreateThenDestroy
}

// MayUpdate says whether the instance may bring its resource to the spec, and not only show what differs.
func (s *Situation) MayUpdate() bool { return s.Record.Owner && s.Allows(xpv2.ManagementActionUpdate) }

// CheckCreate stops an instance that has no resource, and may not create one.
// searched says that the provider was asked for the resource that the instance names.
func (s *Situation) CheckCreate(searched bool) error {
	adopts := searched && !s.CreatesUnderName()
	switch p := mayNotCreate(s); {
	case adopts && s.Object.IsInstance():
		return stop(problem.New(managed.ReasonResourceNotFound, "The provider finds no resource under the name that was "+
			"given. Run %s or %s.", s.ResolveCommand("--adopt --external-name ID"), s.ResolveCommand("--create")))
	case adopts && s.Reading == observe.Unfindable:
		return stop(problem.New(managed.ReasonResourceNotFound,
			"%s cannot be imported, so none can be adopted. Remove the %s annotation to create one.",
			s.Kind.TerraformName, meta.AnnotationKeyExternalName))
	case adopts:
		return stop(problem.New(managed.ReasonResourceNotFound, "The provider finds no resource with this external name "+
			"or identity. Correct the annotation %s or %s, or remove it to create a resource.",
			meta.AnnotationKeyExternalName, managed.AnnotationIdentity))
	case p != nil:
		return stop(p)
	case s.Record.State != nil && s.Record.Unseen:
		return stop(unknownFate(s, managed.ReasonCreateUnconfirmed,
			"No read has found the resource since graft created it again or imported it: "+
				"the provider may lack the right to read it. graft carries on if a read finds it."))
	}
	return nil
}

func mayNotCreate(s *Situation) *problem.Problem {
	switch r := &s.Record; {
	case !s.Allows(xpv2.ManagementActionCreate):
		return problem.New(managed.ReasonResourceNotFound,
			"The resource does not exist, and spec.managementPolicies does not allow creating it.")
	case !r.Owner && r.State != nil && r.Imported && !s.Kind.NamedByUser():
		return problem.New(managed.ReasonResourceNotFound,
			"The resource was not this object's, and is now gone. Name another resource, or delete this object.")
	}
	return nil
}

// AfterPlan returns the record as an owner's plan leaves it. An adoption pins what differs at its first plan instead.
func (s *Situation) AfterPlan() record.Record {
	r := record.SetInherited(s.Record, s.Plan.Inherited)
	if r.Imported {
		return r
	}
	return record.UnpinDiffs(r, s.Plan.Forcing)
}

// CheckSpec lets a spec that the provider refuses pass only for an adopted resource, and only as far as
// CheckSpecToApply. Upjet does not validate, and fills specs with values that a provider reports but would not take.
func (s *Situation) CheckSpec() error {
	takenOver := s.Inherits() || !s.Recorded() && len(s.History.Observed) > 0
	if s.Invalid == nil || s.Manages() && (s.Record.Imported || s.Record.Baseline != nil || takenOver) {
		return nil
	}
	return &Stop{Problem: s.Invalid}
}

// CheckSpecToApply refuses to apply a spec that the provider refuses.
func (s *Situation) CheckSpecToApply() error {
	if s.Invalid != nil && (s.Plan.Differs() || requestStands(s) || s.Triggered) {
		return &Stop{Problem: s.Invalid}
	}
	return nil
}

// Change chooses the action that carries out the plan, as far as the policies allow.
func (s *Situation) Change(now time.Time) (Action, error) {
	switch p := s.Plan; {
	case p == nil:
		return None, nil
	case p.Action == lifecycle.Create:
		if err := s.CheckNamesake(p); err != nil {
			return None, err
		}
		return Create, nil
	case (s.Record.Replace || s.Triggered) && s.Record.Owner:
		return Replace, checkReplacement(s)
	case p.Action == lifecycle.None || !s.MayUpdate():
		return None, nil
	case p.Action == lifecycle.Replace:
		return Replace, checkReplacement(s)
	}
	return Update, hold(persistentDiff(s, now))
}
