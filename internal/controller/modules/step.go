package modules

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// step is a change to one instance that has yet to be made.
type step struct {
	action      managed.PlanAction
	resourceUID string
	// config, configHash and plan are empty where the instance is dropped.
	config     cty.Value
	configHash string
	plan       *lifecycle.Plan
	// planned is the value to expect, and shown the changes that a person sees.
	planned cty.Value
	shown   []managed.Change

	// triggered marks a replacement that the plan alone would not call for, and uncertain one that only unknown values do.
	triggered, uncertain bool
	// renews marks a replacement that a provider with no service asks for, as of a certificate.
	renews bool
	// taken says that a resource has the name which the new one is to get.
	taken bool
}

var planActions = map[decide.Action]managed.PlanAction{
	decide.Create: managed.PlanCreate, decide.Update: managed.PlanUpdate, decide.Destroy: managed.PlanDestroy,
	decide.DestroyThenCreate: managed.PlanDestroyThenCreate, decide.CreateThenDestroy: managed.PlanCreateThenDestroy,
	decide.DestroyDeposed: managed.PlanDestroyOld,
}

// newStep describes the apply that an instance has come to.
func newStep(o *observe.Observation, a decide.Action) *step {
	s := &step{action: planActions[a], planned: o.AsRead()}
	if a != decide.Create {
		s.resourceUID = o.Record.ResourceUID
	}
	if a == decide.Destroy || a == decide.DestroyDeposed {
		return s
	}
	s.config, s.configHash, s.plan, s.planned = o.Inputs.Config, o.ConfigHash, o.Plan.Raw, o.Plan.Raw.Planned
	s.shown, _ = observe.ForReview(o, o.Plan)
	if s.replaces() {
		s.planned, s.triggered, s.renews = o.Successor.Raw.Planned, o.Triggered, (&decide.Situation{Observation: o}).Renews()
		s.uncertain = !s.triggered && !s.config.IsWhollyKnown() && !slices.ContainsFunc(s.plan.Changes, func(c lifecycle.Change) bool {
			return c.ForcesReplace && ctypath.ValueOrSetAt(s.config, c.Path).IsWhollyKnown()
		})
	}
	return s
}

func (s *step) is(actions ...managed.PlanAction) bool {
	return s != nil && slices.Contains(actions, s.action)
}

func (s *step) replaces() bool {
	return s.is(managed.PlanDestroyThenCreate, managed.PlanCreateThenDestroy)
}

// destroys leaves out the old resource of a replacement, whose destroy was reviewed with that.
func (s *step) destroys() bool { return s.replaces() || s.is(managed.PlanDestroy) }

// change is the step as the evaluator knows it.
func (s *step) change() lifecycle.Action {
	switch {
	case s.replaces():
		return lifecycle.Replace
	case s.is(managed.PlanCreate):
		return lifecycle.Create
	case s.is(managed.PlanUpdate):
		return lifecycle.Update
	}
	return lifecycle.None
}

// stored identifies the step, and leaves open what is not known yet.
func (s *step) stored() record.Step {
	var open []string
	if s.plan != nil {
		for name, v := range s.config.AsValueMap() {
			if !v.IsWhollyKnown() || !s.planned.GetAttr(name).IsWhollyKnown() {
				open = append(open, name)
			}
		}
	}
	slices.Sort(open)
	return s.without(open)
}

func (s *step) without(open []string) record.Step {
	stored := record.Step{Action: s.action, ResourceUID: s.resourceUID, Open: open}
	if s.plan == nil {
		return stored
	}
	values, config, before := s.config.AsValueMap(), []string{s.configHash}, []string(nil)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(open, name) {
			config = append(config, name, encode(values[name]))
		}
	}
	for _, c := range s.plan.Changes {
		if s.is(managed.PlanUpdate) && !slices.Contains(open, ctypath.Attribute(c.Path[:1])) {
			before = append(before, ctypath.String(c.Path), encode(c.Before))
		}
	}
	stored.Config, stored.Before = record.Hash(config...), record.Hash(before...)
	return stored
}

// isWithin says whether the step is one that a person has seen, with only its unknown values filled in, or a part of it.
func (s *step) isWithin(seen record.Step) bool {
	now := s.without(seen.Open)
	switch replaces := (&step{action: seen.Action}).replaces(); {
	case now.Config != seen.Config:
		return false
	case s.is(managed.PlanCreate):
		return replaces || s.is(seen.Action)
	case now.ResourceUID != seen.ResourceUID:
		return false
	case s.is(managed.PlanUpdate) && replaces:
		return true
	}
	return s.is(seen.Action) && now.Before == seen.Before
}
