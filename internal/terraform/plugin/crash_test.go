package plugin_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// kill ends a lease's process, and returns once the pool has closed the connection to it.
func (f *fixture) kill(l *plugin.Lease) {
	session.Must(0, syscall.Kill(f.pid(l), syscall.SIGKILL))(f.t)
	eventually(f.t, "the pool drops the process", func() bool { return f.Stats().Processes == 0 })
}

func checkCrash(t *testing.T, err error, sent bool, text string) {
	t.Helper()
	crash, ok := errors.AsType[*plugin.Crash](err)
	if !ok || crash.InFlight != sent || errors.Is(err, plugin.ErrNoAnswer) != sent || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v (%#v), want a crash with %q and sent=%t", err, crash, text, sent)
	}
}

func TestCallAfterACrashReportsItAndIsNotSent(t *testing.T) {
	f := newFixture(t, plugin.PoolOptions{})
	l := f.acquire("a", "a")
	// After Stop no call is repeated, so the caller gets the error of the first attempt.
	f.Stop(t.Context())
	f.kill(l)
	_, err := f.inspect(l, "")
	checkCrash(t, err, false, "was not sent: the provider process ended (signal: killed)")
	if n := f.Stats().Crashes; n != 1 {
		t.Errorf("%d crashes were counted", n)
	}
}

func TestCrashIsReportedWhenTheExitComesLongAfterTheConnectionBreaks(t *testing.T) {
	t.Parallel()
	wrapper := writeFile(t, fmt.Sprintf("#!/bin/sh\n%q\nsleep 600", tool.Build(t, testprovider.Main)), 0o700)
	f := newFixtureWith(t, wrapper, plugin.PoolOptions{Sandbox: plugin.Sandbox{Disabled: true}})
	f.ledger.InjectOnce(ledger.Create, "a", ledger.CrashAfter)
	l := f.acquire("a", "a")
	_, err := f.create(t.Context(), l)
	checkCrash(t, err, true, "panic at ledger/fault.go:")
	session.Must(f.create(t.Context(), l))(t)
}

func TestClosingThePoolIsNotACrash(t *testing.T) {
	f := newFixture(t, plugin.PoolOptions{})
	f.ledger.Inject(ledger.Create, "a", ledger.HangAfter)
	l := f.acquire("a", "a")
	pid := f.pid(l)
	result := make(chan error)
	go func() {
		_, err := f.create(t.Context(), l)
		result <- err
	}()
	eventually(t, "the create hangs", func() bool { return len(f.ledger.Hanging(ledger.Create, "a")) == 1 })
	// A frozen process cannot answer the call as it shuts down.
	session.Must(0, syscall.Kill(pid, syscall.SIGSTOP))(t)
	f.Close()
	_, afterwards := f.inspect(l, "")
	for sent, err := range map[bool]error{true: <-result, false: afterwards} {
		_, crashed := errors.AsType[*plugin.Crash](err)
		if crashed || !errors.Is(err, plugin.ErrClosed) || errors.Is(err, plugin.ErrNoAnswer) != sent {
			t.Errorf("sent=%t: got %v", sent, err)
		}
	}
}

func TestFailureToStartIsNotTheOutcomeOfAnApply(t *testing.T) {
	f := newFixture(t, plugin.PoolOptions{})
	config := f.config("a", "a")
	var failure error
	config.Ephemeral = &plugin.EphemeralConfig{Open: func(context.Context) (*plugin.OpenedConfig, error) {
		return &plugin.OpenedConfig{Value: config.Value, Close: func() error { return nil }}, failure
	}}
	l := session.Must(f.Acquire(t.Context(), config))(t)
	r := f.resource(l, "ledger_item")
	plan := session.Must(r.Plan(t.Context(), lifecycle.State{}, session.Value(t, r.Schema, `{"name": "a"}`)))(t)
	failure = errors.Join(plugin.ErrNoAnswer, &plugin.Crash{Status: "exit status 2"}, plugin.Diagnostics{{Summary: "no"}})
	f.kill(l)
	_, err := r.Apply(t.Context(), plan)
	checkCrash(t, err, false, "ApplyResourceChange was not sent")
	if _, refused := errors.AsType[plugin.Diagnostics](err); refused {
		t.Errorf("the provider is said to have refused the apply: %v", err)
	}
}
