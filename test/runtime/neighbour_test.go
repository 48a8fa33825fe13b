package runtime

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// street is a lane whose namespace ns misbehaves under the configuration "bad", beside a namespace that does not.
type street struct {
	*lane
	bad                *ledger.Ledger
	neighbour, metrics string
	visits             int
}

func startStreet(t *testing.T, args ...string) *street {
	s := &street{bad: ledger.New(t), metrics: testenv.FreeAddress(t)}
	s.lane = startItems(t, append(args, "--sandbox-write", s.bad.Dir, "--metrics-bind-address", s.metrics)...)
	s.neighbour = s.ns + "-neighbour"
	s.namespace(s.neighbour)
	s.clusterConfig("bad", fmt.Sprintf("config: {dir: %q}", s.bad.Dir))
	return s
}

// crowd creates n objects under the bad configuration.
func (s *street) crowd(prefix string, n int, forProvider string) []*testenv.Object {
	objects := make([]*testenv.Object, n)
	var creating sync.WaitGroup
	for worker := range 8 {
		creating.Go(func() {
			for i := worker; i < n; i += 8 {
				objects[i] = s.item(fmt.Sprint(prefix, i), forProvider, under("bad"))
			}
		})
	}
	creating.Wait()
	return objects
}

// visit has the neighbour make an object, and returns how long that took to be Ready.
func (s *street) visit() time.Duration {
	s.visits++
	began := time.Now()
	s.createIn(s.neighbour, "Item", fmt.Sprint("visit-", s.visits), "forProvider: {}").AwaitReady()
	return time.Since(began)
}

func (s *street) awaitMetric(name, label string, atLeast int) {
	s.t.Helper()
	testenv.Eventually(s.t, func() error {
		if n := testenv.Metric(s.t, s.metrics, name, `"`+label+`"`); int(n) < atLeast {
			return fmt.Errorf("%s of %s is %v, want %d", name, label, n, atLeast)
		}
		return nil
	})
}

// awaitTold waits until one of the objects says that it waits for a limit.
func (s *street) awaitTold(objects []*testenv.Object, limit string) {
	s.t.Helper()
	testenv.Eventually(s.t, func() error {
		for i := range objects {
			if o := objects[len(objects)-1-i]; o.Exists() && o.Reason() == "Waiting" && strings.Contains(o.Condition("Synced").Message, limit) {
				return nil
			}
		}
		return fmt.Errorf("no object waits for %s", limit)
	})
}

func awaitAllReady(objects []*testenv.Object) {
	for _, o := range objects {
		o.AwaitReady()
	}
}

// hangApplies has n creates hang, of which share get a permit, and calls beside meanwhile.
func (s *street) hangApplies(n, share int, beside func()) {
	s.bad.Inject(ledger.Create, ledger.Any, ledger.Hang)
	objects := s.crowd("hung-", n, "")
	s.awaitMetric("graft_in_flight", "applies", share)
	s.awaitMetric("graft_queue_depth", "applies", n-share)
	s.awaitTold(objects, "--max-applies")
	beside()
	s.bad.Clear(ledger.Create, ledger.Any)
	awaitAllReady(objects)
	expect.Equal(s.t, "the creates", s.bad.Count(ledger.Create, ledger.Any), n)
}

// hangReads does the same with reads.
func (s *street) hangReads(n, share int, beside func()) {
	password := s.secret(s.ns, "password", "p", "password-one")
	objects := s.crowd("read-", n, "passwordSecretRef: {name: password, key: p}")
	awaitAllReady(objects)
	s.bad.Inject(ledger.Read, ledger.Any, ledger.Hang)
	password.Patch("stringData: {p: password-two}")
	s.awaitMetric("graft_in_flight", "reconciles", share)
	s.awaitTold(objects, "slow provider calls")
	beside()
	s.bad.Clear(ledger.Read, ledger.Any)
	awaitAllReady(objects)
}

func TestHungAppliesHoldUpNoNeighbour(t *testing.T) {
	t.Parallel()
	s := startStreet(t, "--max-applies", "16")
	s.hangApplies(20, 14, func() { s.visit() })
}
