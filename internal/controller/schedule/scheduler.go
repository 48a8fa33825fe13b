// Package schedule decides when each object is reconciled. It shares the workers, the applies and the slow provider
// calls out among namespaces and provider configurations.
//
// It uses no randomness and no order of a map, so that a simulation can replay it.
package schedule

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/fairqueue"
)

// Priority orders the queue: what a user waits for goes before the backlog of a restart or a rotation.
type Priority = fairqueue.Priority

// The priorities.
const (
	Urgent Priority = iota
	Soon
	Routine
	// needsPermit is for the keys that wait for a permit to apply. They get no turn at this priority.
	needsPermit
)

// maxSlowReads bounds the turns that wait for a provider outside an apply.
const maxSlowReads = 256

// The wait after a failure doubles between these.
const (
	minBackoff = time.Second
	maxBackoff = 5 * time.Minute
)

// Limits bound a scheduler's work.
type Limits struct {
	// Workers bounds the turns that are not waiting for a slow provider.
	Workers int
	// Applies bounds the creates, updates and destroys in flight.
	Applies int
	// Processes is the provider pool's bound. The scheduler polls fewer configurations than that at a time.
	Processes int
}

// Gate lets a simulation decide what would otherwise be a race between goroutines. It is called before each turn, on
// the turn's goroutine, and with nil each time that the scheduler wakes to look for turns.
type Gate func(Key)

func (g Gate) pass(key Key) {
	if g != nil {
		g(key)
	}
}

// Scheduler gives turns to keys, and never two at once to the same key. For each key it keeps a value of type M
// between turns.
type Scheduler[M any] struct {
	// Gate, if set before Run, can hold the scheduler up.
	Gate Gate

	limits   Limits
	inFlight sync.WaitGroup
	// changed has an element when a turn may have become possible.
	changed chan struct{}

	mu      sync.Mutex
	items   map[Key]*item[M]
	queue   *fairqueue.Queue[record.Ref, *item[M]]
	backoff workqueue.TypedRateLimiter[Key]
	// readers holds the items that track each input, with the number of the last turn in which they did.
	readers        map[tracked.Input]map[*item[M]]uint64
	busyWorkers    int
	turns, applies *fairqueue.Quota[record.Ref, *item[M]]
	timeSlices     timeSlices
}

// New returns a scheduler with nothing queued.
func New[M any](limits Limits) *Scheduler[M] {
	queue := fairqueue.New[record.Ref, *item[M]]()
	return &Scheduler[M]{
		limits: limits, changed: make(chan struct{}, 1), queue: queue,
		items: map[Key]*item[M]{}, readers: map[tracked.Input]map[*item[M]]uint64{},
		backoff:    workqueue.NewTypedItemExponentialFailureRateLimiter[Key](minBackoff, maxBackoff),
		turns:      queue.NewQuota(limits.Workers + limits.Applies + maxSlowReads),
		applies:    queue.NewQuota(limits.Applies),
		timeSlices: timeSlices{size: max(1, limits.Processes*3/4), ended: map[*fairqueue.Group]time.Time{}},
	}
}

// Add queues a key. Its turn is Due only if it is time, or an input has changed.
func (s *Scheduler[M]) Add(key Key, p Priority) { s.update(func() { s.enqueue(s.item(key), p) }) }

// AddWithConfig is Add that also names the key's provider configuration, by which the limits are shared out.
func (s *Scheduler[M]) AddWithConfig(key Key, config record.Ref, p Priority) {
	s.update(func() {
		it := s.item(key)
		s.queue.SetConfig(it.entry, config)
		s.enqueue(it, p)
	})
}

// Wake gives a key an urgent turn that is Due.
func (s *Scheduler[M]) Wake(key Key) {
	s.update(func() {
		it := s.item(key)
		it.forced = true
		s.enqueue(it, Urgent)
	})
}

// Run gives out turns until ctx ends. Each has a goroutine. It holds a worker only until it has to wait long for the
// provider, so that slow resources hold up no others.
func (s *Scheduler[M]) Run(ctx context.Context, process func(*Turn[M]) Result) {
	// No event marks the end of a time slice.
	tick := time.NewTicker(timeSlice / 10)
	defer tick.Stop()
	for ctx.Err() == nil {
		if turn := s.next(); turn != nil {
			s.inFlight.Go(func() {
				s.Gate.pass(turn.Key)
				turn.begin()
				turn.end(process(turn))
			})
			continue
		}
		select {
		case <-s.changed:
		case <-tick.C:
		case <-ctx.Done():
		}
		s.Gate.pass(nil)
	}
}

// Wait returns once the turns that Run began have ended. Call it after Run has returned.
func (s *Scheduler[M]) Wait() { s.inFlight.Wait() }

// Stats describe a scheduler at one moment.
type Stats struct {
	// Urgent, Soon and Routine count the keys that wait for a turn, and NeedPermit those that wait for a permit.
	Urgent, Soon, Routine, NeedPermit int
	// Workers, Turns and Applies count those that are in use.
	Workers, Turns, Applies int
}

// Stats returns the scheduler's present state.
func (s *Scheduler[M]) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Stats{
		Urgent: s.queue.Len(Urgent), Soon: s.queue.Len(Soon), Routine: s.queue.Len(Routine),
		NeedPermit: s.queue.Len(needsPermit),
		Workers:    s.busyWorkers, Turns: s.turns.InUse(), Applies: s.applies.InUse(),
	}
}
