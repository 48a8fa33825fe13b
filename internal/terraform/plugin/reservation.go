package plugin

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/graft-k8s/graft/internal/fairqueue"
)

// processKey is equal for the reservations that one new process could serve.
type processKey struct {
	config   configKey
	isolated bool
}

// flowKey is equal for the reservations that the same running processes could serve.
type flowKey struct {
	processKey
	// borrows names the configuration whose process may stand in for an unconfigured one.
	borrows string
}

type (
	queueFlow  = fairqueue.Flow[flowKey, *reservation]
	queueEntry = fairqueue.Entry[flowKey, *reservation]
)

// onlyPriority is that of every reservation.
const onlyPriority = 0

// reservation is a lease's request for a process. Once it is granted, it keeps that process running.
// The pool's lock guards it. process and err do not change once answered is closed.
type reservation struct {
	flowKey
	spec      processSpec
	namespace string
	// entry is nil unless the reservation waits.
	entry    *queueEntry
	answered chan struct{}
	process  *pooledProcess
	err      error

	// since is the pool's clock at the request, and later at the grant.
	since     uint64
	grantedAt time.Time
	// refs counts the lease, its calls in flight and its open ephemeral resources.
	refs int
}

// enqueue asks for a process, and returns a reservation with one reference. It needs the pool's lock.
func (p *Pool) enqueue(spec processSpec, namespace string, isolated bool) *reservation {
	r := &reservation{spec: spec, namespace: namespace, answered: make(chan struct{}), since: p.tick(), refs: 1}
	r.processKey = processKey{spec.key, isolated}
	if !spec.configured() {
		r.borrows = spec.Name
	}
	p.drainSuperseded(spec)
	r.entry = p.queue.Add(namespace, r.flowKey, r)
	p.queue.Push(r.entry, onlyPriority)
	p.dispatch()
	return r
}

// dequeue ends a reservation's wait, if it waits. It needs the pool's lock.
func (p *Pool) dequeue(r *reservation) {
	if r.entry != nil {
		p.queue.Delete(r.entry)
		r.entry = nil
	}
}

// await returns once the reservation's process takes calls.
func (r *reservation) await(ctx context.Context, onWait func(Limit)) error {
	if err := await(ctx, r.answered, ProcessLimit, onWait); err != nil {
		return fmt.Errorf("waiting for %s: %w", ProcessLimit, err)
	}
	if r.err != nil {
		return r.err
	}
	if err := await(ctx, r.process.ready, ProcessLimit, nil); err != nil {
		return fmt.Errorf("waiting for the provider to start: %w", err)
	}
	return r.process.err
}

// unref gives up one reference to a reservation. The last one ends it.
func (p *Pool) unref(r *reservation) {
	p.locked(func() {
		if p.unrefLocked(r); r.refs == 0 {
			p.dispatch()
		}
	})
}

// unrefLocked is unref for a caller that has the pool's lock, and will call dispatch.
func (p *Pool) unrefLocked(r *reservation) {
	if r.refs--; r.refs > 0 {
		return
	}
	p.dequeue(r)
	if proc := r.process; proc != nil {
		proc.reservations = slices.DeleteFunc(proc.reservations, func(other *reservation) bool { return other == r })
		proc.lastUsed = time.Now()
	}
}
