package runtime

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// operation is something that a user asks for, with all that the provider must do for it, and no more.
type operation struct {
	name string
	// patch changes a Ready object; an operation with none is a create or a deletion.
	patch             string
	applies           []ledger.Op
	creates, destroys int
	// writes is how many writes to the API server the operation takes, events aside.
	writes int
}

var operations = []operation{
	{name: "create", applies: []ledger.Op{ledger.Create}, creates: 1, writes: 5},
	{name: "update", patch: "spec: {forProvider: {value: new}}", applies: []ledger.Op{ledger.Update}, creates: 1, writes: 3},
	{
		name: "destroy-first", patch: "spec: {replacementPolicy: DestroyFirst, forProvider: {zone: new}}",
		applies: []ledger.Op{ledger.Destroy, ledger.Create}, creates: 2, destroys: 1, writes: 6,
	},
	{
		name: "create-first", patch: "spec: {replacementPolicy: CreateFirst, forProvider: {zone: new}}",
		applies: []ledger.Op{ledger.Create, ledger.Destroy}, creates: 2, destroys: 1, writes: 6,
	},
	{name: "delete", applies: []ledger.Op{ledger.Destroy}, creates: 1, destroys: 1, writes: 3},
}

// blow is what goes wrong.
type blow string

const (
	killGraft    blow = "kill graft"
	stopGraft    blow = "stop graft"
	killProvider blow = "kill the provider"
	dropServer   blow = "drop the API server"
	takeLease    blow = "take the lease"
)

// fault strikes an operation just before or after one of its steps: a write, or an apply if one is named.
type fault struct {
	operation
	kind  string
	blow  blow
	write int
	apply ledger.Op
	after bool
}

func (f fault) String() string {
	step := fmt.Sprint("write ", f.write+1)
	if f.apply != "" {
		step = "the provider's " + string(f.apply)
	}
	return fmt.Sprintf("%s %s %s in %s of %s", f.blow, map[bool]string{false: "before", true: "after"}[f.after], step, f.name, f.kind)
}

// everyStep lists a blow at each step of an operation.
func everyStep(op operation, kind string, b blow) (faults []fault) {
	for _, after := range []bool{false, true} {
		for write := range op.writes {
			faults = append(faults, fault{operation: op, kind: kind, blow: b, write: write, after: after})
		}
		for _, apply := range op.applies {
			faults = append(faults, fault{operation: op, kind: kind, blow: b, apply: apply, after: after})
		}
	}
	return faults
}

// arena is a lane whose graft is struck again and again.
type arena struct {
	*lane
	rounds int
	// down makes the proxy refuse every request, and cutOff only those for the lease.
	down, cutOff atomic.Bool
}

func newArena(t *testing.T, args ...string) *arena {
	t.Helper()
	a := &arena{lane: startLedger(t, "", append(args, "--creation-grace", "1s")...)}
	// A bystander keeps the configuration in use, and must come through untouched.
	a.item("bystander", "", "").AwaitReady()
	t.Cleanup(func() { a.did("bystander", 1, 0, 0) })
	return a
}

// suffer runs one operation under one fault, answers any stop truthfully as an operator would,
// and checks that the provider did what was asked exactly once.
func (a *arena) suffer(f fault) {
	a.rounds++
	name := fmt.Sprint("victim-", a.rounds)
	spec := fmt.Sprintf("forProvider: {name: %s, zone: old}", name)
	if f.kind == "Named" {
		spec = "forProvider: {zone: old}"
	}
	var o *testenv.Object
	if f.name != "create" {
		o = a.create(f.kind, name, spec).AwaitReady()
	}
	known := a.ledger.Named(name)

	reached, resume := a.arm(f, name)
	switch {
	case o == nil:
		o = a.create(f.kind, name, spec)
	case f.patch != "":
		o.Patch(f.patch)
	default:
		o.Delete()
	}
	reached()
	if f.blow == takeLease && f.name == "delete" && f.apply != "" {
		// A lease runs out only after many seconds, and the test takes it at once.
		o.Await("to be Deleting", func() bool { return o.Condition("Ready").Reason == "Deleting" })
	}
	a.strike(f, resume)

	a.settle(o, f, known)
	creates, destroys := a.ledger.Count(ledger.Create, name), a.ledger.Count(ledger.Destroy, name)
	expect.Equal(a.t, "the creates and destroys", [2]int{creates, destroys}, [2]int{f.creates, f.destroys})
	if f.name != "delete" {
		item := a.only(name)
		expect.Equal(a.t, "the resource that the object stands for", o.Field("status.atProvider.id"), item.ID)
		expect.Equal(a.t, "the resource", item.Value+"/"+item.Zone, o.Field("spec.forProvider.value")+"/"+o.Field("spec.forProvider.zone"))
		o.Delete().AwaitGone()
	}
	expect.Equal(a.t, "the resources left", len(a.ledger.Named(name)), 0)
	a.awaitRecords(1)
}

