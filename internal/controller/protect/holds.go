package protect

import (
	"context"
	"sync"

	"github.com/graft-k8s/graft/internal/controller/record"
)

// holds orders the reconciles that rely on a finalizer against the review that removes it.
// Its lock is never held across a request, so a slow one delays only those who need the same object.
type holds struct {
	mu sync.Mutex
	// count is, for each configuration and Secret, the number of reconciles that may write a record which needs it.
	count map[record.Ref]int
	// recent has all that was held at any time since the review began, and whose record that may have missed.
	recent map[record.Ref]bool
	// releasing is the object whose finalizer is being removed, until released is closed.
	releasing record.Ref
	released  chan struct{}
}

func newHolds() *holds { return &holds{count: map[record.Ref]int{}, recent: map[record.Ref]bool{}} }

// acquire keeps the review from removing the objects' finalizers until release. It waits for a removal that has begun.
func (h *holds) acquire(ctx context.Context, refs []record.Ref) error {
	var inProgress chan struct{}
	h.mu.Lock()
	for _, ref := range refs {
		h.count[ref]++
		h.recent[ref] = true
		if ref == h.releasing {
			inProgress = h.released
		}
	}
	h.mu.Unlock()
	if inProgress == nil {
		return nil
	}
	select {
	case <-inProgress:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (h *holds) release(refs []record.Ref) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, ref := range refs {
		if h.count[ref]--; h.count[ref] == 0 {
			delete(h.count, ref)
		}
	}
}

func (h *holds) beginReview() {
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.recent)
	for ref := range h.count {
		h.recent[ref] = true
	}
}

// beginRelease says whether the object's finalizer may go. If so, whoever takes it waits until done is called.
func (h *holds) beginRelease(ref record.Ref) (done func(), free bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.recent[ref] {
		return nil, false
	}
	released := make(chan struct{})
	h.releasing, h.released = ref, released
	return func() { close(released) }, true
}
