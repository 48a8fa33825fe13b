package plan

import (
	"cmp"
	"slices"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/graph"
)

// addDependants adds the objects outside the manifests that depend on one inside, directly or through others.
func (in *input) addDependants(records *record.Store, apis []*kind.API) {
	dependantsOf := func(referent *object) (outside []*object) {
		for _, ref := range referent.recordedDependants(records) {
			dependant := in.byRef[ref]
			if dependant == nil {
				dependant = in.indexDependant(&records.Cached(ref.RecordName()).Record, apis)
			}
			if dependant != nil && !dependant.inManifests() && !dependant.pruned && !dependant.listed {
				dependant.follows = append(dependant.follows, referent)
				dependant.awaited = dependant.follows
				outside = append(outside, dependant)
			}
		}
		return outside
	}
	dependants := graph.Reachable(dependantsOf, in.objects...)
	slices.SortFunc(dependants, compareObjects)
	in.objects = append(in.objects, dependants...)
}

func compareObjects(a, b *object) int {
	return cmp.Or(cmp.Compare(a.ref.String(), b.ref.String()), cmp.Compare(a.ref.Group, b.ref.Group))
}

// indexDependant returns nil for an object of a kind that the plan's providers do not serve.
func (in *input) indexDependant(r *record.Record, apis []*kind.API) *object {
	for _, api := range apis {
		if k := api.Lookup(r.TerraformName, r.Object.Namespace != ""); k != nil && k.Group == r.Object.Group {
			obj := &object{ref: r.Object, api: api, kind: k}
			in.index(obj)
			return obj
		}
	}
	return nil
}

// referentChanges says whether something that a dependant outside the manifests follows would offer it other values, or take
// it along.
func (o *object) referentChanges() bool {
	return slices.ContainsFunc(o.follows, func(referent *object) bool { return referent.planned && referent.reachesDependants() })
}
