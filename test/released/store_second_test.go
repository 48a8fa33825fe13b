package released

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// secondArgs serves the ledger and random from one process, with paths that nothing stored names.
func secondArgs(t *testing.T, book *ledger.Ledger) []string {
	// The variable's value is part of the digests of accounts and plans, so it must be the same on every machine.
	t.Setenv("LEDGER_DIR", ".")
	t.Chdir(book.Dir)
	args := []string{"--namespace", second.home("ledger"), "--provider-env", "LEDGER_DIR", "--sandbox-write", book.Dir}
	dir := t.TempDir()
	for name, binary := range map[string]string{"ledger": tool.Build(t, testprovider.Main), "random": tool.Provider(t, "random")} {
		file := filepath.Join(dir, name+".yaml")
		check(t, os.WriteFile(file, session.Must(os.ReadFile(second.file(name+".yaml")))(t), 0o600))
		check(t, os.Symlink(binary, filepath.Join(dir, "terraform-provider-"+name)))
		args = append(args, "--config", file)
	}
	return args
}

var shortGraces = []string{"--creation-grace", "1s", "--shutdown-grace", "6s"}

// command runs a binary's command on one Item.
func (s site) command(binary, verb, name string, args ...string) {
	s.t.Helper()
	common := []string{verb, "item.ledger.ledger.m." + s.domain + "/" + name, "-n", s.namespace("ledger"), "--kubeconfig", s.cluster.Kubeconfig}
	mustRun(s.t, binary, "", append(common, args...)...)
}

func (s site) approve(binary string, o *testenv.Object) *testenv.Object {
	s.t.Helper()
	o.AwaitReason("ApprovalRequired")
	s.command(binary, "approve", o.GetName(), "--digest", o.Field("status.plan.digest"))
	return o
}

// config creates a configuration, and returns it with the part of a spec that names it.
func (s site) config(name, spec string) (config *testenv.Object, ref string) {
	config = s.cluster.Create(s.t, fmt.Sprintf("{apiVersion: ledger.m.%s/v1beta1, kind: ClusterProviderConfig, "+
		"metadata: {name: %s}, spec: {namespaces: [%s], %s}}", s.domain, name, s.namespace("ledger"), spec))
	return config, "providerConfigRef: {kind: ClusterProviderConfig, name: " + name + "}"
}

func storeSecondLedger(t *testing.T, cluster *testenv.Cluster, binary string) {
	s, proxy := site{second, t, cluster, ledger.New(t)}, cluster.StartProxy(t)
	common, ns := secondArgs(t, s.book), second.namespace("ledger")
	args := slices.Concat(common, shortGraces)
	graft := startReleased(t, binary, proxy.Kubeconfig, args)
	namespace := cluster.Create(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+ns+"}}")
	cluster.Create(t, "{apiVersion: v1, kind: Secret, metadata: {name: input, namespace: "+ns+"}, stringData: {password: not-a-real-one}}")
	s.config("default", "config: {token: first}")

	s.stray(proxy, func() *testenv.Process {
		cluster.Get(t, "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: graft-ledger, namespace: "+s.home("ledger")+"}}").Delete()
		return startReleased(t, binary, cluster.Kubeconfig, args)
	})
	s.settled()
	s.standings(binary, common)
	s.stack(binary)
	s.accounts()
	waiting := s.approvals(binary)
	s.inFlight(proxy)
	graft.Kill()
	for _, o := range waiting {
		s.approve(binary, o)
	}
	for _, name := range []string{"vanished", "proven"} {
		s.book.Remove(s.book.Named(name)[0].ID)
	}
	stored := second.take(t, cluster, "ledger", "random")
	stored.Items, stored.Namespaces = s.book.Items(), map[string]types.UID{ns: namespace.GetUID()}
	second.save(t, "ledger", stored)
}

const importedState = `{"version": 4, "terraform_version": "1.11.5", "serial": 1, "lineage": "stored", "resources": [{
  "mode": "managed", "type": "ledger_item", "name": "imported", "provider": "provider[\"example.test/acme/ledger\"]",
  "instances": [{"schema_version": 0, "attributes": {"id": "id-imported", "name": "imported", "retries": 3}}]}]}`

// standings leaves records that are released and set aside, and resources that do not fit their objects.
func (s site) standings(binary string, args []string) {
	s.item("left", "", "managementPolicies: [Observe, Create, Update]").AwaitReady().Delete().AwaitGone()

	s.book.Put(ledger.Item{ID: "id-imported", Name: "imported", Secret: "made-by-tofu"})
	dir := s.t.TempDir()
	check(s.t, os.WriteFile(filepath.Join(dir, "state"), []byte(importedState), 0o600))
	mustRun(s.t, binary, "", append([]string{"import", "--state", filepath.Join(dir, "state"), "--out", filepath.Join(dir, "out"),
		"--object-namespace", s.namespace("ledger"), "--kubeconfig", s.cluster.Kubeconfig}, args...)...)

	for name, returns := range map[string]bool{"aside": false, "returned": true} {
		o := s.item(name, "", "").AwaitReady()
		lost := s.book.Named(name)[0]
		s.book.Remove(lost.ID)
		o.Reconcile().Await("to have another resource", func() bool { return o.Ready() && o.Field("status.atProvider.id") != lost.ID })
		if returns {
			s.book.Put(lost)
			o.Reconcile().AwaitReason("ResourceReturned")
		}
	}

	for name, accept := range map[string]bool{"mismatched": false, "accepted": true} {
		s.book.Put(ledger.Item{ID: "id-" + name, Name: name, Zone: "a"})
		o := s.create("Item", name, "crossplane.io/external-name: id-"+name, "forProvider: {zone: b}, replacementPolicy: DestroyFirst")
		if o.AwaitReason("ResourceMismatch"); accept {
			s.command(binary, "resolve", name, "--accept")
			o.AwaitReason("ReplacementRequired")
		}
	}

	s.book.Put(ledger.Item{ID: "id-unset", Name: "unset", Value: "adopted", Tags: map[string]string{"a": "b"}})
	s.create("Item", "unset", "crossplane.io/external-name: id-unset", "forProvider: {value: named}").AwaitReady().
		Patch("spec: {forProvider: {value: null}}").AwaitReady()
}

