//go:build e2e

// Suite: faults

package runtime

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/graft-k8s/graft/internal/controller/reconcile"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

var (
	faultCount = flag.Int("faults", 520, "how many faults TestSeededFaults strikes")
	faultSeed  = flag.Uint64("fault-seed", 1, "the seed that picks them")
)

// pickFaults draws faults without repeats. Losing a lease takes ten seconds, so it is drawn less often.
func pickFaults(random *rand.Rand, n int) (quick, slow []fault) {
	for _, op := range operations {
		for _, kind := range []string{"Item", "Entry", "Named"} {
			// Two resources cannot have one name.
			if kind == "Named" && op.name == "create-first" {
				continue
			}
			for _, b := range []blow{killGraft, stopGraft, killProvider, dropServer} {
				quick = append(quick, everyStep(op, kind, b)...)
			}
			slow = append(slow, everyStep(op, kind, takeLease)...)
		}
	}
	draw := func(faults []fault, n int) []fault {
		faults = slices.DeleteFunc(faults, func(f fault) bool { return f.kind == "Named" && f.name == "destroy-first" && f.write == f.writes-1 })
		random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		return faults[:min(n, len(faults))]
	}
	return draw(quick, n-n/12), draw(slow, n/12)
}

func TestSeededFaults(t *testing.T) {
	quick, slow := pickFaults(rand.New(rand.NewPCG(*faultSeed, 0)), *faultCount)
	t.Logf("%d faults from seed %d", len(quick)+len(slow), *faultSeed)
	var arenas sync.WaitGroup
	play := func(name string, faults []fault, lanes int, args ...string) {
		for share := range slices.Chunk(faults, len(faults)/lanes+1) {
			arenas.Go(func() {
				t.Run(name, func(t *testing.T) {
					a := newArena(t, args...)
					for _, f := range share {
						a.each(f.String(), func(*testing.T) { a.suffer(f) })
					}
				})
			})
		}
	}
	play("alone", quick, 3)
	play("elected", slow, 3, "--leader-elect")
	arenas.Wait()
}

// halfway creates 1,000 objects that take two seconds each, and signals graft once 500 resources exist.
func halfway(t *testing.T, signal syscall.Signal) (*lane, []*testenv.Object) {
	l := prepareLedger(t, "")
	l.start()
	l.configure(fmt.Appendf(nil, `{"dir": %q, "latency_ms": 2000}`, l.ledger.Dir))
	l.graft.Stop()
	objects := make([]*testenv.Object, 1000)
	for i := range objects {
		objects[i] = l.item(fmt.Sprint("slow-", i), "", "")
	}
	l.start()
	testenv.Eventually(t, func() error {
		if n := l.ledger.Count(ledger.Create, ledger.Any); n < len(objects)/2 {
			return fmt.Errorf("only %d are created", n)
		}
		return nil
	})
	l.graft.Signal(signal)
	l.graft.Wait()
	if n := l.ledger.Count(ledger.Create, ledger.Any); n == len(objects) {
		t.Fatal("all were created before the signal")
	}
	l.start()
	return l, objects
}

func (l *lane) checkNoTwins() {
	seen := map[string]bool{}
	for _, item := range l.ledger.Items() {
		if seen[item.Name] {
			l.t.Errorf("%s was created twice", item.Name)
		}
		seen[item.Name] = true
	}
}

func TestTerminatedHalfway(t *testing.T) {
	l, objects := halfway(t, syscall.SIGTERM)
	for _, o := range objects {
		o.AwaitReady()
	}
	l.checkNoTwins()
	l.did(ledger.Any, len(objects), 0, 0)
}

func TestKilledHalfway(t *testing.T) {
	l, objects := halfway(t, syscall.SIGKILL)
	stopped := 0
	for _, o := range objects {
		if !o.Await("to be Ready or stopped", func() bool { return o.Ready() || o.Reason() == "CreateUnconfirmed" }).Ready() {
			stopped++
		}
	}
	l.checkNoTwins()
	t.Logf("%d objects stopped", stopped)
	if stopped > reconcile.DefaultMaxApplies {
		t.Errorf("%d objects stopped, but at most %d creates were in flight", stopped, reconcile.DefaultMaxApplies)
	}
}

func TestKilledAtEveryStepAfterTheCreate(t *testing.T) {
	t.Parallel()
	killAtEveryStep(t, operations[1:])
}

func TestServerDroppedDuringCreate(t *testing.T) {
	t.Parallel()
	a := newArena(t)
	for _, f := range everyStep(operations[0], "Entry", dropServer) {
		if f.after {
			a.each(f.String(), func(*testing.T) { a.suffer(f) })
		}
	}
}

func TestLostLease(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "", "--leader-elect")
	l.ledger.Inject(ledger.Create, "orphaned", ledger.HangAfter)
	o := l.item("orphaned", "", "")
	l.awaitHanging(ledger.Create, "orphaned", 1)
	named := l.create("Named", "named", "forProvider: {zone: a}, replacementPolicy: DestroyFirst").AwaitReady()
	l.ledger.Inject(ledger.Destroy, "named", ledger.Hang)
	named.Patch("spec: {forProvider: {zone: b}}")
	l.awaitHanging(ledger.Destroy, "named", 1)
	doomed := l.item("doomed", "", "").AwaitReady()
	l.ledger.Inject(ledger.Destroy, "doomed", ledger.Hang)
	doomed.Delete().Await("to be Deleting", func() bool { return doomed.Condition("Ready").Reason == "Deleting" })

	// The old leader cannot renew, while its apply goes on.
	old, oldProxy := l.graft, l.proxy
	oldProxy.Meddle(func(r testenv.Request, forward func()) bool {
		if strings.Contains(r.Path, "/leases") {
			return false
		}
		forward()
		return true
	})
	l.takeLease("graft-ledger")
	l.newProxy()
	l.start()
	o.AwaitReason("CreateUnconfirmed")
	expect.Contains(t, named.AwaitReason("AwaitingResource"), "previous leader")
	expect.Contains(t, doomed.AwaitReason("AwaitingResource"), "previous leader")
	old.AwaitOutput("letting applies finish")
	l.ledger.Clear(ledger.Create, "orphaned")
	l.ledger.Clear(ledger.Destroy, "named")
	l.ledger.Clear(ledger.Destroy, "doomed")
	expect.Equal(t, "the old leader's exit code", old.Wait(), 1)
	expect.Equal(t, "the external name", externalName(o.Reconcile().AwaitReady()), l.only("orphaned").ID)
	named.AwaitReady()
	l.did("named", 2, 0, 1)
	doomed.AwaitGone()
	l.did("doomed", 1, 0, 1)
}
