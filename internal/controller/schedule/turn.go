package schedule

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/graft-k8s/graft/internal/controller/record"
)

// Turn is one object's time with a worker.
type Turn[M any] struct {
	Ref record.Ref
	// Due is set if it is time for a poll or a retry, or an input has changed.
	Due bool
	// Memory is as the last turn left it, and is kept for the next.
	Memory M

	scheduler *Scheduler[M]
	grant     grant
	state     state
	yield     func()
	releases  []func()
	permitted bool
}

// Track makes a change of input queue the object, from now until a later turn no longer tracks it.
func (t *Turn[M]) Track(input record.Ref) {
	if !slices.Contains(t.state.inputs, input) {
		t.state.inputs = append(t.state.inputs, input)
		t.scheduler.objects.track(t.Ref, input)
	}
}

// Await notes the objects that this one waits for. It returns a chain of them that leads back to it, or nil.
func (t *Turn[M]) Await(others []record.Ref) (cycle []record.Ref) {
	t.state.awaited = others
	return t.scheduler.objects.cycle(t.Ref, others)
}

// Yield gives up the worker's slot. It may be called from any goroutine, and more than once.
func (t *Turn[M]) Yield() { t.yield() }

// Defer runs release when the turn ends.
func (t *Turn[M]) Defer(release func()) { t.releases = append(t.releases, release) }

// TakePermit allows applies for the rest of the turn. If it returns false, the turn should end with Park.
func (t *Turn[M]) TakePermit() bool {
	if !t.permitted && t.scheduler.queue.takePermit(t.grant) {
		t.permitted = true
		t.Defer(func() { t.scheduler.queue.givePermit(t.grant) })
	}
	return t.permitted
}

// ResetBackoff makes the next failure the first.
func (t *Turn[M]) ResetBackoff() { t.state.failures = 0 }

// Next says when an object has its next turn.
type Next struct {
	step step
	// interval is the time between polls, and within a bound on the wait after a failure.
	interval, within time.Duration
}

type step uint8

const (
	skip step = iota
	forget
	again
	park
	poll
	retry
)

// Skip leaves all as it was before the turn, in which nothing was done.
func Skip() Next { return Next{step: skip} }

// Forget is for an object that is gone.
func Forget() Next { return Next{step: forget} }

// Again asks for another turn at once.
func Again() Next { return Next{step: again} }

// Park waits for a permit, and at most for the interval.
func Park(interval time.Duration) Next { return Next{step: park, interval: interval} }

// Poll waits for the object's place in the next round of polls, which come once in each interval.
func Poll(interval time.Duration) Next { return Next{step: poll, interval: interval} }

// Retry waits twice as long after each failure in a row; at most for the interval and, unless it is zero, within.
func Retry(interval, within time.Duration) Next { return Next{retry, interval, within} }

// The wait after a failure doubles between these.
const (
	minBackoff = time.Second
	maxBackoff = 5 * time.Minute
)

func (s *Scheduler[M]) beginTurn(g grant) *Turn[M] {
	ref := g.item.ref
	last, disturbed := s.objects.begin(ref)
	return &Turn[M]{
		Ref: ref, Due: disturbed || !time.Now().Before(last.due), Memory: last.memory,
		scheduler: s, grant: g, state: state{failures: last.failures}, yield: sync.OnceFunc(s.queue.yield),
	}
}

func (s *Scheduler[M]) endTurn(t *Turn[M], next Next) sequel {
	for _, release := range slices.Backward(t.releases) {
		release()
	}
	switch next.step {
	case forget:
		s.objects.forget(t.Ref)
		return sequel{forget: true}
	case skip:
		last := s.objects.state(t.Ref)
		return sequel{priority: last.priority(), wait: time.Until(last.due)}
	}
	after := t.advance(next)
	if last := s.objects.end(t.Ref, t.state, t.Memory); !slices.Equal(last.awaited, t.state.awaited) {
		// Whichever member of a cycle closes it, all must say so.
		for _, member := range s.objects.cycle(t.Ref, t.state.awaited) {
			s.InputChanged(member)
		}
	}
	return after
}

// advance sets when the object is next due. One that parks or goes again is due from now on.
func (t *Turn[M]) advance(next Next) sequel {
	s, interval := &t.state, min(next.interval, maxInterval)
	s.due = time.Now()
	var wait time.Duration
	switch next.step {
	case again:
		return sequel{priority: Urgent}
	case park:
		return sequel{park: true, priority: s.priority(), wait: interval}
	case poll:
		s.failures, wait = 0, t.scheduler.queue.untilPoll(t.grant, interval)
	case retry:
		backoff := min(minBackoff<<min(s.failures, 16), maxBackoff, interval)
		s.failures, wait = s.failures+1, jitter(t.Ref, min(backoff, cmp.Or(next.within, backoff)))
	}
	s.due = s.due.Add(wait)
	return sequel{priority: s.priority(), wait: wait}
}

func (s *state) priority() Priority {
	if s.failures > 0 {
		return Soon
	}
	return Routine
}

// jitter spreads a delay by a tenth either way, so that objects that fail together are not retried together.
func jitter(ref record.Ref, d time.Duration) time.Duration { return d - d/10 + partOf(d/5, ref) }
