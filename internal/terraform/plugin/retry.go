package plugin

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
)

type expectedKey struct{}

// Expecting returns a context for calls that the provider may well refuse, such as the import of what may not exist.
// A refusal that is expected is neither repeated in another process nor counted against the configuration.
func Expecting(ctx context.Context, expected func(refusal error) bool) context.Context {
	return context.WithValue(ctx, expectedKey{}, expected)
}

// do makes one call with send, and once more in another process if the first process may be to blame:
// a provider may log in once and never renew, as it expects to live for one run of Terraform.
//
// A call that is not safe to repeat has changedNothing, which is asked after the provider has reported a failure.
// Such a call is never repeated after it went unanswered.
func (l *poolLease) do(ctx context.Context, m method, send func(*reservation) error, changedNothing func() bool) error {
	onWait := l.user.Waiting
	if m == applyChange {
		onWait = nil
	}
	if err := l.awaitLimits(ctx, m, onWait); err != nil {
		return notSentError{m, err}
	}
	first := l.attempt(ctx, m, onWait, send)
	if expected, ok := ctx.Value(expectedKey{}).(func(error) bool); ok && first.refused() && expected(first.err) {
		return first.err
	}
	if first.err == nil || !l.shouldRetry(ctx, m, first, changedNothing != nil) {
		return l.recordResult(m, first)
	}
	if changedNothing != nil && !errors.Is(first.err, errNotSent) && !changedNothing() {
		return l.recordResult(m, first)
	}
	if m.rateLimited {
		l.pool.rate.consume()
	}
	second := l.attempt(ctx, m, onWait, send)
	if errors.Is(second.err, errNotSent) && !errors.Is(first.err, errNotSent) {
		return l.recordResult(m, first)
	}
	if second.err == nil && first.refused() {
		proc := first.reservation.process
		l.pool.locked(func() { l.pool.history.config(proc.key).recordLoginExpiry(proc.failedAtAge) })
	}
	if m == applyChange && first.refused() && second.refused() {
		// Either may be the cause: the first try may have met an expired login, or have left what the second ran into.
		second.err = joinRefusals(first.err, second.err)
	}
	return l.recordResult(m, second)
}

var requestIDs = regexp.MustCompile(`[\w+/=-]{16,}`)

// Gist returns an error's text without the words that may differ at each try, such as a request's ID.
func Gist(text string) string { return requestIDs.ReplaceAllString(text, "") }

func joinRefusals(first, second error) Diagnostics {
	joined, _ := errors.AsType[Diagnostics](first)
	later, _ := errors.AsType[Diagnostics](second)
	for _, d := range later {
		if !slices.ContainsFunc(joined, func(e Diagnostic) bool { return Gist(e.Message()) == Gist(d.Message()) }) {
			joined = append(slices.Clip(joined), d)
		}
	}
	return joined
}

func (l *poolLease) awaitLimits(ctx context.Context, m method, onWait func(Limit)) error {
	switch {
	case m != applyChange && m.rateLimited:
		return l.pool.rate.wait(ctx, l.user.Namespace, onWait)
	case m != applyChange || l.applyReady.Swap(false):
		return nil
	}
	defer l.applyReady.Store(false)
	return l.awaitApply(ctx, onWait)
}

// attemptResult is the end of one attempt. Its reservation is nil if there was no process for it.
type attemptResult struct {
	reservation *reservation
	err         error
}

// refused says whether the provider itself reported the failure.
func (o attemptResult) refused() bool {
	_, is := errors.AsType[Diagnostics](o.err)
	return is && o.reservation != nil
}

func (l *poolLease) attempt(
	ctx context.Context, m method, onWait func(Limit), send func(*reservation) error,
) attemptResult {
	r, err := l.reserve(ctx, onWait)
	if err != nil {
		return attemptResult{err: notSentError{m, err}}
	}
	defer l.pool.unref(r)
	end := r.process.conn.log.begin(ctx, l, r.process.conn, m)
	o := attemptResult{r, send(r)}
	end()
	crash, crashed := errors.AsType[*Crash](o.err)
	l.pool.locked(func() {
		switch {
		case o.err == nil || o.refused():
			l.pool.history.recordAnswer(l.user.Name, m)
		case crashed && errors.Is(o.err, ErrNoAnswer):
			// Nothing tells which of the calls in flight was the cause, so each is isolated from now on.
			crash.InFlight, l.crashed = true, true
			l.pool.history.recordCrash(l.user.Name, m)
		}
	})
	return o
}

// shouldRetry decides whether a failed call is to be repeated in another process, and if so leaves this one.
func (l *poolLease) shouldRetry(ctx context.Context, m method, o attemptResult, mayHaveEffect bool) (again bool) {
	p := l.pool
	if o.reservation == nil {
		return false
	}
	p.locked(func() {
		switch proc := o.reservation.process; {
		case ctx.Err() != nil || p.stopping:
		case proc.ended():
			l.leaveProcess(o.reservation)
			// A call that ended a process which it had to itself is known to be the cause.
			again = errors.Is(o.err, errNotSent) || !mayHaveEffect && !proc.isolated
		case o.refused() && (m.rateLimited || m == planChange):
			age := proc.age()
			if again = age >= p.history.retryAge(proc.key, l.user.Name, p.options.MinRetryAge); again {
				proc.failedAtAge = cmp.Or(proc.failedAtAge, age)
				l.leaveProcess(o.reservation)
			}
		}
	})
	return again
}

// recordResult notes the result that a call's user gets.
func (l *poolLease) recordResult(m method, o attemptResult) error {
	p := l.pool
	p.locked(func() {
		l.failed = l.failed || o.err != nil
		switch {
		case o.err == nil && m.rateLimited:
			p.history.config(o.reservation.process.key).newFailures = 0
		case o.refused() && (m.rateLimited || m == planChange):
			if p.history.recordFailure(o.reservation.process.key, l.user.Name) {
				p.onStatusChange()
			}
		}
	})
	return o.err
}
