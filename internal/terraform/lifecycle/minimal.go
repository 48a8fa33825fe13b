package lifecycle

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// MinimalConfig returns the smallest configuration that the provider finds valid and whose plan from the state is
// empty, or else the nearest that it can find. Besides that it holds what a create needs to make such a resource
// again, and the top-level attributes for which prefer, which may be nil, is true.
//
// A value is unknown where the configuration needs one that the state lacks, as for a write-only attribute.
// It only plans and validates.
func (r Resource) MinimalConfig(
	ctx context.Context, state State, prefer func(name string, v cty.Value) bool,
) (Trial, error) {
	best, err := search{Resource: r, state: state}.minimal(ctx, prefer)
	return best.Trial, err
}

func (s search) minimal(ctx context.Context, prefer func(string, cty.Value) bool) (candidate, error) {
	best, err := s.addChangedFields(ctx, withTimeouts(s.Schema.Block))
	if err != nil {
		return candidate{}, err
	}
	if best, err = s.makeValid(ctx, best); err != nil {
		return candidate{}, err
	}
	if best, err = s.identify(ctx, best, prefer); err != nil {
		return candidate{}, err
	}
	return s.makeCreatable(ctx, best)
}

// Trial is a configuration, and what the provider makes of it.
type Trial struct {
	Config cty.Value
	// Differing names the attributes, such as rule.action, that a plan would change.
	Differing []string
	// Refused holds the errors of validation, or else of the plan.
	Refused plugin.Diagnostics
}

// Fits reports whether the configuration is valid and its plan is empty.
func (t Trial) Fits() bool { return len(t.Differing) == 0 && t.Refused == nil }

// Try validates a configuration and plans it from the state.
func (r Resource) Try(ctx context.Context, state State, config cty.Value) (Trial, error) {
	s := search{Resource: r, state: state}
	c, err := s.planConfig(ctx, config)
	if err == nil {
		c, err = s.validated(ctx, c)
	}
	return c.Trial, err
}

// TryIgnoring is Try for a configuration of which parts are ignored.
func (r Resource) TryIgnoring(
	ctx context.Context, state State, config cty.Value, ignored IgnoreChanges,
) (Trial, error) {
	c := candidate{Trial: Trial{Config: config}}
	p, err := r.PlanIgnoring(ctx, state, config, ignored)
	if refused, ok := errors.AsType[plugin.Diagnostics](err); ok {
		c.Refused = refused
	} else if err != nil {
		return c.Trial, err
	} else {
		for _, change := range p.Changes {
			if change.After.IsKnown() || change.ForcesReplace {
				c.Differing = append(c.Differing, ctypath.Attribute(change.Path))
			}
		}
		if p.Action != None && len(c.Differing) == 0 {
			c.Differing = []string{"values that are known after apply"}
		}
		c.Differing = slices.Compact(c.Differing)
	}
	c, err = search{Resource: r, state: state}.validated(ctx, c)
	return c.Trial, err
}

// search looks for a configuration among the parts of one state.
type search struct {
	Resource
	state State
}

// candidate is a Trial of the parts of the state that its selection names.
type candidate struct {
	Trial
	selection selection
	// differences is nil if the provider refused to plan.
	differences map[string]difference
}

// noWorseThan compares plans only.
func (c candidate) noWorseThan(other candidate) bool {
	isNew := func(name string) bool { return !slices.Contains(other.Differing, name) }
	return other.differences == nil || c.differences != nil && !slices.ContainsFunc(c.Differing, isNew)
}

func (s search) config(chosen selection) cty.Value {
	return chosen.project(s.Schema.Block, "", s.state.Value)
}

func (s search) planSelection(ctx context.Context, chosen selection) (candidate, error) {
	c, err := s.planConfig(ctx, s.config(chosen))
	c.selection = chosen
	return c, err
}

func (s search) planConfig(ctx context.Context, config cty.Value) (candidate, error) {
	c := candidate{Trial: Trial{Config: config}}
	result, err := s.plan(ctx, s.state, config)
	if refused, ok := errors.AsType[plugin.Diagnostics](err); ok {
		c.Refused = refused
		return c, nil
	}
	if err != nil {
		return c, err
	}
	c.differences = map[string]difference{}
	if !result.Same {
		c.differences = differences(s.Schema.Block, s.state.Value, result.Value)
		c.Differing = slices.Sorted(maps.Keys(c.differences))
	}
	return c, nil
}

func (s search) validated(ctx context.Context, c candidate) (candidate, error) {
	_, err := s.Validate(ctx, c.Config)
	if refused, ok := errors.AsType[plugin.Diagnostics](err); ok {
		c.Refused = refused
		return c, nil
	}
	return c, err
}

// suspects lists the reasons to add a field to a configuration, from the surest to none at all. Any change
// makes a provider plan others, such as tags_all for tags, so a round adds the fields of one reason only.
var suspects = []func(f field, d difference) bool{
	func(f field, d difference) bool { return d == inValue && !f.computed() },
	func(f field, d difference) bool { return d == inValue && !f.deprecated() },
	func(_ field, d difference) bool { return d == inValue || d == inBlanks },
	func(_ field, d difference) bool { return d == inUnknowns },
	func(f field, _ difference) bool { return !f.computed() },
	func(field, difference) bool { return true },
}

// addChangedFields starts from a selection, adds the fields that the plan would change, and drops any that it
// added in vain.
func (s search) addChangedFields(ctx context.Context, start selection) (candidate, error) {
	best, err := s.planSelection(ctx, start)
	var doubtful []openField
	for err == nil && !best.Fits() {
		wider, added, sure := s.addSuspects(best)
		if len(added) == 0 {
			break
		}
		best, err = s.planSelection(ctx, wider)
		if decisive := len(added) == 1 && best.Fits(); !sure && !decisive {
			doubtful = append(doubtful, added...)
		}
	}
	if err != nil {
		return best, err
	}
	return s.prune(ctx, best, doubtful)
}

// addSuspects adds the fields of the first reason that has any left to add.
func (s search) addSuspects(c candidate) (wider selection, added []openField, sure bool) {
	open := c.selection.open(s.Schema.Block, s.state.Value)
	for reason, suspect := range suspects {
		wider = maps.Clone(c.selection)
		for _, f := range open {
			if next, ok := f.next(wider[f.path]); ok && !f.writeOnly() && suspect(f.field, c.differences[f.path]) {
				wider[f.path], added = next, append(added, f)
			}
		}
		if len(added) > 0 {
			return wider, added, reason == 0
		}
	}
	return nil, nil, false
}

// prune tries the latest additions first, as they are the least sure.
func (s search) prune(ctx context.Context, best candidate, doubtful []openField) (candidate, error) {
	for _, f := range slices.Backward(doubtful) {
		if best.selection[f.path] == omitted {
			continue
		}
		without, err := s.planSelection(ctx, best.selection.with(omitted, f.path))
		if err != nil {
			return best, err
		}
		if without.noWorseThan(best) {
			best = without
		}
	}
	return best, nil
}
