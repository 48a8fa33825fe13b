package fairqueue

import (
	"cmp"
	"container/list"
	"iter"
	"time"
)

// Group is the entries of one namespace, of one configuration, or of one flow.
type Group struct {
	entries int
	waiting [Priorities]int
	// held counts what it holds of all quotas together.
	held int
	// served orders namespaces, and flows: the lowest is next. No two are equal.
	served int64
}

// Size counts the group's entries, whether or not they wait.
func (g *Group) Size() int { return g.entries }

// Len counts the group's entries that wait at a priority.
func (g *Group) Len(priority Priority) int { return g.waiting[priority] }

func (g *Group) idle() bool { return g.waiting == [Priorities]int{} }

func (g *Group) unused() bool { return g.entries == 0 && g.held == 0 }

type flowKey[C comparable] struct {
	namespace string
	config    C
}

// Flow is the entries of one namespace that use one configuration.
type Flow[C comparable, T any] struct {
	Group
	key               flowKey[C]
	namespace, config *Group
	// lists hold the *Entry that wait at each priority.
	lists [Priorities]list.List

	// These count only while an entry waits. index is the flow's position in Queue.active.
	index             int
	activeSince       time.Time
	servedSinceActive int
}

// Config returns the flow's configuration.
func (f *Flow[C, T]) Config() C { return f.key.config }

// ConfigGroup returns the entries of all namespaces that use the flow's configuration.
func (f *Flow[C, T]) ConfigGroup() *Group { return f.config }

// Progress says how often the flow has been served since it last had no waiting entry, and how long ago that was.
func (f *Flow[C, T]) Progress() (served int, elapsed time.Duration) {
	return f.servedSinceActive, time.Since(f.activeSince)
}

// Front returns the first entry that waits at a priority, or nil.
func (f *Flow[C, T]) Front(priority Priority) *Entry[C, T] {
	for e := range f.All(priority) {
		return e
	}
	return nil
}

// All returns the entries that wait at a priority, from the front.
func (f *Flow[C, T]) All(priority Priority) iter.Seq[*Entry[C, T]] {
	return func(yield func(*Entry[C, T]) bool) {
		for e := f.lists[priority].Front(); e != nil && yield(e.Value.(*Entry[C, T])); {
			e = e.Next()
		}
	}
}

// Backward returns the entries that wait at a priority, from the back. Each comes with the number of those before it.
func (f *Flow[C, T]) Backward(priority Priority) iter.Seq2[int, *Entry[C, T]] {
	return func(yield func(int, *Entry[C, T]) bool) {
		for i, e := f.Len(priority)-1, f.lists[priority].Back(); e != nil && yield(i, e.Value.(*Entry[C, T])); {
			i, e = i-1, e.Prev()
		}
	}
}

func (f *Flow[C, T]) groups() [3]*Group { return [...]*Group{&f.Group, f.namespace, f.config} }

// Entry is one value in a Queue.
type Entry[C comparable, T any] struct {
	Value T

	flow *Flow[C, T]
	// element is nil unless the entry waits.
	element  *list.Element
	priority Priority
	pushed   int64
	since    time.Time
}

// Flow returns the flow that the entry belongs to.
func (e *Entry[C, T]) Flow() *Flow[C, T] { return e.flow }

// Waiting says whether the entry has been pushed and not removed.
func (e *Entry[C, T]) Waiting() bool { return e.element != nil }

// Priority returns that of the last Push.
func (e *Entry[C, T]) Priority() Priority { return e.priority }

// Since returns when the entry began to wait. A change of priority does not reset it.
func (e *Entry[C, T]) Since() time.Time { return e.since }

func (e *Entry[C, T]) before(other *Entry[C, T]) bool {
	return cmp.Or(
		cmp.Compare(e.flow.namespace.served, other.flow.namespace.served),
		cmp.Compare(e.priority, other.priority),
		cmp.Compare(e.flow.served, other.flow.served),
	) < 0
}
