//go:build e2e

// Suite: versions

package released

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// The lease goes from an old replica to a new one, to the other old one, and to a new one again.
func TestRollOut(t *testing.T) {
	old, cluster := tool.BuildCommit(t, first.commit, "./cmd/graft"), testenv.StartCluster(t)
	s := site{first, t, cluster, ledger.New(t)}
	args := append(ledgerArgs(t, s.book), "--leader-elect")
	leader := startReleased(t, old, cluster.Kubeconfig, args)
	var mayLead atomic.Bool
	proxy := cluster.StartProxy(t)
	proxy.Meddle(func(r testenv.Request, forward func()) bool {
		if strings.Contains(r.Path, "/leases") && !mayLead.Load() {
			return false
		}
		forward()
		return true
	})
	standby := launch(t, old, proxy.Kubeconfig, args)
	standby.AwaitOutput("lease")
	cluster.Create(t, "{apiVersion: v1, kind: Namespace, metadata: {name: ledger}}")
	cluster.Create(t, "{apiVersion: ledger.m.graft.dev/v1beta1, kind: ClusterProviderConfig, metadata: {name: default}, spec: {}}")
	objects := map[string]*testenv.Object{}
	for _, name := range []string{"edited", "deleted", "left"} {
		objects[name] = s.item(name, "", "").AwaitReady()
	}

	upgraded := launch(t, "", cluster.Kubeconfig, args)
	upgraded.AwaitOutput("another graft is the leader")
	leader.Stop()
	upgraded.AwaitOutput(testenv.Reconciling)
	objects["new"] = s.item("new", "", "")
	for _, o := range objects {
		o.Reconcile().AwaitReady()
	}
	objects["left"].Patch("spec: {managementPolicies: [Observe, Create, Update]}").Delete().AwaitGone()
	upgraded.Stop()

	entries, records := s.book.Entries(), recordData(t, cluster)
	mayLead.Store(true)
	standby.AwaitOutput(testenv.Reconciling)
	objects["edited"].Patch("spec: {forProvider: {value: new}}")
	objects["deleted"].Delete()
	objects["left"] = s.item("left", "", "")
	for _, o := range objects {
		o.Reconcile().AwaitReason("RecordUnreadable")
	}
	standby.Stop()
	if diff := cmp.Diff(entries, s.book.Entries()) + cmp.Diff(records, recordData(t, cluster)); diff != "" {
		t.Fatalf("the old replica changed resources or records:\n%s", diff)
	}

	launch(t, "", cluster.Kubeconfig, args)
	objects["deleted"].AwaitGone()
	delete(objects, "deleted")
	for _, o := range objects {
		o.AwaitReady()
	}
	did := [3]int{s.book.Count(ledger.Create, ledger.Any), s.book.Count(ledger.Update, ledger.Any), s.book.Count(ledger.Destroy, ledger.Any)}
	if did != [3]int{4, 1, 1} {
		t.Errorf("the creates, updates and destroys are %v", did)
	}
}

func recordData(t *testing.T, cluster *testenv.Cluster) map[string]map[string][]byte {
	var list corev1.SecretList
	check(t, cluster.Client.List(t.Context(), &list, client.InNamespace("ledger-graft")))
	data := map[string]map[string][]byte{}
	for _, secret := range list.Items {
		data[secret.Name] = secret.Data
	}
	return data
}
