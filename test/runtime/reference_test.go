package runtime

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// The referent has a group, kind and version of its own, which no reference mentions.
const referenceSettings = `  ledger_item:
    references:
      value: {terraformName: ledger_entry, attribute: name}
  ledger_entry: {group: moved, kind: Renamed, versions: [{name: v1alpha1}]}
`

func valueFrom(name, attribute string) string {
	return fmt.Sprintf("valuesFrom: [{field: value, terraformName: ledger_item, name: %s, attribute: %s}]", name, attribute)
}

func (l *lane) awaitValue(name, want string) {
	l.t.Helper()
	testenv.Eventually(l.t, func() error {
		if got := l.only(name).Value; got != want {
			return fmt.Errorf("%s has the value %q, want %q", name, got, want)
		}
		return nil
	})
}

// destroyFirst deletes an object before its dependants.
func (l *lane) destroyFirst(o *testenv.Object) {
	l.t.Helper()
	l.follow(o.Delete().AwaitReason("DependantsRemain"), "--destroy", "")
	o.AwaitGone()
}

// The poll interval is ten minutes, so only a wake-up can make these pass.
func TestReferences(t *testing.T) {
	t.Parallel()
	l := startLedger(t, referenceSettings)
	entry := func(name, labels string) *testenv.Object {
		return l.cluster.Create(l.t, l.manifest("moved/Renamed", fmt.Sprintf("name: %s, labels: {%s}", name, labels), "forProvider: {name: "+name+"}"))
	}

	l.each("a dependant waits for its referent, follows it, and is deleted without it", func(t *testing.T) {
		o := l.item("child", "valueRef: {name: parent}", "")
		expect.Contains(t, o.AwaitReason("InputUnavailable"), "spec.forProvider.valueRef", "Renamed "+l.ns+"/parent does not exist")
		parent := entry("parent", "")
		o.AwaitReady()
		expect.Equal(t, "the value", l.only("child").Value, "parent")
		parent.Patch("spec: {forProvider: {name: renamed}}")
		l.awaitValue("child", "renamed")
		expect.Equal(t, "the generation", o.AwaitReady().GetGeneration(), 1)
		l.destroyFirst(parent)
		o.Delete().AwaitGone()
		l.did("child", 1, 1, 1)
	})

	l.each("a selector keeps its choice unless it is always resolved", func(t *testing.T) {
		sticky := l.item("sticky", "valueSelector: {matchLabels: {role: pick}}", "")
		expect.Contains(t, sticky.AwaitReason("InputUnavailable"), "matches the selector")
		entry("second", "role: pick")
		sticky.AwaitReady()
		l.item("eager", "valueSelector: {matchLabels: {role: pick}, policy: {resolve: Always}}", "").AwaitReady()
		entry("first", "role: pick")
		l.awaitValue("eager", "first")
		sticky.Reconcile()
		expect.Equal(t, "the kept choice", l.only("sticky").Value, "second")
	})

	l.each("a selector whose choice is gone says how to choose again", func(t *testing.T) {
		chosen := entry("chosen", "role: once")
		o := l.item("chooser", "valueSelector: {matchLabels: {role: once}}", "").AwaitReady()
		l.destroyFirst(chosen)
		o.Await("to name the way out", func() bool { return strings.Contains(o.Condition("Synced").Message, "policy.resolve") })
	})

	l.each("an optional referent may be missing", func(t *testing.T) {
		l.item("relaxed", "valueRef: {name: later, policy: {resolution: Optional}}", "").AwaitReady()
		entry("later", "")
		l.awaitValue("relaxed", "later")
	})

	l.each("an optional value is not withdrawn while its referent is being replaced", func(t *testing.T) {
		referent := entry("renewed", "").AwaitReady()
		o := l.item("steady", "valueRef: {name: renewed, policy: {resolution: Optional}}", "").AwaitReady()
		l.ledger.Inject(ledger.Create, "renewed", ledger.Hang)
		referent.Patch("spec: {replacementPolicy: DestroyFirst, forProvider: {zone: b}}")
		l.awaitHanging(ledger.Create, "renewed", 1)
		o.Reconcile()
		l.ledger.Clear(ledger.Create, "renewed")
		o.AwaitReady()
		l.did("steady", 1, 0, 0)
		l.destroyFirst(referent)
		l.awaitValue("steady", "")
	})

	l.each("a changed Secret wakes its reader, which is deleted without it", func(t *testing.T) {
		o := l.item("reader", "passwordSecretRef: {name: input, key: value}", "")
		expect.Contains(t, o.AwaitReason("InputUnavailable"), "spec.forProvider.passwordSecretRef", "does not exist")
		secret := l.secret(l.ns, "input", "value", canary+"-one")
		o.AwaitReady()
		secret.Patch("stringData: {value: " + canary + "-two}")
		expect.Contains(t, o.AwaitEvent("UpdatedExternalResource"), "(sensitive) → (sensitive)")
		expect.Equal(t, "the password", l.only("reader").Password, canary+"-two")
		secret.Delete()
		o.AwaitReason("InputUnavailable")
		o.Delete().AwaitGone()
		l.did("reader", 1, 1, 1)
	})

	l.each("a chain of ten that is applied in reverse", func(t *testing.T) {
		last := l.item("link-9", "", valueFrom("link-8", "value"))
		for i := 8; i > 0; i-- {
			l.item(fmt.Sprint("link-", i), "", valueFrom(fmt.Sprint("link-", i-1), "value"))
		}
		l.item("link-0", "value: passed", "")
		expect.Equal(t, "the value", last.AwaitReady().Field("status.atProvider.value"), "passed")
	})

	l.each("every member of a cycle says so", func(t *testing.T) {
		ring := []*testenv.Object{l.item("a", "", valueFrom("b", "id")), l.item("b", "", valueFrom("c", "id")), l.item("c", "", valueFrom("a", "id"))}
		for _, o := range ring {
			expect.Contains(t, o.AwaitReason("ReferenceCycle"), "/a", "/b", "/c")
		}
		ring[2].Patch("spec: {valuesFrom: null}")
		ring[0].AwaitReady()
	})

	l.each("a secret stays one through any number of plain fields", func(t *testing.T) {
		l.item("source", "", "").AwaitReady()
		secret := l.only("source").Secret
		once, twice := l.item("once", "", valueFrom("source", "secret")), l.item("twice", "", valueFrom("once", "value"))
		expect.Equal(t, "the status", once.AwaitReady().Field("status.atProvider.value")+twice.AwaitReady().Field("status.atProvider.value"), "")
		expect.Equal(t, "the value", l.only("twice").Value, secret)
		observer := l.adopt("Item", "onlooker", externalName(once), "forProvider: {}, managementPolicies: [Observe]")
		expect.Equal(t, "an observer's status", observer.AwaitReady().Field("status.atProvider.value"), "")
		l.ledger.Inject(ledger.Update, "twice", ledger.EchoSecrets)
		expect.Contains(t, twice.Patch("spec: {valuesFrom: null, forProvider: {value: plain}}").AwaitReason("ReconcileError"), "(sensitive)")
	})
}

