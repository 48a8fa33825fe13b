package simulation

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"
)

// world is one history: a cluster, a service, two grafts, and the people who use them.
//
// The simulated clock is its scheduler. Each step of a graft first sleeps for a time that the seed decides, to the
// nanosecond, and the clock moves only while every goroutine sleeps. So one step runs at a time, in the seed's order.
type world struct {
	// mu is held by whoever runs the simulation's own code, except while that sleeps.
	mu    sync.Mutex
	seed  uint64
	began time.Time
	// draw is for the goroutine that plays the history. All others use chance.
	draw *rand.Rand

	settings  settings
	rules     []rule
	store     store
	ledger    ledger
	subjects  []*subject
	processes [2]*process
	faults    faults
	// accountAccepted is set once a person has accepted a configuration's values, whatever they lead to.
	accountAccepted bool
	// slowApplies has some applies take long even without faults.
	slowApplies bool
	// release is the provider version that a graft runs when it starts.
	release int
	// lastChange is when a graft last changed a resource, or anything in the cluster but its lease.
	lastChange time.Time
	// serial makes names and values unique.
	serial int
	over   bool

	outcome
}

// outcome is what is left of a history.
type outcome struct {
	trace []line
	// broken is the first rule that was broken, or nil.
	broken *violation
	// counts says how often each sort of thing has happened.
	counts map[string]int
}

type line struct {
	at   time.Duration
	text string
}

type violation struct {
	rule string
	line
}

// chance returns random numbers that depend only on the seed, the time and what they are for, and so not on the order
// in which goroutines ask.
func (w *world) chance(purpose string) *rand.Rand {
	h := fnv.New64a()
	h.Write([]byte(purpose))
	return rand.New(rand.NewPCG(h.Sum64()^w.seed*0x9e3779b97f4a7c15, uint64(time.Since(w.began))))
}

// sleep lets others run for a time. It ends early, with an error, if ctx does.
func (w *world) sleep(ctx context.Context, d time.Duration) error {
	w.mu.Unlock()
	defer w.mu.Lock()
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (w *world) wait(d time.Duration) { _ = w.sleep(context.Background(), d) }

// after calls f, with the lock, once d has passed.
func (w *world) after(d time.Duration, f func()) {
	time.AfterFunc(d, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !w.over {
			f()
		}
	})
}

// latency is that of one leg of a call: short as a rule, and now and then long enough for much to overtake it.
func (w *world) latency(r *rand.Rand) time.Duration {
	switch n := r.IntN(200); {
	case w.faults.ended || n >= 12:
		return upTo(r, 2*time.Millisecond)
	case n >= 1:
		return upTo(r, 50*time.Millisecond)
	}
	return upTo(r, 1500*time.Millisecond)
}

func upTo(r *rand.Rand, limit time.Duration) time.Duration {
	return limit/50 + time.Duration(r.Int64N(int64(limit-limit/50)))
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (w *world) unique(prefix string) string {
	w.serial++
	return fmt.Sprint(prefix, w.serial)
}

func (w *world) tracef(format string, args ...any) {
	if !w.over && w.broken == nil {
		w.trace = append(w.trace, line{time.Since(w.began), strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", " ")})
	}
}

// judge notes that a rule is broken if err is not nil.
func (w *world) judge(rule string, err error) {
	if err != nil && !w.over && w.broken == nil {
		w.tracef("BROKEN %s: %v", rule, err)
		w.broken = &violation{rule, line{time.Since(w.began), strings.ReplaceAll(err.Error(), "\n", " ")}}
	}
}

// lines returns the trace. What happened at one instant has no order, and is sorted.
func (o *outcome) lines() []string {
	slices.SortFunc(o.trace, func(a, b line) int {
		return cmp.Or(cmp.Compare(a.at, b.at), strings.Compare(a.text, b.text))
	})
	lines := make([]string, len(o.trace))
	for i, l := range o.trace {
		lines[i] = fmt.Sprintf("%14.9f %s", l.at.Seconds(), l.text)
	}
	return lines
}
