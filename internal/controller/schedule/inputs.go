package schedule

import (
	"cmp"
	"maps"
	"slices"

	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/graph"
)

// Track makes a change of the input queue the key. That holds until a later turn ends without having tracked it.
func (t *Turn[M]) Track(input tracked.Input) {
	s, it := t.scheduler, t.item
	s.mu.Lock()
	defer s.mu.Unlock()
	readers := s.readers[input]
	if readers == nil {
		readers = map[*item[M]]uint64{}
		s.readers[input] = readers
	}
	if _, tracked := readers[it]; !tracked {
		it.inputs = append(it.inputs, input)
	}
	readers[it] = it.turn
}

// untrackBefore drops the inputs that an item last tracked before the given turn.
func (s *Scheduler[M]) untrackBefore(it *item[M], turn uint64) {
	it.inputs = slices.DeleteFunc(it.inputs, func(input tracked.Input) bool {
		readers := s.readers[input]
		if readers[it] >= turn {
			return false
		}
		if delete(readers, it); len(readers) == 0 {
			delete(s.readers, input)
		}
		return true
	})
}

// InputChanged gives the keys that track an input a turn that is Due.
func (s *Scheduler[M]) InputChanged(input tracked.Input) { s.forEachReader(input, s.forceTurn) }

// OutputChanged queues the keys that track something that they write themselves. Their turns are not Due, so each
// must tell its own write from another's.
func (s *Scheduler[M]) OutputChanged(output tracked.Input) {
	s.forEachReader(output, func(it *item[M]) { s.enqueue(it, Soon) })
}

func (s *Scheduler[M]) forEachReader(input tracked.Input, queue func(*item[M])) {
	s.mu.Lock()
	defer s.mu.Unlock()
	byHash := func(a, b *item[M]) int { return cmp.Compare(a.hash, b.hash) }
	for _, it := range slices.SortedFunc(maps.Keys(s.readers[input]), byHash) {
		queue(it)
		s.signal()
	}
}

// forceTurn queues a turn that is Due. It is urgent for a key that is failing, as the change may be the cure.
func (s *Scheduler[M]) forceTurn(it *item[M]) {
	it.forced = true
	if s.failing(it) {
		s.enqueue(it, Urgent)
	} else {
		s.enqueue(it, Soon)
	}
}

// WaitFor notes the keys that this one waits for. If they wait for it, however indirectly, it returns a shortest such
// cycle, which ends with this key. Otherwise it returns nil.
func (t *Turn[M]) WaitFor(others []Key) (cycle []Key) {
	t.waitingFor = others
	t.scheduler.locked(func() { cycle = t.cycle() })
	return cycle
}

func (t *Turn[M]) cycle() []Key {
	if len(t.waitingFor) == 0 {
		return nil
	}
	return graph.Cycle(func(key Key) []Key {
		switch it := t.scheduler.items[key]; it {
		case nil:
			return nil
		case t.item:
			return t.waitingFor
		default:
			return it.waitingFor
		}
	}, t.Key)
}

// saveWaitingFor keeps what the turn has passed to WaitFor. If that closes a cycle, each key in the cycle gets a turn,
// so that all of them report it.
func (t *Turn[M]) saveWaitingFor() {
	if slices.Equal(t.item.waitingFor, t.waitingFor) {
		return
	}
	t.item.waitingFor = t.waitingFor
	for _, key := range t.cycle() {
		t.scheduler.forceTurn(t.scheduler.items[key])
	}
}
