package plugin_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

func TestAwaitApplyPaysForTheNextApply(t *testing.T) {
	f := newFixture(t, plugin.PoolOptions{CallsPerSecond: 0.001})
	l := f.acquire("a", "a")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	session.Must(0, l.AwaitApply(ctx))(t)
	session.Must(f.create(ctx, l))(t)
	if err := l.AwaitApply(ctx); err == nil || errors.Is(err, plugin.ErrNoAnswer) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestValidationUsesTheRunningProcessOfItsConfiguration(t *testing.T) {
	f := newFixture(t, plugin.PoolOptions{})
	pid := f.pid(f.acquire("a", "a"))
	if f.pid(session.Must(f.AcquireToValidate(t.Context(), "a", plugin.User{}))(t)) != pid {
		t.Error("a second process was started")
	}
	session.Must(f.AcquireToValidate(t.Context(), "b", plugin.User{}))(t)
	if n := f.Stats().Processes; n != 2 {
		t.Errorf("there are %d processes, want one more for a configuration that has none", n)
	}
}
