package runtime

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// checkPolicies creates, adopts, updates and deletes under one set of management policies.
func (l *lane) checkPolicies(allowed ...string) {
	may := func(action string) int { return min(1, slices.Index(allowed, action)+1) }
	policies := "managementPolicies: [" + strings.Join(allowed, ", ") + "]"
	l.each(policies, func(t *testing.T) {
		set := strings.ToLower(strings.Join(allowed, "-"))
		fresh, old := "fresh-"+set, "old-"+set
		l.ledger.Put(ledger.Item{ID: old, Name: old, Value: "was"})
		created, adopted := l.item(fresh, "", policies), l.adopt("Item", old, old, "forProvider: {value: wanted}, "+policies)
		created.AwaitReason([]string{"ResourceNotFound", "ReconcileSuccess"}[may("Create")])
		adopted.AwaitReady()
		expect.Equal(t, "the change held back", adopted.Field("status.pendingChanges"), []string{`[{"field":"value","from":"\"was\"","to":"\"wanted\""}]`, ""}[may("Update")])
		created.Delete()
		adopted.Delete().AwaitGone()
		created.AwaitGone()
		l.did(fresh, may("Create"), 0, may("Create")*may("Delete"))
		l.did(old, 0, may("Update"), may("Delete"))
		l.awaitRecords(0)
	})
}

func TestPolicies(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "scope: Both\n")

	// The suite changes has every set.
	l.checkPolicies("Observe")
	l.checkPolicies("Observe", "Create", "Update")
	l.checkPolicies("Create", "Delete")
	l.checkPolicies("Update", "Delete", "LateInitialize")

	l.each("pausing holds back updates and deletion", func(t *testing.T) {
		o := l.item("paused", "value: one", "").AwaitReady()
		o.Patch("spec: {managementPolicies: [], forProvider: {value: two}}").AwaitReason("ReconcilePaused")
		o.Patch(`{metadata: {annotations: {crossplane.io/paused: "true"}}, spec: {managementPolicies: ["*"]}}`).Delete().Reconcile().AwaitReason("ReconcilePaused")
		l.did("paused", 1, 0, 0)
		o.Annotate("crossplane.io/paused", "").AwaitGone()
		l.did("paused", 1, 0, 1)
	})

	l.each("initProvider applies to the create only", func(t *testing.T) {
		o := l.item("initial", "tags: {kept: spec}", "initProvider: {value: first, tags: {scaled: '1'}}").AwaitReady()
		item := l.only("initial")
		expect.Equal(t, "the resource", fmt.Sprint(item.Value, item.Tags), "firstmap[kept:spec scaled:1]")
		item.Value, item.Tags = "later", map[string]string{"kept": "drifted", "scaled": "7"}
		l.ledger.Put(item)
		o.Reconcile()
		item = l.only("initial")
		expect.Equal(t, "the repaired resource", fmt.Sprint(item.Value, item.Tags), "latermap[kept:spec scaled:7]")
	})

	l.each("the cluster-scoped form has a deletionPolicy", func(t *testing.T) {
		l.cluster.Create(t, fmt.Sprintf("{apiVersion: ledger.%s/v1beta1, kind: ProviderConfig, metadata: {name: default}, spec: {config: {dir: %q}}}", l.domain, l.ledger.Dir))
		l.secret(l.ns, "wide", "value", canary+"-wide")
		for policy, destroys := range map[string]int{"Delete": 1, "Orphan": 0} {
			name := strings.ToLower(policy)
			o := l.cluster.Create(t, fmt.Sprintf(`{apiVersion: ledger.ledger.%s/v1alpha1, kind: Item, metadata: {name: %s}, spec: {deletionPolicy: %s,
  forProvider: {name: %[2]s, passwordSecretRef: {namespace: %[4]s, name: wide, key: value}}, writeConnectionSecretToRef: {namespace: %[4]s, name: %[2]s}}}`, l.domain, name, policy, l.ns)).AwaitReady()
			expect.Equal(t, "the password", l.only(name).Password, canary+"-wide")
			expect.Equal(t, "the secret", l.cluster.Secret(t, l.ns, name).Data("attribute.secret"), l.only(name).Secret)
			o.Delete().AwaitGone()
			l.did(name, 1, 0, destroys)
		}
	})
}

