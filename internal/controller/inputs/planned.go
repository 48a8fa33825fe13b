package inputs

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Planned holds, for some referents, the values to read in place of their present ones.
type Planned map[record.Ref]*record.Planned

// asPlanned gives a referent its planned values, if it has any. k is nil for a type that another process serves.
func (r *reader) asPlanned(k *kind.Kind, f *Referent) error {
	p := r.planned[f.Ref]
	if p == nil || p.Value == nil {
		return nil
	}
	t, hidden := cty.NilType, slices.Concat(p.Shape.Sensitive, p.Hidden)
	if k != nil {
		t, hidden = k.Schema.Block.Type(), p.Hidden
	}
	value, err := p.Decode(t)
	*f = Referent{
		Ref: f.Ref, State: value, ExternalName: p.ExternalName, Hidden: hidden, Deleted: f.Deleted, Pending: true,
		Outputs: record.Outputs{Declared: f.Outputs.Declared},
	}
	return err
}

// plannedConnection returns what the connection Secret of an object is to hold, or cty.NilVal if it is to be read as it is.
func (r *reader) plannedConnection(writer record.Ref) (cty.Value, error) {
	if p := r.planned[writer]; p != nil {
		return p.DecodeConnection()
	}
	return cty.NilVal, nil
}

// see notes the version of an input.
func (r *reader) see(input record.Ref, version string) {
	r.seen = append(r.seen, record.Seen{Input: input, Version: version})
}

// seenInputs returns what see has noted, in a stable order and each once.
func (r *reader) seenInputs() []record.Seen {
	seen := slices.Clone(r.seen)
	slices.SortStableFunc(seen, func(a, b record.Seen) int { return record.CompareRefs(a.Input, b.Input) })
	return slices.CompactFunc(seen, func(a, b record.Seen) bool { return a.Input == b.Input })
}
