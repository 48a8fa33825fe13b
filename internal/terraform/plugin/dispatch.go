package plugin

import (
	"slices"
	"time"
)

func (p *Pool) locked(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

// update makes a change under the pool's lock, and then does whatever has become possible.
func (p *Pool) update(change func()) {
	p.locked(func() {
		change()
		p.dispatch()
	})
}

// dispatch stops the processes that are done, starts those that are needed, and answers what reservations it can.
// Like all that follows here, it needs the pool's lock.
func (p *Pool) dispatch() {
	p.history.prune()
	c := p.capacity()
	p.stopDrained(c)
	waiting := p.queue.Waiting(onlyPriority)
	if len(waiting) == 0 {
		return
	}
	p.startProcesses(c)
	blockedSince := p.makeRoom(p.pendingStarts(waiting, c))
	for _, e := range waiting {
		p.answer(e.Value, c, blockedSince)
	}
	if p.queue.Len(onlyPriority) > 0 && !p.recheckPlanned {
		// No event marks the moment at which a process stalls.
		p.recheckPlanned = true
		time.AfterFunc(stallAfter/10, func() { p.update(func() { p.recheckPlanned = false }) })
	}
}

func (p *Pool) tick() uint64 {
	p.clock++
	return p.clock
}

// drainSuperseded drains the process that ran a configuration's earlier values, unless another configuration uses it.
func (p *Pool) drainSuperseded(spec processSpec) {
	for _, proc := range p.processes {
		if spec.Name != "" && spec.configured() && proc.key != spec.key && proc.configNames[spec.Name] {
			delete(proc.configNames, spec.Name)
			proc.draining = proc.draining || len(proc.configNames) == 0
		}
	}
}

// stopDrained stops the draining processes that nobody uses any more. It also drains those that need recycling,
// though one that is in use carries on while there is no room for its successor.
func (p *Pool) stopDrained(c capacity) {
	for _, proc := range p.processes {
		if proc.needsRecycling(p.options) && (!proc.inUse() || len(p.processes) < c.limit) {
			proc.draining = true
		}
		if proc.draining && !proc.inUse() {
			proc.stop()
		}
	}
}

// startProcesses starts as many of the needed processes as there is room for. Namespaces take turns.
func (p *Pool) startProcesses(c capacity) {
	offer := func(f *queueFlow) *queueEntry {
		if e := f.Front(onlyPriority); p.needsStart(e.Value, c) {
			return e
		}
		return nil
	}
	for len(p.processes) < c.limit {
		e := p.queue.Next(offer)
		if e == nil {
			return
		}
		p.queue.MarkServed(e.Flow())
		p.addProcess(e.Value)
	}
}

// needsStart says whether a reservation has no process to wait for, and may have a new one.
func (p *Pool) needsStart(r *reservation, c capacity) bool {
	return p.processFor(r) == nil && p.startError(r) == nil && c.allows(r)
}

// pendingStarts returns the reservations that need a new process, oldest first, and only one for each such process.
func (p *Pool) pendingStarts(waiting []*queueEntry, c capacity) (pending []*reservation) {
	seen := map[processKey]bool{}
	for _, e := range waiting {
		if r := e.Value; !seen[r.processKey] && p.needsStart(r, c) {
			seen[r.processKey] = true
			pending = append(pending, r)
		}
	}
	return pending
}

// makeRoom sees to it that one process is ending for each pending start, by stopping those that have been idle the
// longest. It returns when the oldest reservation that it has found no room for was made, or zero.
func (p *Pool) makeRoom(pending []*reservation) (blockedSince uint64) {
	var idle []*pooledProcess
	for _, proc := range p.processes {
		switch {
		case proc.inUse() || len(pending) == 0:
		case proc.draining:
			pending = pending[1:]
		case proc.conn != nil:
			idle = append(idle, proc)
		}
	}
	slices.SortStableFunc(idle, func(a, b *pooledProcess) int { return a.lastUsed.Compare(b.lastUsed) })
	for i, r := range pending {
		if i == len(idle) {
			return r.since
		}
		idle[i].draining = true
		idle[i].stop()
	}
	return 0
}

// startError says why no process is to be started for a reservation at present, or is nil.
func (p *Pool) startError(r *reservation) error {
	if p.ctx.Err() != nil {
		return ErrClosed
	}
	return p.history.config(r.spec.key).recentStartError()
}

// answer gives a reservation its process or an error, unless it has to go on waiting.
func (p *Pool) answer(r *reservation, c capacity, blockedSince uint64) {
	switch proc := p.processFor(r); {
	case proc == nil || p.ctx.Err() != nil:
		if r.err = p.startError(r); r.err == nil {
			return
		}
	case proc.accepts(r, blockedSince) && (c.allows(r) || proc.stalled()):
		r.process, r.since, r.grantedAt = proc, p.tick(), time.Now()
		proc.reservations = append(proc.reservations, r)
		if r.spec.configured() {
			proc.configNames[r.spec.Name] = true
		}
	default:
		return
	}
	p.dequeue(r)
	close(r.answered)
}

// accepts says whether a process takes a further reservation. While an older one is blocked for lack of room, it
// takes none, so that it falls idle and can be stopped. That would be of no use if it is still starting, is stalled,
// or has a reservation that is older yet: a slow apply would keep it busy anyway, and must hold up nothing else.
func (proc *pooledProcess) accepts(r *reservation, blockedSince uint64) bool {
	if proc.isolated && proc.inUse() {
		return false
	}
	return blockedSince == 0 || r.since < blockedSince || proc.conn == nil || proc.stalled() ||
		proc.inUse() && proc.reservations[0].since < blockedSince
}

// processFor returns the process that a reservation is to get or wait for, or nil.
// The isolated reservations of one configuration use one process in turn, until that stalls.
func (p *Pool) processFor(r *reservation) (found *pooledProcess) {
	for _, proc := range p.processes {
		switch {
		case proc.draining || proc.ended() || proc.isolated != r.isolated || proc.isolated && proc.stalled():
		case r.borrows != "" && proc.conn != nil && proc.configNames[r.borrows]:
			return proc
		case proc.key == r.spec.key && (found == nil || !proc.inUse()):
			found = proc
		}
	}
	return found
}
