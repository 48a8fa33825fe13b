package lease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	typedcoordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
)

// The timings are those of Kubernetes' own controllers.
const (
	duration       = 15 * time.Second
	renewDeadline  = 10 * time.Second
	retryPeriod    = 2 * time.Second
	requestTimeout = 5 * time.Second
)

// ErrLost is wrapped when work was ended because another graft has, or may have, the Lease.
var ErrLost = errors.New("the lease is lost")

// Election runs work while this process holds a Lease.
type Election struct {
	Client typedcoordinationv1.LeasesGetter
	ID     ID
	// Replicated says that other replicas are expected, so the Lease is lost once it cannot be renewed.
	// Otherwise it is lost only when another is seen to hold it, and work goes on without it where Leases are forbidden.
	Replicated bool
	Log        logr.Logger
}

// campaign is one Run.
type campaign struct {
	Election
	lock *lock
	// won is closed when work may begin, and lose ends it.
	won  chan struct{}
	lose context.CancelCauseFunc

	leading   atomic.Bool
	takenOver time.Time
	// waiting and failing keep the log from repeating itself at every try.
	waiting, failing rate.Sometimes
}

// Run waits for the Lease and calls work, whose context ends with ctx or when the Lease is lost. The Lease is
// renewed until work returns, however late, and then released. work is told when the Lease was last taken
// from a holder that had not given it up, and so may have gone on working; that is zero if it never was.
func (e Election) Run(ctx context.Context, work func(ctx context.Context, takenOver time.Time) error) error {
	working, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	c := &campaign{Election: e, won: make(chan struct{}), lose: lose}
	c.waiting.Interval, c.failing.Interval = 10*time.Minute, time.Minute
	c.lock = &lock{client: e.Client, id: e.ID, holder: newHolder(), onOtherHolder: c.sawOtherHolder, onError: c.sawError}
	c.lock.onHeld = c.win
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: c.lock, Name: Name(e.ID.Provider, e.ID.Shard),
		LeaseDuration: duration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(context.Context) {}, OnStoppedLeading: func() {}},
	})
	if err != nil {
		return err
	}

	// The campaign logs what matters, in its own words.
	renewing, stop := context.WithCancel(logr.NewContext(context.WithoutCancel(ctx), logr.Discard()))
	var renewer sync.WaitGroup
	renewer.Go(func() { c.renew(renewing, elector) })
	select {
	case <-c.won:
		err = work(working, c.takenOver)
	case <-working.Done():
	}
	lost := context.Cause(working)
	stop()
	renewer.Wait()
	if c.leading.Load() {
		// A Lease that cannot be released runs out.
		c.lock.onError = func(error) {}
		_ = c.lock.release(context.WithoutCancel(ctx))
	}
	if errors.Is(lost, ErrLost) {
		return cmp.Or(err, lost)
	}
	return err
}

// renew runs the elector again after a loss, so that nobody takes a Lease whose holder is still saving outcomes.
func (c *campaign) renew(ctx context.Context, elector *leaderelection.LeaderElector) {
	for ctx.Err() == nil {
		elector.Run(ctx)
		if ctx.Err() == nil && c.Replicated {
			c.lose(fmt.Errorf("%w: %s could not be renewed for %s", ErrLost, c.lock.Describe(), renewDeadline))
		}
	}
}

func (c *campaign) win(takenOver time.Time) {
	if c.leading.CompareAndSwap(false, true) {
		c.takenOver = takenOver
		close(c.won)
	}
}

func (c *campaign) sawOtherHolder(holder string) {
	if c.leading.Load() {
		c.lose(fmt.Errorf("%w: %s has taken %s", ErrLost, holder, c.lock.Describe()))
		return
	}
	c.waiting.Do(func() {
		c.Log.Info("another graft is the leader for these objects; waiting until it ends",
			"group", c.ID.Group, "holder", holder, "lease", c.lock.Describe())
	})
}

func (c *campaign) sawError(err error) {
	switch {
	case errors.Is(err, context.Canceled), apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
	case apierrors.IsForbidden(err) && !c.Replicated:
		if !c.leading.Load() {
			c.Log.Info("going on without a lease, so a second graft would not be noticed", "reason", err.Error())
			c.win(time.Time{})
		}
	default:
		c.failing.Do(func() { c.Log.Error(err, "reaching the lease; trying again", "lease", c.lock.Describe()) })
	}
}
