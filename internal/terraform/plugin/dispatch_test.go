package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// simulatedPool is a real Pool on synctest's clock, whose processes only take time to start. It is for the rules
// that depend on time. A configuration whose name begins with "bad" is rejected.
type simulatedPool struct {
	*Pool
	t *testing.T
}

const startTime = 100 * time.Millisecond

func simulate(t *testing.T, o PoolOptions, test func(simulatedPool)) {
	synctest.Test(t, func(t *testing.T) {
		o.Sandbox.Disabled = true
		binary, _ := os.Executable()
		pool, err := NewPool(binary, tfschema.NewProvider(nil, nil, nil), o)
		if err != nil {
			t.Fatal(err)
		}
		pool.connect = func(_ context.Context, spec processSpec) (*connection, error) {
			time.Sleep(startTime)
			if strings.HasPrefix(spec.Name, "bad") {
				return nil, Diagnostics{{Summary: "rejected"}}
			}
			return &connection{process: newProcess(o.Sandbox), close: func() {}}, nil
		}
		defer pool.Close()
		test(simulatedPool{pool, t})
	})
}

func named(name string) Config { return Config{Name: name, Env: []string{name}} }

// lease returns nil if the pool is closed first.
func (p simulatedPool) lease(config string, user User) *poolLease {
	l, err := p.AcquireFor(context.Background(), named(config), user)
	if err != nil {
		if !errors.Is(err, ErrClosed) {
			p.t.Error(err)
		}
		return nil
	}
	return l.Provider.(*client).lease
}

// read makes one call for a user, which the provider answers as the function says of the process's age.
func (p simulatedPool) read(user User, refuses func(age time.Duration) bool) error {
	l := p.lease("a", user)
	defer l.Release()
	return l.do(p.t.Context(), readResource, func(r *reservation) error {
		if refuses(r.process.age()) {
			return Diagnostics{{Summary: "refused"}}
		}
		return nil
	}, nil)
}

func always(time.Duration) bool { return true }

func never(time.Duration) bool { return false }

func (p simulatedPool) expect(after time.Duration, want Stats) {
	p.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	if got := p.Stats(); got != want {
		p.t.Errorf("the pool is at %+v, want %+v", got, want)
	}
}

func TestStalledProcessesLeaveRoomForOtherNamespaces(t *testing.T) {
	simulate(t, PoolOptions{MaxProcesses: 2}, func(p simulatedPool) {
		var reported atomic.Int64
		greedy := User{Namespace: "greedy", Waiting: func(Limit) { reported.Add(1) }}
		for i := range 6 {
			go p.lease(fmt.Sprint(i), greedy)
			synctest.Wait()
		}
		p.expect(time.Second, Stats{Processes: 2, Waiting: 4, Starts: 2})
		p.expect(time.Minute, Stats{Processes: 3, Stalled: 3, Waiting: 3, Starts: 3})
		// Nor does the namespace get a process that another has started for one of its configurations.
		p.lease("5", User{}).Release()
		p.lease("other", User{Namespace: "other"})
		p.expect(0, Stats{Processes: 4, Stalled: 3, Waiting: 3, Starts: 5})
		if reported.Load() != 4 {
			p.t.Errorf("%d waits were reported", reported.Load())
		}
	})
}

func TestNamespacesTakeTurnsAtStarting(t *testing.T) {
	simulate(t, PoolOptions{MaxProcesses: 1}, func(p simulatedPool) {
		held, order := p.lease("held", User{}), make(chan string)
		for config := range strings.FieldsSeq("a1 a2 a3 a4 b1 b2 c1") {
			go func() {
				defer p.lease(config, User{Namespace: config[:1]}).Release()
				order <- config
			}()
			synctest.Wait()
		}
		held.Release()
		for want := range strings.FieldsSeq("a1 b1 c1 a2 b2 a3 a4") {
			if got := <-order; got != want {
				p.t.Errorf("%s was served in place of %s", got, want)
			}
		}
	})
}

func TestSlowLeaseHoldsUpOnlyThoseWithNoProcess(t *testing.T) {
	simulate(t, PoolOptions{MaxProcesses: 1}, func(p simulatedPool) {
		slow := p.lease("a", User{})
		go p.lease("b", User{})
		impatient, cancel := context.WithTimeout(p.t.Context(), time.Second)
		defer cancel()
		if _, err := p.Acquire(impatient, named("c")); !errors.Is(err, context.DeadlineExceeded) {
			p.t.Errorf("past the bound: %v", err)
		}
		p.lease("a", User{}).Release()
		p.expect(0, Stats{Processes: 1, Waiting: 1, Starts: 1})
		slow.Release()
		slow.Release()
		p.expect(startTime, Stats{Processes: 1, Starts: 2})
	})
}

