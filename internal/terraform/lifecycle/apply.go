package lifecycle

import (
	"context"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// Apply carries out a plan to create or update, and returns the state that must be saved, also with
// an error. If that wraps plugin.ErrNoAnswer, the resource may exist or have changed though the state
// does not say so; ending the context early has that result.
//
// A replacement is the caller's to drive: Destroy, and a plan from the zero State.
func (r Resource) Apply(ctx context.Context, p *Plan) (State, error) {
	if p.Action != Create && p.Action != Update {
		return p.Prior, fmt.Errorf("a plan whose action is %s cannot be applied", p.Action)
	}
	if !p.config.IsWhollyKnown() {
		return p.Prior, errors.New("a configuration with unknown values cannot be applied")
	}
	object, err := r.Provider.Apply(ctx, r.kind(), p.Prior.Value, p.result.Object, p.config)
	if !present(object.Value) {
		if err == nil {
			// The SDK does this when the read that ends a create misses the new resource.
			err = fmt.Errorf("%w: it reported success and returned no resource", plugin.ErrNoAnswer)
		}
		return p.Prior, err
	}
	if err == nil && !object.Value.IsWhollyKnown() {
		err = unknownsLeft(object.Value)
	}
	object.Value = r.sanitize(object.Value)
	if err != nil && p.Action == Update {
		object.Value = r.afterFailedUpdate(p, object.Value)
	}
	return r.stateAfter(p.Prior, object, err), err
}

// stateAfter keeps what a provider left out of its answer.
func (r Resource) stateAfter(prior State, object plugin.Object, applyErr error) State {
	s := r.state(object)
	if s.Identity == nil {
		s.Identity, s.IdentityVersion = prior.Identity, prior.IdentityVersion
	}
	if applyErr != nil && len(s.Private) == 0 {
		s.Private = prior.Private
	}
	return s
}

func unknownsLeft(v cty.Value) (faults plugin.Diagnostics) {
	for path, part := range cty.DeepValues(v) {
		if !part.IsKnown() {
			faults = append(faults, plugin.Diagnostic{Summary: "the provider left the value unknown after the apply, which is a fault in the provider", Path: path.Copy()})
		}
	}
	return faults
}

// afterFailedUpdate takes back the planned values that the SDK returns as though they had been
// applied: where a read cannot see an attribute, they would hide the change from every later plan.
// It also keeps the prior value of what was to be computed and was not.
func (r Resource) afterFailedUpdate(p *Plan, result cty.Value) cty.Value {
	return rewrite(r.Schema.Block, result, func(f field, v cty.Value) cty.Value {
		planned := p.Planned.GetAttr(f.name)
		uncomputed := !planned.IsKnown() && v.IsNull()
		if uncomputed || p.result.Legacy && planned.IsKnown() && echoes(planned, v) {
			return p.Prior.Value.GetAttr(f.name)
		}
		return v
	})
}

// echoes reports whether a result says no more than the plan did. The SDK mixes up null and empty.
func echoes(planned, result cty.Value) bool {
	switch {
	case !planned.IsKnown() || equal(planned, result):
		return true
	case planned.IsNull() || result.IsNull():
		return blank(planned) && blank(result)
	case !planned.CanIterateElements() || !result.CanIterateElements() || planned.LengthInt() != result.LengthInt():
		return false
	}
	unpaired := elements(result)
	for key, part := range planned.Elements() {
		if planned.Type().IsSetType() {
			if take(&unpaired, func(v cty.Value) bool { return echoes(part, v) }).IsNull() {
				return false
			}
		} else if !echoes(part, element(result, key)) {
			return false
		}
	}
	return true
}

// blank reports whether a known value is null or the zero of its type.
func blank(v cty.Value) bool {
	if v.IsNull() || v.CanIterateElements() {
		return length(v) == 0
	}
	return v.RawEquals(cty.StringVal("")) || v.RawEquals(cty.False) || v.RawEquals(cty.Zero)
}

// Destroy deletes a resource and returns what is left of it: nothing, unless there is an error.
func (r Resource) Destroy(ctx context.Context, current State) (State, error) {
	if !current.Exists() {
		return State{}, nil
	}
	object, err := r.object(current)
	if err != nil {
		return current, err
	}
	planned, err := r.Provider.Plan(ctx, r.kind(), object, cty.NilVal, cty.NilVal)
	if err != nil {
		return current, err
	}
	if !planned.Value.IsNull() {
		return current, errors.New("the provider planned to keep the resource, which is a fault in the provider")
	}
	left, err := r.Provider.Apply(ctx, r.kind(), current.Value, planned.Object, cty.NilVal)
	switch {
	case !present(left.Value) && err == nil:
		return State{}, nil
	case !present(left.Value):
		return current, err
	case err == nil:
		err = errors.New("the provider reported success and kept the resource")
	}
	left.Value = r.sanitize(left.Value)
	return r.stateAfter(current, left, err), err
}
