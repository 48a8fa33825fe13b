package runtime

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// kept returns the records that are released or set aside, by the name of their object.
func (l *lane) kept(name string, standing record.Standing) (kept []*record.Entry) {
	l.t.Helper()
	shared, err := cluster.New(l.cluster.Config, l.home)
	if err != nil {
		l.t.Fatal(err)
	}
	entries, err := shared.Records.List(l.t.Context())
	if err != nil {
		l.t.Fatal(err)
	}
	return slices.DeleteFunc(entries, func(e *record.Entry) bool { return e.Record.Object.Name != name || e.Record.Standing != standing })
}

// checkKept checks that exactly one record of that standing holds all of a resource, its generated secret included.
func (l *lane) checkKept(name string, standing record.Standing, item ledger.Item) {
	l.t.Helper()
	kept := l.kept(name, standing)
	expect.Equal(l.t, "the number of records that are "+string(standing), len(kept), 1)
	expect.Contains(l.t, string(kept[0].Record.State.Attributes), item.ID, item.Secret)
	expect.Equal(l.t, "the finalizers", fmt.Sprint(kept[0].Finalizers), "[graft.dev/record]")
}

func TestMisses(t *testing.T) {
	t.Parallel()
	l := startItems(t, "--creation-grace", "2s")

	l.each("one read that misses makes no twin", func(t *testing.T) {
		o := l.item("once", "", "").AwaitReady()
		time.Sleep(2 * time.Second) // the resource is no longer new
		l.ledger.InjectOnce(ledger.Read, "once", ledger.Miss)
		o.Reconcile().AwaitEvent("AwaitingResource")
		expect.Equal(t, "the external name", externalName(o.AwaitReady()), l.only("once").ID)
		expect.Equal(t, "the states set aside", len(l.kept("once", record.SetAside)), 0)
	})

	l.each("nothing is said to match that was not compared", func(t *testing.T) {
		o := l.item("uncompared", "", "").AwaitReady()
		l.ledger.Inject(ledger.Read, "uncompared", ledger.Fail)
		expect.Equal(t, "UpToDate after a failed read", o.Reconcile().Condition("UpToDate").Status, "Unknown")
		l.ledger.Clear(ledger.Read, "uncompared")
		expect.Equal(t, "UpToDate after a good read", o.AwaitReady().Condition("UpToDate").Status, "True")
	})

	l.each("a resource that comes back beside its successor is reported", func(t *testing.T) {
		o := l.item("back", "", "").AwaitReady()
		first := l.only("back")
		l.ledger.Remove(first.ID)
		o.Reconcile().Await("to have another resource", func() bool { return o.Ready() && externalName(o) != first.ID })
		l.checkKept("back", record.SetAside, first)

		l.ledger.Put(first)
		l.follow(o.Reconcile().AwaitReason("ResourceReturned"), "records delete", "")
		o.AwaitReady().Delete().AwaitGone()
		expect.Equal(t, "the resource that is left", l.only("back").ID, first.ID)
	})

	l.each("a resource that is found again while its create fails is the object's still", func(t *testing.T) {
		o := l.item("blip", "", "").AwaitReady()
		l.ledger.Inject(ledger.Create, "blip", ledger.Fail)
		l.ledger.Inject(ledger.Read, "blip", ledger.Hide)
		o.Reconcile().AwaitReason("ReconcileError")
		l.ledger.Clear(ledger.Read, "blip")
		expect.Equal(t, "the external name", externalName(o.Reconcile().AwaitReady()), l.only("blip").ID)
		o.Reconcile().Await("to drop the spare copy", func() bool { return len(l.kept("blip", record.SetAside)) == 0 })
	})

	l.each("a deletion straight after the create waits for reads to catch up", func(t *testing.T) {
		l.ledger.Inject(ledger.Create, "quick", ledger.Lag)
		l.item("quick", "", "").AwaitReady().Delete().AwaitGone()
		l.did("quick", 1, 0, 1)
	})

	l.each("a deletion during false misses leaves the state on record", func(t *testing.T) {
		o := l.item("hidden", "", "").AwaitReady()
		l.ledger.Inject(ledger.Read, "hidden", ledger.Hide)
		o.Delete().AwaitGone()
		l.checkKept("hidden", record.SetAside, l.only("hidden"))
	})

	l.each("an ID that is too long for an annotation works", func(t *testing.T) {
		random := startReal(t, "random", "include: [random_string]", []byte("{}"))
		o := random.create("String", "long", "forProvider: {length: 300000, special: false}").AwaitReady()
		expect.Equal(t, "the length of the ID", len(o.Field("status.atProvider.id")), 300000)
		o.Reconcile().AwaitReady().Delete().AwaitGone()
	})
}
