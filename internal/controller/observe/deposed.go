package observe

import (
	"context"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// Deposed is the old resource of a create-first replacement, as the provider has just reported it.
type Deposed struct {
	// State is absent if the read has missed it.
	State lifecycle.State
	// Likeness says whether the create of its successor has overwritten it. It is also Undecided if another object
	// may have adopted it.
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
	owned, err := w.compareWithOwners(ctx, o, deposed.State, deposed.State)
	if deposed.Adopted = owned == lifecycle.Same; err != nil || owned == lifecycle.Undecided {
		deposed.Likeness = lifecycle.Undecided
		return deposed, err
	}
	if !o.Current.Exists() {
		return deposed, nil
	}
	const doing = "comparing the old resource with the new"
	deposed.Likeness, err = ask(ctx, o, doing, func(ctx context.Context) (lifecycle.Likeness, error) {
		return o.Resource.Compare(ctx, old, o.Current)
	})
	return deposed, err
}
