package runtime

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

const leaving = "managementPolicies: [Observe, Create, Update]"

func TestReleasedRecords(t *testing.T) {
	t.Parallel()
	l := startItems(t)
	// leave creates a resource, and deletes its object.
	leave := func(name, forProvider string) ledger.Item {
		l.item(name, forProvider, leaving).AwaitReady().Delete().AwaitGone()
		l.checkKept(name, record.Released, l.only(name))
		return l.only(name)
	}

	l.each("an object of the same name takes the resource back, with its secret", func(t *testing.T) {
		item := leave("kept", "")
		o := l.item("kept", "", "writeConnectionSecretToRef: {name: kept}").AwaitReady()
		expect.Equal(t, "the secret", l.cluster.Secret(t, l.ns, "kept").Data("attribute.secret"), item.Secret)
		o.Delete().AwaitGone()
		l.did("kept", 1, 0, 1)
		expect.Equal(t, "the released records", len(l.kept("kept", record.Released)), 0)
	})

	l.each("not under another configuration", func(t *testing.T) {
		leave("moved", "")
		l.clusterConfig("other", fmt.Sprintf("config: {dir: %q}", l.ledger.Dir))
		o := l.item("moved", "", "providerConfigRef: {kind: ClusterProviderConfig, name: other}")
		expect.Contains(t, o.AwaitReason("RecordConflict"), "belongs to ClusterProviderConfig default")
		o.Delete().AwaitGone()
		l.checkKept("moved", record.Released, l.only("moved"))
	})

	l.each("not for a spec that describes another resource", func(t *testing.T) {
		leave("unlike", "zone: a")
		o := l.item("unlike", "zone: b", "replacementPolicy: DestroyFirst")
		expect.Contains(t, o.AwaitReason("RecordConflict"), "zone")
		o.Delete().AwaitGone()
		l.did("unlike", 1, 0, 0)
	})

	l.each("not while another object owns the resource, which a released record does not hinder", func(t *testing.T) {
		item := leave("passed", "")
		l.adopt("Item", "heir", item.ID, "forProvider: {}").AwaitReady()
		expect.Contains(t, l.item("passed", "", "").AwaitReason("RecordConflict"), "another object owns")
	})

	l.each("not in a new namespace of the old name", func(t *testing.T) {
		name := l.ns + "-reborn"
		manifest := l.manifest("Item", "name: reborn, namespace: "+name, "forProvider: {name: reborn}, "+leaving)
		namespace := l.namespace(name)
		l.cluster.Create(t, manifest).AwaitReady().Delete().AwaitGone()
		// No controller finalizes namespaces here.
		namespace.Delete()
		finalized := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": %q}, "spec": {}}`, name)
		if out, err := l.cluster.Kubectl(t, finalized, "replace", "--raw", "/api/v1/namespaces/"+name+"/finalize", "-f", "-"); err != nil {
			t.Fatal(err, out)
		}
		namespace.AwaitGone()
		l.namespace(name)
		expect.Contains(t, l.cluster.Create(t, manifest).AwaitReason("RecordConflict"), "deleted and created again")
	})

	l.each("an observer leaves nothing", func(t *testing.T) {
		l.ledger.Put(ledger.Item{ID: "seen", Name: "seen"})
		l.adopt("Item", "seen", "seen", "forProvider: {}, managementPolicies: [Observe]").AwaitReady().Delete().AwaitGone()
		expect.Equal(t, "the released records", len(l.kept("seen", record.Released)), 0)
	})

	l.each("a paused object gets its finalizer back", func(t *testing.T) {
		o := l.item("paused", "", "").AwaitReady().Annotate("crossplane.io/paused", "true")
		o.AwaitReason("ReconcilePaused")
		o.Patch("metadata: {finalizers: null}").Await("to have its finalizer", func() bool { return len(o.GetFinalizers()) == 1 })
	})

	l.each("a record that is deleted goes on serving until its resource is destroyed", func(t *testing.T) {
		o := l.item("doomed", "zone: a", "replacementPolicy: DestroyFirst").AwaitReady()
		stored := l.recordOf(o).Patch("metadata: {finalizers: null}")
		stored.Await("to have its finalizer", func() bool { return len(stored.GetFinalizers()) == 1 }).Delete()
		o.Patch("spec: {forProvider: {zone: b}}").AwaitReady().Delete().AwaitGone()
		stored.AwaitGone()
		l.did("doomed", 2, 0, 2)
	})
}

