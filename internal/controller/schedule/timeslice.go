package schedule

import (
	"slices"
	"time"

	"github.com/graft-k8s/graft/internal/fairqueue"
)

// timeSlice is how long one configuration's background work may run while another's waits.
const timeSlice = 10 * time.Second

// timeSlices lets only a few configurations do background work at a time, which is all work that is not Urgent.
// Each needs a provider process, so taking turns key by key would start a process for nearly every key.
type timeSlices struct {
	size    int
	running []runningSlice
	// ended holds when each configuration's last slice ended. It is cleared whenever none waits for a slice.
	ended map[*fairqueue.Group]time.Time
}

type runningSlice struct {
	config *fairqueue.Group
	began  time.Time
}

func (ts *timeSlices) has(config *fairqueue.Group) bool {
	return slices.ContainsFunc(ts.running, func(r runningSlice) bool { return r.config == config })
}

func hasBackgroundWork(config *fairqueue.Group) bool { return config.Len(Soon)+config.Len(Routine) > 0 }

// rotateTimeSlices ends the slices that are used up or idle. It gives the free ones to the configurations that have
// gone longest without one.
func (s *Scheduler[M]) rotateTimeSlices() {
	ts := &s.timeSlices
	ts.running = slices.DeleteFunc(ts.running, func(r runningSlice) bool {
		over := time.Since(r.began) >= timeSlice || !hasBackgroundWork(r.config) && s.turns.Held(r.config) == 0
		if over {
			ts.ended[r.config] = time.Now()
		}
		return over
	})
	for len(ts.running) < ts.size {
		var next *fairqueue.Group
		for f := range s.queue.Flows() {
			c := f.ConfigGroup()
			if hasBackgroundWork(c) && !ts.has(c) && (next == nil || ts.ended[c].Before(ts.ended[next])) {
				next = c
			}
		}
		if next == nil {
			clear(ts.ended)
			return
		}
		ts.running = append(ts.running, runningSlice{next, time.Now()})
	}
}
