package apply

import (
	"context"

	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Resolve carries out a person's answer to a stop. The record changes first and the answer goes
// second, both before any apply: a crash repeats the answer, but never what followed from it.
func (r *Run) Resolve(ctx context.Context, d decide.Resolution) error {
	switch d.Action {
	case decide.TakeAnswer:
		if err := r.Save(ctx, d.Record); err != nil {
			return err
		}
		r.Memory.Declined = ""
		r.source.Inform(instance.EventResolved, "Carried out the answer "+string(r.Review.Answer))
	case decide.AcceptConfig:
		if err := r.acceptConfig(ctx); err != nil {
			return err
		}
		r.source.Inform(instance.EventResolved, "Accepted the present values of "+r.Record.Config.String())
	case decide.DeclineAnswer:
		r.Memory.Declined = d.Why
		fallthrough
	case decide.IgnoreAnswer:
		r.source.Warn(instance.EventResolutionIgnored, d.Why)
	}
	return r.source.RemoveAnswer(ctx, d.Ends)
}

// acceptConfig takes a provider configuration's present values for all its instances.
// A namesake is taken only for the instance that has the answer, as the person has looked at no other.
func (r *Run) acceptConfig(ctx context.Context) error {
	hash, namesake, err := r.Observer.PresentConfig(ctx, r.Observation)
	if err == nil {
		err = r.Observer.Trust.Accept(ctx, r.Record.Config, hash)
	}
	if err != nil || !namesake {
		return err
	}
	return r.Save(ctx, record.SetConfigHash(r.Record, hash))
}
