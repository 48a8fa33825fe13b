// Package fairqueue shares work out among namespaces and provider configurations.
//
// Namespaces take turns. Within a namespace, the lower priority number goes first, and then its configurations take
// turns. The order depends only on the calls that are made, never on the order of a map.
//
// Nothing here is safe for concurrent use: the queue's owner holds its own lock.
package fairqueue

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"
)

// Priority orders the entries of one namespace. The lowest goes first.
type Priority int

// Priorities is the number of priorities, which count from zero.
const Priorities Priority = 4

// Queue holds values of type T, each under a namespace and a configuration of type C.
type Queue[C comparable, T any] struct {
	flows      map[flowKey[C]]*Flow[C, T]
	namespaces map[string]*Group
	configs    map[C]*Group
	// active are the flows in which an entry waits.
	active []*Flow[C, T]
	// unused are the namespaces whose last entry has gone. They keep their place in the round until nothing waits,
	// or one that adds an entry at a time would always go first.
	unused map[string]struct{}
	clock  int64
}

// New returns an empty queue.
func New[C comparable, T any]() *Queue[C, T] {
	return &Queue[C, T]{
		flows: map[flowKey[C]]*Flow[C, T]{}, namespaces: map[string]*Group{}, configs: map[C]*Group{},
		unused: map[string]struct{}{},
	}
}

// Add returns a new entry. It belongs to the queue until Delete, but waits only from Push until Remove.
func (q *Queue[C, T]) Add(namespace string, config C, value T) *Entry[C, T] {
	return &Entry[C, T]{Value: value, flow: q.join(flowKey[C]{namespace, config})}
}

// Delete drops an entry, whether or not it waits. It must not be used again.
func (q *Queue[C, T]) Delete(e *Entry[C, T]) {
	q.Remove(e)
	q.leave(e.flow)
}

// SetConfig moves an entry to another configuration. If it waits, it goes behind those that wait there.
func (q *Queue[C, T]) SetConfig(e *Entry[C, T], config C) {
	old, waited := e.flow, e.Waiting()
	if old.key.config == config {
		return
	}
	q.Remove(e)
	e.flow = q.join(flowKey[C]{old.key.namespace, config})
	q.leave(old)
	if waited {
		q.Push(e, e.priority)
	}
}

// Push makes an entry wait behind the others of its flow and priority, even if it was already waiting.
func (q *Queue[C, T]) Push(e *Entry[C, T], priority Priority) {
	f := e.flow
	if !e.Waiting() {
		e.since = time.Now()
	}
	q.Remove(e)
	if f.idle() {
		f.index, f.activeSince, f.servedSinceActive = len(q.active), time.Now(), 0
		q.active = append(q.active, f)
	}
	e.priority, e.pushed, e.element = priority, q.tick(), f.lists[priority].PushBack(e)
	for _, g := range f.groups() {
		g.waiting[priority]++
	}
}

// PushFront is Push, but puts the entry before the others of its flow and priority.
func (q *Queue[C, T]) PushFront(e *Entry[C, T], priority Priority) {
	q.Push(e, priority)
	e.flow.lists[priority].MoveToFront(e.element)
}

// Remove ends an entry's wait, if it waits.
func (q *Queue[C, T]) Remove(e *Entry[C, T]) {
	if !e.Waiting() {
		return
	}
	f := e.flow
	f.lists[e.priority].Remove(e.element)
	e.element = nil
	for _, g := range f.groups() {
		g.waiting[e.priority]--
	}
	if f.idle() {
		last := len(q.active) - 1
		q.active[f.index], q.active[last].index = q.active[last], f.index
		q.active = slices.Delete(q.active, last, last+1)
	}
}

// Next returns the entry whose turn it is, or nil. offer returns the waiting entry that a flow could run now, or nil.
// Next changes nothing: the caller calls MarkServed if it runs the entry.
func (q *Queue[C, T]) Next(offer func(*Flow[C, T]) *Entry[C, T]) (next *Entry[C, T]) {
	for _, f := range q.active {
		if next != nil && f.namespace.served > next.flow.namespace.served {
			continue
		}
		if e := offer(f); e != nil && (next == nil || e.before(next)) {
			next = e
		}
	}
	return next
}

// MarkServed sends a flow and its namespace to the end of the round.
func (q *Queue[C, T]) MarkServed(f *Flow[C, T]) {
	f.served, f.namespace.served = q.tick(), q.tick()
	f.servedSinceActive++
}

// Flows returns the flows in which an entry waits. The queue must not change meanwhile.
func (q *Queue[C, T]) Flows() iter.Seq[*Flow[C, T]] { return slices.Values(q.active) }

// Len counts the entries that wait at a priority.
func (q *Queue[C, T]) Len(priority Priority) (n int) {
	for _, f := range q.active {
		n += f.waiting[priority]
	}
	return n
}

// Waiting returns the entries that wait at a priority, in the order in which they were pushed.
func (q *Queue[C, T]) Waiting(priority Priority) (entries []*Entry[C, T]) {
	for _, f := range q.active {
		entries = slices.AppendSeq(entries, f.All(priority))
	}
	slices.SortFunc(entries, func(a, b *Entry[C, T]) int { return cmp.Compare(a.pushed, b.pushed) })
	return entries
}

func (q *Queue[C, T]) tick() int64 {
	q.clock++
	return q.clock
}

// newGroup returns a group that goes before all that have been served, and after the others that have not.
func (q *Queue[C, T]) newGroup() *Group { return &Group{served: math.MinInt64 + q.tick()} }

// join counts one more entry in a flow, which it makes if need be.
func (q *Queue[C, T]) join(key flowKey[C]) *Flow[C, T] {
	f := q.flows[key]
	if f == nil {
		if q.namespaces[key.namespace] == nil {
			q.namespaces[key.namespace] = q.newGroup()
		}
		if q.configs[key.config] == nil {
			q.configs[key.config] = q.newGroup()
		}
		f = &Flow[C, T]{Group: *q.newGroup(), key: key}
		q.flows[key], f.namespace, f.config = f, q.namespaces[key.namespace], q.configs[key.config]
		delete(q.unused, key.namespace)
	}
	for _, g := range f.groups() {
		g.entries++
	}
	return f
}

func (q *Queue[C, T]) leave(f *Flow[C, T]) {
	for _, g := range f.groups() {
		g.entries--
	}
	q.prune(f)
}

// prune forgets a flow, its configuration and its namespace, as far as nothing uses them any more.
func (q *Queue[C, T]) prune(f *Flow[C, T]) {
	if f.unused() {
		delete(q.flows, f.key)
	}
	if f.config.unused() {
		delete(q.configs, f.key.config)
	}
	if f.namespace.unused() {
		q.unused[f.key.namespace] = struct{}{}
	}
	if len(q.active) == 0 {
		for name := range q.unused {
			delete(q.namespaces, name)
		}
		clear(q.unused)
	}
}
