package fairqueue

import "cmp"

// Quota is a limit on work in flight, of which no namespace and no configuration can hold all.
type Quota[C comparable, T any] struct {
	queue      *Queue[C, T]
	size, free int
	held       map[*Group]int
}

// NewQuota returns a quota of size units for the queue's flows.
func (q *Queue[C, T]) NewQuota(size int) *Quota[C, T] {
	return &Quota[C, T]{queue: q, size: size, free: size, held: map[*Group]int{}}
}

// Allows says whether a flow may take one more unit. A namespace or a configuration may use up to seven eighths of
// what the others leave. If only one of the two is past its share, the flow still gets a little, so that a busy
// neighbour cannot block it.
func (q *Quota[C, T]) Allows(f *Flow[C, T]) bool {
	withinShare := func(g *Group) bool {
		held := q.held[g]
		return held == 0 || held < 7*(q.free-1)
	}
	namespace, config := withinShare(f.namespace), withinShare(f.config)
	if q.free <= 0 || namespace == config {
		return q.free > 0 && namespace
	}
	return 4*q.held[&f.Group] < q.free && q.free > q.size/32
}

// Acquire takes one unit for a flow, which Allows must have allowed.
func (q *Quota[C, T]) Acquire(f *Flow[C, T]) { q.add(f, 1) }

// Release gives a unit back. The flow is the one that took it, even if that has no entry any more.
func (q *Quota[C, T]) Release(f *Flow[C, T]) {
	q.add(f, -1)
	q.queue.prune(f)
}

func (q *Quota[C, T]) add(f *Flow[C, T], n int) {
	q.free -= n
	for _, g := range f.groups() {
		g.held += n
		if q.held[g] += n; q.held[g] == 0 {
			delete(q.held, g)
		}
	}
}

// InUse counts the units that are taken.
func (q *Quota[C, T]) InUse() int { return q.size - q.free }

// Held counts the units that a group has taken.
func (q *Quota[C, T]) Held(g *Group) int { return q.held[g] }

// Next returns the entry that should get the next unit, of those that wait at a priority, or nil if none may.
// The namespace that holds the fewest units goes first.
func (q *Quota[C, T]) Next(priority Priority) *Entry[C, T] {
	var next *Flow[C, T]
	for _, f := range q.queue.active {
		if f.Len(priority) > 0 && q.Allows(f) && (next == nil || q.before(f, next)) {
			next = f
		}
	}
	if next == nil {
		return nil
	}
	return next.Front(priority)
}

func (q *Quota[C, T]) before(a, b *Flow[C, T]) bool {
	return cmp.Or(cmp.Compare(q.held[a.namespace], q.held[b.namespace]), cmp.Compare(a.served, b.served)) < 0
}
