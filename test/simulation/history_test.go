package simulation

import (
	"fmt"
	oldrand "math/rand"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/graft-k8s/graft/internal/api/kind"
)

// Each history has this many objects, and this many edits or faults once they are applied.
const (
	objectCount = 10
	eventCount  = 30
)

// event is something that a person does, or that goes wrong.
type event struct {
	name string
	// weight says how often it is drawn, against the others.
	weight int
	// happen returns false, and does nothing, if the event cannot happen to that object now.
	happen func(*world, *subject) bool
}

var allEvents = slices.Concat(vanishEvents, editEvents, clusterEvents, answerEvents, faultEvents)

// settings differ from one history to the next. One that leaves much out gets further with the rest.
type settings struct {
	// sharded has both grafts at work, and not one waiting for the other's lease.
	sharded bool
	// manual and wired say that one in so many objects needs approval, or has a reference.
	manual, wired   int
	acceptsAccounts bool
	// stack has most objects built on others, and replaces those often.
	stack bool
	// overwriting gives two of the objects the type whose create overwrites.
	overwriting         bool
	workers, maxApplies int
	// parallelism is how many instances of a module are worked on at once. It is zero in a history without modules.
	parallelism int
	// module is served in the place of the one that has revisions, if it is set.
	module *kind.API
	// events has each event that may happen, as often as its weight says.
	events []*event
}

func drawSettings(r *rand.Rand) settings {
	s := settings{
		sharded: r.IntN(2) == 0, manual: oneOf(r, 2, 6, 1000), wired: oneOf(r, 2, 4, 1000),
		acceptsAccounts: r.IntN(4) == 0, overwriting: r.IntN(4) == 0,
		workers: oneOf(r, 2, 32, 32), maxApplies: oneOf(r, 2, 256, 256),
	}
	for i := range allEvents {
		if e := &allEvents[i]; r.IntN(3) > 0 || e.weight >= 10 {
			s.events = append(s.events, slices.Repeat([]*event{e}, e.weight)...)
		}
	}
	if s.stack = r.IntN(3) == 0; s.stack {
		for i, e := range stackEvents {
			s.events = append(s.events, slices.Repeat([]*event{&stackEvents[i]}, e.weight*3)...)
		}
	}
	return s
}

// simulate plays the history of one seed. Only one can run at a time, as the libraries have one source of randomness.
func simulate(t *testing.T, seed uint64, play func(*world)) *outcome {
	return simulateIn(t, seed, newWorld, func(w *world) {
		play(w)
		w.finish()
	})
}

func simulateIn(t *testing.T, seed uint64, newWorld func(uint64) *world, play func(*world)) *outcome {
	var result outcome
	synctest.Test(t, func(t *testing.T) {
		cryptotest.SetGlobalRandom(t, seed)
		oldrand.Seed(int64(seed)) //nolint:staticcheck // client-go takes its jitter from this source
		w := newWorld(seed)
		w.mu.Lock()
		defer w.mu.Unlock()
		for slot := range w.processes {
			w.start(slot)
		}
		w.install()
		play(w)
		w.shutDown()
		result = w.outcome
	})
	return &result
}

func newWorld(seed uint64) *world {
	w := &world{seed: seed, began: time.Now(), draw: rand.New(rand.NewPCG(seed, 0))}
	w.settings, w.rules, w.counts = drawSettings(w.draw), rules, map[string]int{}
	w.store = store{objects: map[key]*version{}, changes: map[string][]change{}, onChange: w.changed}
	types := [objectCount]string{
		itemType, itemType, itemType, itemType, namedType, namedType, itemType, itemType, namedType, dataType,
	}
	if w.settings.overwriting {
		types[3], types[7] = overwritingType, overwritingType
	}
	for i, terraformName := range types {
		namespace := tenants[0]
		if i >= 6 && terraformName != dataType {
			namespace = tenants[1]
		}
		w.subjects = append(w.subjects, newSubject(kindOf(terraformName), namespace, fmt.Sprint("o", i)))
	}
	return w
}

// play applies the objects, and draws the events.
func (w *world) play() {
	// Somebody else has made these. The last two have names that objects may want.
	theirs := w.addResource(address{accounts[defaultConfig], itemType, ""}, values{value: "theirs", zone: w.anyZone()})
	w.addResource(address{oneOf(w.draw, accounts[defaultConfig], staging), namedType, "o5"}, values{zone: w.anyZone()})
	w.addResource(address{accounts[defaultConfig], overwritingType, paths[0]}, values{value: "theirs"})
	if w.oneIn(5) {
		// Two objects race for one resource.
		w.adopt(w.subjects[1], theirs)
		w.adopt(w.subjects[2], theirs)
	}
	for _, s := range w.subjects {
		w.wait(upTo(w.draw, oneOf(w.draw, time.Millisecond, 100*time.Millisecond)))
		_ = w.settings.stack && applyManifest(w, s) ||
			w.oneIn(6) && adoptResource(w, s) || w.oneIn(20) && takeOver(w, s) || applyManifest(w, s)
	}
	s := w.subjects[0]
	for played := 0; played < eventCount && w.broken == nil; played++ {
		w.wait(upTo(w.draw, oneOf(w.draw, 20*time.Millisecond, 300*time.Millisecond, 3*time.Second, 10*time.Second)))
		w.reinstallCRDs()
		// Faults are found where much happens to one object.
		if w.oneIn(3) {
			s = oneOf(w.draw, w.subjects...)
		}
		for !w.try(oneOf(w.draw, w.settings.events...), s) {
			if w.oneIn(8) {
				s = oneOf(w.draw, w.subjects...)
			}
		}
	}
}

func (w *world) try(e *event, s *subject) bool {
	happened := e.happen(w, s)
	if happened {
		w.tracef("* %s: %s", s, e.name)
		w.counts[e.name]++
	}
	return happened
}

// finish ends the faults. In half of the histories, a person then answers what waits for one.
func (w *world) finish() {
	w.wait(upTo(w.draw, 3*time.Second))
	w.tracef("* the faults end")
	w.endFaults()
	w.repairConfigs()
	for range oneOf(w.draw, 0, 4) {
		w.wait(upTo(w.draw, 10*time.Second))
		w.attend()
	}
	w.settle(w.converged)
	w.checkEnd()
}

// shutDown lets every goroutine end.
func (w *world) shutDown() {
	w.over = true
	for _, p := range w.processes {
		p.kill()
	}
	w.wait(time.Hour)
}
