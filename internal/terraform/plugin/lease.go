package plugin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// User is the object for which a lease is taken. The zero value stands for none.
type User struct {
	// Namespace is the tenant. Limits are shared out by it.
	Namespace string
	// Name tells the object from all others, so that the pool can remember its crashes and failures.
	Name string
	// Crashed asks for a process of its own. It is for a user that an earlier pool had isolated.
	Crashed bool
	// Waiting, if set, is called on the caller's goroutine once a limit has held it up for a while.
	// Apply never calls it.
	Waiting func(Limit)
	// Secrets returns a mask for all that the user knows by now. AwaitApply and Release call it if the pool passes on
	// the provider's log. Without it, what the provider logs about the lease is dropped.
	Secrets func() Mask
}

// Limit names one of the pool's bounds.
type Limit int

// The limits.
const (
	ProcessLimit Limit = iota
	RateLimit
)

// String says what one waits for, and names the flag.
func (l Limit) String() string {
	if l == RateLimit {
		return "the limit on calls, --max-provider-rate"
	}
	return "a provider process, which --max-provider-processes limits"
}

// reportWaitAfter is how long a wait lasts before its user is told.
const reportWaitAfter = 2 * time.Second

// await receives from ready, unless ctx ends first.
func await[T any](ctx context.Context, ready <-chan T, limit Limit, onWait func(Limit)) error {
	var long <-chan time.Time
	if onWait != nil {
		long = time.After(reportWaitAfter)
	}
	for {
		select {
		case <-ready:
			return nil
		case <-long:
			onWait(limit)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// poolLease is the Lease of a Pool.
type poolLease struct {
	pool *Pool
	spec processSpec
	user User
	// logSource is guarded by the lock of the pool's logBuffer.
	logSource logSource
	// applyReady is set from AwaitApply until the next apply.
	applyReady atomic.Bool
	// reserving is held while the lease looks for a process, so that concurrent calls share one.
	reserving sync.Mutex

	// The rest is guarded by the pool's lock.
	reservation *reservation
	// pinned are the reservations of the processes in which the lease has an ephemeral resource open.
	pinned                    []*reservation
	crashed, failed, released bool
	// alone is set while the reservation is for calls under Alone.
	alone bool
}

// Acquire is AcquireFor on behalf of no object.
func (p *Pool) Acquire(ctx context.Context, c Config) (*Lease, error) {
	return p.AcquireFor(ctx, c, User{})
}

// AcquireFor returns a lease on a process that has accepted the configuration. At the bound,
// namespaces are served in turn. If the provider rejects the configuration, the error wraps Diagnostics.
func (p *Pool) AcquireFor(ctx context.Context, c Config, user User) (*Lease, error) {
	spec, err := p.specOf(c)
	if err != nil {
		return nil, err
	}
	return p.acquire(ctx, spec, user)
}

func (p *Pool) specOf(c Config) (processSpec, error) {
	if c.Value.IsNull() {
		c.Value = p.schema.Config().Block.Empty()
	}
	wire := codec{schema: p.schema.Config()}
	block := wire.encode(c.Value)
	if wire.err != nil {
		return processSpec{}, fmt.Errorf("provider configuration: %w", wire.err)
	}
	key := sha256.Sum256(fmt.Appendf(slices.Clip(block.Msgpack), "%q%q%q", c.Env, c.ReadPaths, c.Ephemeral.key()))
	return processSpec{c, key, block}, nil
}

// Isolates says whether a user gets a process of its own, because a process has crashed with its call in flight.
// Whoever wants that to outlast the pool must store it, and pass it as User.Crashed.
func (p *Pool) Isolates(user User) (isolates bool) {
	p.locked(func() { isolates = p.history.needsIsolation(user.Name) })
	return isolates
}

// AcquireUnconfigured returns a lease on a process that is good for Validate and Call only.
func (p *Pool) AcquireUnconfigured(ctx context.Context) (*Lease, error) {
	return p.AcquireToValidate(ctx, "", User{})
}

// AcquireToValidate is AcquireUnconfigured, but takes the process of the named configuration if that is running.
// The user must be one that may use that configuration.
func (p *Pool) AcquireToValidate(ctx context.Context, configName string, user User) (*Lease, error) {
	return p.acquire(ctx, processSpec{Config: Config{Name: configName}}, user)
}

func (p *Pool) acquire(ctx context.Context, spec processSpec, user User) (*Lease, error) {
	l := &poolLease{pool: p, spec: spec, user: user, crashed: user.Crashed}
	r, err := l.reserve(ctx, user.Waiting)
	if err != nil {
		return nil, err
	}
	p.unref(r)
	return &Lease{Provider: &client{l}, AwaitApply: l.AwaitApply, Release: l.Release}, nil
}

func (l *poolLease) AwaitApply(ctx context.Context) error {
	l.pool.logs.updateMask(l, applying)
	return l.awaitApply(ctx, l.user.Waiting)
}

func (l *poolLease) awaitApply(ctx context.Context, onWait func(Limit)) error {
	if !l.applyReady.Load() {
		if err := l.pool.rate.wait(ctx, l.user.Namespace, onWait); err != nil {
			return err
		}
	}
	l.pool.locked(func() {
		r := l.reservation
		if r != nil && (r.process.ended() || l.pool.history.config(r.process.key).loginExpiresSoon(r.process.age())) {
			l.leaveProcess(r)
		}
	})
	r, err := l.reserve(ctx, onWait)
	if err == nil {
		l.pool.unref(r)
		l.applyReady.Store(true)
	}
	return err
}

type aloneKey struct{}

// Alone returns a context for calls that may crash the provider. They run in a process that has no other call in flight.
func Alone(ctx context.Context) context.Context { return context.WithValue(ctx, aloneKey{}, true) }

// reserve returns the lease's reservation, after waiting for a process if it has none. The caller must unref it.
func (l *poolLease) reserve(ctx context.Context, onWait func(Limit)) (*reservation, error) {
	l.reserving.Lock()
	defer l.reserving.Unlock()
	r, fresh := l.refOrEnqueue(ctx.Value(aloneKey{}) != nil)
	if r == nil {
		return nil, ErrClosed
	}
	if !fresh {
		return r, nil
	}
	err := r.await(ctx, onWait)
	if err != nil {
		l.pool.unref(r)
		return nil, err
	}
	l.pool.locked(func() {
		if !l.released {
			l.reservation = r
			r.refs++
		}
	})
	return r, nil
}

// refOrEnqueue takes a reference to the lease's reservation, or queues a new one. It returns nil after Release.
func (l *poolLease) refOrEnqueue(alone bool) (r *reservation, fresh bool) {
	p := l.pool
	p.locked(func() {
		if l.reservation != nil && l.alone != alone {
			p.unrefLocked(l.reservation)
			l.reservation = nil
		}
		switch l.alone = alone; {
		case l.released:
		case l.reservation != nil:
			r = l.reservation
			r.refs++
		default:
			isolated := alone || l.crashed || p.history.needsIsolation(l.user.Name)
			r, fresh = p.enqueue(l.spec, l.user.Namespace, isolated), true
		}
	})
	return r, fresh
}

// leaveProcess drains a process, so that the lease's next call finds another. It needs the pool's lock.
func (l *poolLease) leaveProcess(r *reservation) {
	r.process.draining = true
	if l.reservation == r {
		l.reservation = nil
		l.pool.unrefLocked(r)
	}
	l.pool.dispatch()
}

// pin keeps a process running until Release, even if the lease moves to another.
func (l *poolLease) pin(r *reservation) *connection {
	l.pool.locked(func() {
		r.refs++
		l.pinned = append(l.pinned, r)
	})
	return r.process.conn
}

func (l *poolLease) Release() {
	p := l.pool
	p.logs.updateMask(l, released)
	p.update(func() {
		if !l.released && !l.failed && l.spec.configured() {
			p.history.recordRecovery(l.user.Name)
		}
		for _, r := range append(l.pinned, l.reservation) {
			if r != nil {
				p.unrefLocked(r)
			}
		}
		l.reservation, l.pinned, l.released = nil, nil, true
	})
}
