package exporting

import (
	"context"
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// refresh reads the resource, as Terraform will before it plans.
func (r *resource) refresh(ctx context.Context) error {
	return r.With(ctx, func(ctx context.Context, live lifecycle.Resource) error {
		if r.record.Deposed != nil {
			state, err := r.Upgrade(ctx, live, *r.record.Deposed)
			if err != nil {
				return err
			}
			r.deposed = append(r.deposed, state)
		}
		prior, err := r.Upgrade(ctx, live, *r.record.State)
		if err == nil {
			r.state, err = r.Read(ctx, live, prior)
		}
		return err
	})
}

// findConfig takes the object's own spec if its plan is empty, and else the minimal configuration whose plan is.
func (r *resource) findConfig(ctx context.Context, w *transfer.Workspace) error {
	spec, err := r.spec(ctx, w)
	if err != nil {
		return err
	}
	var trial lifecycle.Trial
	err = r.With(ctx, func(ctx context.Context, live lifecycle.Resource) (err error) {
		// An ephemeral value is unknown here. MinimalConfig does without it where it can.
		if !spec.IsNull() && spec.IsWhollyKnown() {
			if trial, err = live.Try(ctx, r.state, spec); err != nil || trial.Fits() {
				return err
			}
			if len(trial.Differing) > 0 {
				r.note("it differs from its spec in %s, and is exported as it is", strings.Join(trial.Differing, ", "))
			}
		}
		trial, err = live.MinimalConfig(ctx, r.state, func(name string, v cty.Value) bool {
			named := !spec.IsNull() && !spec.GetAttr(name).IsNull()
			return named || transfer.HoldsID(v, func(value string) []transfer.Output { return r.outputs[value] })
		})
		return err
	})
	if err != nil {
		return fmt.Errorf("planning: %w", err)
	}
	r.config = fillFrom(trial.Config, spec)
	r.noteTrial(ctx, trial)
	return nil
}

// spec returns the configuration of the record's object, or null if there is none that can be resolved.
func (r *resource) spec(ctx context.Context, w *transfer.Workspace) (cty.Value, error) {
	if r.record.Standing == record.Released {
		r.note("no object has taken its record; it is exported all the same")
		return cty.NilVal, nil
	}
	obj, err := w.Cluster.Objects(r.Kind).Fetch(ctx, r.record.Object.Key())
	if obj == nil || !r.record.BelongsTo(obj) {
		return cty.NilVal, err
	}
	r.preventDestroy = managed.Protects(obj.Annotations)
	in, err := r.Provider.Resolver.Inputs(ctx, inputs.Request{
		Kind: r.Kind, Object: obj, ExternalName: r.record.ExternalName, Exists: true,
		Selections: r.record.Selections, Screen: r.Screen, Track: func(tracked.Input) {},
	})
	if err != nil {
		r.note("its configuration comes from its state alone, as its spec does not resolve: %s", r.Mask(ctx, err.Error()))
		return cty.NilVal, nil
	}
	return in.Initial, nil
}

// fillFrom takes from the spec the values that no state holds.
func fillFrom(config, spec cty.Value) cty.Value {
	if spec.IsNull() || config.IsWhollyKnown() {
		return config
	}
	filled, _ := cty.Transform(config, func(path cty.Path, v cty.Value) (cty.Value, error) {
		if v.IsKnown() {
			return v, nil
		}
		if given := ctypath.ValueAt(spec, path); !given.IsNull() && given.Type().Equals(v.Type()) {
			return given, nil
		}
		return v, nil
	})
	return filled
}

func (r *resource) noteTrial(ctx context.Context, trial lifecycle.Trial) {
	switch {
	case trial.Refused != nil:
		r.note("the provider refuses its configuration: %s", r.Mask(ctx, trial.Refused.Error()))
	case len(trial.Differing) > 0:
		r.note("the provider plans a change to %s for every configuration that graft can derive from the state",
			strings.Join(trial.Differing, ", "))
	}
	if r.record.Tainted != "" || len(r.deposed) > 0 {
		r.note("it is tainted or has a deposed state, so the plan will finish its replacement")
	}
}
