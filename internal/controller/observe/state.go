package observe

import (
	"context"
	"fmt"
	"slices"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// SetState takes what the provider has just reported as the resource, and puts it into the record.
func (o *Observation) SetState(s lifecycle.State) error {
	stored, err := o.Encode(s)
	if err != nil {
		return err
	}
	o.Current, o.Reading, o.reread = s, Found, lifecycle.State{}
	if stored.Equal(o.Record.State) {
		return o.keepState()
	}
	o.Screen.Learn(s.Value)
	shape, err := ShapeOf(o.Kind, s)
	o.refreshRecord(stored, shape)
	return err
}

// keepState is SetState for a Current that is what the record holds.
func (o *Observation) keepState() (err error) {
	shape := o.Record.Shape
	// graft.yaml may have marked more as sensitive since the last run.
	if shape.Type == "" || !o.Memory.Shaped {
		shape, err = ShapeOf(o.Kind, o.Current)
		o.Memory.Shaped = err == nil
	}
	o.refreshRecord(o.Record.State, shape)
	return err
}

// maxExternalName leaves room for the other annotations, which share 256 KiB with it. A longer ID is only in the record.
const maxExternalName = 16 << 10

// refreshRecord brings the state, and the parts of the record that follow from it, up to date.
func (o *Observation) refreshRecord(stored *lifecycle.Stored, shape record.Shape) {
	state := o.Current.Value
	recognized := o.knownEchoes.Any() && o.Screen.Recognize(state, o.knownEchoes.Has)
	if recognized || stored != o.Record.State || len(o.Screen.Hidden) > 0 {
		public := publicText(o)
		o.Screen.HideEchoes(state, public)
		o.Record = record.SetRedaction(o.Record, o.Screen.Hidden, o.Screen.Echoes(state, public))
	}
	refreshed := record.Refreshed{State: stored, Shape: shape, ShownName: o.ExternalName}
	if o.Manages() {
		refreshed.Claim = keyOf(o, o.Current).claim(o.Record.Config)
		if name := o.Kind.ExternalName(state); len(name) <= maxExternalName && !o.Screen.Exposes(state, name) {
			refreshed.ExternalName = name
		}
	}
	o.Record = record.Refresh(o.Record, refreshed)
}

// WithInputRedaction returns an intent that also says what of the inputs is secret, as other objects may read the
// resource before the outcome is saved.
func (o *Observation) WithInputRedaction(intent record.Record) record.Record {
	echoes := intent.Echoes
	if len(o.Screen.Hidden) > 0 {
		echoes = slices.Concat(echoes, o.Screen.Echoes(o.Inputs.Initial, publicText(o)))
	}
	return record.SetRedaction(intent, o.Screen.Hidden, slices.Compact(slices.Sorted(slices.Values(echoes))))
}

// DiscardImport forgets a resource that was found under a guessed name, but is not the one that the spec describes.
func (o *Observation) DiscardImport() {
	o.Record, o.Current, o.Reading, o.Plan = record.DiscardImport(o.Record), lifecycle.State{}, Absent, nil
}

// ShapeOf describes a state for readers that lack the kind's schema.
func ShapeOf(k *kind.Kind, s lifecycle.State) (record.Shape, error) {
	return record.ShapeOf(k.Schema.Block.Type(), s.Value, k.SensitivePaths(s.Value))
}

// publicText is what anyone who can read the instance sees anyway.
func publicText(o *Observation) string {
	return o.GivenName() + "\n" + o.Source.PublicText() + "\n" + o.Config.Public
}

// Encode returns a state as a record holds it; nil for one that is absent.
func (o *Observation) Encode(s lifecycle.State) (*lifecycle.Stored, error) {
	if !s.Exists() {
		return nil, nil
	}
	stored, err := lifecycle.Store(o.Kind.Schema, s)
	return &stored, err
}

// Decode is the inverse of Encode. The observation's screen learns the state's secrets.
func (o *Observation) Decode(stored *lifecycle.Stored) (lifecycle.State, error) {
	if stored == nil {
		return lifecycle.State{}, nil
	}
	s, err := lifecycle.Decode(o.Kind.Schema, *stored)
	if err != nil {
		return s, fmt.Errorf("reading the record's state: %w", err)
	}
	o.Screen.Learn(s.Value)
	return s, nil
}

// stateOf decodes the state of any record of the resource's type, whichever binary wrote it.
func (s *Session) stateOf(ctx context.Context, resource lifecycle.Resource, r *record.Record) (lifecycle.State, error) {
	if r.Provider.Fingerprint == s.binary {
		return lifecycle.Decode(resource.Schema, *r.State)
	}
	return resource.Upgrade(ctx, *r.State)
}
