package runtime

import (
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func zoneFrom(name string) string {
	return "valuesFrom: [{field: zone, expression: 'ledger_item[\"" + name + "\"].id'}]"
}

func TestDependenceIsOnAResource(t *testing.T) {
	t.Parallel()
	l := startItems(t)

	l.each("it lasts until the resource has left the old referent", func(t *testing.T) {
		old, next := l.item("old", "", ""), l.item("next", "", "")
		l.item("unused", "", "")
		app := l.item("app", "", zoneFrom("old")).AwaitReady()
		app.Patch("spec: {" + zoneFrom("unused") + "}").AwaitReason("ReplacementRequired")
		app.Patch("spec: {" + zoneFrom("next") + "}").AwaitReason("ReplacementRequired")
		expect.Contains(t, old.Delete().AwaitReason("DependantsRemain"), l.ns+"/app")
		l.cluster.Get(t, l.manifest("Item", "name: unused", "")).Delete().AwaitGone()
		l.did("old", 1, 0, 0)

		l.ledger.Inject(ledger.Destroy, "app", ledger.Hang)
		app.Patch("spec: {replacementPolicy: CreateFirst}")
		l.awaitHanging(ledger.Destroy, "app", 1)
		expect.Equal(t, "the reason while the replaced resource exists", old.Reconcile().Reason(), "DependantsRemain")
		l.ledger.Clear(ledger.Destroy, "app")
		old.AwaitGone()
		next.Delete().AwaitReason("DependantsRemain")
	})

	l.each("it outlasts an update that fails", func(t *testing.T) {
		from := l.item("from", "", "")
		user := l.item("user", "", valueFrom("from", "id")).AwaitReady()
		l.ledger.Inject(ledger.Update, "user", ledger.Fail)
		user.Patch("spec: {valuesFrom: null, forProvider: {value: own}}").AwaitReason("ReconcileError")
		from.Delete().AwaitReason("DependantsRemain")
		l.ledger.Clear(ledger.Update, "user")
		user.Reconcile()
		from.AwaitGone()
	})

	l.each("it begins before the first create, and holds while that is unconfirmed", func(t *testing.T) {
		top := l.item("top", "", "").AwaitReady()
		l.ledger.Inject(ledger.Create, "kid", ledger.HangAfter)
		kid := l.item("kid", "", zoneFrom("top"))
		l.awaitHanging(ledger.Create, "kid", 1)
		top.Delete().AwaitReason("DependantsRemain")
		l.graft.Kill()
		l.ledger.Clear(ledger.Create, "kid")
		l.start()
		kid.AwaitReason("CreateUnconfirmed")
		expect.Equal(t, "the reason after a kill", top.Reconcile().Reason(), "DependantsRemain")
		l.did("top", 1, 0, 0)
	})

	l.each("nothing is created on a resource whose destroy has begun", func(t *testing.T) {
		going := l.item("going", "", "").AwaitReady()
		l.ledger.Inject(ledger.Destroy, "going", ledger.HangAfter)
		going.Delete()
		l.awaitHanging(ledger.Destroy, "going", 1)
		expect.Contains(t, l.item("late", "", zoneFrom("going")).AwaitReason("InputUnavailable"), "is being deleted")
		l.ledger.Clear(ledger.Destroy, "going")
		going.AwaitGone()
		l.did("late", 0, 0, 0)
	})

	l.each("it passes through an observer", func(t *testing.T) {
		base := l.item("base", "", "").AwaitReady()
		view := l.adopt("Item", "view", externalName(base), "forProvider: {}, managementPolicies: [Observe], dependsOn: [ledger_item.base]")
		leaf := l.item("leaf", "", zoneFrom("view")).AwaitReady()
		view.Delete().AwaitReason("DependantsRemain")
		expect.Contains(t, base.Delete().AwaitReason("DependantsRemain"), l.ns+"/leaf")
		leaf.Delete()
		base.AwaitGone()
		view.AwaitGone()
	})

	l.each("it passes through a connection Secret that has lost its owner", func(t *testing.T) {
		writer := l.item("writer", "", "writeConnectionSecretToRef: {name: out}")
		reader := l.item("reader", "passwordSecretRef: {name: out, key: attribute.secret}", "").AwaitReady()
		writer.Delete().AwaitReason("DependantsRemain")
		// The garbage collector does this for --cascade=orphan.
		l.cluster.Secret(t, l.ns, "out").Patch("metadata: {ownerReferences: null}")
		reader.Reconcile()
		expect.Equal(t, "the reason", writer.Reconcile().Reason(), "DependantsRemain")
	})

	l.each("an object cannot read itself", func(t *testing.T) {
		o := l.item("loop", "", "replacementPolicy: DestroyFirst").AwaitReady()
		o.Patch("spec: {" + zoneFrom("loop") + "}").AwaitReason("ReferenceCycle")
		l.did("loop", 1, 0, 0)
	})

	l.each("an optional value stays while a restore has brought only its referent's record", func(t *testing.T) {
		network := l.item("network", "", "").AwaitReady()
		host := l.item("host", "", "replacementPolicy: DestroyFirst, "+
			"valuesFrom: [{field: zone, terraformName: ledger_item, name: network, optional: true}]").AwaitReady()
		backup := backUp(t, network)
		l.graft.Stop()
		erase(network)
		l.start()
		expect.Contains(t, host.AwaitReason("InputUnavailable"), "but its record does")
		l.cluster.Create(t, backup)
		host.AwaitReady()
		l.did("host", 1, 0, 0)
	})
}
