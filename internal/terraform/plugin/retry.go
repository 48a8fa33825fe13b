package plugin

import (
	"cmp"
	"context"
	"errors"
)

// do makes one call with send, and once more in another process if the first process may be to blame:
// a provider may log in once and never renew, as it expects to live for one run of Terraform.
//
// A call that is not safe to repeat has changedNothing, which is asked after the provider has reported a failure.
// Such a call is never repeated after it went unanswered.
func (l *poolLease) do(ctx context.Context, m method, send func(*seat) error, changedNothing func() bool) error {
	waiting := l.user.Waiting
	if m == applyChange {
		waiting = nil
	}
	if err := l.awaitTurn(ctx, m, waiting); err != nil {
		return notSentError{m, err}
	}
	first := l.attempt(ctx, m, waiting, send)
	if first.err == nil || !l.moveOn(ctx, m, first, changedNothing != nil) {
		return l.conclude(m, first)
	}
	if changedNothing != nil && !errors.Is(first.err, errNotSent) && !changedNothing() {
		return l.conclude(m, first)
	}
	if m.limited {
		l.pool.rate.charge()
	}
	second := l.attempt(ctx, m, waiting, send)
	if errors.Is(second.err, errNotSent) && !errors.Is(first.err, errNotSent) {
		return l.conclude(m, first)
	}
	if second.err == nil && first.refused() {
		l.pool.locked(func() { l.pool.history.config(first.seat.member.key).loginEnded(first.seat.member.failedAt) })
	}
	return l.conclude(m, second)
}

func (l *poolLease) awaitTurn(ctx context.Context, m method, waiting func(Limit)) error {
	switch {
	case m != applyChange && m.limited:
		return l.pool.rate.wait(ctx, l.user.Namespace, waiting)
	case m != applyChange || l.prepaid.Swap(false):
		return nil
	}
	defer l.prepaid.Store(false)
	return l.awaitApply(ctx, waiting)
}

// outcome is the end of one attempt. Its seat is nil if there was no process for it.
type outcome struct {
	seat *seat
	err  error
}

// refused says whether the provider itself reported the failure.
func (o outcome) refused() bool {
	_, is := errors.AsType[Diagnostics](o.err)
	return is && o.seat != nil
}

func (l *poolLease) attempt(ctx context.Context, m method, waiting func(Limit), send func(*seat) error) outcome {
	s, err := l.sit(ctx, waiting)
	if err != nil {
		return outcome{err: notSentError{m, err}}
	}
	defer l.pool.leave(s)
	end := s.member.conn.log.begin(ctx, l, s.member.conn, m)
	o := outcome{s, send(s)}
	end()
	crash, crashed := errors.AsType[*Crash](o.err)
	l.pool.locked(func() {
		switch {
		case o.err == nil || o.refused():
			l.pool.history.answered(l.user.Name, m)
		case crashed && errors.Is(o.err, ErrNoAnswer):
			// Nothing tells which of the calls in flight was the cause, so each is suspected.
			crash.InFlight, l.crashed = true, true
			l.pool.history.crashed(l.user.Name, m)
		}
	})
	return o
}

// moveOn decides whether a failed call deserves another process, and if so leaves its own.
func (l *poolLease) moveOn(ctx context.Context, m method, o outcome, unsafe bool) (again bool) {
	p := l.pool
	if o.seat == nil {
		return false
	}
	p.locked(func() {
		switch member := o.seat.member; {
		case ctx.Err() != nil || p.stopping:
		case member.dead():
			l.abandon(o.seat)
			// A call that ended a process which it had to itself is known to be the cause.
			again = errors.Is(o.err, errNotSent) || !unsafe && !member.solitary
		case o.refused() && (m.limited || m == planChange):
			age := member.age()
			if again = age >= p.history.newFor(member.key, l.user.Name, p.options.NewFor); again {
				member.failedAt = cmp.Or(member.failedAt, age)
				l.abandon(o.seat)
			}
		}
	})
	return again
}

// conclude notes the result that a call's user gets.
func (l *poolLease) conclude(m method, o outcome) error {
	p := l.pool
	p.locked(func() {
		l.failed = l.failed || o.err != nil
		switch {
		case o.err == nil && m.limited:
			p.history.config(o.seat.member.key).futile = 0
		case o.refused() && (m.limited || m == planChange):
			if p.history.failed(o.seat.member.key, l.user.Name) {
				p.onVerdict()
			}
		}
	})
	return o.err
}
