// Package modules reconciles the object of a module as many resource instances. Each has a record of its own, and goes
// through package converge like the resource of any object. The object's own record lists them.
//
// A reconcile first plans: it evaluates the module, and runs each instance's stages up to its first apply. If that
// leaves anything to do, the whole plan is reviewed, and then carried out in three phases: the destroys that must come
// first, a second evaluation that applies, and the destroys that must come last.
package modules

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/apply"
	"github.com/graft-k8s/graft/internal/controller/converge"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/object"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// Runner reconciles the objects of one module. It is safe for concurrent use.
type Runner struct {
	Kind *kind.Kind
	// Providers are by their sources, and include module.BuiltIn.
	Providers   map[string]*apply.Applier
	Parallelism int

	// throttles has an *evaluate.Throttle for each namespace, so that no tenant waits for another's evaluations.
	throttles sync.Map
}

// Memory is what the process remembers of an object's instances between reconciles. The zero value has none.
type Memory struct {
	// instances are by the names of their records.
	instances map[string]instanceMemory
	// warnings are the failed checks that events have told of.
	warnings []string
}

type instanceMemory struct {
	observe.Memory
	// version is that of the record, as the last reconcile left it.
	version string
}

// Current says whether the records of the instances are as the last reconcile left them.
func (m Memory) Current(records *record.Store) bool {
	for name, i := range m.instances {
		if records.Version(name) != i.version {
			return false
		}
	}
	return true
}

// run is one reconcile of an object. It implements converge.Parts.
type run struct {
	*Runner
	ctx context.Context
	// own is the object itself. write is nil in a preview.
	own     decide.Situation
	write   *apply.Run
	permits *permits

	// turns is nil in a preview and in a deletion.
	turns *converge.Turns

	// secrets are those of the variables. A deletion may resolve these while instances are worked on.
	public    string
	secrets   atomic.Pointer[redact.Set]
	variables map[string]cty.Value
	// applied is the list as the reconcile has found it.
	applied record.Module

	// lock guards the rest, and the object's record. It is held during requests, which the simulation's clock allows
	// only of a channel.
	lock   chan struct{}
	source *object.Source
	memory *Memory
	// answer is a person's for one instance, until that has taken it.
	answer *answer
	// list is the record's Module with what has happened since.
	list *list
	// interruption is what ends the reconcile early.
	interruption error
	// running are the slow applies, the oldest first.
	running []slowApply
	// progress is status.resources while a plan is carried out.
	progress []managed.Resource
	// again says that another reconcile can get further.
	again bool
	// leaving says that the object goes and leaves all its resources.
	leaving bool
	// lastDeclarations evaluates the module for a deleted object. It is nil for any other.
	lastDeclarations func() (*pass, error)

	// proposed and requested say that a plan has had a use for the record's proposal, and for its request to replace.
	proposed, requested bool
	// shown is the pass that the status tells of, and held the plan that waits for a person, if any.
	shown, held *pass
	// outputs are those that are true of the resources as they are. complete says that all is in order.
	outputs  map[string]cty.Value
	complete bool
	// keepsOld says that all is in order but for old resources that other objects may need.
	keepsOld bool
}

func (r *Runner) open(ctx context.Context, source *object.Source, own decide.Situation, memory *Memory) *run {
	if memory.instances == nil {
		memory.instances = map[string]instanceMemory{}
	}
	opened := &run{
		Runner: r, ctx: ctx, own: own, source: source, memory: memory, public: source.PublicText(),
		lock: make(chan struct{}, 1),
	}
	opened.secrets.Store(&redact.Set{})
	return opened
}

// Reconcile is converge.Reconcile for a module's object. It leaves the instances' status in the observation.
func (r *Runner) Reconcile(
	ctx context.Context, source *object.Source, own decide.Situation, write *apply.Run, memory *Memory,
	turn Permitter,
) decide.Outcome {
	// An evaluation can take a second, which must hold up no other object.
	defer time.AfterFunc(observe.SlowCall, own.Turn.Yield).Stop()
	run := r.open(ctx, source, own, memory)
	run.write, run.permits = write, newPermits(turn)
	run.routeAnswer()
	outcome := converge.ReconcileParts(ctx, own, write, run)
	run.forgetUnlisted()
	return outcome
}

func (r *run) locked(f func()) {
	r.lock <- struct{}{}
	defer func() { <-r.lock }()
	f()
}

func (r *run) lockedErr(f func() error) (err error) {
	r.locked(func() { err = f() })
	return err
}

// forgetUnlisted keeps the memory of the listed instances only. Those that the reconcile has not come to need no other
// for what has happened to their records until now.
func (r *run) forgetUnlisted() {
	kept := map[string]instanceMemory{}
	if m := r.own.Record.Module; m != nil {
		for _, i := range m.Instances {
			name := i.Ref(r.own.Object).RecordName()
			memory, known := r.memory.instances[name]
			if !known || r.shown == nil {
				memory.version = r.records().Version(name)
			}
			kept[name] = memory
		}
	}
	if r.shown != nil {
		for _, m := range r.shown.members {
			// An earlier object's record is in the way, until a person claims or deletes it.
			if name := m.Ref(r.own.Object).RecordName(); problem.Is(m.err, managed.ReasonRecordConflict) {
				kept[name] = r.memory.instances[name]
			}
		}
	}
	r.memory.instances = kept
}