// stack leaves objects that depend on each other in each way, two of them halfway through their deletion.
func (s site) stack(binary string) {
	ns := s.namespace("ledger")
	s.cluster.Create(s.t, "{apiVersion: random.random.m."+s.domain+"/v1alpha1, kind: Password, metadata: {name: db, namespace: "+ns+"}, "+
		"spec: {forProvider: {length: 24, special: false}, writeConnectionSecretToRef: {name: db}}}").AwaitReady()
	s.item("app", "", `dependsOn: [ledger_entry.entry], writeConnectionSecretToRef: {name: app},
 connectionSecret: {data: {url: '"db://${self.name}:${random_password.db.result}"'}},
 valuesFrom: [{field: value, expression: '"${random_password.db.result}-${secret.input.password}"'}]`).AwaitReady()
	_, chained := s.config("chained", "valuesFrom: [{field: token, namespace: "+ns+", expression: random_password.db.result}]")
	s.item("chained", "", chained).AwaitReady()

	// A selector that chose again would take the candidate that comes first.
	const label = "metadata: {labels: {role: candidate}}"
	s.item("chosen", "", "").Patch(label).AwaitReady()
	s.create("Entry", "chooser", "", "forProvider: {name: chooser, valueSelector: {matchLabels: {role: candidate}}}").AwaitReady()
	s.item("candidate", "", "").Patch(label).AwaitReady()

	base, forced := s.item("base", "", "dependsOn: [ledger_item.item]"), s.item("forced", "zone: old", "")
	s.item("top", "", "dependsOn: [ledger_item.base]").AwaitReady()
	s.item("abandoned", "", "dependsOn: [ledger_item.forced]").AwaitReady()
	base.Delete().AwaitReason("DependantsRemain")
	forced.Delete().AwaitReason("DependantsRemain")
	s.hang(ledger.Destroy, "forced", ledger.Hang, func() { s.command(binary, "resolve", "forced", "--destroy") })
}

// accounts leaves objects whose resources will be missing. Only digests tell whether they may be created again.
func (s site) accounts() {
	_, ref := s.config("unchanged", "config: {token: first}")
	s.item("vanished", "", ref).AwaitReady()

	rotated, ref := s.config("rotated", "config: {token: first}")
	proven := s.item("proven", "", ref).AwaitReady()
	rotated.Patch("spec: {config: {token: next}}")
	testenv.Eventually(s.t, func() error {
		proven.Reconcile().AwaitReady()
		if out, _ := s.cluster.Kubectl(s.t, "", "get", "secrets", "-n", s.home("ledger")); !strings.Contains(out, "graft-trust-") {
			return errors.New("the new token is not proven")
		}
		return nil
	})

	repointed, ref := s.config("repointed", "config: {token: first}")
	doubted := s.item("doubted", "", ref).AwaitReady()
	s.book.Inject(ledger.Read, "doubted", ledger.Hide)
	repointed.Patch("spec: {config: {token: next}}")
	doubted.AwaitReason("AccountUnconfirmed")
	s.book.Remove(s.book.Named("doubted")[0].ID)
}

// approvals leaves a plan of each action. It returns the objects whose plans are to be approved once graft has ended.
func (s site) approvals(binary string) (waiting []*testenv.Object) {
	const manual = "approvalPolicy: Manual, "
	existing := func(name, spec string) *testenv.Object {
		return s.approve(binary, s.item(name, "zone: old, passwordSecretRef: {name: input, key: password}", manual+spec)).AwaitReady()
	}
	const rezone = "spec: {forProvider: {zone: new}}"
	s.item("proposed", "", manual).AwaitReason("ApprovalRequired")
	s.hang(ledger.Destroy, "between", ledger.HangAfter, func() {
		s.approve(binary, existing("between", "replacementPolicy: DestroyFirst").Patch(rezone))
	})
	requested := existing("requested", "")
	s.command(binary, "resolve", "requested", "--replace")
	s.create("TokenEphemeral", "token", "", "forProvider: {name: token}").AwaitReady()
	waiting = []*testenv.Object{
		requested,
		s.item("to-create", "tags: {a: b}, settings: {mode: m}", manual+"valuesFrom: [{field: value, expression: random_password.db.result}]"),
		s.item("to-open", "passwordWoVersion: 1", manual+"valuesFrom: [{field: passwordWo, expression: ephemeral.ledger_token.token.secret}]"),
		existing("to-update", "").Patch("spec: {forProvider: {value: new, tags: {a: b}}}"),
		existing("to-replace", "replacementPolicy: DestroyFirst").Patch(rezone),
		existing("to-depose", "replacementPolicy: CreateFirst").Patch(rezone),
		existing("to-destroy", "").Delete(),
	}
	for _, o := range waiting {
		o.AwaitReason("ApprovalRequired")
	}
	return waiting
}
