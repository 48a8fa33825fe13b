package observe

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/graft-k8s/graft/internal/controller/record"
)

// maxLockWait bounds how long a create that hangs holds up its namesakes.
const maxLockWait = time.Minute

// createLocks queues the reconciles that are about to create under one name. If two looked at once, both would
// find the name free, and the later create would overwrite the earlier one. RecheckNamesake does the same across
// processes, at the cost of a retry.
type createLocks struct {
	mu     sync.Mutex
	queues map[string][]*lockWaiter
}

type lockWaiter struct {
	object record.Ref
	done   chan struct{}
}

// await stays in the queue until the reconcile ends, and waits for those ahead. It says whether there were any.
func (c *createLocks) await(ctx context.Context, o *Observation, at string) (waited bool) {
	if _, onlyLooks := o.Turn.(*noScheduler); onlyLooks || at == "" {
		return false
	}
	own := &lockWaiter{o.Object, make(chan struct{})}
	ahead, joined := c.join(at, own)
	if !joined {
		return false
	}
	o.Turn.Defer(func() { c.leave(at, own) })
	ctx, cancel := context.WithTimeout(ctx, maxLockWait)
	defer cancel()
	for _, other := range ahead {
		if !waited {
			o.Turn.Yield()
		}
		waited = true
		select {
		case <-other.done:
		case <-ctx.Done():
		}
	}
	return waited
}

// join does nothing for an object that is in the queue already, as a reconcile may plan twice.
func (c *createLocks) join(at string, own *lockWaiter) (ahead []*lockWaiter, joined bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.ContainsFunc(c.queues[at], func(other *lockWaiter) bool { return other.object == own.object }) {
		return nil, false
	}
	if c.queues == nil {
		c.queues = map[string][]*lockWaiter{}
	}
	ahead = slices.Clone(c.queues[at])
	c.queues[at] = append(c.queues[at], own)
	return ahead, true
}

func (c *createLocks) leave(at string, own *lockWaiter) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(own.done)
	c.queues[at] = slices.DeleteFunc(c.queues[at], func(other *lockWaiter) bool { return other == own })
	if len(c.queues[at]) == 0 {
		delete(c.queues, at)
	}
}
