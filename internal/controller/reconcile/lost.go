package reconcile

import (
	"maps"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
)

func markedLost(obj *managed.Object) bool { return obj != nil && obj.Status.Is(managed.TypeRecordLost) }

// configsOfLostRecords implements protect.Protector.LostUsers.
func (c *Controller) configsOfLostRecords() (configs sets.Set[record.Ref], complete bool) {
	c.watches.mu.Lock()
	watches := slices.Collect(maps.Values(c.watches.byKind))
	c.watches.mu.Unlock()
	configs, complete = sets.New[record.Ref](), true
	for _, w := range watches {
		complete = complete && w.client.HasSynced()
		for _, obj := range w.client.All() {
			if !c.lacksRecord(w, obj) {
				continue
			}
			if config, err := c.observer.Resolver.ConfigOf(w.kind, obj); err == nil {
				configs.Insert(config)
			}
		}
	}
	return configs, complete
}

// lacksRecord does not wait for the object's next turn, by when a configuration that is being deleted could be gone.
func (c *Controller) lacksRecord(w *watch, obj *managed.Object) bool {
	switch {
	case obj.DeletionTimestamp != nil && !meta.FinalizerExists(obj, managed.Finalizer):
		return false
	case markedLost(obj):
		return true
	}
	return obj.Annotations[managed.AnnotationCreated] != "" &&
		c.cluster.Records.Summary(inputs.ObjectRef(w.kind, mirror.Key(obj)).RecordName()).Format == 0
}
