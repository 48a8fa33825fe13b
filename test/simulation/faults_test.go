package simulation

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"
)

// fault is what goes wrong with one call to the API server or the provider.
type fault int

const (
	noFault fault = iota
	// failBefore is an error with no effect, and failAfter one that follows the effect.
	failBefore
	failAfter
	loseAnswer
	// arriveLate has a request take effect after its caller was given an error. An apply is lost on its way.
	arriveLate
	// hang holds an apply up for long before it takes effect.
	hang
	// These strike the whole graft that makes the call.
	killBefore
	killAfter
	stopBefore
	cutOffAfter
	// hangCutOff has a graft lose its lease during an apply that hangs.
	hangCutOff
)

type callSort int

const (
	anyRead callSort = iota
	clusterWrite
	providerApply
)

// moment is before or after a call takes effect.
type moment bool

const before, after moment = false, true

// faults is what is wrong with the world for now.
type faults struct {
	// ended is set once nothing more goes wrong.
	ended bool
	// trap waits for a call of that sort, and lets spared of them pass first.
	trap    fault
	trapped callSort
	spared  int
	// failures is how many calls in a thousand fail, until failingUntil.
	failures     int
	failingUntil time.Time
	// readLag is how long reads miss a new resource.
	readLag time.Duration
}

func (w *world) meetFault(chance *rand.Rand, call callSort) (met fault) {
	switch f := &w.faults; {
	case f.ended:
	case call == f.trapped && f.trap != noFault && f.spared == 0:
		met, f.trap = f.trap, noFault
	case time.Now().Before(f.failingUntil) && chance.IntN(1000) < f.failures:
		if met = failBefore; call != anyRead {
			met = oneOf(chance, failBefore, failAfter, loseAnswer)
		}
	case call == f.trapped:
		f.spared--
	}
	return met
}

// strike carries out the faults that strike a whole graft.
func (w *world) strike(f fault, m moment, p *process) {
	switch {
	case f == killBefore && m == before, f == killAfter && m == after:
		p.kill()
	case f == stopBefore && m == before:
		p.terminate()
	case f == hangCutOff && m == before:
		p.cutOffFor(2 * shutdownGrace)
	case f == cutOffAfter && m == after:
		p.cutOffFor(upTo(w.chance(p.name), 40*time.Second))
	}
}

func (p *process) terminate() {
	p.world.tracef("%s is told to stop", p.name)
	p.stop()
}

func (p *process) cutOffFor(d time.Duration) {
	p.world.tracef("%s cannot reach the API server for %s", p.name, d)
	p.reachableAt = time.Now().Add(d)
	for _, s := range p.watches {
		s.heldUntil = p.reachableAt
	}
}

// trap sets a fault for one of the next writes or applies, and makes an edit that leads to some.
func trap(name string, f fault) event {
	return event{name, 3, func(w *world, s *subject) bool {
		w.faults.trap, w.faults.trapped, w.faults.spared = f, clusterWrite, w.draw.IntN(5)
		if w.oneIn(2) {
			w.faults.trapped, w.faults.spared = providerApply, oneOf(w.draw, 0, 0, 1)
		}
		return applyManifest(w, s) || oneOf(w.draw, editValue, replaceByPolicy, replaceByPolicy, deleteObject)(w, s)
	}}
}

func (w *world) anyProcess() *process { return w.processes[w.draw.IntN(len(w.processes))] }

// someWatches calls f for about half of the watches of both grafts.
func (w *world) someWatches(f func(*stream)) {
	for _, p := range w.processes {
		for _, name := range slices.Sorted(maps.Keys(p.watches)) {
			if w.draw.IntN(2) == 0 {
				f(p.watches[name])
			}
		}
	}
}

// always is for an event that is about no one object, and can happen at any time.
func always(do func(*world)) func(*world, *subject) bool {
	return func(w *world, _ *subject) bool {
		do(w)
		return true
	}
}

// toResource is for an event that strikes the object's resource.
func toResource(do func(*world, *resource)) func(*world, *subject) bool {
	return func(w *world, s *subject) bool {
		r := w.resourceOf(s)
		if r == nil || r.gone {
			return false
		}
		do(w, r)
		return true
	}
}

var faultEvents = []event{
	trap("fail a call", failBefore),
	trap("fail a call after its effect", failAfter),
	trap("lose an answer", loseAnswer),
	trap("have a call arrive late", arriveLate),
	trap("kill graft before a call", killBefore),
	trap("kill graft after a call", killAfter),
	trap("stop graft during a call", stopBefore),
	trap("cut graft off after a call", cutOffAfter),
	trap("hang an apply, and cut graft off", hangCutOff),
	{"hang an update, and move to the other shard", 2, func(w *world, s *subject) bool {
		if !editValue(w, s) {
			return false
		}
		w.faults.trap, w.faults.trapped, w.faults.spared = hang, providerApply, 0
		w.wait(upTo(w.draw, 100*time.Millisecond))
		moveShard(w, s)
		return true
	}},
	{"kill graft", 1, always(func(w *world) { w.anyProcess().kill() })},
	{"stop graft", 1, always(func(w *world) { w.anyProcess().terminate() })},
	{"cut graft off", 1, always(func(w *world) { w.anyProcess().cutOffFor(upTo(w.draw, 40*time.Second)) })},
	{"upgrade the provider", 1, always(func(w *world) {
		w.release++
		w.anyProcess().terminate()
	})},
	{"fail many calls", 2, always(func(w *world) {
		w.faults.failures = oneOf(w.draw, 20, 100, 300)
		w.faults.failingUntil = time.Now().Add(upTo(w.draw, 15*time.Second))
	})},
	{"hold watches up", 5, always(func(w *world) {
		w.someWatches(func(s *stream) { s.heldUntil = time.Now().Add(upTo(w.draw, 30*time.Second)) })
	})},
	{"cut watches", 2, always(func(w *world) {
		w.someWatches(func(s *stream) {
			expired := w.draw.IntN(2) == 0
			w.after(upTo(w.draw, time.Second), func() {
				s.expired = expired
				s.cut()
			})
		})
	})},
	{"have reads lag", 1, always(func(w *world) {
		w.faults.readLag = oneOf(w.draw, 0, time.Second, creationGrace-time.Second, 2*creationGrace)
	})},
	{"hide the resource", 4, toResource(func(w *world, r *resource) {
		r.hiddenUntil = time.Now().Add(upTo(w.draw, oneOf(w.draw, creationGrace, poll+2*creationGrace)))
	})},
	{"drift", 3, toResource(func(w *world, r *resource) { r.value = w.unique("drift") })},
	{"skew reads", 1, toResource(func(_ *world, r *resource) { r.skewed = true })},
	{"delete the resource outside", 3, toResource(func(_ *world, r *resource) { r.gone = true })},
	{"lose the record", 2, loseRecord},
	{"delete the record by mistake", 3, deleteRecord},
}

func deleteRecord(w *world, s *subject) bool {
	return w.recordOf(s).holds() && w.store.delete(nil, s.recordKey, "") == nil
}

// endFaults also ends what the service has been doing wrong.
func (w *world) endFaults() {
	w.faults = faults{ended: true}
	for _, r := range w.ledger.resources {
		if r.skewed = false; r.hiddenUntil.After(time.Now()) {
			r.hiddenUntil = time.Now()
		}
	}
	for _, p := range w.processes {
		if p.reachableAt = (time.Time{}); p.release != w.release {
			p.terminate()
		}
	}
}
