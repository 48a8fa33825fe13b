package observe

import (
	"context"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/trust"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// Deposed is the old resource of a create-first replacement, as the provider has just reported it.
type Deposed struct {
	// Of is the record's state that was read.
	Of *lifecycle.Stored
	// State is absent if the read has missed it.
	State lifecycle.State
	// Likeness says whether the create of its successor has overwritten it.
	Likeness lifecycle.Likeness
}

// ReadDeposed reads the old resource, and compares it with the new one if there is one.
func ReadDeposed(ctx context.Context, o Observation) (Observation, error) {
	old, err := Decode(&o, o.Record.Deposed)
	if err != nil {
		return o, err
	}
	o.Deposed = Deposed{Of: o.Record.Deposed, Likeness: lifecycle.Distinct}
	if o.Deposed.State, err = ReadState(ctx, &o, old); err != nil || !o.Deposed.State.Exists() || !o.Current.Exists() {
		return o, err
	}
	o.Deposed.Likeness, err = compareStates(ctx, &o, old, o.Current)
	return o, err
}

func compareStates(ctx context.Context, o *Observation, old, successor lifecycle.State) (lifecycle.Likeness, error) {
	return ask(ctx, o, "comparing the old resource with the new", func(ctx context.Context) (lifecycle.Likeness, error) {
		return o.Resource.Compare(ctx, old, successor)
	})
}

// Sign is what a read of a set-aside state has shown.
type Sign struct {
	// Trusted is set where the configuration's values are known to lead to the state's account. Only then is it read.
	Trusted bool
	Found   bool
	// Likeness compares what was found with the object's present resource. It is Distinct if there is none.
	Likeness lifecycle.Likeness
}

// ReadSetAside looks for the resource of a set-aside state. live is its object's record, or nil.
// An error may hold secrets.
func (w *Observer) ReadSetAside(
	ctx context.Context, k *kind.Kind, aside, live *record.Record, turn Turn,
) (sign Sign, err error) {
	o := Observation{Kind: k, Ref: aside.Object, Record: *aside, Turn: turn, Screen: redact.NewScreen(k.SensitivePaths, nil)}
	if o, err = w.resolveConfig(ctx, o); err != nil {
		return sign, err
	}
	level, err := w.Trust.Level(ctx, aside.Config, o.Account, aside.Account)
	if err != nil || level != trust.Proven {
		return sign, err
	}
	if o, err = w.acquire(ctx, o); err != nil {
		return sign, err
	}
	return ask(ctx, &o, "", func(ctx context.Context) (Sign, error) {
		old, err := o.stateOf(ctx, o.Resource, aside)
		if err != nil {
			return sign, err
		}
		found, err := o.Resource.Read(ctx, old)
		sign = Sign{Trusted: true, Found: found.Exists(), Likeness: lifecycle.Distinct}
		if err != nil || !sign.Found || live == nil || live.State == nil {
			return sign, err
		}
		successor, err := o.stateOf(ctx, o.Resource, live)
		if err == nil {
			sign.Likeness, err = o.Resource.Compare(ctx, old, successor)
		}
		return sign, err
	})
}
