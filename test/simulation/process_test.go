package simulation

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr/funcr"
	"k8s.io/apimachinery/pkg/labels"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/lease"
	"github.com/graft-k8s/graft/internal/controller/reconcile"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/schedule"
	"github.com/graft-k8s/graft/internal/controller/shard"
)

// These are shorter than graft's defaults, as each simulated second costs renewals of the leases.
const (
	poll          = 20 * time.Second
	creationGrace = 5 * time.Second
	shutdownGrace = 20 * time.Second
)

const (
	// home is graft's own namespace.
	home = "graft-system"
	// shardLabel says which shard selects an object.
	shardLabel = "shard"
)

var slots = [2]string{"a", "b"}

// process is one run of graft.
type process struct {
	world *world
	name  string
	// shard is empty for one of two replicas.
	shard   string
	release int
	// previews is set for `graft plan`.
	previews bool

	// life ends when the process is killed or has exited, and running when it is told to stop.
	life, running context.Context
	end, stop     context.CancelFunc
	killed        bool
	// leading counts the controllers that have not ended.
	leading atomic.Int32

	pool    pool
	peers   inputs.Peers
	watches map[string]*stream
	// seen holds how far the watch of each resource had come, at each time that it moved on.
	seen map[string][]position
	// reachableAt is when it can reach the API server again.
	reachableAt time.Time
	// turns holds when each object's present turn began, and since the same or when that turn's last apply ended.
	turns, since map[*subject]time.Time
}

func (w *world) newProcess(name string) *process {
	p := &process{
		world: w, name: w.unique(name), release: w.release,
		watches: map[string]*stream{}, seen: map[string][]position{},
		turns: map[*subject]time.Time{}, since: map[*subject]time.Time{},
	}
	p.life, p.end = context.WithCancel(context.Background())
	p.running, p.stop = context.WithCancel(p.life)
	p.pool.init(p)
	return p
}

// start runs a graft in one of the two slots, and another whenever that has ended, as a Deployment does.
func (w *world) start(slot int) {
	p := w.newProcess(slots[slot])
	if w.settings.sharded {
		p.shard = slots[slot]
	}
	w.processes[slot] = p
	w.tracef("%s starts with release %d", p.name, p.release)
	context.AfterFunc(p.life, func() {
		w.after(upTo(w.chance(p.name), 3*time.Second), func() { w.start(slot) })
	})
	go p.run()
}

func (p *process) restConfig() *rest.Config {
	return &rest.Config{Host: "http://127.0.0.1", Transport: p, QPS: -1}
}

// connect and run set the controller up as package provider does.
func (p *process) connect() (*cluster.Cluster, reconcile.Options) {
	api, settings := served().api, &p.world.settings
	shared := must(cluster.New(p.restConfig(), home))
	context.AfterFunc(p.life, shared.Close)
	resolver := &inputs.Resolver{API: api, Source: inputs.Live{Cluster: shared}, Pool: &p.pool}
	p.peers.Add(resolver)
	return shared, reconcile.Options{
		API: api, Pool: &p.pool, Resolver: resolver, Log: funcr.New(p.log, funcr.Options{Verbosity: 1}), Gate: p.gate,
		Provider: record.Provider{Fingerprint: fmt.Sprint(p.release), Version: fmt.Sprintf("1.%d.0", p.release)},
		Poll:     poll, CreationGrace: creationGrace, ShutdownGrace: shutdownGrace,
		Workers: settings.workers, MaxApplies: settings.maxApplies,
	}
}

func (p *process) run() {
	shared, options := p.connect()
	if p.leading.Store(1); p.world.settings.parallelism > 0 {
		p.leading.Add(1)
		go p.lead(shared, p.moduleOptions(shared, options))
	}
	p.lead(shared, options)
}

// lead runs the controller of a provider or a module whenever the process has its lease.
func (p *process) lead(shared *cluster.Cluster, options reconcile.Options) {
	defer p.leave()
	w, api := p.world, options.API
	var seized time.Time
	options.PredecessorEnds = func() time.Time { return seized.Add(shutdownGrace) }
	if p.shard != "" {
		options.Shard = shard.Shard{Name: p.shard, Selector: labels.Set{shardLabel: p.shard}.AsSelector()}
	}
	controller := reconcile.New(shared, options)
	for _, k := range api.Kinds {
		controller.Watch(k)
	}
	election := lease.Election{
		Client: must(coordinationv1.NewForConfig(p.restConfig())), Replicated: true, Log: options.Log,
		ID: lease.ID{Namespace: home, Provider: api.Name, Group: api.Group(), Shard: p.shard},
	}
	err := election.Run(p.running, func(ctx context.Context, at time.Time) error {
		seized = at
		p.say("leads")
		return controller.Start(ctx)
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	if !p.killed {
		w.tracef("%s exits; it has lost its lease: %t", p.name, err != nil)
	}
}

// leave stops the process's other controller, and ends the process after the last.
func (p *process) leave() {
	if p.stop(); p.leading.Add(-1) == 0 {
		p.end()
	}
}

func (p *process) say(text string) {
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	p.world.tracef("%s %s", p.name, text)
}

func (p *process) log(_, entry string) {
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	p.world.checkShown("the log", []byte(entry))
}

// gate gives each turn a time of its own. The scheduler itself only waits until all else at this instant is done.
func (p *process) gate(key schedule.Key) {
	if key == nil {
		time.Sleep(time.Nanosecond)
		return
	}
	w := p.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sleep(p.life, w.latency(w.chance(p.name+key.String()))) != nil {
		runtime.Goexit()
	}
	if object, ok := key.(schedule.ObjectKey); ok {
		s := w.subjectNamed(object.Name)
		p.turns[s], p.since[s] = time.Now(), time.Now()
	}
}

func (p *process) kill() {
	if p.life.Err() == nil {
		p.world.tracef("%s is killed", p.name)
		p.killed = true
		p.end()
	}
}

// hasSeen says whether the process knew of a change by then.
func (p *process) hasSeen(c change, then time.Time) bool {
	return slices.ContainsFunc(p.seen[c.resource], func(seen position) bool {
		return seen.revision >= c.revision && seen.at.Before(then)
	})
}

type position struct {
	revision int
	at       time.Time
}

// sees notes how far a watch has come. Of the two watches of Secrets, only that of the records counts.
func (p *process) sees(watch request, revision int) {
	if watch.encoding != asMetadata {
		p.seen[watch.resource] = append(p.seen[watch.resource], position{revision, time.Now()})
	}
}

func (p *process) cutOff() bool { return time.Now().Before(p.reachableAt) }