func TestReplacement(t *testing.T) {
	t.Parallel()
	l := startItems(t)
	order := func(name string) (ops []ledger.Op) {
		for _, e := range l.ledger.Entries() {
			if e.Name == name {
				ops = append(ops, e.Op)
			}
		}
		return ops
	}

	l.each("is refused by default, and made once on request", func(t *testing.T) {
		o := l.item("pinned", "zone: a, value: one", "").AwaitReady()
		message := o.Patch("spec: {forProvider: {zone: b, value: two}}").AwaitReason("ReplacementRequired")
		expect.Contains(t, message, "spec.forProvider.zone")
		expect.Equal(t, "Ready", o.Condition("Ready").Status, "True")
		l.did("pinned", 1, 0, 0)
		l.follow(message, "--replace", "")
		expect.Equal(t, "the external name", externalName(o.AwaitReady()), l.only("pinned").ID)
		o.Patch("spec: {forProvider: {zone: c}}").AwaitReason("ReplacementRequired")
		l.did("pinned", 2, 0, 1)
	})

	for policy, want := range map[string]string{"DestroyFirst": "[create destroy create]", "CreateFirst": "[create create destroy]"} {
		l.each(policy, func(t *testing.T) {
			name := strings.ToLower(policy)
			o := l.item(name, "zone: a", "replacementPolicy: "+policy).AwaitReady()
			o.Patch("spec: {forProvider: {zone: b}}").AwaitReady()
			expect.Equal(t, "the order", fmt.Sprint(order(name)), want)
			expect.Equal(t, "the external name", externalName(o), l.only(name).ID)
		})
	}

	l.each("CreateFirst keeps the old resource while the new one fails", func(t *testing.T) {
		o := l.item("careful", "zone: a", "replacementPolicy: CreateFirst").AwaitReady()
		l.ledger.Inject(ledger.Create, "careful", ledger.Fail)
		o.Patch("spec: {forProvider: {zone: b}}").AwaitReason("ReconcileError")
		expect.Equal(t, "the zone", l.only("careful").Zone, "a")
		l.ledger.Inject(ledger.Create, "careful", ledger.FailAfter)
		o.AwaitReason("CreateIncomplete")
		l.did("careful", 2, 0, 0)
		o.Delete().AwaitGone()
		l.did("careful", 2, 0, 2)
	})

	l.each("needs the Delete policy", func(t *testing.T) {
		o := l.item("kept", "zone: a", "replacementPolicy: DestroyFirst, managementPolicies: [Observe, Create, Update]").AwaitReady()
		expect.Contains(t, o.Patch("spec: {forProvider: {zone: b}}").AwaitReason("ReplacementRequired"), "policies forbid")
		o.Annotate("graft.dev/resolve", "replace").Reconcile()
		o.Patch(`spec: {forProvider: {zone: a}, managementPolicies: ["*"]}`).AwaitReady()
		l.did("kept", 1, 0, 0)
	})

	l.each("on request ends with the change that called for it", func(t *testing.T) {
		o := l.item("undone", "zone: a", "").AwaitReady()
		l.ledger.Inject(ledger.Destroy, "undone", ledger.Fail)
		l.follow(o.Patch("spec: {forProvider: {zone: b}}").AwaitReason("ReplacementRequired"), "--replace", "")
		o.AwaitReason("ReconcileError")
		o.Patch("spec: {forProvider: {zone: a}}").AwaitReady()
		l.ledger.Clear(ledger.Destroy, "undone")
		o.Patch("spec: {forProvider: {zone: c}}").AwaitReason("ReplacementRequired")
		l.did("undone", 1, 0, 0)
	})

	l.each("its event names only what has forced it", func(t *testing.T) {
		o := l.item("forced", "zone: a, value: old", "replacementPolicy: DestroyFirst").AwaitReady()
		o.Patch("spec: {forProvider: {zone: b, value: new}}")
		expect.Equal(t, "the event", o.AwaitEvent("ReplacedExternalResource"), `Replaced the resource for zone: "a" → "b"`)
	})

	l.each("never follows from a difference that a create has left", func(t *testing.T) {
		l.ledger.Inject(ledger.Read, "respelt", ledger.SkewZone)
		o := l.item("respelt", "zone: a", "replacementPolicy: DestroyFirst")
		message := o.Reconcile().Reconcile().AwaitReason("ReplacementRequired")
		l.did("respelt", 1, 0, 0)
		l.follow(message, "--replace", "")
		o.AwaitEvent("ReplacedExternalResource")
		o.Reconcile().AwaitReason("ReplacementRequired")
		l.did("respelt", 2, 0, 1)
	})

	l.each("never follows from a create that failed halfway", func(t *testing.T) {
		l.ledger.Inject(ledger.Read, "halfway", ledger.SkewZone)
		l.ledger.Inject(ledger.Create, "halfway", ledger.FailAfter)
		o := l.item("halfway", "zone: a", "replacementPolicy: DestroyFirst")
		expect.Contains(t, o.Reconcile().Reconcile().AwaitReason("CreateIncomplete"), "injected failure")
		l.did("halfway", 1, 0, 0)
	})

	l.each("does not fight over a former external name that Git puts back", func(t *testing.T) {
		o := l.item("committed", "zone: a", "replacementPolicy: DestroyFirst").AwaitReady()
		former := externalName(o)
		o.Patch("spec: {forProvider: {zone: b}}").AwaitReady()
		expect.Equal(t, "the external name", externalName(o.Annotate(externalNameKey, former).Reconcile().AwaitReady()), former)
		expect.Equal(t, "the resource", o.Field("status.atProvider.id"), l.only("committed").ID)
	})

	l.each("never follows from a difference that was there at adoption", func(t *testing.T) {
		l.ledger.Put(ledger.Item{ID: "elsewhere", Name: "elsewhere", Zone: "a"})
		o := l.adopt("Item", "elsewhere", "elsewhere", "forProvider: {zone: b}, replacementPolicy: DestroyFirst")
		expect.Contains(t, o.AwaitReason("ResourceMismatch"), `zone: "a" → "b"`)
		o.Reconcile().Patch("spec: {forProvider: {zone: a}}").AwaitReady()
		l.did("elsewhere", 0, 0, 0)
		o.Patch("spec: {forProvider: {zone: c}}").AwaitReady()
		l.did("elsewhere", 1, 0, 1)
		expect.Equal(t, "the user's external name", externalName(o.Reconcile().AwaitReady()), "elsewhere")
	})
}

