package plan

import (
	"context"
	"slices"

	"github.com/graft-k8s/graft/internal/controller/record"
)

func (o *object) address() record.Address {
	return record.Address{TerraformName: o.kind.TerraformName, Namespace: o.ref.Namespace, Name: o.ref.Name}
}

// recordedDependants includes those of the object that this one would take over from.
func (o *object) recordedDependants(records *record.Store) []record.Ref {
	dependants := records.Dependants(o.ref)
	if o.inManifests() && o.manifest.Spec.MovedFrom != "" {
		dependants = append(dependants, records.Dependants(o.ref.Named(o.manifest.Spec.MovedFrom))...)
	}
	return dependants
}

// moves says whether the object is known to take another's resource over.
func (o *object) moves() bool { return o.planned && o.preview != nil && o.preview.MovedFrom != "" }

// PresentName implements inputs.Renames.
func (t *liveSource) PresentName(ctx context.Context, a record.Address) string {
	return t.live.PresentName(ctx, a)
}

// PresentName implements inputs.Renames.
func (o overlay) PresentName(ctx context.Context, a record.Address) string {
	a.Name = o.liveSource.PresentName(ctx, a)
	for _, successor := range o.in.successors[a] {
		if awaits(ctx, successor) || successor.moves() {
			return successor.ref.Name
		}
	}
	return a.Name
}

// movedTo returns the name of the object of the manifests that would take this one's resource over, or "".
func (in *input) movedTo(obj *object) string {
	if i := slices.IndexFunc(in.successors[obj.address()], (*object).moves); i >= 0 {
		return in.successors[obj.address()][i].ref.Name
	}
	return ""
}
