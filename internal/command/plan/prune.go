package plan

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/reconcile"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/graph"
)

// addPruned adds the objects that the selector matches and the manifests lack. It lists only the kinds that have
// records, as deleting an object of any other changes no resource.
func (in *input) addPruned(ctx context.Context, c *cluster.Cluster, apis []*kind.API, selector labels.Selector) error {
	summaries, err := c.Records.Summaries(ctx)
	if err != nil {
		return err
	}
	recorded := sets.New[string]()
	for _, s := range summaries {
		recorded.Insert(s.TerraformName)
	}
	var pruned []*object
	for _, api := range apis {
		for _, k := range api.Kinds {
			if !recorded.Has(k.TerraformName) {
				continue
			}
			all, err := c.Objects(k).List(ctx, "")
			if err != nil {
				return fmt.Errorf("listing %s.%s for --prune: %w", k.Plural, k.Group, err)
			}
			for _, stored := range all {
				ref := inputs.ObjectRef(k, mirror.Key(stored))
				if in.byRef[ref] == nil && selector.Matches(labels.Set(stored.Labels)) {
					pruned = append(pruned, &object{ref: ref, api: api, kind: k, stored: stored, pruned: true})
				}
			}
		}
	}
	slices.SortFunc(pruned, compareObjects)
	for _, obj := range pruned {
		in.index(obj)
	}
	in.objects = append(in.objects, pruned...)
	return nil
}

// previewDeletions comes after all other previews, which say who would still depend on each pruned object.
func (p *planner) previewDeletions(ctx context.Context, in *input) {
	for _, obj := range in.objects {
		if !obj.pruned {
			continue
		}
		around := reconcile.Surroundings{Leaves: func(ref record.Ref) bool { return in.byRef[ref].leaves(in, obj) }}
		if around.Successors, obj.err = p.successorsOf(ctx, in, obj); obj.err == nil {
			obj.deletion, obj.err = p.previewers[obj.api].PreviewDeletion(ctx, obj.kind, obj.stored, around)
		}
	}
}

// successorsOf returns the objects whose spec.movedFrom would name this one, in the manifests or outside.
func (p *planner) successorsOf(ctx context.Context, in *input, obj *object) (refs []record.Ref, err error) {
	all := tracked.List{Group: obj.ref.Group, Kind: obj.ref.Kind, Namespace: obj.ref.Namespace}
	byFormerName, err := p.successors.get(all, func() (map[string][]record.Ref, error) {
		objects, err := overlay{p.liveSource, in}.Objects(ctx, obj.kind, obj.ref.Namespace)
		found := map[string][]record.Ref{}
		for _, other := range objects {
			if from := other.Spec.MovedFrom; from != "" && other.DeletionTimestamp == nil {
				found[from] = append(found[from], obj.ref.Named(other.Name))
			}
		}
		return found, err
	})
	return record.SortRefs(byFormerName[obj.ref.Name]), err
}

// leaves says whether a dependant, which is nil if the plan does not have it, would no longer depend on the referent.
func (o *object) leaves(in *input, referent *object) bool {
	if o == nil || o.pruned || o.preview == nil {
		return o != nil && o.pruned
	}
	referents := func(ref record.Ref) []record.Ref {
		if obj := in.byRef[ref]; obj != nil && obj.preview != nil {
			return obj.preview.DependsOn
		}
		return nil
	}
	return graph.Path(referents, o.ref, referent.ref) == nil
}

// asPruned returns the object as it is once it has been deleted.
func asPruned(obj *managed.Object) *managed.Object {
	deleted := *obj
	deleted.DeletionTimestamp = new(metav1.Now())
	return &deleted
}