// arm makes graft wait at the fault's step. reached returns once it does, and resume lets it go on.
func (a *arena) arm(f fault, name string) (reached, resume func()) {
	var writes atomic.Int64
	var waiting atomic.Bool
	release := make(chan struct{})
	a.proxy.Meddle(func(r testenv.Request, forward func()) bool {
		lease := strings.Contains(r.Path, "/leases")
		if a.down.Load() || lease && a.cutOff.Load() {
			return false
		}
		counts := r.Method != http.MethodGet && !lease && !strings.Contains(r.Path, "/events")
		if !counts || f.apply != "" || int(writes.Add(1)) != f.write+1 {
			forward()
			return true
		}
		if f.after {
			forward()
		}
		waiting.Store(true)
		<-release
		if f.blow == killGraft || f.blow == dropServer {
			return false
		}
		if !f.after {
			forward()
		}
		return true
	})
	if f.apply != "" {
		a.ledger.Inject(f.apply, name, map[bool]ledger.Fault{false: ledger.Hang, true: ledger.HangAfter}[f.after])
		return func() { a.awaitHanging(f.apply, name, 1) }, func() { a.ledger.Clear(f.apply, name) }
	}
	reached = func() {
		testenv.Eventually(a.t, func() error {
			if !waiting.Load() {
				return fmt.Errorf("graft has made only %d writes", writes.Load())
			}
			return nil
		})
	}
	return reached, func() { close(release) }
}

func (a *arena) strike(f fault, resume func()) {
	switch f.blow {
	case killGraft:
		providers := a.providers()
		a.graft.Kill()
		a.awaitEnded(providers)
		resume()
		a.start()
	case stopGraft:
		a.graft.Signal(syscall.SIGTERM)
		a.graft.AwaitOutput("letting applies finish")
		resume()
		expect.Equal(a.t, "the exit code", a.graft.Wait(), 0)
		a.start()
	case killProvider:
		providers := a.providers()
		for _, pid := range providers {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended since
		}
		a.awaitEnded(providers)
		resume()
	case dropServer:
		a.down.Store(true)
		a.proxy.Disconnect()
		resume()
		time.Sleep(300 * time.Millisecond)
		a.down.Store(false)
	case takeLease:
		a.loseLease(resume)
	}
}

// loseLease has a new leader start on the object while the old one is still in the middle of it.
func (a *arena) loseLease(resume func()) {
	old := a.graft
	a.cutOff.Store(true)
	a.takeLease("graft-ledger")
	a.newProxy()
	a.start()
	old.AwaitOutput("letting applies finish")
	resume()
	expect.Equal(a.t, "the old leader's exit code", old.Wait(), 1)
	a.cutOff.Store(false)
}

// providers returns the running graft's provider processes that the ledger has seen.
func (a *arena) providers() (pids []int) {
	seen := a.ledger.Entries()
	for _, op := range []ledger.Op{ledger.Create, ledger.Update, ledger.Destroy} {
		for _, w := range a.ledger.Hanging(op, ledger.Any) {
			seen = append(seen, ledger.Entry{PID: w.PID})
		}
	}
	for _, e := range seen {
		if !slices.Contains(pids, e.PID) && parentOf(e.PID) == a.graft.Process.Pid {
			pids = append(pids, e.PID)
		}
	}
	return pids
}

func (a *arena) awaitEnded(pids []int) {
	testenv.Eventually(a.t, func() error {
		if i := slices.IndexFunc(pids, func(pid int) bool { return parentOf(pid) != 0 }); i >= 0 {
			return fmt.Errorf("provider process %d is still running", pids[i])
		}
		return nil
	})
}

// parentOf returns the parent of a running process, or 0.
func parentOf(pid int) (parent int) {
	out, _ := exec.Command("ps", "-o", "state=,ppid=", "-p", strconv.Itoa(pid)).Output() // it fails for one that is gone
	var state string
	if _, err := fmt.Sscan(string(out), &state, &parent); err != nil || state[0] == 'Z' {
		return 0
	}
	return parent
}

// settle waits for the operation's end. A resource that graft cannot account for must be one that its object reports.
func (a *arena) settle(o *testenv.Object, f fault, known []ledger.Item) {
	if f.name == "delete" {
		o.AwaitGone()
		return
	}
	stopped := func() bool { return o.Reconcile().Reason() == "CreateUnconfirmed" }
	o.Await("to be Ready or stopped", func() bool { return o.Ready() || o.Reason() == "CreateUnconfirmed" })
	if !stopped() {
		o.AwaitReady()
		return
	}
	if f.blow != killGraft && f.blow != killProvider {
		a.t.Fatalf("the outcome of a create was lost: %s", o.Condition("Synced").Message)
	}
	made := slices.DeleteFunc(a.ledger.Named(o.GetName()), func(item ledger.Item) bool { return len(known) > 0 && item.ID == known[0].ID })
	if message := o.Condition("Synced").Message; len(made) > 0 {
		a.follow(message, "--adopt", made[0].ID)
	} else {
		a.follow(message, "--create", "")
	}
	o.AwaitReady()
}

// The suite faults does the same in the other operations.
func TestKilledAtEveryStepOfACreate(t *testing.T) {
	t.Parallel()
	killAtEveryStep(t, operations[:1])
}

// A kill just after a write is one just before the next, so only the last needs both.
func killAtEveryStep(t *testing.T, ops []operation) {
	a := newArena(t)
	for _, op := range ops {
		for _, f := range everyStep(op, "Item", killGraft) {
			if !f.after || f.apply != "" || f.write == op.writes-1 {
				a.each(f.String(), func(*testing.T) { a.suffer(f) })
			}
		}
	}
}