func TestSecretsInErrors(t *testing.T) {
	t.Parallel()
	l := startItems(t)
	l.secret(l.ns, "input", "value", canary+"-\"quoted\"\n"+canary+"-second line")
	const inputs = "passwordSecretRef: {name: input, key: value}, passwordWoSecretRef: {name: input, key: value}, passwordWoVersion: 1"

	for _, op := range []ledger.Op{ledger.Create, ledger.Read, ledger.Update, ledger.Destroy} {
		l.each("echoed by "+string(op), func(t *testing.T) {
			name := string(op)
			if op == ledger.Create {
				l.ledger.Inject(op, name, ledger.EchoSecrets)
			}
			o := l.item(name, inputs, "")
			if op != ledger.Create {
				l.only(o.AwaitReady().GetName())
				l.ledger.Inject(op, name, ledger.EchoSecrets)
				o.Patch("spec: {forProvider: {value: changed}}")
			}
			if op == ledger.Destroy {
				o.Delete()
			}
			expect.Contains(t, o.AwaitReason("ReconcileError"), "(sensitive)")
			expect.Contains(t, o.AwaitEvent("ReconcileError"), "(sensitive)")
			l.ledger.Clear(op, name)
		})
	}

	l.each("in a panic", func(t *testing.T) {
		l.ledger.InjectOnce(ledger.Create, "panic", ledger.Crash)
		l.item("panic", inputs, "").AwaitReason("CreateUnconfirmed")
	})

	l.each("of the provider's configuration", func(t *testing.T) {
		l.secret(l.home, "bad", "token", "invalid")
		l.clusterConfig("bad", fmt.Sprintf("config: {tokenSecretRef: {namespace: %s, name: bad, key: token}}", l.home))
		o := l.item("misconfigured", "", "providerConfigRef: {kind: ClusterProviderConfig, name: bad}")
		expect.Contains(t, o.AwaitReason("ProviderConfigUnavailable"), "ClusterProviderConfig bad", "(sensitive)")

		l.secret(l.home, "mistyped", "json", `{"latency_ms": "`+canary+`"}`)
		l.clusterConfig("mistyped", fmt.Sprintf("credentials: {source: Secret, secretRef: {namespace: %s, name: mistyped, key: json}}", l.home))
		expect.Contains(t, o.Patch("spec: {providerConfigRef: {name: mistyped}}").AwaitReason("ProviderConfigUnavailable"), "latency")
	})
}
