package schedule

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
)

// script runs a scheduler with one worker, and logs its turns. A turn that is not Due is in brackets.
type script struct {
	*Scheduler[int]
	t     *testing.T
	turns []string
}

// key is no Kubernetes object, and need not be.
type key string

func (key) GetNamespace() string { return "team" }

func (k key) String() string { return string(k) }

type input = tracked.Claimants

func runScript(t *testing.T, process func(*Turn[int]) Result, test func(*script)) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{Scheduler: New[int](Limits{Workers: 1, Applies: 1}), t: t}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go s.Run(ctx, func(turn *Turn[int]) Result {
			if !turn.Due {
				s.turns = append(s.turns, "("+turn.Key.String()+")")
				return Skip()
			}
			s.turns, turn.Memory = append(s.turns, turn.Key.String()), turn.Memory+1
			return process(turn)
		})
		test(s)
	})
}

// expect checks the turns since the last check, once the given time has passed.
func (s *script) expect(after time.Duration, want string) {
	s.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	if got := strings.Join(s.turns, " "); got != want {
		s.t.Errorf("the turns are %q, want %q", got, want)
	}
	s.turns = nil
}

func TestAKeyIsQueuedOnceAtItsHighestPriority(t *testing.T) {
	runScript(t, func(*Turn[int]) Result {
		time.Sleep(time.Second)
		return Poll(interval)
	}, func(s *script) {
		s.Add(key("running"), Routine)
		s.expect(0, "running")
		for _, p := range []Priority{Routine, Urgent, Soon} {
			s.Add(key(fmt.Sprint(p)), p)
			s.Add(key("raised"), p)
			s.Add(key("running"), p)
		}
		s.expect(10*time.Second, "0 raised (running) 1 2")
		s.Wake(key("running"))
		s.expect(2*time.Second, "running")
	})
}

func TestKeysAndInputsOfDifferentTypesAreDifferent(t *testing.T) {
	runScript(t, func(turn *Turn[int]) Result {
		if turn.Key == RecordKey("a") {
			turn.Track(tracked.Ownership{Name: "a"})
		}
		return Poll(interval)
	}, func(s *script) {
		s.Add(key("a"), Urgent)
		s.Add(RecordKey("a"), Urgent)
		s.expect(0, "a a")
		s.InputChanged(tracked.Dependants{Name: "a"})
		s.expect(0, "")
		s.InputChanged(tracked.Ownership{Name: "a"})
		s.expect(0, "a")
	})
}

func TestRetriesBackOff(t *testing.T) {
	var waits []time.Duration
	var last time.Time
	runScript(t, func(turn *Turn[int]) Result {
		waits, last = append(waits, time.Since(last)), time.Now()
		switch turn.Memory {
		case 11:
			return Retry(time.Minute, 0)
		case 12:
			return Retry(interval, 3*time.Second)
		case 13:
			turn.ResetBackoff()
		case 15:
			return Requeue()
		case 16:
			return Forget()
		}
		return Retry(interval, 0)
	}, func(s *script) {
		s.Add(key("a"), Urgent)
		s.expect(time.Hour, strings.TrimSpace(strings.Repeat("a ", 16)))
		for i, seconds := range []time.Duration{1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 60, 3, 1, 2, 0} {
			if want := seconds * time.Second; (waits[i+1] - want).Abs() > want/10 {
				s.t.Errorf("wait %d is %s, want about %s", i+1, waits[i+1], want)
			}
		}
	})
}

func TestLongIntervalsMeanNoPolls(t *testing.T) {
	for _, d := range []time.Duration{876000 * time.Hour, 1<<63 - 1} {
		runScript(t, func(*Turn[int]) Result { return Poll(d) }, func(s *script) {
			s.Add(key("a"), Urgent)
			s.expect(time.Hour, "a")
		})
	}
}

func TestInputsCountUntilATurnNoLongerTracksThem(t *testing.T) {
	released := 0
	runScript(t, func(turn *Turn[int]) Result {
		turn.Defer(func() { released++ })
		turn.Track(input("always"))
		turn.Track(input(fmt.Sprint("turn ", turn.Memory)))
		if turn.Memory == 3 {
			return Forget()
		}
		return Poll(interval)
	}, func(s *script) {
		s.Add(key("a"), Urgent)
		s.expect(0, "a")
		s.OutputChanged(input("turn 1"))
		s.expect(0, "(a)")
		s.InputChanged(input("turn 1"))
		s.expect(0, "a")
		s.InputChanged(input("turn 1"))
		s.expect(0, "")
		s.InputChanged(input("always"))
		s.expect(0, "a")
		s.InputChanged(input("turn 3"))
		s.expect(2*interval, "")
		if len(s.items)+len(s.readers) > 0 || released != 3 {
			s.t.Errorf("%v and %v are left, after %d releases", s.items, s.readers, released)
		}
	})
}

func TestEveryKeyInACycleLearnsOfIt(t *testing.T) {
	waitsFor := map[string]string{"outside": "a", "a": "b", "b": "c", "c": "a"}
	cycles := map[string]string{}
	runScript(t, func(turn *Turn[int]) Result {
		name := turn.Key.String()
		cycles[name] = ""
		for _, member := range turn.WaitFor([]Key{key("unknown"), key(waitsFor[name])}) {
			cycles[name] += member.String()
		}
		return Poll(interval)
	}, func(s *script) {
		for _, name := range []string{"outside", "a", "b", "c"} {
			s.Add(key(name), Urgent)
		}
		s.expect(0, "outside a b c a b c")
		if got := fmt.Sprint(cycles); got != "map[a:bca b:cab c:abc outside:]" {
			s.t.Errorf("the cycles are %s", got)
		}
	})
}

func TestTheSameCallsGiveTheSameOrder(t *testing.T) {
	order := func() (turns []string) {
		runScript(t, func(turn *Turn[int]) Result {
			turn.Track(input("shared"))
			time.Sleep(time.Millisecond)
			return Poll(interval)
		}, func(s *script) {
			for i := range 40 {
				s.AddWithConfig(key(fmt.Sprint(i)), record.Ref{Name: fmt.Sprint(i % 7)}, Priority(i%3))
				synctest.Wait()
			}
			time.Sleep(time.Minute)
			s.InputChanged(input("shared"))
			time.Sleep(2 * interval)
			synctest.Wait()
			turns = s.turns
		})
		return turns
	}
	if first, second := order(), order(); len(first) < 120 || !slices.Equal(first, second) {
		t.Errorf("the orders are\n%v and\n%v", first, second)
	}
}
