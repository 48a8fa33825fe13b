package plugin

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// rateLimiter limits calls per second. Only one call of each namespace at a time waits for the limiter,
// so the namespaces that wait get equal shares. A nil rateLimiter is no limit.
type rateLimiter struct {
	limiter *rate.Limiter
	// namespaces maps a namespace to a chan struct{}, which is full while one of its calls waits for the limiter.
	namespaces sync.Map
}

func newRateLimiter(perSecond float64) *rateLimiter {
	if perSecond == 0 {
		return nil
	}
	return &rateLimiter{limiter: rate.NewLimiter(rate.Limit(perSecond), int(math.Ceil(perSecond)))}
}

func (r *rateLimiter) wait(ctx context.Context, namespace string, onWait func(Limit)) error {
	if r == nil {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var limitErr error
	done := make(chan struct{})
	// The wait has a goroutine of its own, so that a slow onWait holds up no other call.
	go func() {
		defer close(done)
		limitErr = r.waitInNamespace(ctx, namespace)
	}()
	err := await(ctx, done, RateLimit, onWait)
	if err == nil {
		err = limitErr
	}
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", RateLimit, err)
	}
	return nil
}

func (r *rateLimiter) waitInNamespace(ctx context.Context, namespace string) error {
	stored, _ := r.namespaces.LoadOrStore(namespace, make(chan struct{}, 1))
	semaphore := stored.(chan struct{})
	select {
	case semaphore <- struct{}{}:
		defer func() { <-semaphore }()
		return r.limiter.Wait(ctx)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// consume counts a call that cannot wait against those that follow.
func (r *rateLimiter) consume() {
	if r != nil {
		r.limiter.ReserveN(time.Now(), 1)
	}
}