func TestAdoption(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "")
	full := func(id string) ledger.Item {
		item := ledger.Item{ID: id, Name: id, Value: "v", Zone: "z", Seed: "s", Tags: map[string]string{"a": "b"}, Settings: &ledger.Settings{Mode: "m", Size: 2}}
		l.ledger.Put(item)
		return item
	}

	for _, kind := range []string{"Item", "Entry"} {
		l.each("changes only what the spec of an "+kind+" names", func(t *testing.T) {
			name := strings.ToLower(kind)
			full(name)
			o := l.adopt(kind, name, name, "forProvider: {seed: s}").AwaitReady().Reconcile()
			l.did(name, 0, 0, 0)
			o.Patch("spec: {forProvider: {value: new}}").AwaitReady()
			item := l.only(name)
			expect.Equal(t, "the resource", fmt.Sprint(item.Value, item.Zone, item.Tags, *item.Settings), "newzmap[a:b] {m 2}")
		})
	}

	l.each("by identity", func(t *testing.T) {
		full("identified")
		o := l.cluster.Create(t, l.manifest("Entry", `name: identified, annotations: {graft.dev/identity: '{"id": "identified"}'}`, "forProvider: {}")).AwaitReady()
		expect.Equal(t, "the external name", externalName(o.Reconcile().AwaitReady()), "identified")
		l.did("identified", 0, 0, 0)
	})

	l.each("after observing, from the resource as it then is", func(t *testing.T) {
		item := full("watched")
		o := l.adopt("Item", "watched", "watched", "forProvider: {}, managementPolicies: [Observe]").AwaitReady()
		item.Value = "changed"
		l.ledger.Put(item)
		expect.Equal(t, "the observed value", o.Reconcile().Field("status.atProvider.value"), "changed")
		o.Patch(`spec: {managementPolicies: ["*"]}`).AwaitReady()
		l.did("watched", 0, 0, 0)
	})

	l.each("of nothing creates nothing", func(t *testing.T) {
		o := l.adopt("Item", "typo", "no-such-id", "forProvider: {name: typo}")
		o.AwaitReason("ResourceNotFound")
		o.Delete().AwaitGone()
		l.did("typo", 0, 0, 0)
	})

	l.each("or creation, for a kind that users name", func(t *testing.T) {
		full("there")
		l.create("Named", "there", "forProvider: {}").AwaitReady()
		l.did("there", 0, 0, 0)
		expect.Equal(t, "the external name", externalName(l.create("Named", "new", "forProvider: {}").AwaitReady()), "new")
		l.adopt("Named", "alias", "Other_Name", "forProvider: {}").AwaitReady()
		l.did("new", 1, 0, 0)
		l.did("Other_Name", 1, 0, 0)
	})

	l.each("of what another controller began to create, stops", func(t *testing.T) {
		o := l.cluster.Create(t, l.manifest("Item", `name: begun, annotations: {crossplane.io/external-create-pending: "2026-01-01T00:00:00Z"}`, "forProvider: {name: begun}"))
		l.follow(o.AwaitReason("CreateUnconfirmed"), "--create", "")
		o.AwaitReady()
		l.did("begun", 1, 0, 0)
	})
}
