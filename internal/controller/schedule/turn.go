package schedule

import (
	"cmp"
	"slices"
	"time"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/fairqueue"
)

// Turn is one key's time with a worker.
type Turn[M any] struct {
	Key Key
	// Due is set if it is time for a poll or a retry, or an input has changed.
	Due bool
	// Memory is as the last turn left it, and is kept for the next.
	Memory M

	scheduler *Scheduler[M]
	item      *item[M]
	// flow holds the turn's share of the quotas. The key may move to another flow meanwhile.
	flow       *fairqueue.Flow[record.Ref, *item[M]]
	waitingFor []Key
	freeWorker func()
	deferred   []func()
	hasPermit  bool
}

// Yield frees the turn's worker for another key. It may be called from any goroutine, and more than once.
func (t *Turn[M]) Yield() { t.freeWorker() }

// Defer runs release when the turn ends.
func (t *Turn[M]) Defer(release func()) { t.deferred = append(t.deferred, release) }

// TakePermit allows applies for the rest of the turn. If it returns false, the turn should end with WaitForPermit.
func (t *Turn[M]) TakePermit() bool {
	s := t.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	if !t.hasPermit && s.applies.Allows(t.flow) {
		s.applies.Acquire(t.flow)
		t.hasPermit = true
	}
	return t.hasPermit
}

// TakeExtraPermit is for an apply beside the one that TakePermit allows. It returns nil if no permit is free.
// Call release before the turn ends.
func (t *Turn[M]) TakeExtraPermit() (release func()) {
	s := t.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.applies.Allows(t.flow) {
		return nil
	}
	s.applies.Acquire(t.flow)
	return func() {
		s.update(func() {
			s.applies.Release(t.flow)
			s.offerPermit()
		})
	}
}

// ResetBackoff makes the next failure count as the first.
func (t *Turn[M]) ResetBackoff() { t.scheduler.backoff.Forget(t.Key) }

// Result says when a key has its next turn.
type Result struct {
	action action
	// interval is the time between polls, and within is a bound on the wait after a failure.
	interval, within time.Duration
}

type action uint8

const (
	skip action = iota
	forget
	requeue
	waitForPermit
	poll
	retry
)

// Skip is for a turn that had nothing to do. The key stays due when it was, and keeps its inputs and its memory.
func Skip() Result { return Result{action: skip} }

// Forget drops all that is kept for the key.
func Forget() Result { return Result{action: forget} }

// Requeue asks for another turn at once.
func Requeue() Result { return Result{action: requeue} }

// WaitForPermit asks for a turn when a permit is free, or else after about the interval.
func WaitForPermit(interval time.Duration) Result {
	return Result{action: waitForPermit, interval: interval}
}

// Poll asks for a turn in the next round of polls. There is one round in each interval.
func Poll(interval time.Duration) Result { return Result{action: poll, interval: interval} }

// Retry asks for a turn after a wait that doubles with each failure in a row. The wait is at most the interval, and
// at most within unless that is zero.
func Retry(interval, within time.Duration) Result { return Result{retry, interval, within} }

func (t *Turn[M]) begin() {
	t.scheduler.locked(func() {
		t.Due, t.Memory = t.item.isDue(), t.item.memory
		t.item.forced = false
	})
}

func (t *Turn[M]) end(result Result) {
	for _, release := range slices.Backward(t.deferred) {
		release()
	}
	s := t.scheduler
	s.update(func() {
		wait := t.save(result)
		s.turns.Release(t.flow)
		if t.hasPermit {
			s.applies.Release(t.flow)
		}
		s.reschedule(t.item, result.action, wait)
		s.offerPermit()
	})
	t.Yield()
}

// save keeps what the turn leaves for the next, and returns the time until that.
func (t *Turn[M]) save(result Result) (wait time.Duration) {
	s, it, interval := t.scheduler, t.item, min(result.interval, maxInterval)
	switch result.action {
	case skip:
		return time.Until(it.due)
	case forget:
		t.ResetBackoff()
		s.untrackBefore(it, it.turn+1)
		it.state = state[M]{}
		return 0
	case poll:
		t.ResetBackoff()
		wait = t.untilPoll(interval)
	case retry:
		wait = jitter(min(s.backoff.When(it.key), interval, cmp.Or(result.within, interval)), it.hash)
	}
	it.memory, it.due = t.Memory, time.Now().Add(wait)
	s.untrackBefore(it, it.turn)
	t.saveWaitingFor()
	if result.action == waitForPermit {
		// The key is due already, so that it applies whenever its turn comes.
		return jitter(interval, it.hash)
	}
	return wait
}

// reschedule queues an item whose turn has ended, or sets its timer, or drops it.
func (s *Scheduler[M]) reschedule(it *item[M], a action, wait time.Duration) {
	priority, dirty := Routine, it.dirty
	if s.failing(it) {
		priority = Soon
	}
	it.running, it.dirty = false, false
	switch {
	case dirty:
		s.queue.Push(it.entry, it.dirtyPriority)
	case a == forget:
		s.queue.Delete(it.entry)
		delete(s.items, it.key)
	case a == requeue:
		s.queue.Push(it.entry, Urgent)
	case wait <= 0:
		s.queue.Push(it.entry, priority)
	default:
		if a == waitForPermit {
			s.queue.Push(it.entry, needsPermit)
		}
		it.timer = time.AfterFunc(wait, func() { s.Add(it.key, priority) })
	}
}

func (s *Scheduler[M]) failing(it *item[M]) bool { return s.backoff.NumRequeues(it.key) > 0 }
