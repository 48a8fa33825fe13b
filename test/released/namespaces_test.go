package released

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func TestConfigurationServesItsEarlierNamespacesUntilItListsAny(t *testing.T) {
	stored, cluster, book := load[snapshot](t, first, "ledger"), testenv.StartCluster(t), ledger.New(t)
	for _, item := range stored.Items {
		book.Put(item)
	}
	stored.restore(t, cluster, "ledger", "ledger-graft", "newcomer")
	args := ledgerArgs(t, book)
	graft := cluster.StartGraft(t, args...)
	item, config := stored.object(t, cluster, "item").Reconcile().AwaitReady(), stored.object(t, cluster, "default")
	newItem := func(namespace, name string) *testenv.Object {
		return cluster.Create(t, fmt.Sprintf("{apiVersion: %s, kind: Item, metadata: {name: %s, namespace: %s}, spec: {forProvider: {}}}",
			item.GetAPIVersion(), name, namespace))
	}
	awaitInherited := func(want string) {
		config.Await("to inherit "+want, func() bool { return config.Field("status.inheritedNamespaces") == want })
	}

	awaitInherited(`["ledger"]`)
	outsider := newItem("newcomer", "outsider")
	if message := outsider.AwaitReason("ProviderConfigUnavailable"); !strings.Contains(message, "status.inheritedNamespaces") {
		t.Errorf("the refusal does not say what setting the list would end: %s", message)
	}
	graft.Stop()
	graft = cluster.StartGraft(t, args...)
	newItem("ledger", "later").AwaitReady()

	config.Patch("spec: {namespaces: [newcomer]}")
	outsider.AwaitReady()
	item.AwaitReason("ProviderConfigUnavailable")
	awaitInherited("")

	config.Patch("spec: {namespaces: null}")
	outsider.AwaitReason("ProviderConfigUnavailable")
	graft.Stop()
	cluster.StartGraft(t, args...)
	item.Reconcile().AwaitReason("ProviderConfigUnavailable")
}
