package observe

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Reading says what the provider has answered.
type Reading uint8

// The readings.
const (
	NotRead Reading = iota
	// Found means that the provider has just reported the resource.
	Found
	// Missed means that a read did not find the recorded resource.
	Missed
	// Absent means that nothing is on record, and nothing was found by name if the instance gives one.
	Absent
	// Unfindable means that the instance names a resource, but that a search by that name cannot tell whether it exists.
	Unfindable
)

// Read is what the provider has said of an instance's resource.
type Read struct {
	Reading Reading
	State   lifecycle.State
	// At is when the read was sent.
	At time.Time
	// Unchanged says that State differs from the recorded one in no way that matters.
	Unchanged bool
	// ByName says that nothing is on record, and that the provider was asked for what the instance names.
	ByName bool
	// Fit compares the spec with what was found for a create whose outcome was never saved.
	Fit lifecycle.Fit
}

// Read finds out whether the resource exists, and how it is.
func (o *Observation) Read(ctx context.Context) (read Read, err error) {
	ctx, read.At, read.Reading = o.WithWarnings(ctx), time.Now(), Absent
	switch {
	case o.Kind.Mode == tfschema.Ephemeral:
		// Its consumers open it. Its record has an empty state, and serves to order them and its deletion.
		read.State.Value = o.Kind.Schema.Block.Empty()
	case o.Kind.Mode == tfschema.Data:
		read.State, err = ask(ctx, o, "reading the data source", func(ctx context.Context) (lifecycle.State, error) {
			return o.Resource.ReadData(ctx, o.Inputs.Initial)
		})
	case o.Record.Phase == record.Creating:
		read.Reading = Missed
		read.State, read.Fit, err = findCreated(ctx, o)
	case o.Record.State != nil:
		read.State, err = o.ReadState(ctx, o.Current)
		read.Reading, read.Unchanged = Missed, read.State.Exists() && o.Current.Like(read.State)
	case o.NamesResource() && o.Inherits():
		read.State, err = inherit(ctx, o)
		read.ByName = true
	case o.NamesResource():
		read.State, err = importByName(ctx, o)
		if err == nil && read.State.Exists() && o.History.RecordLost {
			read.State.Value, err = withPublishedSecrets(ctx, o, read.State.Value)
		}
		read.ByName = true
	}
	if errors.Is(err, lifecycle.ErrImportUnsupported) {
		read.Reading, err = Unfindable, nil
	} else if read.State.Exists() || !o.Manages() {
		read.Reading = Found
	}
	return read, err
}

// SetRead makes a read the observation's.
func (o *Observation) SetRead(read Read) error {
	o.Reading, o.ReadAt = read.Reading, read.At
	switch {
	case read.Reading == Found && read.Unchanged:
		// The record and the status stay as they are.
		o.reread = read.State
		return o.keepState()
	case read.Reading == Found:
		return o.SetState(read.State)
	case read.Reading == Missed:
		o.Current, o.Memory.MissedSince = lifecycle.State{}, cmp.Or(o.missedBefore, read.At)
	}
	return nil
}

// AsRead is Current with the empty values that a read has just given for its nulls.
func (o *Observation) AsRead() cty.Value {
	if o.Current.Exists() && o.reread.Exists() {
		return o.reread.Value
	}
	return o.Current.Value
}

// ReadState has the provider read any state of the instance's type.
func (o *Observation) ReadState(ctx context.Context, s lifecycle.State) (lifecycle.State, error) {
	return ask(ctx, o, "reading the resource", func(ctx context.Context) (lifecycle.State, error) {
		return o.Resource.Read(o.WithWarnings(ctx), s)
	})
}

// findCreated looks by name for the result of a create whose outcome was never saved.
func findCreated(ctx context.Context, o *Observation) (found lifecycle.State, fit lifecycle.Fit, err error) {
	if found, err = importByName(ctx, o); err != nil || !found.Exists() {
		return found, fit, err
	}
	if o.InputsErr != nil {
		return found, fit, o.InputsErr
	}
	if found, err = completeImport(ctx, o, found); err == nil {
		fit, err = o.Fit(ctx, found)
	}
	return found, fit, err
}

// Fit compares a resource that graft may not have created with the spec.
func (o *Observation) Fit(ctx context.Context, found lifecycle.State) (lifecycle.Fit, error) {
	return ask(ctx, o, "comparing the resource with the spec", func(ctx context.Context) (lifecycle.Fit, error) {
		config := o.IgnoreChanges.Config(o.Kind.Schema, o.Inputs.Config, found.Value)
		if o.Object.IsInstance() && o.ExternalName != "" {
			config = withKnownValues(config, found.Value)
		}
		return o.Resource.Fit(ctx, found, config)
	})
}

// withKnownValues takes from a resource the attributes that its configuration leaves unknown. A module's instance has to
// be adopted before the changes that would make them known, as it may have to be destroyed for those.
func withKnownValues(config, resource cty.Value) cty.Value {
	values := config.AsValueMap()
	for name, v := range values {
		if !v.IsWhollyKnown() {
			values[name] = resource.GetAttr(name)
		}
	}
	return cty.ObjectVal(values)
}

// Locate returns an error unless the provider finds the resource that another record would stand for: its state, or
// else what the instance names. It also returns the hash of the configuration that it has used. It needs no Connect.
func (w *Observer) Locate(ctx context.Context, o *Observation, r record.Record) (configHash string, err error) {
	return w.withRecord(ctx, o, r, func(look *Observation) (err error) {
		var found lifecycle.State
		if r.State != nil {
			found, err = look.ReadState(ctx, look.Current)
		} else {
			found, err = importByName(ctx, look)
		}
		if err == nil && !found.Exists() {
			return errors.New("the provider finds no such resource")
		}
		return err
	})
}

// withRecord calls use with a connected copy of the observation, which has that record.
func (w *Observer) withRecord(
	ctx context.Context, o *Observation, r record.Record, use func(*Observation) error,
) (configHash string, err error) {
	look := *o
	WithoutScheduler(o.Turn, func(turn Turn) {
		look.Record, look.Turn = r, turn
		if err = w.ConnectWithoutInputs(ctx, &look); err == nil {
			err = use(&look)
		}
	})
	return look.ConfigHash, err
}