func TestFit(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "")

	l.each("a resource that does not fit is neither changed nor destroyed", func(t *testing.T) {
		l.ledger.Put(ledger.Item{ID: "theirs", Name: "theirs", Zone: "a"})
		o := l.create("Named", "theirs", "forProvider: {zone: b, value: mine}")
		o.AwaitReason("ResourceMismatch")
		o.Delete().AwaitGone()
		l.did("theirs", 0, 0, 0)
	})

	l.each("until a person accepts it", func(t *testing.T) {
		l.ledger.Put(ledger.Item{ID: "ours", Name: "ours", Zone: "a"})
		o := l.adopt("Item", "ours", "ours", "forProvider: {zone: b}, replacementPolicy: DestroyFirst")
		l.follow(o.AwaitReason("ResourceMismatch"), "--accept", "")
		expect.Contains(t, o.AwaitReason("ReplacementRequired"), "since its adoption")
		o.Delete().AwaitGone()
		l.did("ours", 0, 0, 1)
	})

	l.each("an observer that comes to write is judged then", func(t *testing.T) {
		l.ledger.Put(ledger.Item{ID: "watched", Name: "watched", Zone: "a"})
		o := l.adopt("Item", "watched", "watched", "forProvider: {zone: b}, managementPolicies: [Observe]").AwaitReady()
		o.Patch(`spec: {managementPolicies: ["*"]}`).AwaitReason("ResourceMismatch")
		o.Delete().AwaitGone()
		l.did("watched", 0, 0, 0)
	})

	l.each("a create that finds its name taken says how to adopt", func(t *testing.T) {
		other := prepare(t, "ledger", tool.Build(t, testprovider.Main), "include: [ledger_named]", "--sandbox-write", l.ledger.Dir)
		other.ledger = l.ledger
		other.start()
		other.configureLedger()
		l.ledger.Put(ledger.Item{ID: "taken", Name: "taken"})
		o := other.create("Named", "taken", "forProvider: {name: taken}")
		message := o.AwaitReason("ResourceExists")
		other.follow(strings.Replace(message, "--external-name taken", "--external-name ID", 1), "--adopt", "mistyped")
		expect.Contains(t, o.AwaitReason("ResourceNotFound"), "crossplane.io/external-name")
		other.follow(message, "--adopt", "taken")
		o.AwaitReady()
		l.did("taken", 0, 0, 0)
	})

	l.each("an object that another controller had made Ready is never created again", func(t *testing.T) {
		const succeeded = `crossplane.io/external-create-succeeded: "2026-01-01T00:00:00Z", crossplane.io/external-name: lost`
		o := l.cluster.Create(t, l.manifest("Named", "name: lost, annotations: {"+succeeded+"}", "forProvider: {}"))
		message := o.AwaitReason("RecordMissing")
		l.did("lost", 0, 0, 0)
		l.follow(message, "--create", "")
		l.only(o.AwaitReady().GetName())
	})

	l.each("a value from the adoption does not come back", func(t *testing.T) {
		l.ledger.Put(ledger.Item{ID: "role", Name: "role", Value: "admin"})
		o := l.adopt("Item", "role", "role", "forProvider: {value: reader}").AwaitReady()
		o.Patch("spec: {forProvider: {value: null}}").AwaitReady()
		expect.Equal(t, "the value", l.only("role").Value, "")
	})

	l.each("initProvider is not needed after the create", func(t *testing.T) {
		secret := l.secret(l.ns, "first", "value", canary+"-first")
		o := l.item("seeded", "", "initProvider: {value: first, passwordSecretRef: {name: first, key: value}}").AwaitReady()
		secret.Delete()
		expect.Equal(t, "the reason without the Secret", o.Reconcile().Reason(), "ReconcileSuccess")
		o.Patch("spec: {initProvider: null}").AwaitReady()
		l.did("seeded", 1, 0, 0)
		o.Patch("spec: {forProvider: {value: named}}").AwaitReady().Patch("spec: {forProvider: {value: null}}").AwaitReady()
		expect.Equal(t, "the resource", l.only("seeded").Value+"/"+l.only("seeded").Password, "/"+canary+"-first")
	})

	l.each("CreateFirst destroys an old resource of the same ID under another parent, and not one that it overwrote", func(t *testing.T) {
		o := l.create("Child", "child", "forProvider: {name: child, parent: a, zone: a, value: v}, replacementPolicy: CreateFirst").AwaitReady()
		o.Patch("spec: {forProvider: {parent: b}}").AwaitReady()
		l.did("child", 2, 0, 1)
		o.Patch("spec: {forProvider: {zone: b}}").AwaitReady()
		l.did("child", 3, 0, 1)
		expect.Equal(t, "the zone", l.only("child").Zone, "b")
	})
}
