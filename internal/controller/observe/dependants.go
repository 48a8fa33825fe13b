package observe

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/graph"
)

// Dependants are the managed resources that depend on an object's, directly or through objects that only read.
type Dependants struct {
	// Objects are sorted.
	Objects []record.Ref
	// Deadlocked is set where they all wait to be deleted, and the object depends on each of them in turn.
	Deadlocked bool
}

// FindDependants looks them up in the records of all providers.
func (w *Observer) FindDependants(o *Observation) (found Dependants) {
	g := w.graph(o)
	for _, ref := range graph.ReachableUntil(g.dependantsOf, g.manages, o.Object) {
		if g.manages(ref) {
			found.Objects = append(found.Objects, ref)
		}
	}
	slices.SortFunc(found.Objects, func(a, b record.Ref) int {
		return cmp.Or(strings.Compare(a.Kind, b.Kind), strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	if len(found.Objects) > 0 && len(o.Record.DependsOn) > 0 {
		found.Deadlocked = g.deadlocked(o.Object, found.Objects)
	}
	return found
}

// FindLeaving returns one of the referents, or of those that they only read, whose resource is being destroyed or
// whose object is being deleted. It returns the zero Ref if there is none.
func (w *Observer) FindLeaving(o *Observation, referents []record.Ref) record.Ref {
	g := w.graph(o)
	edges := func(ref record.Ref) []record.Ref {
		if ref == o.Object {
			return referents
		}
		return g.referentsOf(ref)
	}
	for _, ref := range graph.ReachableUntil(edges, g.manages, o.Object) {
		r := g.recordOf(ref)
		destroying := r.Phase == record.Deleting || r.Phase == record.Replacing || r.Phase == record.Finished
		destroying = destroying || r.Change.Is(record.Clearing) && r.Change.Action == managed.PlanDestroyThenCreate &&
			r.Change.Resource == r.ResourceUID
		if destroying || r.WaitingForDependants || w.Cluster.BeingDeleted(ref) {
			return ref
		}
	}
	return record.Ref{}
}

// ConfiguresOthers says whether the provider configuration of another's resource takes a value from the object.
func (w *Observer) ConfiguresOthers(o *Observation) bool {
	return slices.ContainsFunc(w.Cluster.Records.Dependants(o.Object), func(dependant record.Ref) bool {
		e := w.Cluster.Records.CachedOrCopy(dependant.RecordName())
		return e != nil && slices.Contains(e.Record.ConfigReads, o.Object)
	})
}

// NeededWhole says whether another object names a module's object in spec.dependsOn, and not only reads its outputs.
func (w *Observer) NeededWhole(o *Observation) bool {
	g := w.graph(o)
	return slices.ContainsFunc(g.answering(o.Object), func(dependant record.Ref) bool {
		return slices.Contains(record.FollowMoves(*g.recordOf(dependant), g.store.Present).WholeModules, o.Object)
	})
}

func (g recordGraph) deadlocked(ref record.Ref, dependants []record.Ref) bool {
	referents := sets.New(graph.Reachable(g.referentsOf, ref)...)
	return referents.HasAny(dependants...) && !slices.ContainsFunc(graph.Reachable(g.dependantsOf, ref), func(d record.Ref) bool {
		return g.manages(d) && (!g.recordOf(d).WaitingForDependants || !referents.Has(d))
	})
}

// FindUnreadable names the records that cannot be read, and that might depend on the instance.
func (w *Observer) FindUnreadable(o *Observation) []string {
	names := w.Cluster.Records.MightDependOn(o.Object)
	for _, name := range names {
		o.Turn.Track(tracked.UnreadableRecord(name))
	}
	return names
}
