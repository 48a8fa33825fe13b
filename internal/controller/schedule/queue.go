package schedule

import (
	"sync"
	"time"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/fairqueue"
)

// item is all that the scheduler keeps for one key. The scheduler's lock guards it.
type item[M any] struct {
	key Key
	// hash stands in for a random number wherever keys must be spread out or put in some order.
	hash  uint64
	entry *fairqueue.Entry[record.Ref, *item[M]]
	state[M]
	// forced makes the next turn Due, whatever the time.
	forced bool
	// timer queues the key when it is next due.
	timer *time.Timer

	// turn counts the key's turns, and running is set during each.
	turn    uint64
	running bool
	// dirty is set if the key was added during its turn. It is queued afterwards, at dirtyPriority.
	dirty         bool
	dirtyPriority Priority

	// reported is the limit that its status names, and reporting is set while that is being written.
	reported  Limit
	reporting bool
}

// state is what one turn leaves for the next.
type state[M any] struct {
	memory     M
	due        time.Time
	inputs     []tracked.Input
	waitingFor []Key
}

func (it *item[M]) isDue() bool { return it.forced || !time.Now().Before(it.due) }

func (s *Scheduler[M]) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// update makes a change under the lock, and has Run look for turns again.
func (s *Scheduler[M]) update(change func()) {
	s.locked(change)
	s.signal()
}

func (s *Scheduler[M]) signal() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// item returns a key's item, which it makes if need be.
func (s *Scheduler[M]) item(key Key) *item[M] {
	it := s.items[key]
	if it == nil {
		it = &item[M]{key: key, hash: hashOf(key.String())}
		it.entry, s.items[key] = s.queue.Add(key.GetNamespace(), record.Ref{}, it), it
	}
	return it
}

// enqueue queues an item, or raises its priority. It never lowers it.
func (s *Scheduler[M]) enqueue(it *item[M], p Priority) {
	switch {
	case it.running && (!it.dirty || p < it.dirtyPriority):
		it.dirty, it.dirtyPriority = true, p
	case !it.running && (!it.entry.Waiting() || p < it.entry.Priority()):
		s.queue.Push(it.entry, p)
	}
}

// next takes a worker for the key whose turn it is. It returns nil if none waits, or the limits allow none.
func (s *Scheduler[M]) next() *Turn[M] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.busyWorkers >= s.limits.Workers {
		return nil
	}
	s.rotateTimeSlices()
	e := s.queue.Next(s.firstRunnable)
	if e == nil {
		return nil
	}
	it, f := e.Value, e.Flow()
	s.queue.MarkServed(f)
	s.queue.Remove(e)
	s.turns.Acquire(f)
	s.busyWorkers++
	it.turn, it.running, it.reported = it.turn+1, true, 0
	if it.timer != nil {
		it.timer.Stop()
	}
	freeWorker := sync.OnceFunc(func() { s.update(func() { s.busyWorkers-- }) })
	return &Turn[M]{Key: it.key, scheduler: s, item: it, flow: f, freeWorker: freeWorker}
}

// firstRunnable returns the first entry of a flow that may have a turn now, or nil.
func (s *Scheduler[M]) firstRunnable(f *fairqueue.Flow[record.Ref, *item[M]]) *fairqueue.Entry[record.Ref, *item[M]] {
	for p := range needsPermit {
		if f.Len(p) == 0 || p != Urgent && !s.timeSlices.has(f.ConfigGroup()) || !s.turns.Allows(f) {
			continue
		}
		for e := range f.All(p) {
			if !e.Value.reporting {
				return e
			}
		}
	}
	return nil
}

// offerPermit gives the next turn in its flow to a key that waits for a permit and could now take one. That happens
// after every turn, so a permit that the key no longer needs is offered to another.
func (s *Scheduler[M]) offerPermit() {
	if e := s.applies.Next(needsPermit); e != nil {
		s.queue.PushFront(e, Urgent)
	}
}
