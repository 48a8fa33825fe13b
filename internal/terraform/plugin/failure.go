package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// Crash is the error of a provider process that ended without being asked to. Every call that fails for that reason
// wraps a *Crash. It holds none of the provider's own text, which may quote a secret.
type Crash struct {
	// Status is how the process ended, such as "exit status 2".
	Status string
	// Panic is the kind and the source lines of a panic or a fatal error. It is empty if there was none.
	Panic string
	// InFlight is set if the process may have received the lease's call, which is then a possible cause.
	// It is not set if the process ended before the call was sent, or while it was being configured.
	InFlight bool
}

func (c *Crash) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the provider process ended (%s): %s", c.Status, c.Panic), ": ")
}

// CrashedIn says whether an error is that of a call which may have made the provider crash.
func CrashedIn(err error) bool {
	crash, ok := errors.AsType[*Crash](err)
	return ok && crash.InFlight
}

var (
	errUnimplemented = errors.New("the provider does not implement this call")
	errNotSent       = errors.New("was not sent")
)

// notSentError is the error of a call that the provider never received. Its cause may be the failure of another call,
// such as the one that configures a new process. That must not be taken for the outcome of this call, so the error
// is neither ErrNoAnswer nor Diagnostics, whatever the cause is.
type notSentError struct {
	method method
	cause  error
}

func (e notSentError) Error() string {
	return fmt.Sprintf("%s %v: %v", e.method.name, errNotSent, e.cause)
}

func (e notSentError) Is(target error) bool {
	return target == errNotSent || target != ErrNoAnswer && errors.Is(e.cause, target)
}

func (e notSentError) As(target any) bool {
	crash, ok := target.(**Crash)
	return ok && errors.As(e.cause, crash)
}

// exitGrace is how long a process has to end by itself once its connection is gone. After that it is killed.
const exitGrace = 2 * time.Second

// callError turns gRPC's error into one that gives the cause, and says whether the call may have been received.
func (c *connection) callError(ctx context.Context, m method, sent bool, trailer metadata.MD, err error) error {
	switch {
	case status.Code(err) == codes.Unimplemented:
		return fmt.Errorf("%s: %w", m.name, errUnimplemented)
	case !sent:
		return notSentError{m, c.cause(ctx, trailer, err)}
	}
	return fmt.Errorf("%s: %w: %w", m.name, ErrNoAnswer, c.cause(ctx, trailer, err))
}

// cause finds the reason behind a gRPC error. The code alone does not tell: the end of a process shows as Unavailable
// until the pool closes the connection, and as Canceled afterwards. A provider may also return either code itself,
// and its status then comes with a trailer.
func (c *connection) cause(ctx context.Context, trailer metadata.MD, err error) error {
	code := status.Code(err)
	if c.ended() || c.closed.Load() || code == codes.Unavailable && len(trailer) == 0 {
		// A process is of no use without its connection, so the wait is for an exit that is certain to come.
		defer time.AfterFunc(exitGrace, c.kill).Stop()
		select {
		case <-c.exited:
		case <-ctx.Done():
		}
	}
	switch {
	case c.ended():
		return c.exitError()
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case code == codes.DeadlineExceeded:
		return context.DeadlineExceeded
	}
	return errors.New(status.Convert(err).Message())
}

// exitError says why a process has ended: it is ErrClosed if graft ended it, and otherwise a *Crash.
func (p *process) exitError() error {
	report := p.stderr.panicReport()
	if p.closed.Load() && report == "" {
		return ErrClosed
	}
	return &Crash{Status: p.cmd.ProcessState.String(), Panic: report}
}
