package plugin_test

import (
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

func TestOnlyTheLastUsedProcessStaysPastTheIdleMemory(t *testing.T) {
	t.Parallel()
	f := newFixture(t, plugin.PoolOptions{IdleTimeout: time.Hour, MaxIdleMemory: 1})
	use := func(name string) int {
		l := f.acquire(name, name)
		defer l.Release()
		return f.pid(l)
	}
	earlier, later := use("a"), use("b")
	awaitEnd(t, earlier)
	time.Sleep(2 * time.Second)
	if use("b") != later {
		t.Error("the process that was used last has ended")
	}
}
