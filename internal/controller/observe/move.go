package observe

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
)

// Predecessor is the object whose record an instance would take over.
type Predecessor struct {
	record.Ref
	Exists bool
	// Stored is its record, or nil.
	Stored *record.Entry
	// Successor is the object that has taken that record over, if any.
	Successor record.Ref
}

// FindPredecessor asks the API server, as a resource would be created if there seemed to be none.
func (w *Observer) FindPredecessor(ctx context.Context, o *Observation, ref record.Ref) (p Predecessor, err error) {
	p.Ref = ref
	o.Turn.Track(tracked.Object(ref))
	// The object comes first: once that is gone, it does nothing more to its record.
	if ref.Namespace == o.Object.Namespace {
		if p.Exists, err = o.Renames.Exists(ctx, ref.Name); err != nil {
			return p, err
		}
	}
	if p.Stored, err = w.Cluster.Records.Fetch(ctx, ref.RecordName()); p.Stored != nil {
		p.Successor = p.Stored.Record.MovedTo
	} else if present := w.Cluster.Records.Present(ref); present != ref && !p.Exists {
		p.Successor = present
	}
	return p, err
}

// Successor is an object that asks for an instance's record.
type Successor struct {
	record.Ref
	// Stored is its own record, or nil.
	Stored *record.Entry
}

// FindSuccessors returns them in a stable order.
func (w *Observer) FindSuccessors(o *Observation) (all []Successor) {
	for _, name := range o.Renames.Successors() {
		ref := o.Object.Named(name)
		o.Turn.Track(tracked.Object(ref))
		all = append(all, Successor{ref, w.Cluster.Records.Cached(ref.RecordName())})
	}
	return all
}

// AssumeMoved is for a preview. It goes on as if the instance had taken the record over.
func (w *Observer) AssumeMoved(ctx context.Context, o *Observation, source record.Record) (err error) {
	o.Stored, o.Shown, o.Returned = &record.Entry{Record: record.BeginMove(source, o.Record.Subject)}, cty.NilVal, nil
	if w.begin(o); o.Released() {
		o.NamespaceUID, err = w.NamespaceUID(ctx, o)
	}
	return err
}

// withPresentNames brings up to date what a record says of renamed objects.
func (w *Observer) withPresentNames(o *Observation, r record.Record) record.Record {
	for _, name := range r.FormerNames {
		former := o.Object.Named(name)
		o.Turn.Track(tracked.Object(former))
		if e := w.Cluster.Records.Cached(former.RecordName()); e != nil && e.Record.Active() && !r.Moving {
			r = record.DropFormerName(r, name)
		}
	}
	return record.FollowMoves(r, w.Cluster.Records.Present)
}
