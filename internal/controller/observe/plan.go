package observe

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/redact"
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
	// Initial are the places that apply only to the create that this plans.
	Initial lifecycle.Places
	// Owner is an object whose resource a create would overwrite.
	Owner record.Ref
	// Taken is the import ID, safe to show, of a resource that a create would overwrite, whoever has made that.
	Taken string
	// Repeats is set where the changes are those of Memory.Survivor, for the same spec.
	Repeats bool

	remembered record.Remembered
}

// Survivor is a diff that was still there straight after its own apply.
type Survivor struct {
	// Config is the hash of the configuration, and Fields names what differed.
	Config int
	Fields string
	// Repeats counts how often it had survived before At.
	Repeats int
	At      time.Time
}

// PlanCreate plans a resource where there is none.
func (w *Observer) PlanCreate(ctx context.Context, o Observation) (_ Observation, err error) {
	o.Plan, err = w.planNew(ctx, &o)
	return o, err
}

// PlanSuccessor plans the new resource of a replacement.
func (w *Observer) PlanSuccessor(ctx context.Context, o Observation) (_ Observation, err error) {
	o.Successor, err = w.planNew(ctx, &o)
	return o, err
}

func (w *Observer) planNew(ctx context.Context, o *Observation) (*Plan, error) {
	full := *o
	if !usesInitProvider(&o.Record) && len(o.Object.Spec.InitProvider) > len("{}") {
		var err error
		if full, err = w.resolveInputs(ctx, full, true); err != nil {
			o.Awaited = full.Awaited
			return nil, err
		}
	}
	config, initial, err := desiredNew(&full)
	if err != nil {
		return nil, err
	}
	p, err := plan(ctx, o, lifecycle.State{}, config)
	if err != nil {
		return nil, err
	}
	p.Initial = initial
	return p, w.findOverwritten(ctx, o, p, config)
}

// PlanUpdate plans from the resource as it is, for its owner. The first plan completes an adoption.
func PlanUpdate(ctx context.Context, o Observation) (_ Observation, err error) {
	// Judge has made the plan if it has run.
	if o.Plan == nil {
		if o, err = planCurrent(ctx, o); err != nil {
			return o, err
		}
	}
	o.Record = record.Remember(o.Record, o.Plan.remembered)
	if !o.Record.Imported {
		o.Record = record.UnpinDiffs(o.Record, o.Plan.Forcing)
		return o, nil
	}
	baseline, err := Encode(&o, lifecycle.State{Value: o.baseline})
	if err != nil {
		return o, err
	}
	o.Record = record.SetBaseline(o.Record, baseline, o.Plan.Forcing)
	return WithState(o, o.Plan.Raw.Prior)
}

// Compare plans only to show what differs. Such a spec need not be complete, so an error is no fault.
func Compare(ctx context.Context, o Observation) (Observation, error) {
	switch spec := &o.Object.Spec; {
	case len(spec.ForProvider) <= len("{}") && len(spec.ValuesFrom) == 0 && !o.Record.Replace:
		o.Plan = nil
	case o.Plan == nil:
		o, _ = planCurrent(ctx, o)
	}
	return o, nil
}

// PlanEdit is PlanUpdate for an object that is being deleted, whose inputs have not been resolved.
func (w *Observer) PlanEdit(ctx context.Context, o Observation) (Observation, error) {
	o.Plan = nil
	o, err := w.resolveInputs(ctx, o, usesInitProvider(&o.Record))
	if err == nil {
		o, err = validate(ctx, o)
	}
	if err = cmp.Or(err, o.Invalid); err != nil {
		return o, err
	}
	return PlanUpdate(ctx, o)
}

// Verify reads and plans straight after an apply; a later poll could not tell a diff that survived from new drift.
// The apply has succeeded whatever goes wrong here, so errors are left to the next poll.
func Verify(ctx context.Context, o Observation) (Observation, error) {
	o.Plan = nil
	found, err := ReadState(ctx, &o, o.Current)
	if err != nil || !found.Exists() {
		return o, nil
	}
	o.Record = record.Found(o.Record)
	p, err := planFrom(ctx, &o, found)
	if err != nil || p.Action == lifecycle.None {
		o.Plan, o.Memory.Survivor = p, nil
		return o, nil
	}
	o.Plan, o.Record = p, record.PinDiffs(o.Record, p.Forcing)
	// What a failed create has left undone has not been tried as an update yet.
	if o.Record.Tainted == "" {
		survivor := &Survivor{Config: o.Inputs.Initial.Hash(), Fields: Fields(p.Changes), At: time.Now()}
		if p.Repeats {
			survivor.Repeats = o.Memory.Survivor.Repeats + 1
		}
		o.Memory.Survivor, p.Repeats = survivor, true
	}
	return WithState(o, found)
}

// planCurrent plans from the resource as it is. One that has only been observed is its own baseline.
func planCurrent(ctx context.Context, o Observation) (_ Observation, err error) {
	current := o.Current
	if o.reread.Exists() {
		current = o.reread
	}
	if o.Record.Imported {
		if current, err = completeImport(ctx, &o, current); err != nil {
			return o, err
		}
		o.baseline, err = ask(ctx, &o, "adopting the resource", func(ctx context.Context) (cty.Value, error) {
			return o.Resource.Baseline(ctx, current, o.Inputs.Initial)
		})
		if err != nil {
			return o, err
		}
	}
	if o.Plan, err = planFrom(ctx, &o, current); err == nil && o.Plan.Action == lifecycle.None {
		o.Memory.Survivor, o.Memory.LastMatch = nil, time.Now()
	}
	return o, err
}

// planFrom plans for a resource that exists.
func planFrom(ctx context.Context, o *Observation, prior lifecycle.State) (*Plan, error) {
	config, remembered := desired(o, prior)
	p, err := plan(ctx, o, prior, config)
	if err == nil {
		p.remembered = remembered
	}
	return p, err
}

func plan(ctx context.Context, o *Observation, prior lifecycle.State, config cty.Value) (*Plan, error) {
	raw, err := ask(ctx, o, "planning", func(ctx context.Context) (*lifecycle.Plan, error) {
		return o.Resource.Plan(ctx, prior, config)
	})
	if err != nil {
		return nil, err
	}
	o.Screen.Learn(raw.Planned)
	p := &Plan{Action: raw.Action, Raw: raw, AskedByProvider: raw.AskedByProvider()}
	if p.Action == lifecycle.Update || p.Action == lifecycle.Replace {
		p.Changes, p.Forcing = brief(Changes(o, raw)), forcingAttributes(raw)
		s := o.Memory.Survivor
		p.Repeats = s != nil && s.Fields == Fields(p.Changes) && s.Config == o.Inputs.Initial.Hash()
	}
	return p, nil
}

func forcingAttributes(plan *lifecycle.Plan) (names []string) {
	for _, c := range plan.Changes {
		if c.ForcesReplace {
			names = append(names, redact.Attribute(c.Path))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
