package observe

import (
	"context"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/trust"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// Deposed is the old resource of a create-first replacement, as the provider has just reported it.
type Deposed struct {
	// State is absent if the read has missed it.
	State lifecycle.State
	// Likeness says whether the create of its successor has overwritten it.
	Likeness lifecycle.Likeness
	// Adopted is set if another object has become its owner. The record's claim is only on the new resource.
	Adopted bool
}

// ReadDeposed reads the old resource, and compares it with the new one if there is one.
func (w *Observer) ReadDeposed(ctx context.Context, o *Observation) (Deposed, error) {
	deposed := Deposed{Likeness: lifecycle.Distinct}
	old, err := o.Decode(o.Record.Deposed)
	if err == nil {
		deposed.State, err = o.ReadState(ctx, old)
	}
	if err != nil || !deposed.State.Exists() {
		return deposed, err
	}
	if deposed.Adopted, err = w.hasOtherOwner(ctx, o, deposed.State); err != nil || !o.Current.Exists() {
		return deposed, err
	}
	const doing = "comparing the old resource with the new"
	deposed.Likeness, err = ask(ctx, o, doing, func(ctx context.Context) (lifecycle.Likeness, error) {
		return o.Resource.Compare(ctx, old, o.Current)
	})
	return deposed, err
}

// hasOtherOwner says whether reads show the resource of a state to be that of another object which has claimed it.
func (w *Observer) hasOtherOwner(ctx context.Context, o *Observation, s lifecycle.State) (bool, error) {
	claim := keyOf(o, s).claim(o.Record.Config)
	if claim == "" {
		return false, nil
	}
	claimants, err := w.Cluster.Records.WithClaim(ctx, claim)
	for _, rival := range o.Rivals(claimants) {
		if likeness, err := o.compareRival(ctx, rival, s); err != nil || likeness == lifecycle.Same {
			return err == nil, err
		}
	}
	return false, err
}

// SetAsideRead is what a read of a set-aside state has shown.
type SetAsideRead struct {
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
) (read SetAsideRead, err error) {
	o := &Observation{Instance: &instance.Instance{Kind: k, Subject: aside.Subject}, Record: *aside, Turn: turn}
	o.Screen = redact.NewScreen(k.SensitivePaths, nil)
	if err = w.resolveConfig(ctx, o); err != nil {
		return read, err
	}
	level, err := w.Trust.Level(ctx, aside.Config, o.ConfigHash, aside.ConfigHash)
	if err != nil || level != trust.Proven {
		return read, err
	}
	if err = w.acquire(ctx, o); err != nil {
		return read, err
	}
	return ask(ctx, o, "", func(ctx context.Context) (SetAsideRead, error) {
		old, err := o.stateOf(ctx, o.Resource, aside)
		if err != nil {
			return read, err
		}
		found, err := o.Resource.Read(ctx, old)
		read = SetAsideRead{Trusted: true, Found: found.Exists(), Likeness: lifecycle.Distinct}
		if err != nil || !read.Found || live == nil || live.State == nil {
			return read, err
		}
		successor, err := o.stateOf(ctx, o.Resource, live)
		if err == nil {
			read.Likeness, err = o.Resource.Compare(ctx, old, successor)
		}
		return read, err
	})
}
