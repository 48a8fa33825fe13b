package plugin_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

type fixture struct {
	*plugin.Pool
	t      *testing.T
	schema *tfschema.Provider
	ledger *ledger.Ledger
}

func newFixture(t *testing.T, o plugin.PoolOptions) *fixture {
	return newFixtureWith(t, tool.Build(t, testprovider.Main), o)
}

// newFixtureWith runs a binary that stands for the test provider.
func newFixtureWith(t *testing.T, binary string, o plugin.PoolOptions) *fixture {
	schema := session.Must(plugin.LoadSchema(t.Context(), tool.Build(t, testprovider.Main)))(t)
	f := &fixture{t: t, schema: schema, ledger: ledger.New(t)}
	o.Sandbox.WritePaths = append(o.Sandbox.WritePaths, f.ledger.Dir)
	f.Pool = session.Must(plugin.NewPool(binary, f.schema, o))(t)
	t.Cleanup(f.Close)
	return f
}

func (f *fixture) config(name, token string) plugin.Config {
	return plugin.Config{Name: name, Value: session.Value(f.t, f.schema.Config(), fmt.Sprintf(`{"dir": %q, "token": %q}`, f.ledger.Dir, token))}
}

func (f *fixture) acquire(name, token string) *plugin.Lease {
	f.t.Helper()
	return session.Must(f.Acquire(f.t.Context(), f.config(name, token)))(f.t)
}

func (f *fixture) resource(l *plugin.Lease, name string) lifecycle.Resource {
	return (&session.Session{Schema: f.schema, Provider: l.Provider}).Resource(f.t, name)
}

func (f *fixture) inspect(l *plugin.Lease, path string) (cty.Value, error) {
	r := f.resource(l, "data.ledger_process")
	state, err := r.ReadData(f.t.Context(), session.Value(f.t, r.Schema, fmt.Sprintf(`{"path": %q}`, path)))
	return state.Value, err
}

func (f *fixture) pid(l *plugin.Lease) int {
	pid, _ := session.Must(f.inspect(l, ""))(f.t).GetAttr("pid").AsBigFloat().Int64()
	return int(pid)
}

func (f *fixture) create(ctx context.Context, l *plugin.Lease) (lifecycle.State, error) {
	r := f.resource(l, "ledger_item")
	plan, err := r.Plan(f.t.Context(), lifecycle.State{}, session.Value(f.t, r.Schema, `{"name": "a", "password": "canary-password"}`))
	if err != nil {
		return lifecycle.State{}, err
	}
	return r.Apply(ctx, plan)
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	eventually(t, "the process ends", func() bool { return !alive(pid) })
}

func TestManyConfigurationsEachGetTheirOwnProcess(t *testing.T) {
	const bound = 3
	f := newFixture(t, plugin.PoolOptions{MaxProcesses: bound})
	var pids sync.Map
	use := func(name string) {
		l, err := f.Acquire(t.Context(), f.config(name, name))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			return
		}
		defer l.Release()
		process, err := f.inspect(l, "")
		if err != nil || process.GetAttr("token").AsString() != name {
			t.Errorf("%s got %#v, %v", name, process, err)
			return
		}
		pid, _ := process.GetAttr("pid").AsBigFloat().Int64()
		pids.Store(int(pid), true)
		time.Sleep(10 * time.Millisecond)
		// The list is taken first, so those found alive were all alive at that moment.
		var running []int
		for pid := range pids.Range {
			running = append(running, pid.(int))
		}
		count := 0
		for _, pid := range running {
			if alive(pid) {
				count++
			}
		}
		// On a slow machine a process may stall, and the pool then grows. The simulated tests check when it does.
		if count > 2*bound {
			t.Errorf("%d processes at once", count)
		}
	}
	// The busy configurations' leases overlap, so their processes never fall idle by themselves.
	var busy, others sync.WaitGroup
	var finished atomic.Bool
	for i := range 4 * bound {
		name := fmt.Sprint("busy", i%bound)
		use(name)
		busy.Go(func() {
			for !finished.Load() && !t.Failed() {
				use(name)
			}
		})
	}
	for i := range 20 {
		others.Go(func() { use(fmt.Sprint("other", i)) })
	}
	others.Wait()
	finished.Store(true)
	busy.Wait()
}

func TestChangedConfigurationDrainsItsProcess(t *testing.T) {
	f := newFixture(t, plugin.PoolOptions{})
	old, twin := f.acquire("a", "first"), f.acquire("b", "first")
	pid := f.pid(old)
	if f.pid(twin) != pid || f.pid(f.acquire("a", "second")) == pid {
		t.Fatal("equal configurations must share a process, and only they")
	}
	twin.Release()
	again := f.acquire("b", "first")
	if f.pid(again) != pid {
		t.Error("a process that another name uses was drained")
	}
	again.Release()
	f.acquire("b", "second")
	if f.pid(old) != pid {
		t.Error("the lease lost its process")
	}
	old.Release()
	awaitEnd(t, pid)
}

