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
	// Crashed asks for a process of its own, for an object whose crash the pool may not have seen.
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

// patience is how long a wait lasts before its user is told.
const patience = 2 * time.Second

// await receives from ready, unless ctx ends first.
func await[T any](ctx context.Context, ready <-chan T, limit Limit, waiting func(Limit)) error {
	var long <-chan time.Time
	if waiting != nil {
		long = time.After(patience)
	}
	for {
		select {
		case <-ready:
			return nil
		case <-long:
			waiting(limit)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// poolLease is the Lease of a Pool.
type poolLease struct {
	pool   *Pool
	recipe recipe
	user   User
	// speaker is guarded by the lock of the pool's logbook.
	speaker speaker
	// prepaid is set from AwaitApply until the next apply.
	prepaid atomic.Bool
	// moving is held while the lease looks for a process, so that concurrent calls share one.
	moving sync.Mutex

	// The rest is guarded by the pool's lock.
	seat *seat
	// kept are the seats on processes in which the lease has something open.
	kept                      []*seat
	crashed, failed, released bool
}

// Acquire is AcquireFor on behalf of no object.
func (p *Pool) Acquire(ctx context.Context, c Config) (*Lease, error) {
	return p.AcquireFor(ctx, c, User{})
}

// AcquireFor returns a lease on a process that has validated and taken the configuration. At the bound,
// namespaces are served in turn. If the provider rejects the configuration, the error wraps Diagnostics.
func (p *Pool) AcquireFor(ctx context.Context, c Config, user User) (*Lease, error) {
	r, err := p.recipeOf(c)
	if err != nil {
		return nil, err
	}
	return p.acquire(ctx, r, user)
}

func (p *Pool) recipeOf(c Config) (recipe, error) {
	if c.Value.IsNull() {
		c.Value = p.schema.Config().Block.Empty()
	}
	wire := codec{schema: p.schema.Config()}
	block := wire.encode(c.Value)
	if wire.err != nil {
		return recipe{}, fmt.Errorf("provider configuration: %w", wire.err)
	}
	key := sha256.Sum256(fmt.Appendf(slices.Clip(block.Msgpack), "%q%q%q", c.Env, c.ReadPaths, c.Late.key()))
	return recipe{c, key, block}, nil
}

// AcquireUnconfigured returns a lease on a process that is good for Validate and Call only.
func (p *Pool) AcquireUnconfigured(ctx context.Context) (*Lease, error) {
	return p.AcquireToValidate(ctx, "", User{})
}

// AcquireToValidate is AcquireUnconfigured, but takes the process of the named configuration if that is running.
// The user must be one that may use that configuration.
func (p *Pool) AcquireToValidate(ctx context.Context, configName string, user User) (*Lease, error) {
	return p.acquire(ctx, recipe{Config: Config{Name: configName}}, user)
}

func (p *Pool) acquire(ctx context.Context, r recipe, user User) (*Lease, error) {
	l := &poolLease{pool: p, recipe: r, user: user, crashed: user.Crashed}
	s, err := l.sit(ctx, user.Waiting)
	if err != nil {
		return nil, err
	}
	p.leave(s)
	return &Lease{Provider: &client{l}, AwaitApply: l.AwaitApply, Release: l.Release}, nil
}

func (l *poolLease) AwaitApply(ctx context.Context) error {
	l.pool.book.learn(l, applying)
	return l.awaitApply(ctx, l.user.Waiting)
}

func (l *poolLease) awaitApply(ctx context.Context, waiting func(Limit)) error {
	if !l.prepaid.Load() {
		if err := l.pool.rate.wait(ctx, l.user.Namespace, waiting); err != nil {
			return err
		}
	}
	l.pool.locked(func() {
		s := l.seat
		if s != nil && (s.member.dead() || l.pool.history.config(s.member.key).expiresSoon(s.member.age())) {
			l.abandon(s)
		}
	})
	s, err := l.sit(ctx, waiting)
	if err == nil {
		l.pool.leave(s)
		l.prepaid.Store(true)
	}
	return err
}

// sit returns the lease's seat, after finding a process if it has none. The caller must leave it.
func (l *poolLease) sit(ctx context.Context, waiting func(Limit)) (*seat, error) {
	l.moving.Lock()
	defer l.moving.Unlock()
	s, fresh := l.claimSeat()
	if s == nil {
		return nil, ErrClosed
	}
	if !fresh {
		return s, nil
	}
	err := s.await(ctx, waiting)
	if err != nil {
		l.pool.leave(s)
		return nil, err
	}
	l.pool.locked(func() {
		if !l.released {
			l.seat = s
			s.holds++
		}
	})
	return s, nil
}

// claimSeat takes a hold on the lease's seat, or queues for a new one. It returns nil after Release.
func (l *poolLease) claimSeat() (s *seat, fresh bool) {
	p := l.pool
	p.locked(func() {
		switch {
		case l.released:
		case l.seat != nil:
			s = l.seat
			s.holds++
		default:
			s, fresh = p.enqueue(l.recipe, l.user.Namespace, l.crashed || p.history.suspects(l.user.Name)), true
		}
	})
	return s, fresh
}

// abandon retires a seat's process, and has the lease's next call find another. It needs the pool's lock.
func (l *poolLease) abandon(s *seat) {
	s.member.retired = true
	if l.seat == s {
		l.seat = nil
		l.pool.drop(s)
	}
	l.pool.reschedule()
}

// keep holds a seat's process until Release, even if the lease moves on.
func (l *poolLease) keep(s *seat) *connection {
	l.pool.locked(func() {
		s.holds++
		l.kept = append(l.kept, s)
	})
	return s.member.conn
}

func (l *poolLease) Release() {
	p := l.pool
	p.book.learn(l, released)
	p.update(func() {
		if !l.released && !l.failed && l.recipe.block != nil {
			p.history.recovered(l.user.Name)
		}
		for _, s := range append(l.kept, l.seat) {
			if s != nil {
				p.drop(s)
			}
		}
		l.seat, l.kept, l.released = nil, nil, true
	})
}
