package reconcile

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	eventrecord "k8s.io/client-go/tools/record"

	"github.com/graft-k8s/graft/internal/controller/apply"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/metrics"
	"github.com/graft-k8s/graft/internal/controller/modules"
	"github.com/graft-k8s/graft/internal/controller/object"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/schedule"
	"github.com/graft-k8s/graft/internal/controller/shard"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// Controller reconciles the kinds of one provider that it is told to watch. It is for the leader only.
type Controller struct {
	Options
	cluster   *cluster.Cluster
	settings  decide.Settings
	scheduler *schedule.Scheduler[memory]
	member    *shard.Member
	observer  *observe.Observer
	applier   *apply.Applier
	objects   *object.Shared
	triggers  triggers
	watches   watches
	running   sync.WaitGroup
	// modules is nil unless the API is a module's.
	modules *modules.Runner

	departures departures
}

// New returns a controller that watches no kind yet. The cluster may serve other providers too.
func New(shared *cluster.Cluster, o Options) *Controller {
	o = o.withDefaults()
	c := &Controller{
		Options:  o,
		cluster:  shared,
		settings: o.settings(shared),
		scheduler: schedule.New[memory](schedule.Limits{
			Workers: o.Workers, Applies: o.MaxApplies, Processes: o.Pool.MaxProcesses(),
		}),
		member: &shard.Member{
			Shard: o.Shard, Provider: o.API.Name, Group: o.API.Group(), Leases: shared.Leases, Grace: o.ShutdownGrace,
		},
		observer: o.observer(shared),
		objects:  o.objects(shared),
		modules:  o.runner(shared),
	}
	c.scheduler.Gate = o.Gate
	configs, holdConfig := configControllers{}, holdNothing
	if c.modules == nil {
		configs = newConfigControllers(c.observer, o.Log)
		configs.protector.Shard, configs.protector.LostUsers = o.Shard.Name, c.configsOfLostRecords
		holdConfig = configs.protector.Hold
	}
	c.applier = &apply.Applier{
		Observer: c.observer, Records: shared.Records, HoldConfig: holdConfig, Log: o.Log, Provider: o.API.Name,
	}
	c.triggers = triggers{
		cluster: shared, scheduler: c.scheduler, configs: configs,
		resolver: c.observer.Resolver, trust: c.observer.Trust,
	}
	metrics.Register()
	return c
}

// Start reconciles until ctx ends, and returns once the applies in flight have ended and their outcomes are saved.
func (c *Controller) Start(ctx context.Context) error {
	c.running.Add(1)
	defer c.running.Done()
	for _, applier := range c.appliers() {
		applier.Accepting = ctx
	}

	// Work outlives ctx: cancelling an apply, or the write after it, can lose a resource.
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	broadcaster := eventrecord.NewBroadcaster(eventrecord.WithContext(work))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: c.cluster.Core.Events("")})
	c.objects.Events = broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "graft-" + c.API.Name})

	if !c.startWatching(ctx) {
		return nil
	}
	if c.PredecessorEnds != nil {
		// The clock may have been set back since the Lease was taken over.
		c.settings.PredecessorEnds = time.Now().Add(min(time.Until(c.PredecessorEnds()), c.ShutdownGrace))
	} else if c.member.Alive(ctx, c.Shard.Name) {
		// Only where leaders are elected can another outlive this one's start.
		c.settings.PredecessorEnds = time.Now().Add(c.ShutdownGrace)
	}
	c.triggers.configs.start(ctx)
	defer metrics.CountLoad(c.API.Name, &metrics.Load{Scheduler: c.scheduler.Stats, Pool: c.Pool.Stats})()
	c.observer.Waiting = func(ref record.Ref, limit plugin.Limit) { c.tellPoolWait(ctx, ref, limit) }
	go c.scheduler.ReportWaits(ctx, func(w schedule.Wait) bool { return c.tellWait(ctx, w) })
	c.Log.Info("reconciling", "provider", c.API.Name, "records", c.cluster.Namespace)
	c.scheduler.Run(ctx, func(t *turn) schedule.Result { return c.takeTurn(work, t) })
	c.drain(work, abandon)
	return nil
}

// Wait returns once Start has. A manager that loses its lease does not wait for its runnables.
func (c *Controller) Wait() { c.running.Wait() }

// startWatching returns false if ctx ends before the records and Secrets are in.
func (c *Controller) startWatching(ctx context.Context) bool {
	c.triggers.watchConfigs(ctx)
	if c.cluster.Watch(ctx) != nil {
		return false
	}
	c.triggers.listen(ctx)
	c.followProviders(ctx)
	c.watches.start(ctx, c.cluster)
	needsTurn := func(s record.Summary) bool {
		return s.Unprotected || s.NeedsPutBack || s.Standing == record.SetAside || s.Finished || s.OnlyProposes || s.Vanished
	}
	for _, e := range c.cluster.Records.SelectCached(needsTurn) {
		c.triggers.queueRecord(e)
		if e.Record.Phase == record.Finished || e.Record.OnlyProposes() || e.Record.Vanished != nil {
			c.scheduler.Add(schedule.ObjectKey(e.Record.Object), schedule.Routine)
		}
	}
	return true
}

// stopMargin is the end of the shutdown grace that is kept for stopping providers and saving what they return.
const stopMargin = 5 * time.Second

func (c *Controller) drain(work context.Context, abandon func()) {
	c.Log.Info("stopping: letting applies finish", "grace", c.ShutdownGrace)
	stop := time.AfterFunc(c.ShutdownGrace-min(stopMargin, c.ShutdownGrace/2), func() {
		c.Log.Info("stopping: telling the provider to stop the applies that are still running")
		for _, applier := range c.appliers() {
			applier.Stopped.Store(true)
		}
		c.Pool.Stop(work)
		for _, p := range c.Providers {
			go p.Pool.Stop(work)
		}
	})
	defer stop.Stop()
	giveUp := time.AfterFunc(c.ShutdownGrace, func() {
		c.Log.Info("stopping: --shutdown-grace is over; objects with a create in flight will report " +
			"CreateUnconfirmed, and known outcomes are still saved")
		abandon()
	})
	defer giveUp.Stop()
	c.scheduler.Wait()
}