func TestRecycling(t *testing.T) {
	for name, o := range map[string]plugin.PoolOptions{"idle": {IdleTimeout: 20 * time.Millisecond}, "age": {MaxAge: time.Millisecond}, "calls": {MaxCalls: 3}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, o)
			l := f.acquire("a", "a")
			pid := f.pid(l)
			l.Release()
			awaitEnd(t, pid)
			if f.pid(f.acquire("a", "a")) == pid {
				t.Error("got the old process")
			}
		})
	}
}

func TestCrashIsReportedWithoutSecretsAndSurvived(t *testing.T) {
	logged := make(chan string, 1)
	f := newFixture(t, plugin.PoolOptions{Log: funcr.New(func(_, line string) {
		if strings.Contains(line, `"error"`) {
			logged <- line
		}
	}, funcr.Options{})})
	f.ledger.InjectOnce(ledger.Create, "a", ledger.CrashAfter)
	l := f.acquire("a", "canary-token")
	_, err := f.create(t.Context(), l)
	if !errors.Is(err, plugin.ErrNoAnswer) {
		t.Fatalf("got %v", err)
	}
	for _, text := range []string{err.Error(), <-logged} {
		if strings.Contains(text, "canary") || !strings.Contains(text, "panic at ledger/fault.go:") {
			t.Errorf("the crash reads: %s", text)
		}
	}
	if n := f.ledger.Count(ledger.Create, "a"); n != 1 {
		t.Errorf("a create with no answer was made %d times", n)
	}
	session.Must(f.create(t.Context(), l))(t)
	session.Must(f.create(t.Context(), f.acquire("a", "canary-token")))(t)
}

func TestOutcomeIsUnknownOnlyOnceSent(t *testing.T) {
	f := newFixture(t, plugin.PoolOptions{})
	f.ledger.Inject(ledger.Create, "a", ledger.HangAfter)
	l := f.acquire("a", "a")
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() {
		_, err := f.create(ctx, l)
		result <- err
	}()
	eventually(t, "the create hangs", func() bool { return len(f.ledger.Hanging(ledger.Create, "a")) == 1 })
	cancel()
	if err := <-result; !errors.Is(err, plugin.ErrNoAnswer) || !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled in flight: %v", err)
	}
	if _, err := f.create(ctx, l); !errors.Is(err, context.Canceled) || errors.Is(err, plugin.ErrNoAnswer) {
		t.Errorf("cancelled before: %v", err)
	}
}

func TestStopReturnsTheStateSoFar(t *testing.T) {
	f := newFixture(t, plugin.PoolOptions{})
	f.ledger.Inject(ledger.Create, "a", ledger.HangAfter)
	l := f.acquire("a", "a")
	var created sync.WaitGroup
	created.Go(func() {
		if state, err := f.create(t.Context(), l); !state.Exists() || err == nil || errors.Is(err, plugin.ErrNoAnswer) {
			t.Errorf("got %#v, %v", state.Value, err)
		}
	})
	eventually(t, "the create hangs", func() bool { return len(f.ledger.Hanging(ledger.Create, "a")) == 1 })
	f.Stop(t.Context())
	created.Wait()
}

func TestCloseEndsEvenAFrozenProcess(t *testing.T) {
	t.Parallel()
	f := newFixture(t, plugin.PoolOptions{})
	pid := f.pid(f.acquire("a", "a"))
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	f.Close()
	if _, err := f.AcquireUnconfigured(t.Context()); alive(pid) || !errors.Is(err, plugin.ErrClosed) {
		t.Errorf("alive: %t, next lease: %v", alive(pid), err)
	}
}

func TestCallLimit(t *testing.T) {
	f := newFixture(t, plugin.PoolOptions{CallsPerSecond: 0.001})
	l := f.acquire("a", "a")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	session.Must(f.create(ctx, l))(t)
	if _, err := f.create(ctx, l); err == nil || errors.Is(err, plugin.ErrNoAnswer) || len(f.ledger.Items()) != 1 {
		t.Errorf("past the limit: %v", err)
	}
}

func TestUnconfiguredProcessValidates(t *testing.T) {
	f := newFixture(t, plugin.PoolOptions{})
	r := f.resource(session.Must(f.AcquireUnconfigured(t.Context()))(t), "ledger_named")
	_ = session.Must(r.Validate(t.Context(), session.Value(t, r.Schema, `{"name": "a"}`)))(t)
	if _, err := r.Validate(t.Context(), session.Value(t, r.Schema, `{"name": "a", "secret": "s"}`)); err == nil || !strings.HasPrefix(err.Error(), "secret: ") {
		t.Errorf("setting a computed attribute: %v", err)
	}
}
