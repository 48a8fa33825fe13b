package plugin

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// member is one place in the pool, from before its process starts until it is gone.
// The pool's lock guards it; conn, err and readyAt do not change once ready is closed.
type member struct {
	key configKey
	// solitary members serve one lease at a time, so that a crash takes no other's call with it.
	solitary bool
	ready    chan struct{}
	conn     *connection
	err      error
	end      context.CancelFunc
	// gone is closed when the process has ended, and late is set if its configuration has a Late.
	gone chan struct{}
	late bool

	names map[string]bool
	// seats are in the order of their grants.
	seats             []*seat
	readyAt, lastUsed time.Time
	// The weights are bytes of memory, and weighedAt a count of calls.
	firstWeight, weight, weighedAt int64
	// retired members take no further lease.
	retired bool
	// failedAt is the age at which a call first failed here and was to be repeated elsewhere, or zero.
	failedAt time.Duration
}

// stallAfter is how long one lease may hold a process before the pool stops counting on that place.
const stallAfter = 5 * time.Second

func (m *member) stalled() bool {
	return len(m.seats) > 0 && time.Since(m.seats[0].grantedAt) >= stallAfter
}

// age counts from the login, which a provider makes when it is configured or soon after.
func (m *member) age() time.Duration { return time.Since(m.readyAt) }

func (m *member) worn(o PoolOptions) bool {
	return m.conn != nil && (m.conn.calls.Load() >= int64(o.MaxCalls) || m.age() >= o.MaxAge || m.swollen(o.MaxGrowth))
}

// weighEvery is the number of calls between two looks at a process's memory.
const weighEvery = 200

// swollen compares the process's memory with what it was at the first look, when it had warmed up.
// A large provider may double, as its heap does between two collections.
func (m *member) swollen(maxGrowth int64) bool {
	if calls := m.conn.calls.Load(); calls >= m.weighedAt+weighEvery {
		m.weighedAt, m.weight = calls, m.conn.memory()
		m.firstWeight = cmp.Or(m.firstWeight, m.weight)
	}
	return m.weight-m.firstWeight > max(maxGrowth, m.firstWeight)
}

func (m *member) dead() bool { return m.conn != nil && m.conn.ended() }

func (m *member) inService() bool { return !m.retired && !m.dead() }

// add takes a place and starts the seat's process in the background.
func (p *Pool) add(s *seat) *member {
	ctx, end := context.WithCancel(p.ctx)
	m := &member{key: s.recipe.key, solitary: s.solitary, ready: make(chan struct{}), end: end}
	m.names = map[string]bool{}
	m.lastUsed, m.gone, m.late = time.Now(), make(chan struct{}), s.recipe.Late != nil
	p.members = append(p.members, m)
	p.starts++
	p.lastStart[s.namespace] = p.tick()
	p.running.Go(func() {
		defer close(m.gone)
		defer end()
		p.run(ctx, m, s.recipe)
		p.update(func() { p.members = slices.DeleteFunc(p.members, func(other *member) bool { return other == m }) })
	})
	return m
}

// unconfiguredIdle is the longest that a process which only validates stays unused.
const unconfiguredIdle = 10 * time.Second

// briefIdle is longer than the pause between two polls of one configuration.
const briefIdle = time.Second

func (m *member) idleFor(d time.Duration) bool {
	return m.conn != nil && len(m.seats) == 0 && time.Since(m.lastUsed) >= d
}

// tooDearToKeep says whether an idle process, with those that were used after it, holds more than MaxIdleMemory.
func (p *Pool) tooDearToKeep(m *member) bool {
	if !m.idleFor(briefIdle) {
		return false
	}
	var others int64
	for _, other := range p.members {
		if other.conn != nil && !other.retired && other.lastUsed.After(m.lastUsed) {
			others += other.conn.memory()
		}
	}
	return others > 0 && others+m.conn.memory() > p.options.MaxIdleMemory
}

// run is the life of a member's process.
func (p *Pool) run(ctx context.Context, m *member, r recipe) {
	c, err := p.start(ctx, r)
	p.update(func() {
		m.conn, m.err, m.readyAt, m.retired = c, err, time.Now(), m.retired || err != nil
		close(m.ready)
		if ctx.Err() == nil && p.history.config(m.key).started(err) {
			p.onVerdict()
		}
	})
	if err != nil {
		return
	}
	defer c.hangUp()
	log := p.options.Log.WithValues("pid", c.ID(), "providerConfig", r.Name)
	log.V(1).Info("Started a provider process", "protocol", c.protocol)
	idleTimeout := p.options.IdleTimeout
	if r.block == nil {
		idleTimeout = min(idleTimeout, unconfiguredIdle)
	}
	idleCheck := time.NewTicker(min(max(idleTimeout/4, time.Millisecond), briefIdle))
	defer idleCheck.Stop()
	for ctx.Err() == nil && !c.ended() {
		select {
		case <-idleCheck.C:
			p.update(func() { m.retired = m.retired || m.idleFor(idleTimeout) || p.tooDearToKeep(m) })
		case <-c.exited:
		case <-ctx.Done():
		}
	}
	// A lease that meets a crash retires the process, so ctx may have ended as well.
	if c.ended() {
		p.update(func() { p.crashes++ })
		log.Error(c.exitError(), "A provider process ended by itself; the next call starts another")
		return
	}
	log.V(1).Info("Ending a provider process", "calls", c.calls.Load())
}
