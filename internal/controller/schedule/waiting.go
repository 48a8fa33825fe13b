package schedule

import (
	"context"
	"time"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/fairqueue"
	"github.com/graft-k8s/graft/internal/parallel"
)

// Limit is a bound that a key waits for.
type Limit uint8

// The limits.
const (
	// WorkerLimit means that all workers are busy with other keys.
	WorkerLimit Limit = iota + 1
	// SlowCallLimit means that the key's namespace or configuration has its share of slow provider calls in flight.
	SlowCallLimit
	// ApplyLimit means the same of applies.
	ApplyLimit
)

const (
	// reportAfter is how long a key waits before that is reported.
	reportAfter = 2500 * time.Millisecond
	// shortBacklog is a wait for a worker that is not reported, as writing the status would only lengthen it.
	shortBacklog = 10 * time.Second
	// reportInterval is the pause after a look that has found nothing to report.
	reportInterval = 500 * time.Millisecond
	// reportsPerFlow keeps one flow's backlog from delaying the reports for another.
	reportsPerFlow = 64
	reportsAtOnce  = 16
)

// Wait is one key's wait for a limit.
type Wait struct {
	Key   Key
	Limit Limit
	// Due is what Turn.Due would be now.
	Due bool
}

// ReportWaits calls report once for each key that a limit holds up for long, until ctx ends. The key gets no turn during
// the call. report returns true if it has written a status, which makes the key's next turn Due.
func (s *Scheduler[M]) ReportWaits(ctx context.Context, report func(Wait) bool) {
	for ctx.Err() == nil {
		waits := s.unreportedWaits()
		if len(waits) == 0 {
			time.Sleep(reportInterval)
		}
		_ = parallel.Each(ctx, waits, func(w Wait) error { // report cannot fail
			s.reportWait(w, report)
			return nil
		}, parallel.Workers(reportsAtOnce))
	}
}

func (s *Scheduler[M]) reportWait(w Wait, report func(Wait) bool) {
	var it *item[M]
	s.locked(func() {
		if found := s.items[w.Key]; found != nil && found.entry.Waiting() {
			it, w.Due = found, found.isDue()
			it.reporting, it.reported = true, w.Limit
		}
	})
	if it != nil {
		wrote := report(w)
		s.update(func() { it.reporting, it.forced = false, it.forced || wrote })
	}
}

// unreportedWaits returns some of each flow's waits that are still to be reported, from the back of its queue.
func (s *Scheduler[M]) unreportedWaits() (waits []Wait) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for f := range s.queue.Flows() {
		full := len(waits) + reportsPerFlow
		for p := range fairqueue.Priorities {
			limit, servedSoon := s.blockingLimit(f, p)
			for ahead, e := range f.Backward(p) {
				if limit == 0 || ahead < servedSoon || len(waits) == full {
					break
				}
				if e.Value.reported != limit && time.Since(e.Since()) >= reportAfter {
					waits = append(waits, Wait{Key: e.Value.key, Limit: limit})
				}
			}
		}
	}
	return waits
}

// blockingLimit returns the limit to report for the keys of a flow that wait at a priority, or zero. It also returns
// how many of them will have their turn too soon for a report.
func (s *Scheduler[M]) blockingLimit(f *fairqueue.Flow[record.Ref, *item[M]], p Priority) (_ Limit, servedSoon int) {
	switch {
	case p == needsPermit:
		return ApplyLimit, 0
	case !s.turns.Allows(f):
		return SlowCallLimit, 0
	case p == Urgent:
		served, elapsed := f.Progress()
		return WorkerLimit, int(float64(served) / max(elapsed, reportAfter).Seconds() * shortBacklog.Seconds())
	}
	return 0, 0
}
