package plugin

import (
	"cmp"
	"context"
	"slices"
	"time"
)

const (
	// stallAfter is how long one reservation may keep a process before that counts as stalled.
	stallAfter = 5 * time.Second
	// memoryCheckCalls is the number of calls between two looks at a process's memory.
	memoryCheckCalls = 200
	// unconfiguredIdleTimeout is the longest that a process which only validates stays unused.
	unconfiguredIdleTimeout = 10 * time.Second
	// briefIdle is longer than the pause between two polls of one configuration.
	briefIdle = time.Second
)

// pooledProcess is one of a pool's processes, from before it starts until it is gone.
// The pool's lock guards it. conn, err and readyAt do not change once ready is closed.
type pooledProcess struct {
	key configKey
	// An isolated process serves one lease at a time, so that a crash takes no other lease's call with it.
	isolated bool
	// usesEphemeral is set if its configuration has values from ephemeral resources.
	usesEphemeral bool
	stop          context.CancelFunc
	// ready is closed when its start has succeeded or failed, and gone when it has ended.
	ready, gone chan struct{}
	conn        *connection
	err         error

	// configNames are the configurations that use it. Several may have the same values.
	configNames map[string]bool
	// reservations are in the order of their grants.
	reservations      []*reservation
	readyAt, lastUsed time.Time
	// firstMemory and lastMemory are in bytes. callsAtMemoryCheck is the count of calls when lastMemory was read.
	firstMemory, lastMemory, callsAtMemoryCheck int64
	// A draining process takes no further reservation, and is stopped once it has none.
	draining bool
	// failedAtAge is its age when a call first failed in it and was to be repeated in another, or zero.
	failedAtAge time.Duration
}

func (proc *pooledProcess) inUse() bool { return len(proc.reservations) > 0 }

func (proc *pooledProcess) stalled() bool {
	return proc.inUse() && time.Since(proc.reservations[0].grantedAt) >= stallAfter
}

func (proc *pooledProcess) ended() bool { return proc.conn != nil && proc.conn.ended() }

func (proc *pooledProcess) idleFor(d time.Duration) bool {
	return proc.conn != nil && !proc.inUse() && time.Since(proc.lastUsed) >= d
}

// age counts from the login, which a provider makes when it is configured or soon after.
func (proc *pooledProcess) age() time.Duration { return time.Since(proc.readyAt) }

func (proc *pooledProcess) needsRecycling(o PoolOptions) bool {
	return proc.conn != nil &&
		(proc.conn.calls.Load() >= int64(o.MaxCalls) || proc.age() >= o.MaxAge || proc.hasLeaked(o.MaxGrowth))
}

// hasLeaked compares the process's memory with what it was at the first look, when it had warmed up.
// A large provider may double, as its heap does between two collections.
func (proc *pooledProcess) hasLeaked(maxGrowth int64) bool {
	if calls := proc.conn.calls.Load(); calls >= proc.callsAtMemoryCheck+memoryCheckCalls {
		proc.callsAtMemoryCheck, proc.lastMemory = calls, proc.conn.memory()
		proc.firstMemory = cmp.Or(proc.firstMemory, proc.lastMemory)
	}
	return proc.lastMemory-proc.firstMemory > max(maxGrowth, proc.firstMemory)
}

// exceedsIdleMemory says whether an idle process, together with those that were used after it, holds more than
// MaxIdleMemory. The process that was used last never does.
func (p *Pool) exceedsIdleMemory(proc *pooledProcess) bool {
	if !proc.idleFor(briefIdle) {
		return false
	}
	var others int64
	for _, other := range p.processes {
		if other.conn != nil && !other.draining && other.lastUsed.After(proc.lastUsed) {
			others += other.conn.memory()
		}
	}
	return others > 0 && others+proc.conn.memory() > p.options.MaxIdleMemory
}

// addProcess starts a process for a reservation, in the background. It needs the pool's lock.
func (p *Pool) addProcess(r *reservation) {
	ctx, stop := context.WithCancel(p.ctx)
	proc := &pooledProcess{
		key: r.spec.key, isolated: r.isolated, usesEphemeral: r.spec.Ephemeral != nil, stop: stop,
		ready: make(chan struct{}), gone: make(chan struct{}), configNames: map[string]bool{}, lastUsed: time.Now(),
	}
	p.processes = append(p.processes, proc)
	p.starts++
	p.running.Go(func() {
		defer close(proc.gone)
		defer stop()
		p.run(ctx, proc, r.spec)
		p.update(func() {
			p.processes = slices.DeleteFunc(p.processes, func(other *pooledProcess) bool { return other == proc })
		})
	})
}

// run starts a process, and returns once it has ended.
func (p *Pool) run(ctx context.Context, proc *pooledProcess, spec processSpec) {
	c, err := p.connect(ctx, spec)
	p.update(func() {
		proc.conn, proc.err, proc.readyAt, proc.draining = c, err, time.Now(), proc.draining || err != nil
		close(proc.ready)
		if ctx.Err() == nil && p.history.config(proc.key).recordStart(err) {
			p.onStatusChange()
		}
	})
	if err != nil {
		return
	}
	defer c.close()
	log := p.options.Log.WithValues("pid", c.ID(), "providerConfig", spec.Name)
	log.V(1).Info("Started a provider process", "protocol", c.protocol)
	p.drainWhenIdle(ctx, proc, spec)
	// A lease that meets a crash drains the process, so ctx may have ended as well.
	if c.ended() {
		p.update(func() { p.crashes++ })
		log.Error(c.exitError(), "A provider process ended by itself; the next call starts another")
		return
	}
	log.V(1).Info("Ending a provider process", "calls", c.calls.Load())
}

// drainWhenIdle watches a process until it ends or ctx does.
func (p *Pool) drainWhenIdle(ctx context.Context, proc *pooledProcess, spec processSpec) {
	timeout := p.options.IdleTimeout
	if !spec.configured() {
		timeout = min(timeout, unconfiguredIdleTimeout)
	}
	check := time.NewTicker(min(max(timeout/4, time.Millisecond), briefIdle))
	defer check.Stop()
	for {
		select {
		case <-check.C:
			p.update(func() { proc.draining = proc.draining || proc.idleFor(timeout) || p.exceedsIdleMemory(proc) })
		case <-proc.conn.exited:
			return
		case <-ctx.Done():
			return
		}
	}
}
