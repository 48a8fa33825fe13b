package runtime

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// The tests of this file are about states that must not be forgotten.

// listed is a line of `graft records list`.
type listed struct{ Name, Standing, ExternalName, ID string }

func (l *lane) listRecords(flags string) (records []listed) {
	l.t.Helper()
	if err := json.Unmarshal([]byte(l.command("records list -o json --namespace "+l.home+" "+flags)), &records); err != nil {
		l.t.Fatal(err)
	}
	return records
}

// awaitNoRecord waits until there is none in any standing.
func (l *lane) awaitNoRecord() {
	l.t.Helper()
	testenv.Eventually(l.t, func() error {
		if left := l.listRecords(""); len(left) > 0 {
			return fmt.Errorf("these records are left: %v", left)
		}
		return nil
	})
}

func TestClaimingASetAsideState(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "", "--creation-grace", "1s")
	const spec = "writeConnectionSecretToRef: {name: out}"
	o := l.item("hidden", "", "").AwaitReady()
	item := l.only("hidden")
	l.ledger.Inject(ledger.Read, "hidden", ledger.Hide)
	o.Delete().AwaitGone()
	aside := l.listRecords("--orphans")
	expect.Equal(t, "the records", len(aside), 1)
	expect.Equal(t, "the record", aside[0], listed{aside[0].Name, "SetAside", item.ID, item.ID})
	expect.Equal(t, "the names", l.command("records list -o name --namespace "+l.home), aside[0].Name+"\n")

	l.ledger.Clear(ledger.Read, "hidden")
	// The running graft notes in the record that it has found the resource, and may do so during the command.
	proxy, stored := l.cluster.StartProxy(t), l.cluster.Secret(t, l.home, aside[0].Name)
	var crossed atomic.Bool
	proxy.Meddle(func(r testenv.Request, forward func()) bool {
		if r.Method == http.MethodDelete && !crossed.Swap(true) {
			stored.Annotate("example.com/written", "meanwhile")
		}
		forward()
		return true
	})
	out, err := testenv.Graft(t, "records", "claim", aside[0].Name, "--namespace", l.home, "--kubeconfig", proxy.Kubeconfig).CombinedOutput()
	if err != nil || !crossed.Load() {
		t.Fatalf("graft records claim: %v\n%s", err, out)
	}
	expect.Equal(t, "whether the set-aside state is left", stored.Exists(), false)
	expect.Equal(t, "the standing", l.listRecords("")[0].Standing, "Released")
	o = l.item("hidden", "", spec).AwaitReady()
	expect.Equal(t, "the secret", l.cluster.Secret(t, l.ns, "out").Data("attribute.secret"), item.Secret)
	o.Delete().AwaitGone()
	l.did("hidden", 1, 0, 1)
	l.awaitNoRecord()
}

func (l *lane) crd(plural string) *testenv.Object {
	return l.cluster.Get(l.t, fmt.Sprintf("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, "+
		"metadata: {name: %s.%s.%[2]s.m.%s}}", plural, l.provider, l.domain))
}

func TestMovingRecords(t *testing.T) {
	t.Parallel()
	l := startItems(t)
	objects := []*testenv.Object{l.item("one", "", "").AwaitReady(), l.item("two", "", "").AwaitReady()}
	l.graft.Stop()
	to := l.home + "-new"
	move := func(kubeconfig string) (string, error) {
		out, err := testenv.Graft(t, "records", "move", "--namespace", l.home, "--to", to, "--kubeconfig", kubeconfig).CombinedOutput()
		return string(out), err
	}

	l.namespace(to)
	other := l.cluster.Create(t, fmt.Sprintf("{apiVersion: v1, kind: Secret, type: graft.dev/record, metadata: {namespace: %s, name: %s}}",
		to, l.recordOf(objects[0]).GetName()))
	out, _ := move(l.cluster.Kubeconfig)
	expect.Contains(t, out, "has another "+other.GetName())
	expect.Equal(t, "whether anything was copied", l.cluster.Secret(t, to, l.recordOf(objects[1]).GetName()).Exists(), false)
	other.Delete()

	// Each attempt gets one more write through than the last.
	for allowed := int64(0); ; allowed++ {
		var writes atomic.Int64
		l.proxy.Meddle(func(r testenv.Request, forward func()) bool {
			if r.Method != http.MethodGet && writes.Add(1) > allowed {
				return false
			}
			forward()
			return true
		})
		out, err := move(l.proxy.Kubeconfig)
		if err == nil {
			break
		}
		expect.Contains(t, out, "nothing is lost")
	}
	l.proxy.Meddle(nil)
	l.awaitNoRecord()
	l.home = to
	l.start("--namespace", to)
	for _, o := range objects {
		o.Reconcile().AwaitReady()
	}
	l.did(ledger.Any, 2, 0, 0)
}
