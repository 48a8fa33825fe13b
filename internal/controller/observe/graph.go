package observe

import (
	"cmp"
	"slices"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/graph"
)

// recordGraph has the objects with a record as its nodes.
type recordGraph struct {
	store *record.Store
	o     *Observation
	// entries holds each record as it was first met, so that all answers are about one graph.
	entries map[record.Ref]*record.Entry
}

func (w *Observer) graph(o *Observation) recordGraph {
	return recordGraph{w.Cluster.Records, o, map[record.Ref]*record.Entry{}}
}

// recordOf returns an empty record for an object that has none.
func (g recordGraph) recordOf(ref record.Ref) *record.Record {
	if g.entries[ref] == nil {
		g.entries[ref] = cmp.Or(g.store.CachedOrCopy(ref.RecordName()), &record.Entry{})
	}
	return &g.entries[ref].Record
}

// await has the instance reconciled again when an object, whose record has been read already, gets further.
func (g recordGraph) await(ref record.Ref) {
	g.o.Turn.Track(tracked.Progress(ref))
	if e := g.entries[ref]; g.store.Version(cmp.Or(e.Name, ref.RecordName())) != e.Version() {
		g.o.Overtaken = true
	}
}

// awaitSome is await for the first few objects, which it puts in an order that is unrelated to that of their
// reconciles. So a wait for thousands of objects takes only a few reconciles of its own.
func (g recordGraph) awaitSome(refs []record.Ref, n int) {
	slices.SortFunc(refs, func(a, b record.Ref) int { return cmp.Compare(g.entries[a].Name, g.entries[b].Name) })
	for _, ref := range refs[:min(len(refs), n)] {
		g.await(ref)
	}
}

func (g recordGraph) manages(ref record.Ref) bool { return g.recordOf(ref).Manages() }

func (g recordGraph) active(refs []record.Ref) []record.Ref {
	return slices.DeleteFunc(slices.Clone(refs), func(ref record.Ref) bool { return !g.recordOf(ref).Active() })
}

func (g recordGraph) dependantsOf(ref record.Ref) []record.Ref {
	g.o.Turn.Track(tracked.Dependants(ref))
	return g.active(g.store.Dependants(ref))
}

func (g recordGraph) referentsOf(ref record.Ref) []record.Ref {
	return g.active(record.FollowMoves(*g.recordOf(ref), g.store.Present).DependsOn)
}

// FindRing returns the objects that the instance depends on, however indirectly, and that depend on it in turn.
func (w *Observer) FindRing(o *Observation) []record.Ref {
	store := w.Cluster.Records
	if len(o.Record.DependsOn) == 0 || store.CountDependants(o.Object) == 0 {
		return nil
	}
	// The index has all edges, so that no record needs to be decoded.
	referents := map[record.Ref][]record.Ref{}
	graph.Reachable(func(ref record.Ref) []record.Ref {
		dependants := store.Dependants(ref)
		for _, dependant := range dependants {
			referents[dependant] = append(referents[dependant], ref)
		}
		return dependants
	}, o.Object)
	referents[o.Object] = slices.DeleteFunc(slices.Clone(o.Record.DependsOn), func(ref record.Ref) bool {
		return referents[ref] == nil
	})
	return record.SortRefs(graph.Reachable(func(ref record.Ref) []record.Ref { return referents[ref] }, o.Object))
}

// HasDependants says whether any record depends on the instance's.
func (w *Observer) HasDependants(o *Observation) bool {
	return w.Cluster.Records.CountDependants(o.Object) > 0
}

// DependantCreatesFirst says whether an object of the instance's namespace that depends on it, however indirectly,
// has the replacementPolicy CreateFirst, or a module's resource with create_before_destroy that does.
func (w *Observer) DependantCreatesFirst(o *Observation) bool {
	g := w.graph(o)
	within := func(ref record.Ref) []record.Ref {
		return slices.DeleteFunc(g.store.Dependants(ref), func(d record.Ref) bool { return d.Namespace != o.Object.Namespace })
	}
	dependants := graph.Reachable(within, o.Object)
	leadsHere := func(ref record.Ref) bool { return ref == o.Object || slices.Contains(dependants, ref) }
	return slices.ContainsFunc(dependants, func(d record.Ref) bool {
		r := g.recordOf(d)
		return r.CreatesFirst || r.Module != nil && slices.ContainsFunc(r.Module.CreatesFirstOn, leadsHere)
	})
}
