package plan

import (
	"context"
	"slices"

	"github.com/graft-k8s/graft/internal/graph"
	"github.com/graft-k8s/graft/internal/parallel"
	"github.com/graft-k8s/graft/internal/progress"
)

// previewAll works in rounds, as an object's references are known only once it has been tried: one
// that asked for an object not yet planned is tried again after it.
func previewAll(ctx context.Context, objects []*object, preview func(context.Context, *object)) error {
	task := progress.Start(ctx, "planning", len(objects))
	defer task.Done()
	for pending := slices.Clone(objects); len(pending) > 0; {
		round := slices.DeleteFunc(slices.Clone(pending), (*object).waits)
		if len(round) == 0 {
			// Every object waits, so the first component is a cycle that waits for nothing else.
			round = graph.Sort((*object).unplannedReferents, pending...)[0][:1]
			round[0].breaksCycle = true
		}
		err := parallel.Each(ctx, round, func(obj *object) error {
			obj.awaited = nil
			preview(context.WithValue(ctx, planningKey{}, obj), obj)
			if len(obj.awaited) == 0 {
				task.Add(1)
			}
			return nil
		}, parallel.Workers(parallelism))
		if err != nil {
			return err
		}
		for _, obj := range round {
			obj.planned = len(obj.awaited) == 0
		}
		pending = slices.DeleteFunc(pending, func(obj *object) bool { return obj.planned })
	}
	return nil
}

func (o *object) waits() bool {
	return slices.ContainsFunc(o.awaited, func(referent *object) bool { return !referent.planned })
}

func (o *object) unplannedReferents() []*object {
	return slices.DeleteFunc(slices.Clone(o.awaited), func(referent *object) bool { return referent.planned })
}
