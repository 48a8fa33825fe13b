package reconcile

import (
	"cmp"
	"context"

	"github.com/go-logr/logr"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/configstatus"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/protect"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tenancy"
	"github.com/graft-k8s/graft/internal/controller/tracked"
)

// configControllers look after a provider's configurations, beside the reconciles of its objects.
// A module has none, and its controller has the zero value.
type configControllers struct {
	protector *protect.Protector
	status    *configstatus.Reconciler
	// migration is nil where only cluster-scoped kinds are served.
	migration *tenancy.Migration
	log       logr.Logger
}

func newConfigControllers(w *observe.Observer, log logr.Logger) configControllers {
	controllers := configControllers{
		protector: protect.New(w.Cluster, w.Resolver, log),
		status:    configstatus.New(w.Cluster, w.Resolver, w.Pool, log),
		log:       log,
	}
	for _, k := range w.Resolver.API.Configs {
		if k.Shared() {
			controllers.migration = tenancy.NewMigration(w.Cluster, k, log)
		}
	}
	return controllers
}

// start needs the records to be in, and must come before the first reconcile.
func (c configControllers) start(ctx context.Context) {
	if c.status == nil {
		return
	}
	if c.migration != nil {
		if err := c.migration.Begin(ctx); err != nil {
			c.log.Error(err, "objects whose configuration has no spec.namespaces wait until this succeeds")
		}
		go c.migration.Run(ctx)
	}
	go c.protector.Run(ctx)
	go c.status.Run(ctx)
}

func (c configControllers) configChanged(k *kind.ConfigKind, ref record.Ref, after *managed.Config) {
	c.protector.Request()
	c.status.Request()
	if k.Shared() {
		c.migration.ConfigChanged(ref, after)
	}
}

func (c configControllers) inputChanged(input tracked.Input) {
	if c.status != nil {
		c.status.InputChanged(input)
	}
}

func (c configControllers) recordChanged(old, now *record.Record, users func(record.Ref) int) {
	if c.status == nil {
		return
	}
	c.status.InputChanged(tracked.Object(cmp.Or(now.Object, old.Object)))
	if old.Active() == now.Active() && old.Config == now.Config {
		return
	}
	c.status.Request()
	// A first user may be another shard's, whose finalizers this one has taken off before its watch showed the record.
	if old.Active() || users(now.Config) == 1 {
		c.protector.Request()
	}
}