func TestTheProcessThatWasIdleLongestMakesRoom(t *testing.T) {
	simulate(t, PoolOptions{MaxProcesses: 2}, func(p simulatedPool) {
		for config := range strings.FieldsSeq("a b a c a") {
			time.Sleep(time.Second)
			p.lease(config, User{}).Release()
		}
		p.expect(58*time.Second, Stats{Processes: 2, Starts: 3})
		p.expect(4*time.Second, Stats{Starts: 3})
	})
}

func TestRejectedConfigurationBacksOffAndIsForgotten(t *testing.T) {
	simulate(t, PoolOptions{}, func(p simulatedPool) {
		changes := 0
		p.OnStatusChange(func() { changes++ })
		for end := time.Now().Add(2 * time.Minute); time.Now().Before(end); time.Sleep(startTime) {
			if _, err := p.Acquire(p.t.Context(), named("bad")); err == nil {
				p.t.Fatal("it was accepted")
			}
		}
		// The pauses are 1, 2, 4, 8, 16, 30 and 30 seconds.
		p.expect(0, Stats{Starts: 8})
		if status := p.LastStart(named("bad")); !status.Known || status.Err == nil || changes != 8 {
			p.t.Errorf("the status is %+v after %d changes", status, changes)
		}
		time.Sleep(2 * historyTTL)
		p.lease("a", User{})
		if bad, good := p.LastStart(named("bad")), p.LastStart(named("a")); bad.Known || !good.Known || good.Err != nil {
			p.t.Errorf("the statuses are %+v and %+v", bad, good)
		}
	})
}

func TestCallsThatAlwaysFailStartFewProcesses(t *testing.T) {
	simulate(t, PoolOptions{}, func(p simulatedPool) {
		began := time.Now()
		for range 15 {
			if p.read(User{Name: "healthy"}, never) != nil {
				p.t.Fatal("a good call failed")
			}
			time.Sleep(3 * time.Second)
			if p.read(User{Name: "broken"}, always) == nil {
				p.t.Fatal("the provider's error was not reported")
			}
		}
		p.expect(0, Stats{Processes: 1, Starts: 2})
		if got := p.LastNewFailure(named("a")).Sub(began); got != 3*time.Second+2*startTime {
			p.t.Errorf("the failures are said to have begun after %s", got)
		}
		for i := range 100 {
			time.Sleep(3 * time.Second)
			_ = p.read(User{Name: fmt.Sprint(i)}, always)
		}
		if starts := p.Stats().Starts - 2; starts > 6 {
			p.t.Errorf("five minutes of failures caused %d starts", starts)
		}
	})
}

func TestNoApplyStartsPastTheMiddleOfALogin(t *testing.T) {
	simulate(t, PoolOptions{IdleTimeout: time.Hour}, func(p simulatedPool) {
		const login = 20 * time.Minute
		p.lease("a", User{}).Release()
		time.Sleep(login)
		if err := p.read(User{}, func(age time.Duration) bool { return age >= login }); err != nil {
			p.t.Fatal(err)
		}
		for _, starts := range []uint64{2, 3} {
			time.Sleep(login / 3)
			l := p.lease("a", User{})
			if err := l.AwaitApply(p.t.Context()); err != nil {
				p.t.Fatal(err)
			}
			l.Release()
			p.expect(0, Stats{Processes: 1, Starts: starts})
		}
	})
}

func TestNamespacesShareTheRateEqually(t *testing.T) {
	simulate(t, PoolOptions{CallsPerSecond: 1}, func(p simulatedPool) {
		var calls sync.WaitGroup
		var reported atomic.Bool
		onWait := func(limit Limit) { reported.Store(limit == RateLimit) }
		for range 30 {
			calls.Go(func() { _ = p.read(User{Namespace: "many", Waiting: onWait}, never) })
		}
		time.Sleep(1500 * time.Millisecond)
		var took []time.Duration
		for range 3 {
			began := time.Now()
			_ = p.read(User{Namespace: "one"}, never)
			took = append(took, time.Since(began))
		}
		calls.Wait()
		if slices.Min(took) < time.Second || slices.Max(took) > 2*time.Second || !reported.Load() {
			p.t.Errorf("the calls took %v, and the long waits were reported: %t", took, reported.Load())
		}
	})
}
