package released

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// ledgerArgs gives the ledger's folder by the environment, so that nothing that is stored names it.
func ledgerArgs(t *testing.T, book *ledger.Ledger) []string {
	t.Setenv("LEDGER_DIR", book.Dir)
	return []string{
		"--config", first.file("ledger.yaml"), "--provider", tool.Build(t, testprovider.Main), "--namespace", "ledger-graft",
		"--provider-env", "LEDGER_DIR", "--sandbox-write", book.Dir, "--creation-grace", "1s", "--shutdown-grace", "6s",
	}
}

const synced, gone = "ReconcileSuccess", "gone"

// outcome says what becomes of a stored object, and what is left for the provider to do.
type outcome struct{ reason, applies string }

var outcomes = map[string]outcome{
	"item": {synced, ""}, "entry": {synced, ""}, "named": {synced, ""}, "initial": {synced, ""}, "referrer": {synced, ""},
	"adopted": {synced, ""}, "observer": {synced, ""}, "lookup": {synced, ""}, "twice": {synced, ""},
	"paused":   {"ReconcilePaused", ""},
	"rival":    {"ResourceClaimed", ""},
	"tainted":  {"CreateIncomplete", ""},
	"held":     {"ReplacementRequired", ""},
	"creating": {"CreateUnconfirmed", ""},
	"reborn":   {"RecordConflict", ""},
	"updating": {synced, ""}, "replacing": {synced, "destroy create"}, "deposed": {synced, "destroy"},
	"deleting": {gone, "destroy"}, "finished": {gone, ""},
}

func (want outcome) await(o *testenv.Object) {
	switch want.reason {
	case gone:
		o.AwaitGone()
	case synced:
		o.Reconcile().AwaitReady()
	case "ReconcilePaused":
		o.AwaitReason(want.reason)
	default:
		o.Reconcile().AwaitReason(want.reason)
	}
}

// checkOutcomes also checks that each resource is as it was stored, bar those of the zone "old", which are to change.
func (s snapshot) checkOutcomes(t *testing.T, cluster *testenv.Cluster, book *ledger.Ledger, outcomes map[string]outcome) {
	var waits sync.WaitGroup
	for name, want := range outcomes {
		waits.Go(func() { t.Run(name, func(t *testing.T) { want.await(s.object(t, cluster, name)) }) })
	}
	waits.Wait()
	applies := map[string][]string{}
	for _, e := range book.Entries() {
		applies[e.Name] = append(applies[e.Name], string(e.Op))
	}
	for name, want := range outcomes {
		if got := strings.Join(applies[name], " "); got != want.applies {
			t.Errorf("%s: the provider did %q, want %q", name, got, want.applies)
		}
	}
	for _, item := range s.Items {
		kept := slices.ContainsFunc(book.Items(), func(now ledger.Item) bool { return reflect.DeepEqual(now, item) })
		if changes := item.Zone == "old"; kept == changes {
			t.Errorf("%+v is kept: %t", item, kept)
		}
	}
	s.checkKept(t, cluster)
}

func TestLedgerObjectsAndRecords(t *testing.T) {
	stored, cluster, book := load[snapshot](t, first, "ledger"), testenv.SharedCluster(t), ledger.New(t)
	for _, item := range stored.Items {
		book.Put(item)
	}
	stored.restore(t, cluster, "ledger", "ledger-graft")
	graft := cluster.StartGraft(t, ledgerArgs(t, book)...)

	stored.checkOutcomes(t, cluster, book, outcomes)

	var records []struct{ Standing string }
	listed := session.Must(cluster.RunGraft(t, "records", "list", "--orphans", "-o", "json", "--namespace", "ledger-graft"))(t)
	check(t, json.Unmarshal([]byte(listed), &records))
	for _, standing := range []string{"NoObject", "OtherToken", "Stray"} {
		if !slices.Contains(records, struct{ Standing string }{standing}) || strings.Contains(listed, "Unreadable") {
			t.Errorf("want a record that is %s, and none unreadable, in %s", standing, listed)
		}
	}

	checkUpgradedOnce(t, cluster, func() {
		graft.Stop()
		cluster.StartGraft(t, ledgerArgs(t, book)...)
		for name, want := range outcomes {
			if want.reason == synced {
				stored.object(t, cluster, name).Reconcile().AwaitReady()
			}
		}
	})
}

// checkUpgradedOnce checks that every record has its finalizer, and that a later start writes none.
func checkUpgradedOnce(t *testing.T, cluster *testenv.Cluster, restart func()) {
	versions := func() map[string]string {
		found := map[string]string{}
		testenv.Eventually(t, func() error {
			var list corev1.SecretList
			check(t, cluster.Client.List(t.Context(), &list, client.InNamespace("ledger-graft"), client.HasLabels{"graft.dev/record"}))
			clear(found)
			for _, record := range list.Items {
				if len(record.Finalizers) == 0 {
					return fmt.Errorf("the record of %s has no finalizer", record.Annotations["graft.dev/object"])
				}
				found[record.Annotations["graft.dev/object"]+" "+record.Name] = record.ResourceVersion
			}
			return nil
		})
		return found
	}
	before := versions()
	restart()
	if diff := cmp.Diff(before, versions()); diff != "" {
		t.Errorf("a second start wrote records:\n%s", diff)
	}
}
