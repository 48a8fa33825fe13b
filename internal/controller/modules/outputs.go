package modules

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// save stores the list and the outputs in the object's record, if that has anything new.
// The caller holds the lock while instances are worked on.
func (r *run) save() error {
	o := r.own.Observation
	state := lifecycle.State{Value: r.stateWith(r.outputs, false)}
	stored, err := o.Encode(state)
	if err != nil {
		return err
	}
	shape, err := observe.ShapeOf(r.Kind, state)
	if err != nil {
		return err
	}
	o.Screen.HideEchoes(state.Value, r.public)
	r.list.Outputs.Awaited = r.stillAwaited()
	next := record.SetOutputs(record.SetModule(o.Record, r.list.stored()), stored, shape, r.complete, time.Now())
	o.Current, o.Record = state, record.SetRedaction(next, o.Screen.Hidden, nil)
	if o.Recorded() && o.Record.Same(&o.Stored.Record) {
		return nil
	}
	return r.write.Save(r.ctx, o.Record)
}

// stillAwaited returns the awaited outputs that the reconcile has found no value for either.
func (r *run) stillAwaited() (names []string) {
	for _, name := range r.list.Outputs.Awaited {
		if v, found := r.outputs[name]; !found || !storable(v).IsWhollyKnown() {
			names = append(names, name)
		}
	}
	return names
}

// isSaved says whether the stored record lists an entry.
func (r *run) isSaved(e *entry) bool {
	return r.own.Recorded() && r.own.Stored.Record.Module != nil &&
		slices.ContainsFunc(r.own.Stored.Record.Module.Instances, func(i record.ModuleInstance) bool { return i.Name == e.Name })
}

// stateWith returns the object's state with new outputs, and has the screen hide those that are marked. An output that is
// not known keeps its recorded value, unless unknown values are wanted.
func (r *run) stateWith(outputs map[string]cty.Value, unknowns bool) cty.Value {
	recorded, values := r.recordedOutputs(), r.Kind.Schema.Block.Empty().AsValueMap()
	for name := range values {
		v, found := outputs[name]
		if found && v.ContainsMarked() {
			r.own.Screen.Hide(name)
		}
		switch plain := storable(v); {
		case found && (unknowns || plain.IsWhollyKnown()):
			values[name] = plain
		case !recorded[name].IsNull() && (found || outputs == nil):
			values[name] = recorded[name]
		}
	}
	return cty.ObjectVal(values)
}

// storable returns an output without its marks. One that is ephemeral or missing is null.
func storable(v cty.Value) cty.Value {
	if v == cty.NilVal || v.HasMark(expression.Ephemeral) {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	v, _ = v.UnmarkDeep()
	return v
}

// recordedOutputs decodes the state without a schema, as another revision may have written it.
func (r *run) recordedOutputs() map[string]cty.Value {
	var stored map[string]json.RawMessage
	if state := r.own.Record.State; state == nil || json.Unmarshal(state.Attributes, &stored) != nil {
		return nil
	}
	outputs := make(map[string]cty.Value, len(stored))
	for name, text := range stored {
		if v, err := ctyjson.Unmarshal(text, cty.DynamicPseudoType); err == nil {
			outputs[name] = v
		}
	}
	return outputs
}
