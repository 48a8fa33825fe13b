package reconcile

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/modules"
	"github.com/graft-k8s/graft/internal/controller/object"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Deletion is what deleting an object would lead to.
type Deletion struct {
	// Destroys is false where the resource would stay.
	Destroys bool
	// Held says why the controller would not carry the deletion out, or is empty.
	Held string
}

// Surroundings say what else would have happened by the time of a deletion.
type Surroundings struct {
	// Successors are the objects whose spec.movedFrom would name the object.
	Successors []record.Ref
	// Leaves says whether a dependant would no longer depend on the object.
	Leaves func(dependant record.Ref) bool
}

// PreviewDeletion goes by the object and the records. It does not ask the provider.
func (p *Previewer) PreviewDeletion(
	ctx context.Context, k *kind.Kind, stored *managed.Object, around Surroundings,
) (d Deletion, err error) {
	deleted := *stored
	deleted.DeletionTimestamp = new(metav1.Now())
	observe.WithoutScheduler(nil, func(turn observe.Turn) {
		var o *observe.Observation
		source := p.objects.Open(k, nil, &deleted, object.Memory{})
		if o, err = p.observer.Load(ctx, source.Instance(), observe.Memory{}, turn); err == nil {
			d = p.deletion(&decide.Situation{Observation: o, Settings: p.settings}, around)
		}
	})
	return d, err
}

func (p *Previewer) deletion(s *decide.Situation, around Surroundings) Deletion {
	var successors []observe.Successor
	for _, ref := range around.Successors {
		successors = append(successors, observe.Successor{Ref: ref, Stored: p.observer.Cluster.Records.Cached(ref.RecordName())})
	}
	to, blocked := s.ChooseSuccessor(successors)
	d := Deletion{Destroys: to == record.Ref{} && s.Manages() && s.Destroys()}
	held := cmp.Or(s.CheckPaused(), blocked)
	if held == nil && (d.Destroys || s.PreventDestroy) {
		dependants := p.observer.FindDependants(s.Observation)
		dependants.Objects = slices.DeleteFunc(dependants.Objects, around.Leaves)
		held = cmp.Or(s.CheckProtection(), s.CheckRecord(), s.CheckDependants(dependants), modules.CheckProtection(&s.Record))
	}
	if held != nil {
		d.Held = held.Error()
	} else if d.Destroys && s.NeedsApproval() {
		d.Held = decide.NeedsApproval
	}
	return d
}
