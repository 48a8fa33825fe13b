package schedule

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graft-k8s/graft/internal/controller/record"
)

// These tests run on synctest's clock, so their times are exact and cost nothing.

const interval = 10 * time.Minute

// work is what an object's turn does: it reads for that long, and then applies for that long, once.
type work struct{ read, apply time.Duration }

const forever = 24 * time.Hour

type rig struct {
	*Scheduler[bool]
	mu    sync.Mutex
	work  map[Key]work
	reads map[Key][]time.Time
	done  map[Key]time.Time
	told  map[Key]Limit
}

func run(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{
			Scheduler: New[bool](Limits{Workers: 32, Applies: 256, Processes: 8}),
			work:      map[Key]work{}, reads: map[Key][]time.Time{},
			done: map[Key]time.Time{}, told: map[Key]Limit{},
		}
		ctx, cancel := context.WithCancel(t.Context())
		var loops sync.WaitGroup
		loops.Go(func() { r.Run(ctx, func(turn *Turn[bool]) Result { return r.process(ctx, turn) }) })
		loops.Go(func() {
			r.ReportWaits(ctx, func(w Wait) bool {
				r.locked(func() { r.told[w.Key] = w.Limit })
				return true
			})
		})
		defer func() {
			cancel()
			loops.Wait()
			r.Wait()
		}()
		test(t, r)
	})
}

func (r *rig) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *rig) process(ctx context.Context, turn *Turn[bool]) Result {
	if !turn.Due {
		return Skip()
	}
	var w work
	r.locked(func() { w, r.reads[turn.Key] = r.work[turn.Key], append(r.reads[turn.Key], time.Now()) })
	call := func(d time.Duration) {
		defer time.AfterFunc(250*time.Millisecond, turn.Yield).Stop()
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	call(w.read)
	if !turn.Memory {
		if !turn.TakePermit() {
			return WaitForPermit(interval)
		}
		call(w.apply)
		r.locked(func() { r.done[turn.Key], turn.Memory = time.Now(), true })
	}
	return Poll(interval)
}

func (r *rig) add(namespace, config string, n int, w work, p Priority) (refs []Key) {
	for i := range n {
		ref := ObjectKey{Kind: config, Namespace: namespace, Name: fmt.Sprint(i)}
		r.locked(func() { r.work[ref] = w })
		r.AddWithConfig(ref, record.Ref{Name: config}, p)
		refs = append(refs, ref)
	}
	return refs
}

var quick = work{20 * time.Millisecond, 200 * time.Millisecond}

func TestNeighbourIsServedAndThoseWhoWaitAreTold(t *testing.T) {
	for name, c := range map[string]struct {
		n     int
		work  work
		limit Limit
	}{
		"queued creates": {3000, quick, WorkerLimit},
		"hung applies":   {300, work{apply: forever}, ApplyLimit},
		"hung reads":     {600, work{read: forever}, SlowCallLimit},
	} {
		for _, neighbour := range []struct{ namespace, config string }{{"b", "own"}, {"b", "busy"}, {"a", "own"}} {
			t.Run(fmt.Sprint(name, " ", neighbour.namespace, " ", neighbour.config), func(t *testing.T) {
				run(t, func(t *testing.T, r *rig) {
					crowd := r.add("a", "busy", c.n, c.work, Urgent)
					time.Sleep(5 * time.Second)
					asked := time.Now()
					r.locked(func() {
						if got := r.told[crowd[c.n-1]]; got != c.limit {
							t.Errorf("the last in line was told of limit %d, want %d", got, c.limit)
						}
					})
					refs := r.add(neighbour.namespace, neighbour.config, 3, quick, Urgent)
					time.Sleep(time.Second)
					r.locked(func() {
						for _, ref := range refs {
							if r.done[ref].Before(asked) {
								t.Errorf("%s is not done after a second", ref)
							}
						}
					})
				})
			})
		}
	}
}

func TestOneConfigurationInManyNamespacesLeavesRoom(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		for i := range 100 {
			r.add(fmt.Sprint("team", i), "down", 10, work{apply: forever}, Urgent)
		}
		time.Sleep(time.Minute)
		ref := r.add("other", "up", 1, quick, Urgent)[0]
		time.Sleep(time.Second)
		r.locked(func() {
			if r.done[ref].IsZero() {
				t.Errorf("another configuration is not served: %+v", r.Stats())
			}
		})
	})
}

func TestPollsOfOneConfigurationRunTogether(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		var batches [][]Key
		for i := range 50 {
			batches = append(batches, r.add(fmt.Sprint("team", i%5), fmt.Sprint(i), 20, work{read: 20 * time.Millisecond}, Routine))
		}
		time.Sleep(4 * interval)
		r.locked(func() {
			for _, batch := range batches {
				var times []time.Time
				for _, ref := range batch {
					reads := append(r.reads[ref], time.Now())
					for i := 1; i < len(reads); i++ {
						if gap := reads[i].Sub(reads[i-1]); gap > interval*11/10+time.Second {
							t.Fatalf("%s went unchecked for %s", ref, gap)
						}
					}
					times = append(times, r.reads[ref]...)
				}
				slices.SortFunc(times, time.Time.Compare)
				starts := 1
				for i := 1; i < len(times); i++ {
					if times[i].Sub(times[i-1]) > 5*time.Second {
						starts++
					}
				}
				if starts > 5 {
					t.Fatalf("four rounds of polls and the first reads came in %d batches", starts)
				}
			}
		})
	})
}

func TestRandomLoadsAllFinishWithinTheLimits(t *testing.T) {
	for seed := range uint64(5) {
		run(t, func(t *testing.T, r *rig) {
			random := rand.New(rand.NewPCG(seed, 0))
			duration := func() time.Duration { return time.Duration(random.IntN(3) * random.IntN(int(4*time.Second))) }
			var all []Key
			for i := range 20 {
				namespace, w := fmt.Sprint(random.IntN(4)), work{duration(), duration()}
				all = append(all, r.add(namespace, fmt.Sprint(i), random.IntN(200), w, Priority(random.IntN(3)))...)
			}
			for range 500 {
				time.Sleep(time.Second)
				ref := all[random.IntN(len(all))]
				r.AddWithConfig(ref, record.Ref{Name: fmt.Sprint(random.IntN(20))}, Priority(random.IntN(3)))
				if s := r.Stats(); s.Workers > 32 || s.Applies > 256 || min(s.Workers, s.Applies, s.Turns) < 0 {
					t.Fatalf("seed %d: %+v", seed, s)
				}
			}
			r.locked(func() {
				if len(r.done) != len(all) {
					t.Errorf("seed %d: %d of %d are done: %+v", seed, len(r.done), len(all), r.Stats())
				}
			})
		})
	}
}
