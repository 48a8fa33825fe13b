package released

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// site makes objects of the ledger provider, each of which the ledger knows by its name.
type site struct {
	release
	t       *testing.T
	cluster *testenv.Cluster
	book    *ledger.Ledger
}

func (s site) create(kind, name, annotations, spec string) *testenv.Object {
	return s.cluster.Create(s.t, fmt.Sprintf("{apiVersion: ledger.ledger.m.%s/v1alpha1, kind: %s, "+
		"metadata: {name: %s, namespace: %s, annotations: {%s}}, spec: {%s}}",
		s.domain, kind, name, s.namespace("ledger"), annotations, spec))
}

func (s site) item(name, fields, spec string) *testenv.Object {
	return s.create("Item", name, "", fmt.Sprintf("forProvider: {name: %s, %s}, %s", name, fields, spec))
}

// hang does something that leads to a call, and returns once that hangs.
func (s site) hang(op ledger.Op, name string, fault ledger.Fault, cause func()) {
	s.book.Inject(op, name, fault)
	cause()
	testenv.Eventually(s.t, func() error {
		if len(s.book.Hanging(op, name)) == 0 {
			return fmt.Errorf("no %s of %s hangs", op, name)
		}
		return nil
	})
}

func storeFirstLedger(t *testing.T, cluster *testenv.Cluster, binary string) {
	s, proxy := site{first, t, cluster, ledger.New(t)}, cluster.StartProxy(t)
	args := ledgerArgs(t, s.book)
	graft := startReleased(t, binary, proxy.Kubeconfig, args)
	cluster.Create(t, "{apiVersion: v1, kind: Namespace, metadata: {name: ledger}}")
	cluster.Create(t, "{apiVersion: v1, kind: Secret, metadata: {name: input, namespace: ledger}, stringData: {password: not-a-real-one}}")
	cluster.Create(t, "{apiVersion: ledger.m.graft.dev/v1beta1, kind: ClusterProviderConfig, metadata: {name: default}, spec: {}}")

	s.stray(proxy, func() *testenv.Process { return startReleased(t, binary, cluster.Kubeconfig, args) })
	s.settled()
	s.inFlight(proxy)
	graft.Kill()
	stored := first.take(t, cluster, "ledger")
	stored.Items = s.book.Items()
	first.save(t, "ledger", stored)
}

// stray leaves the record of a create that ends after another graft has begun a second.
func (s site) stray(proxy *testenv.Proxy, startAnother func() *testenv.Process) {
	var twice *testenv.Object
	s.hang(ledger.Create, "twice", ledger.HangAfter, func() { twice = s.item("twice", "", "") })
	proxy.Meddle(func(testenv.Request, func()) bool { return false })
	s.book.Clear(ledger.Create, "twice")
	another := startAnother()
	twice.AwaitReason("CreateUnconfirmed")
	twice.Annotate("graft.dev/resolve", "create").AwaitReady()
	another.Stop()
	proxy.Meddle(nil)
	twice.AwaitEvent("StrayResource")
}

func (s site) settled() {
	const full = "value: v, zone: z, seed: s, tags: {a: b}, passwordSecretRef: {name: input, key: password}, settings: {mode: m}"
	id := s.item("item", full, "writeConnectionSecretToRef: {name: item}").AwaitReady().Field("status.atProvider.id")
	s.create("Entry", "entry", "", "forProvider: {name: entry, "+full+"}, writeConnectionSecretToRef: {name: entry}").AwaitReady()
	s.create("Named", "named", "", "forProvider: {value: v}").AwaitReady()
	s.item("referrer", "", "valuesFrom: [{field: value, terraformName: ledger_item, name: item, attribute: id}]").AwaitReady()
	s.create("Lookup", "lookup", "", "forProvider: {id: "+id+"}").AwaitReady()
	s.create("Item", "observer", "crossplane.io/external-name: "+id, "forProvider: {}, managementPolicies: [Observe]").AwaitReady()
	s.create("Item", "rival", "crossplane.io/external-name: "+id, "forProvider: {value: other}").AwaitReason("ResourceClaimed")

	initial := s.item("initial", "tags: {a: b}", "initProvider: {value: first, tags: {c: first}}").AwaitReady()
	drifted := s.book.Named("initial")[0]
	drifted.Value, drifted.Tags["c"] = "later", "later"
	s.book.Put(drifted)
	initial.Reconcile()
	s.book.Put(ledger.Item{ID: "id-adopted", Name: "adopted", Value: "unnamed", Zone: "z", Secret: "made-by-hand", Tags: map[string]string{"a": "b"}})
	s.create("Item", "adopted", "crossplane.io/external-name: id-adopted", "forProvider: {name: adopted}").AwaitReady()

	s.item("paused", "", "").AwaitReady().Annotate("crossplane.io/paused", "true").Patch("spec: {forProvider: {value: new}}")
	s.item("held", "zone: a", "").AwaitReady().Patch("spec: {forProvider: {zone: b}}").AwaitReason("ReplacementRequired")
	s.book.Inject(ledger.Create, "tainted", ledger.FailAfter)
	s.item("tainted", "", "").AwaitReason("CreateIncomplete")
	for _, name := range []string{"orphan", "reborn"} {
		o := s.item(name, "", "").AwaitReady().Annotate("crossplane.io/paused", "true")
		o.AwaitReason("ReconcilePaused")
		o.Delete().Patch("metadata: {finalizers: null}").AwaitGone()
	}
	s.item("reborn", "", "").AwaitReason("RecordConflict")
}

// inFlight leaves a record in each phase. What is yet to be destroyed is in the zone "old".
func (s site) inFlight(proxy *testenv.Proxy) {
	s.hang(ledger.Create, "creating", ledger.HangAfter, func() { s.item("creating", "", "") })
	s.hang(ledger.Update, "updating", ledger.HangAfter, func() {
		s.item("updating", "", "").AwaitReady().Patch("spec: {forProvider: {value: new}}")
	})
	for name, policy := range map[string]string{"replacing": "DestroyFirst", "deposed": "CreateFirst"} {
		s.hang(ledger.Destroy, name, ledger.Hang, func() {
			s.item(name, "zone: old", "replacementPolicy: "+policy).AwaitReady().Patch("spec: {forProvider: {zone: new}}")
		})
	}
	s.hang(ledger.Destroy, "deleting", ledger.Hang, func() {
		o := s.item("deleting", "zone: old", "").AwaitReady().Delete()
		o.Await("to be Deleting", func() bool { return o.Condition("Ready").Reason == "Deleting" })
	})
	finished, reached := s.item("finished", "", "").AwaitReady(), make(chan bool, 1000)
	proxy.Meddle(func(r testenv.Request, forward func()) bool {
		if r.Method == http.MethodPatch && strings.HasSuffix(r.Path, "/finished") {
			reached <- true
			return false
		}
		forward()
		return true
	})
	finished.Delete()
	<-reached
}
