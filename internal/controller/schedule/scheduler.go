// Package schedule says when each object is reconciled, and shares the limits on that out
// among namespaces and provider configurations.
package schedule

import (
	"context"
	"sync"
	"time"

	"github.com/graft-k8s/graft/internal/controller/record"
)

// Priority orders the queue: what a user waits for goes before the backlog of a restart or a rotation.
type Priority int

// The priorities.
const (
	Urgent Priority = iota
	Soon
	Routine
)

// background says whether work at this priority can wait for its configuration's time slice.
func (p Priority) background() bool { return p == Soon || p == Routine }

// maxSlowReads bounds the reconciles that wait for a provider outside an apply.
const maxSlowReads = 256

// Limits bound a scheduler's work.
type Limits struct {
	// Workers bounds the reconciles that are not waiting for a slow provider.
	Workers int
	// Applies bounds the creates, updates and destroys in flight.
	Applies int
	// Processes is the bound on provider processes, which the scheduler spares needless starts.
	Processes int
}

// Gate lets a simulation decide what would otherwise be a race between goroutines. It is called before each turn, on
// the turn's goroutine, and with the zero Ref each time that the scheduler wakes to look for turns.
type Gate func(record.Ref)

func (g Gate) pass(ref record.Ref) {
	if g != nil {
		g(ref)
	}
}

// Scheduler gives objects their turns, one at a time each. For each it keeps a value of type M between turns.
type Scheduler[M any] struct {
	// Gate, if set before Run, can hold the scheduler up.
	Gate Gate

	limits   Limits
	queue    *queue
	objects  objects[M]
	inFlight sync.WaitGroup
}

// New returns a scheduler with nothing queued.
func New[M any](limits Limits) *Scheduler[M] {
	return &Scheduler[M]{limits: limits, queue: newQueue(limits), objects: newObjects[M]()}
}

// Add queues an object. Its turn is not Due unless it is time, or an input has changed.
func (s *Scheduler[M]) Add(ref record.Ref, p Priority) { s.queue.add(ref, p) }

// AddUnder is Add that also names the object's provider configuration, by which the limits are shared out.
func (s *Scheduler[M]) AddUnder(ref, config record.Ref, p Priority) {
	q := s.queue
	q.update(func() {
		q.assign(q.item(ref), config)
		q.enqueue(q.item(ref), p)
	})
}

// Wake gives an object a turn that is Due.
func (s *Scheduler[M]) Wake(ref record.Ref) {
	s.objects.disturb(ref)
	s.Add(ref, Urgent)
}

// InputChanged gives the objects that track an input a turn that is Due.
func (s *Scheduler[M]) InputChanged(input record.Ref) {
	for reader, failing := range s.objects.readersOf(input, true) {
		if failing {
			s.Add(reader, Urgent)
		} else {
			s.Add(reader, Soon)
		}
	}
}

// OutputChanged queues the objects that track something that they write themselves. It is for them to tell their
// own write from another's.
func (s *Scheduler[M]) OutputChanged(output record.Ref) {
	for writer := range s.objects.readersOf(output, false) {
		s.Add(writer, Soon)
	}
}

// Run gives out turns until ctx ends. Each has a goroutine, and holds a worker's slot only until it has to wait
// long for the provider, so that slow resources hold up no others.
func (s *Scheduler[M]) Run(ctx context.Context, process func(*Turn[M]) Next) {
	// A time slice ends with no event.
	tick := time.NewTicker(timeSlice / 10)
	defer tick.Stop()
	for ctx.Err() == nil {
		if g, ok := s.queue.next(); ok {
			s.inFlight.Go(func() {
				s.Gate.pass(g.item.ref)
				turn := s.beginTurn(g)
				s.queue.done(g, s.endTurn(turn, process(turn)))
				turn.Yield()
			})
			continue
		}
		select {
		case <-s.queue.changed:
		case <-tick.C:
		case <-ctx.Done():
		}
		s.Gate.pass(record.Ref{})
	}
}

// Wait returns once Run has returned and the turns that it began have ended.
func (s *Scheduler[M]) Wait() { s.inFlight.Wait() }
