package reconcile

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/metrics"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// watch is one kind that is being reconciled.
type watch struct {
	kind   *kind.Kind
	client *managed.Client[managed.Spec]
	cancel context.CancelFunc
}

// watches are the kinds that a controller reconciles. The zero value has none.
type watches struct {
	mu sync.Mutex
	// ctx is set once kinds can be started.
	ctx    context.Context
	byKind map[schema.GroupKind]*watch
}

func groupKind(k *kind.Kind) schema.GroupKind { return schema.GroupKind{Group: k.Group, Kind: k.Kind} }

func (ws *watches) of(ref record.Ref) *watch {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return ws.byKind[schema.GroupKind{Group: ref.Group, Kind: ref.Kind}]
}

// Watch reconciles a kind from now on, or from Start. A kind that is watched already is left alone.
func (c *Controller) Watch(k *kind.Kind) {
	ws := &c.watches
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.byKind[groupKind(k)] != nil {
		return
	}
	if ws.byKind == nil {
		ws.byKind = map[schema.GroupKind]*watch{}
	}
	w := &watch{kind: k, client: c.cluster.NewObjects(k), cancel: func() {}}
	w.client.OnChange = func(before, after *managed.Object) { c.triggers.objectChanged(w, before, after) }
	w.client.OnDelete(func(last *managed.Object) { c.objectDeleted(w, last) })
	// Whoever reads an ephemeral resource opens it, and needs its spec for that.
	if k.Mode != tfschema.Ephemeral {
		w.client.Foreign = c.member.Foreign
	}
	ws.byKind[groupKind(k)] = w
	if ws.ctx != nil {
		w.start(ws.ctx, c.cluster)
	}
}

// Unwatch stops reconciling a kind. Applies in flight finish.
func (c *Controller) Unwatch(k *kind.Kind) {
	ws := &c.watches
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w := ws.byKind[groupKind(k)]; w != nil {
		w.cancel()
		delete(ws.byKind, groupKind(k))
		c.cluster.UseObjects(k, nil)
	}
}

func (ws *watches) start(ctx context.Context, shared *cluster.Cluster) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.ctx = ctx
	for _, w := range ws.byKind {
		w.start(ctx, shared)
	}
}

func (w *watch) start(ctx context.Context, shared *cluster.Cluster) {
	ctx, w.cancel = context.WithCancel(ctx)
	shared.UseObjects(w.kind, w.client)
	go func() {
		defer metrics.CountObjects(w.kind, w.client)()
		w.client.Run(ctx)
	}()
}
