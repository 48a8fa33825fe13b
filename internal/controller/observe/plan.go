package observe

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// Plan is the provider's plan, with what a decision needs of it.
type Plan struct {
	Action lifecycle.Action
	// Raw is for the apply. It is nil in the plan that stands for a resource just applied.
	Raw *lifecycle.Plan
	// Changes are those of an update or a replacement, cut down and safe to show.
	Changes []managed.Change
	// Forcing are the attributes that force a replacement, sorted.
	Forcing []string
	// AskedByProvider marks a replacement that no field of the spec causes, such as a certificate's renewal.
	AskedByProvider bool
	// Inherited are the paths that the plan takes from the past. For a create, they apply to the create only.
	Inherited record.Inherited
	// Baseline is what the plan has used as the state at adoption, or cty.NilVal.
	Baseline cty.Value

	// Namesake is that of a create, and config what that was planned from.
	Namesake
	config cty.Value
}

// Differs says whether there is a plan, and it would change anything.
func (p *Plan) Differs() bool { return p != nil && p.Action != lifecycle.None }

// PlanCreate plans a new resource. searched says that a read has just looked for one under the instance's name.
func (w *Observer) PlanCreate(ctx context.Context, o *Observation, searched bool) (p *Plan, err error) {
	in := o.Inputs
	if o.Record.KnowsInitialPaths() && o.SetsInitialValues {
		if in, err = o.inputs(ctx, true); err != nil {
			return nil, err
		}
	}
	config, initial, err := desiredNew(o, in)
	if err != nil {
		return nil, err
	}
	if p, err = plan(ctx, o, lifecycle.State{}, config); err != nil {
		return nil, err
	}
	p.Inherited.InitialPaths, p.config = initial, config
	return p, w.findNamesake(ctx, o, p, searched)
}

// PlanCurrent plans from the resource as it is. One that has only been observed is its own baseline.
func (o *Observation) PlanCurrent(ctx context.Context) (_ *Plan, err error) {
	current, baseline := o.Current, o.baseline
	if o.reread.Exists() {
		current = o.reread
	}
	if o.Record.Imported {
		if current, err = completeImport(ctx, o, current); err != nil {
			return nil, err
		}
		baseline, err = ask(ctx, o, "adopting the resource", func(ctx context.Context) (cty.Value, error) {
			return o.Resource.Baseline(ctx, current, o.Inputs.Initial)
		})
		if err != nil {
			return nil, err
		}
	}
	return planFrom(ctx, o, current, baseline)
}

// PlanFrom plans from a state that a read has returned since the instance became the resource's owner.
func (o *Observation) PlanFrom(ctx context.Context, prior lifecycle.State) (*Plan, error) {
	return planFrom(ctx, o, prior, o.baseline)
}

// CompleteAdoption makes the baseline and the state from which Plan was made the record's.
func (o *Observation) CompleteAdoption() error {
	baseline, err := o.Encode(lifecycle.State{Value: o.Plan.Baseline})
	if err != nil {
		return err
	}
	o.Record, o.baseline = record.SetBaseline(o.Record, baseline, o.Plan.Forcing), o.Plan.Baseline
	return o.SetState(o.Plan.Raw.Prior)
}

func planFrom(ctx context.Context, o *Observation, prior lifecycle.State, baseline cty.Value) (*Plan, error) {
	config, inherited := desired(o, prior, baseline)
	p, err := plan(ctx, o, prior, config)
	if err == nil {
		p.Inherited, p.Baseline = inherited, baseline
	}
	return p, err
}

func plan(ctx context.Context, o *Observation, prior lifecycle.State, config cty.Value) (*Plan, error) {
	raw, err := ask(ctx, o, "planning", func(ctx context.Context) (*lifecycle.Plan, error) {
		return o.Resource.PlanIgnoring(o.WithWarnings(ctx), prior, config, o.IgnoreChanges)
	})
	if err != nil {
		return nil, err
	}
	o.Screen.Learn(raw.Planned)
	p := &Plan{Action: raw.Action, Raw: raw, AskedByProvider: raw.AskedByProvider()}
	if p.Action == lifecycle.Update || p.Action == lifecycle.Replace {
		p.Changes, p.Forcing = brief(withoutFollowers(o, raw)), forcingAttributes(raw)
	}
	return p, nil
}

func forcingAttributes(plan *lifecycle.Plan) (names []string) {
	for _, c := range plan.Changes {
		if c.ForcesReplace {
			names = append(names, ctypath.Attribute(c.Path))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
