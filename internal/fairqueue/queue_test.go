package fairqueue

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type (
	queue = Queue[string, string]
	flow  = Flow[string, string]
	entry = Entry[string, string]
)

// push adds entries with names such as "ax1", for the namespace a and the configuration x.
func push(q *queue, priority Priority, names string) (last *entry) {
	for name := range strings.FieldsSeq(names) {
		last = q.Add(name[:1], name[1:2], name)
		q.Push(last, priority)
	}
	return last
}

func first(f *flow) (e *entry) {
	for priority := Priority(0); e == nil && priority < Priorities; priority++ {
		e = f.Front(priority)
	}
	return e
}

func serve(q *queue) string {
	e := q.Next(first)
	q.MarkServed(e.Flow())
	q.Delete(e)
	return e.Value
}

func checkOrder(t *testing.T, q *queue, want string) {
	t.Helper()
	var got []string
	for q.Next(first) != nil {
		got = append(got, serve(q))
	}
	if !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("the order is %v, want %s", got, want)
	}
}

func TestNamespacesThenPrioritiesThenConfigurations(t *testing.T) {
	q := New[string, string]()
	push(q, 1, "ax1 ax2 ax3 ay1 ay2 bx1 bx2")
	push(q, 0, "az1 cx1")
	checkOrder(t, q, "az1 bx1 cx1 ax1 bx2 ay1 ax2 ay2 ax3")
}

func TestANamespaceGainsNothingByAddingOneEntryAtATime(t *testing.T) {
	q := New[string, string]()
	push(q, 0, "ax1 ax2 ax3")
	var got []string
	for range 4 {
		if len(got) == 0 || got[len(got)-1] == "bx1" {
			push(q, 0, "bx1")
		}
		got = append(got, serve(q))
	}
	if want := []string{"ax1", "bx1", "ax2", "bx1"}; !slices.Equal(got, want) {
		t.Errorf("the order is %v, want %v", got, want)
	}
}

func TestMovingEntries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, began := New[string, string](), time.Now()
		moved, front := push(q, 0, "ay1"), push(q, 1, "ax1")
		push(q, 0, "ax2 ax3")
		time.Sleep(time.Second)
		q.PushFront(front, 0)
		q.SetConfig(moved, "x")
		f := front.Flow()
		q.MarkServed(f)
		if served, elapsed := f.Progress(); !front.Since().Equal(began) || served != 1 || elapsed != time.Second {
			t.Errorf("it waits since %s, in a flow that was served %d times in %s", front.Since(), served, elapsed)
		}
		var backward, pushed string
		for ahead, e := range f.Backward(0) {
			backward += fmt.Sprint(ahead, e.Value, " ")
		}
		for _, e := range q.Waiting(0) {
			pushed += e.Value + " "
		}
		if backward != "3ay1 2ax3 1ax2 0ax1 " || pushed != "ax2 ax3 ax1 ay1 " || f.ConfigGroup().Size() != 4 {
			t.Errorf("from the back: %s; as pushed: %s", backward, pushed)
		}
		checkOrder(t, q, "ax1 ax2 ax3 ay1")
	})
}

func TestQuotaLeavesRoomForOthers(t *testing.T) {
	q := New[string, string]()
	quota := q.NewQuota(256)
	for _, step := range []struct {
		name string
		want int
	}{{"ax1", 224}, {"ay1", 7}, {"bx1", 5}, {"cz1", 17}} {
		f := push(q, 0, step.name).Flow()
		for quota.Allows(f) {
			quota.Acquire(f)
		}
		if got := quota.Held(&f.Group); got != step.want {
			t.Errorf("%s got %d, want %d", step.name, got, step.want)
		}
	}
}

func TestQuotaPrefersTheNamespaceThatHoldsLeast(t *testing.T) {
	q := New[string, string]()
	quota := q.NewQuota(3)
	a, b := push(q, 0, "ax1"), push(q, 0, "by1")
	quota.Acquire(a.Flow())
	if next := quota.Next(0); next != b || quota.Next(1) != nil {
		t.Errorf("the next is %+v", next)
	}
}

func TestRandomUseKeepsTheCountsAndLeavesNothingBehind(t *testing.T) {
	for seed := range uint64(20) {
		random, q := rand.New(rand.NewPCG(seed, 0)), New[string, string]()
		name := func() string { return fmt.Sprint(random.IntN(5)) }
		quota := q.NewQuota(10)
		var entries []*entry
		var holders []*flow
		for range 500 {
			if len(entries) < 8 {
				entries = append(entries, q.Add(name(), name(), ""))
			}
			switch i := random.IntN(len(entries)); random.IntN(6) {
			case 0, 1:
				q.Push(entries[i], 0)
			case 2:
				q.Remove(entries[i])
			case 3:
				q.SetConfig(entries[i], name())
			case 4:
				q.Delete(entries[i])
				entries = slices.Delete(entries, i, i+1)
			case 5:
				if f := entries[i].Flow(); quota.Allows(f) {
					quota.Acquire(f)
					holders = append(holders, f)
				} else {
					quota.Release(holders[0])
					holders = holders[1:]
				}
			}
			waiting := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !e.Waiting() })
			if q.Len(0) != len(waiting) || len(q.Waiting(0)) != len(waiting) || quota.InUse() != len(holders) {
				t.Fatalf("seed %d: %d wait and %d hold, but it says %d and %d",
					seed, len(waiting), len(holders), q.Len(0), quota.InUse())
			}
		}
		for _, e := range entries {
			q.Delete(e)
		}
		for _, f := range holders {
			quota.Release(f)
		}
		if len(q.flows)+len(q.namespaces)+len(q.configs)+len(slices.Collect(q.Flows()))+len(quota.held) > 0 {
			t.Errorf("seed %d leaves %+v", seed, q)
		}
	}
}
