package reconcile

import (
	"cmp"
	"time"

	"github.com/go-logr/logr"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/object"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/schedule"
	"github.com/graft-k8s/graft/internal/controller/shard"
	"github.com/graft-k8s/graft/internal/controller/trust"
	"github.com/graft-k8s/graft/internal/terraform/builtin"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// The defaults of Options.
const (
	DefaultPoll          = 10 * time.Minute
	DefaultCreationGrace = 30 * time.Second
	DefaultShutdownGrace = 25 * time.Second

	DefaultWorkers    = 32
	DefaultMaxApplies = 256
	// DefaultParallelism is Terraform's.
	DefaultParallelism = 10
)

// Options configure a Controller or a Previewer. The first four are required.
type Options struct {
	API      *kind.API
	Pool     plugin.Leaser
	Provider record.Provider
	Resolver *inputs.Resolver
	// Providers are for a module's API, which has no Pool and no Provider. They are by their sources, and each needs only
	// those four fields.
	Providers map[string]Options

	Shard shard.Shard
	Log   logr.Logger
	// PredecessorEnds, if set, says at Start until when a former leader may still be applying.
	PredecessorEnds func() time.Time
	// Gate is the scheduler's. Only the simulation sets it.
	Gate schedule.Gate

	// Poll is how often a resource is checked for drift.
	Poll time.Duration
	// CreationGrace is how long reads must miss a resource before graft believes that it is gone.
	CreationGrace time.Duration
	// ShutdownGrace is how long applies may run on once the controller has been told to stop.
	ShutdownGrace time.Duration
	// Workers bounds the reconciles that are not waiting for a slow provider.
	Workers int
	// MaxApplies bounds the creates, updates and destroys in flight.
	MaxApplies int
	// Parallelism bounds the resources of one module's object that are worked on at once.
	Parallelism int
}

func (o Options) withDefaults() Options {
	o.Poll = cmp.Or(o.Poll, DefaultPoll)
	o.CreationGrace = cmp.Or(o.CreationGrace, DefaultCreationGrace)
	o.ShutdownGrace = cmp.Or(o.ShutdownGrace, DefaultShutdownGrace)
	o.Workers = cmp.Or(o.Workers, DefaultWorkers)
	o.MaxApplies = cmp.Or(o.MaxApplies, DefaultMaxApplies)
	o.Parallelism = cmp.Or(o.Parallelism, DefaultParallelism)
	if o.API.Module() != nil {
		o.Pool = builtin.Pool{}
	}
	return o
}

func (o Options) observer(shared *cluster.Cluster) *observe.Observer {
	return &observe.Observer{
		Cluster: shared, Resolver: o.Resolver, Pool: o.Pool, Provider: o.Provider, Trust: trust.NewStore(shared),
	}
}

func (o Options) settings(shared *cluster.Cluster) decide.Settings {
	return decide.Settings{Namespace: shared.Namespace, CreationGrace: o.CreationGrace, ShutdownGrace: o.ShutdownGrace}
}

func (o Options) objects(shared *cluster.Cluster) *object.Shared {
	return &object.Shared{Cluster: shared, Resolver: o.Resolver, Log: o.Log, Shard: o.Shard.Name}
}
