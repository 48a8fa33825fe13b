package observe

import (
	"context"
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/controller/connection"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Publisher is an instance.Source that may have a connection Secret.
type Publisher interface {
	// ConnectionData returns what that would hold for a state, or nil if none would be written.
	ConnectionData(ctx context.Context, o *Observation, state cty.Value) (*connection.Data, error)
	// PublishConnection makes it show the resource as it is now.
	PublishConnection(ctx context.Context, o *Observation) (version string, err error)
}

// LookAhead sets Inputs to what they will be once some referents have made their changes, and says whether they differ.
// The function that it returns goes back to the present inputs and their plan.
func (o *Observation) LookAhead(ctx context.Context, changes []ReferentChange) (differ bool, back func(), err error) {
	present, plan, successor, planned := o.Inputs, o.Plan, o.Successor, o.planned
	back = func() { o.Inputs, o.Plan, o.Successor, o.planned = present, plan, successor, planned }
	o.planned = inputs.Planned{}
	for _, c := range changes {
		o.planned[c.Referent] = &c.Planned
	}
	ahead, err := o.inputs(ctx, !o.Manages() || !o.Record.KnowsInitialPaths())
	if err != nil {
		return false, back, err
	}
	o.Inputs = ahead
	return !ahead.Config.RawEquals(present.Config), back, nil
}

// EncodePlanned puts a planned value into the form in which dependants read it, with its connection Secret.
func (o *Observation) EncodePlanned(ctx context.Context, value cty.Value) (record.Planned, error) {
	o.Screen.Learn(value)
	o.Screen.HideEchoes(value, publicText(o))
	p, err := record.NewPlanned(o.Kind.Schema.Block.Type(), value, o.Kind.SensitivePaths(value))
	publisher, publishes := o.Source.(Publisher)
	if p.Hidden, p.ExternalName = o.Screen.Hidden, o.Kind.ExternalName(value); err != nil || !publishes {
		return p, err
	}
	data, err := publisher.ConnectionData(ctx, o, value)
	if data == nil || err != nil {
		// A Secret that cannot be written stays as it is, and the instance's own status says why.
		return p, nil
	}
	present, err := o.Source.ConnectionDetails(ctx)
	if planned := data.Over(present); planned != cty.NilVal {
		err = errors.Join(err, p.SetConnection(planned))
	}
	return p, err
}

// RefreshSecrets reads the Secrets that the record has seen from the API server. A referent writes its connection Secret
// before it says that its change is applied, but the two watches need not keep that order.
func (w *Observer) RefreshSecrets(ctx context.Context, o *Observation) error {
	for _, seen := range o.Record.Seen {
		if seen.Input == inputs.SecretRef(seen.Input.Key()) {
			if err := w.Cluster.Secrets.Refresh(ctx, seen.Input.Key()); err != nil {
				return err
			}
		}
	}
	return nil
}
