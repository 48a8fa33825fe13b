//go:build e2e

// Suite: losses

package runtime

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// backup is an object of a cluster that has been lost, with its parts as they were saved.
type backup struct {
	*lane
	name, password string
	object         *testenv.Object
	// git is the manifest, which has none of graft's annotations.
	git, savedObject, savedRecord, savedSecret string
}

// backUpAndLose saves an object, its record and its connection Secret, and then removes the three.
func (l *lane) backUpAndLose(name string) *backup {
	l.t.Helper()
	b := &backup{lane: l, name: name}
	b.git = l.manifest("Item", "name: "+name,
		fmt.Sprintf("forProvider: {name: %s}, writeConnectionSecretToRef: {name: %[1]s}", name))
	b.kubectl(b.git, "apply")
	b.object = l.cluster.Get(l.t, b.git).AwaitReady()
	b.password = l.only(name).Secret
	record, secret := l.recordOf(b.object), l.cluster.Secret(l.t, l.ns, name)
	b.savedObject, b.savedRecord = backUp(l.t, b.object), backUp(l.t, record)
	rip(b.object)
	// Velero restores no owner references.
	b.savedSecret = backUp(l.t, secret.Patch("metadata: {ownerReferences: null}"))
	erase(record)
	secret.Delete()
	return b
}

func (b *backup) kubectl(manifest string, args ...string) {
	b.t.Helper()
	if out, err := b.cluster.Kubectl(b.t, manifest, append(args, "-f", "-")...); err != nil {
		b.t.Fatalf("kubectl %s: %v\n%s", args, err, out)
	}
}

// syncAsFlux takes over the fields of kubectl's managers, and applies on the server.
func (b *backup) syncAsFlux() {
	b.object.Exists()
	managers := b.object.GetManagedFields()
	for i, m := range managers {
		if strings.HasPrefix(m.Manager, "kubectl") {
			managers[i].Manager, managers[i].Operation = "kustomize-controller", metav1.ManagedFieldsOperationApply
		}
	}
	text, _ := json.Marshal(managers) // they were decoded from JSON
	b.object.Patch("metadata: {managedFields: " + string(text) + "}")
	b.kubectl(b.git, "apply", "--server-side", "--force-conflicts", "--field-manager=kustomize-controller")
}

// take takes the steps of a restore. After each, a running graft gets the time to make a mistake.
func (b *backup) take(steps []string) {
	for _, step := range steps {
		switch step {
		case "record":
			b.kubectl(b.savedRecord, "create")
		case "secret":
			b.kubectl(b.savedSecret, "create")
		case "apply":
			b.kubectl(b.savedObject, "apply")
		case "create":
			b.kubectl(b.savedObject, "create")
		case "git":
			b.kubectl(b.git, "apply")
		case "flux":
			b.syncAsFlux()
		}
		if !b.graft.Ended() && b.object.Exists() {
			b.object.Reconcile()
		}
	}
}

func (b *backup) checkWhole() {
	b.t.Helper()
	b.object.AwaitReady()
	b.did(b.name, 1, 0, 0)
	expect.Equal(b.t, "the password", b.cluster.Secret(b.t, b.ns, b.name).Data("attribute.secret"), b.password)
	expect.Equal(b.t, "the condition RecordLost", b.object.Condition("RecordLost").Reason, "")
	b.object.Delete().AwaitGone()
	b.did(b.name, 1, 0, 1)
}

func TestRestoreInAnyOrder(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "")
	for _, order := range []string{
		"record-apply-git", "apply-record-git", "apply-git-record", "create-flux-record", "record-git", "secret-git-record",
	} {
		l.each(order, func(*testing.T) {
			b := l.backUpAndLose(order)
			b.take(strings.Split(order, "-"))
			b.checkWhole()
		})
	}
	l.each("while graft is down", func(*testing.T) {
		b := l.backUpAndLose("down")
		l.graft.Stop()
		b.take([]string{"record", "apply", "git"})
		l.start()
		b.checkWhole()
	})
	l.each("an adopter waits for its record too", func(t *testing.T) {
		l.ledger.Put(ledger.Item{ID: "theirs", Name: "adopter"})
		o := l.adopt("Item", "adopter", "theirs", "forProvider: {name: adopter}").AwaitReady()
		record := l.recordOf(o)
		saved, savedRecord := backUp(t, o), backUp(t, record)
		rip(o)
		erase(record)
		o = l.cluster.Create(t, saved)
		o.AwaitReason("RecordMissing")
		o.Delete().Patch("metadata: {finalizers: null}").AwaitGone()
		l.cluster.Create(t, savedRecord)
		l.item("adopter", "", "").AwaitReady()
		l.did("adopter", 0, 0, 0)
	})
}

func TestDeletedRecordsArePutBack(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "")
	o := l.item("owner", "", "").AwaitReady()
	leaver := l.item("leaver", "", "managementPolicies: [Observe, Create]").AwaitReady()
	records := []*testenv.Object{l.recordOf(o), l.recordOf(leaver)}
	leaver.Delete().AwaitGone()
	var saved []string
	for _, record := range records {
		saved = append(saved, record.Data("record.json.gz"))
		record.Delete()
	}
	for i, record := range records {
		record.Await("to be put back", func() bool { return record.GetDeletionTimestamp() == nil })
		expect.Equal(t, "the record", record.Data("record.json.gz"), saved[i])
		expect.Equal(t, "its finalizers", fmt.Sprint(record.GetFinalizers()), "[graft.dev/record]")
		l.cluster.Secret(t, l.home, record.GetName()+"-copy").AwaitGone()
	}
	o.Reconcile().AwaitReady().Delete().AwaitGone()
	l.did("owner", 1, 0, 1)
}

func TestLostRecord(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "")
	l.secret(l.ns, "password", "p", canary+"-password")
	o := l.item("lost", "passwordSecretRef: {name: password, key: p}", "writeConnectionSecretToRef: {name: out}")
	erase(l.recordOf(o.AwaitReady()))
	message := o.AwaitReason("RecordMissing")
	l.config.Await("to be held", func() bool { return slices.Contains(l.config.GetFinalizers(), "graft.dev/lost-records") })
	l.config.Delete()
	credentials := l.cluster.Secret(t, l.home, "credentials").Delete()

	l.follow(message, "--adopt", l.only("lost").ID)
	o.AwaitReady()
	secret := l.cluster.Secret(t, l.ns, "out")
	expect.Equal(t, "what only the create returned", secret.Data("attribute.secret"), l.only("lost").Secret)
	expect.Contains(t, unpack(t, l.recordOf(o).Data("record.json.gz")), l.only("lost").Secret)
	o.Delete().AwaitGone()
	l.config.AwaitGone()
	credentials.AwaitGone()
}
