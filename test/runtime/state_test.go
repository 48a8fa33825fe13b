package runtime

import (
	"compress/gzip"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func unpack(t *testing.T, packed string) string {
	t.Helper()
	r, err := gzip.NewReader(strings.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	plain, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(plain)
}

// backUp returns an object as a backup tool restores it: with no status, UID or resource version.
func backUp(t *testing.T, o *testenv.Object) string {
	t.Helper()
	o.Exists()
	saved := o.DeepCopy()
	for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "managedFields", "generation"} {
		unstructured.RemoveNestedField(saved.Object, "metadata", field)
	}
	delete(saved.Object, "status")
	text, err := json.Marshal(saved)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// erase deletes a record in spite of its finalizer.
func erase(record *testenv.Object) { record.Delete().Patch("metadata: {finalizers: null}") }

// rip deletes an object without letting graft finalize it.
func rip(o *testenv.Object) {
	o.Annotate("crossplane.io/paused", "true").AwaitReason("ReconcilePaused")
	o.Delete().Patch("metadata: {finalizers: null}").AwaitGone()
}

func TestIntentWithNoOutcome(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "", "--creation-grace", "1s")
	objects := map[string]*testenv.Object{}
	for name, fault := range map[string]ledger.Fault{"made": ledger.HangAfter, "unmade": ledger.Hang, "unwanted": ledger.HangAfter, "named-made": ledger.HangAfter, "named-unmade": ledger.Hang} {
		l.ledger.Inject(ledger.Create, name, fault)
		if strings.HasPrefix(name, "named") {
			objects[name] = l.create("Named", name, "forProvider: {}")
		} else {
			objects[name] = l.item(name, "", "")
		}
	}
	l.awaitHanging(ledger.Create, ledger.Any, len(objects))
	l.graft.Kill()
	for name := range objects {
		l.ledger.Clear(ledger.Create, name)
	}
	l.start()

	l.follow(objects["made"].AwaitReason("CreateUnconfirmed"), "--adopt", l.only("made").ID)
	message := objects["unmade"].AwaitReason("CreateUnconfirmed")
	objects["unmade"].Reconcile()
	l.did("unmade", 0, 0, 0)
	l.follow(message, "--create", "")

	unwanted := objects["unwanted"].Delete().Reconcile()
	l.follow(unwanted.AwaitReason("CreateUnconfirmed"), "--adopt", l.only("unwanted").ID)
	unwanted.AwaitGone()
	l.did("unwanted", 1, 0, 1)
	delete(objects, "unwanted")

	for name, o := range objects {
		expect.Equal(t, "the external name", externalName(o.AwaitReady()), l.only(name).ID)
		l.did(name, 1, 0, 0)
	}
}

func TestRecords(t *testing.T) {
	t.Parallel()
	l := startItems(t, "--creation-grace", "1h")

	l.each("a new UID with the record's token carries on", func(t *testing.T) {
		o := l.item("restored", "", "writeConnectionSecretToRef: {name: restored}").AwaitReady()
		saved := backUp(t, o)
		rip(o)
		o = l.cluster.Create(t, saved).AwaitReady()
		l.did("restored", 1, 0, 0)
		secret := l.cluster.Secret(t, l.ns, "restored")
		secret.Exists()
		expect.Equal(t, "the Secret's owner", secret.GetOwnerReferences()[0].UID, o.GetUID())
	})

	l.each("an object that has lost its annotations gets them back", func(t *testing.T) {
		o := l.item("stripped", "", "").AwaitReady()
		o.Patch("metadata: {annotations: null, finalizers: null}").Reconcile().AwaitReady()
		expect.Equal(t, "the external name", externalName(o), l.only("stripped").ID)
		o.Delete().AwaitGone()
		l.did("stripped", 1, 0, 1)
	})

	l.each("a record with no object is kept and listed, and one with another token stops", func(t *testing.T) {
		o := l.item("heir", "", "").AwaitReady()
		record := l.recordOf(o)
		before := record.Data("record.json.gz")
		rip(o)
		expect.Contains(t, o.AwaitEvent("ResourceLeft"), record.GetName())
		expect.Contains(t, l.command("records list --orphans --namespace "+l.home), record.GetName(), "NoObject", "Item "+l.ns+"/heir")
		o = l.item("heir", "value: other", "")
		o.AwaitReason("RecordConflict")
		o.Delete().AwaitGone()
		expect.Equal(t, "the record", record.Data("record.json.gz"), before)

		o = l.item("heir", "", "")
		l.follow(o.AwaitReason("RecordConflict"), "claim", "")
		o.AwaitReady()
		l.did("heir", 1, 0, 0)
		if out, err := l.cluster.RunGraft(t, "records", "delete", record.GetName(), "--namespace", l.home); err == nil {
			t.Fatalf("deleted a record that has its object: %s", out)
		}

		rip(o)
		o = l.item("heir", "", "")
		l.follow(o.AwaitReason("RecordConflict"), "delete", "")
		o.AwaitReady()
		l.did("heir", 2, 0, 0)
	})

	l.each("lost records stop their objects, which can be adopted at once", func(t *testing.T) {
		lost := []*testenv.Object{l.item("lost-1", "", "").AwaitReady(), l.item("lost-2", "", "").AwaitReady()}
		for _, o := range lost {
			erase(l.recordOf(o))
			o.AwaitReason("RecordMissing")
		}
		expect.Contains(t, l.command("resolve --all --adopt -n "+l.ns), "lost-1", "lost-2")
		for _, o := range lost {
			l.did(o.AwaitReady().GetName(), 1, 0, 0)
		}
	})

	l.each("a dependant says that its referent's record is missing", func(t *testing.T) {
		referent := l.item("unrecorded", "", "").AwaitReady()
		dependant := l.item("on-unrecorded", "", "dependsOn: [ledger_item.unrecorded]").AwaitReady()
		erase(l.recordOf(referent))
		expect.Contains(t, dependant.AwaitReason("InputUnavailable"), "unrecorded, whose record is missing")
	})

	l.each("a record that comes back ends the stop", func(t *testing.T) {
		o := l.item("late", "", "").AwaitReady()
		record := l.recordOf(o)
		saved := backUp(t, record)
		erase(record)
		o.AwaitReason("RecordMissing")
		l.cluster.Create(t, saved)
		o.AwaitReady()
	})

	l.each("an object that has lost both its record and its annotations stops", func(t *testing.T) {
		o := l.item("bare", "", "").AwaitReady()
		erase(l.recordOf(o))
		o.AwaitReason("RecordMissing")
		o.Patch("metadata: {annotations: null, finalizers: null}").Reconcile()
		l.follow(o.AwaitReason("RecordMissing"), "--adopt", l.only("bare").ID)
		o.AwaitReady()
	})

	l.each("a deleted object without its record is kept until it is forgotten", func(t *testing.T) {
		o := l.item("doomed", "", "").AwaitReady()
		erase(l.recordOf(o))
		o.AwaitReason("RecordMissing")
		l.follow(o.Delete().Reconcile().AwaitReason("RecordMissing"), "--forget", "")
		o.AwaitGone()
		expect.Contains(t, o.AwaitEvent("ResourceLeft"), "record is lost")
		l.did("doomed", 1, 0, 0)
	})

	l.each("an object backed up in the middle of its create waits for its record", func(t *testing.T) {
		l.ledger.Inject(ledger.Create, "midway", ledger.HangAfter)
		o := l.item("midway", "", "")
		l.awaitHanging(ledger.Create, "midway", 1)
		saved := backUp(t, o)
		l.ledger.Clear(ledger.Create, "midway")
		record := l.recordOf(o.AwaitReady())
		savedRecord := backUp(t, record)
		rip(o)
		erase(record)
		o = l.cluster.Create(t, saved)
		o.AwaitReason("RecordMissing")
		l.cluster.Create(t, savedRecord)
		o.AwaitReady()
		l.did("midway", 1, 0, 0)
	})

	l.each("copied YAML stops, and may create its own", func(t *testing.T) {
		saved := backUp(t, l.item("original", "", "").AwaitReady())
		o := l.cluster.Create(t, strings.ReplaceAll(saved, "original", "copy"))
		l.follow(o.AwaitReason("RecordMissing"), "--create", "")
		expect.Equal(t, "the external name", externalName(o.AwaitReady()), l.only("copy").ID)
		l.did("original", 1, 0, 0)
	})

	l.each("a damaged record is not overwritten", func(t *testing.T) {
		o := l.item("damaged", "", "").AwaitReady()
		l.recordOf(o).Patch("stringData: {record.json.gz: nonsense}")
		l.follow(o.AwaitReason("RecordUnreadable"), "delete", "")
		o.AwaitReason("RecordMissing")
		l.did("damaged", 1, 0, 0)
	})

	l.each("an edited external name stops", func(t *testing.T) {
		o := l.item("edited", "", "").AwaitReady()
		id := externalName(o)
		o.Annotate(externalNameKey, "other").AwaitReason("ExternalNameChanged")
		o.Annotate(externalNameKey, id).AwaitReady()
		l.ledger.Put(ledger.Item{ID: "other", Name: "edited"})
		l.follow(o.Annotate(externalNameKey, "other").AwaitReason("ExternalNameChanged"), "--adopt", "")
		expect.Equal(t, "the resource", o.AwaitReady().Field("status.atProvider.id"), "other")
		l.did("edited", 1, 0, 0)
	})

	l.each("an edited providerConfigRef stops", func(t *testing.T) {
		l.clusterConfig("same", fmt.Sprintf("config: {dir: %q}", l.ledger.Dir))
		o := l.item("rehomed", "", "").AwaitReady()
		l.follow(o.Patch("spec: {providerConfigRef: {name: same}}").AwaitReason("ProviderConfigChanged"), "--accept", "")
		o.AwaitReady().Delete().AwaitGone()
		l.did("rehomed", 1, 0, 1)
	})

	l.each("an answer that leads to no resource leaves the record as it is", func(t *testing.T) {
		l.clusterConfig("elsewhere", fmt.Sprintf("config: {dir: %q}", filepath.Join(l.ledger.Dir, "elsewhere")))
		o := l.item("misled", "", "").AwaitReady()
		for _, answer := range []string{"--adopt", "--accept"} {
			l.follow(o.Patch("spec: {providerConfigRef: {name: elsewhere}}").AwaitReason("ProviderConfigChanged"), answer, "")
			expect.Contains(t, o.Reconcile().AwaitReason("ProviderConfigChanged"), answer+" was not carried out")
		}
		o.Patch("spec: {providerConfigRef: {name: default}}").AwaitReady()
		l.did("misled", 1, 0, 0)
	})

	l.each("a claimant takes over as soon as the owner lets go, and does not bring back what it destroyed", func(t *testing.T) {
		first := l.item("passed-on", "", "").AwaitReady()
		id := externalName(first)
		second := l.adopt("Item", "second-owner", id, "forProvider: {name: passed-on}")
		message := second.AwaitReason("ResourceClaimed")
		rip(first)
		l.follow(message, "records delete", "")
		second.AwaitReady()

		third := l.adopt("Item", "third-owner", id, "forProvider: {name: passed-on}")
		third.AwaitReason("ResourceClaimed")
		second.Delete().AwaitGone()
		third.AwaitReason("ResourceNotFound")
		third.Delete().AwaitGone()
		l.did("passed-on", 1, 0, 1)
	})

	l.each("a second claimant may only observe, and only in the owner's namespace", func(t *testing.T) {
		id := externalName(l.item("owned", "value: mine", "").AwaitReady())
		observer := l.adopt("Item", "observer", id, "forProvider: {}, managementPolicies: [Observe]").AwaitReady()
		rival := l.adopt("Item", "rival", id, "forProvider: {value: theirs}")
		expect.Contains(t, rival.AwaitReason("ResourceClaimed"), "Item "+l.ns+"/owned")
		expect.Equal(t, "what both see", observer.Field("status.atProvider.value")+rival.Field("status.atProvider.value"), "minemine")

		l.namespace(l.ns + "-other")
		outsider := l.cluster.Create(t, l.manifest("Item", fmt.Sprintf("name: outsider, namespace: %s-other, annotations: {%s: %q}", l.ns, externalNameKey, id),
			"forProvider: {}, managementPolicies: [Observe], writeConnectionSecretToRef: {name: loot}"))
		outsider.AwaitReason("ResourceClaimed")
		expect.Equal(t, "what the outsider sees", outsider.Field("status.atProvider"), "")
		expect.Equal(t, "the outsider's Secret", l.cluster.Secret(t, l.ns+"-other", "loot").Exists(), false)
		for _, o := range []*testenv.Object{observer, rival, outsider} {
			o.Delete().AwaitGone()
		}
		l.did("owned", 1, 0, 0)
	})

	l.each("a read that misses a new resource is not believed", func(t *testing.T) {
		o := l.item("lagging", "", "").AwaitReady()
		l.ledger.Inject(ledger.Read, "lagging", ledger.Miss)
		o.Reconcile().AwaitReason("AwaitingResource")
		l.ledger.Clear(ledger.Read, "lagging")
		o.AwaitReady()
		l.did("lagging", 1, 0, 0)
	})

	for way, want := range map[string][3]int{"accept": {1, 0, 0}, "replace": {2, 0, 1}, "update": {1, 1, 0}} {
		l.each("a partial create is kept until "+way, func(t *testing.T) {
			l.ledger.InjectOnce(ledger.Create, way, ledger.FailAfter)
			o := l.item(way, "", "")
			message := o.AwaitReason("CreateIncomplete")
			expect.Equal(t, "Ready", o.Reconcile().Condition("Ready").Status, "False")
			if way == "update" {
				o.Patch("spec: {forProvider: {value: mended}}")
			} else {
				l.follow(message, "--"+way, "")
			}
			o.AwaitReady()
			l.did(way, want[0], want[1], want[2])
		})
	}

	l.each("a state that would not fit is refused before the apply", func(t *testing.T) {
		for _, name := range []string{"big-1", "big-2"} {
			var noise strings.Builder
			for noise.Len() < 1_000_000 {
				noise.WriteString(rand.Text())
			}
			l.secret(l.ns, name, "value", noise.String())
			l.item(name, "passwordSecretRef: {name: "+name+", key: value}", "").AwaitReady()
		}
		o := l.item("huge", "passwordSecretRef: {name: big-1, key: value}", valueFrom("big-2", "password"))
		o.AwaitReason("StateTooLarge")
		l.did("huge", 0, 0, 0)
	})
}

func TestConfigurationInUse(t *testing.T) {
	t.Parallel()
	l := startItems(t)
	o := l.item("user", "value: one", "").AwaitReady()
	credentials := l.cluster.Secret(t, l.home, "credentials")

	credentials.Patch(fmt.Sprintf(`stringData: {json: '{"dir": %q, "token": "%s-rotated"}'}`, l.ledger.Dir, canary))
	testenv.Eventually(t, func() error {
		o.Patch("spec: {forProvider: {value: " + rand.Text() + "}}").AwaitReady()
		if entries := l.ledger.Entries(); entries[len(entries)-1].Token != canary+"-rotated" {
			return errors.New("the provider still has the old token")
		}
		return nil
	})

	// As `kubectl replace` does.
	l.config.Patch("metadata: {finalizers: null}").Await("to be held again", func() bool { return len(l.config.GetFinalizers()) > 0 })

	credentials.Delete()
	l.config.Delete().Await("to say why it stays", func() bool { return strings.Contains(l.config.Condition("Ready").Message, "Item "+l.ns+"/user") })
	expect.Contains(t, l.item("newcomer", "", "").AwaitReason("ProviderConfigUnavailable"), "being deleted")
	expect.Equal(t, "the Secret's presence", credentials.Exists(), true)
	o.Delete().AwaitGone()
	expect.Equal(t, "the resources left", len(l.ledger.Items()), 0)
	l.config.AwaitGone()
	credentials.AwaitGone()
}

func TestShutdown(t *testing.T) {
	t.Parallel()
	l := startItems(t)

	l.ledger.Inject(ledger.Create, "finishing", ledger.HangAfter)
	finishing := l.item("finishing", "", "")
	l.awaitHanging(ledger.Create, "finishing", 1)
	l.graft.Signal(syscall.SIGTERM)
	l.graft.AwaitOutput("letting applies finish")
	late := l.item("late", "", "")
	l.ledger.Clear(ledger.Create, "finishing")
	expect.Equal(t, "the exit code", l.graft.Wait(), 0)
	expect.Equal(t, "the drained object's readiness", finishing.Exists() && finishing.Ready(), true)
	l.did("late", 0, 0, 0)

	l.start("--shutdown-grace", "4s")
	late.AwaitReady()
	l.ledger.Inject(ledger.Create, "partial", ledger.HangAfter)
	l.ledger.Inject(ledger.Create, "unknown", ledger.Hang)
	partial, unknown := l.item("partial", "", ""), l.item("unknown", "", "")
	l.awaitHanging(ledger.Create, "partial", 1)
	l.awaitHanging(ledger.Create, "unknown", 1)
	l.restart()
	partial.Reconcile().AwaitReason("CreateIncomplete")
	expect.Equal(t, "the saved ID", externalName(partial), l.only("partial").ID)
	unknown.Reconcile().AwaitReason("CreateUnconfirmed")
}

// takeLease makes the leader lose its lease, and lets any other replica have it.
func (l *lane) takeLease(name string) {
	l.t.Helper()
	out, err := l.cluster.Kubectl(l.t, "", "patch", "lease", name, "-n", l.home, "-p", `{"spec":{"holderIdentity":"another","leaseDurationSeconds":1}}`)
	if err != nil {
		l.t.Fatal(err, out)
	}
}
