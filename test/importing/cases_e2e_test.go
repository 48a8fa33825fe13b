//go:build e2e

// Suite: terraform

package importing

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/estate"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func TestRareCasesOnTheLedger(t *testing.T) {
	runOnTheLedger(t, testenv.StartCluster(t), map[string]func(lane){
		"tainted": testTainted, "deposed": testDeposed, "conflicts": testConflicts, "undo": testUndo,
		"aliases": testAliases, "bad-input": testBadInput, "pending": testPendingChange,
		"left-alone": testDriftIsLeftAlone, "failed-referent": testFailedReferent, "export-once": testExportOnce,
	})
}

func testTainted(l lane) {
	l.create(`resource "ledger_item" "a" { name = "tainted" }`)
	l.Run("taint", "ledger_item.a")
	contains(l.t, l.Import().Stderr, "it is tainted")
	l.Kubectl("", "apply", "-f", l.Out)
	l.object("a").AwaitReason("CreateIncomplete")
	exported, _ := l.Export()
	contains(l.t, string(exported.Run("plan")), "ledger_item.a is tainted")
	if n := l.Count(ledger.Destroy, "tainted"); n != 0 {
		l.t.Errorf("it was destroyed %d times", n)
	}
}

func testDeposed(l lane) {
	const config = "resource \"ledger_item\" \"a\" {\nname = \"deposed\"\nzone = %q\nlifecycle { create_before_destroy = true }\n}"
	l.create(fmt.Sprintf(config, "one"))
	l.Inject(ledger.Destroy, "deposed", ledger.Fail)
	for _, zone := range []string{"two", "three"} {
		l.Write("main.tf", fmt.Appendf(nil, config, zone))
		if _, err := l.Try("apply", "-auto-approve"); err == nil {
			l.t.Fatal("the replacement succeeded")
		}
	}
	l.Clear(ledger.Destroy, "deposed")
	contains(l.t, l.Import().Stderr, "has a deposed resource", "sets its other deposed resources aside")
	exported, _ := l.Export()
	contains(l.t, string(exported.Run("plan")), "0 to add, 0 to change, 1 to destroy")

	l.Kubectl("", "apply", "-f", l.Out)
	a := l.object("a")
	a.Await("word of the other resource", func() bool { return strings.Contains(a.Condition("Synced").Message, "An earlier resource") })
	testenv.Eventually(l.t, func() error {
		if left := l.Named("deposed"); len(left) != 2 || !slices.ContainsFunc(left, func(i ledger.Item) bool { return i.Zone == "three" }) {
			return fmt.Errorf("the ledger has %v", left)
		}
		return nil
	})
}

func testConflicts(l lane) {
	const config = "resource \"ledger_item\" \"a\" {\nname = \"conflicts\"\npassword = \"a-password\"\nzone = %q\n}"
	l.create(fmt.Sprintf(config, "one"))
	run, file := func() estate.Result { return l.importState() }, filepath.Join(l.Out, "ledger_item.a.yaml")

	l.Kubectl("", "create", "secret", "generic", "a--ledger-item", "-n", l.Namespace, "--from-literal=password=other")
	l.writesNothing(run, "a--ledger-item exists with other values")
	l.Kubectl("", "delete", "secret", "a--ledger-item", "-n", l.Namespace)

	l.Import()
	elsewhere := *l.Estate
	elsewhere.Namespace, elsewhere.Out = "default", l.t.TempDir()
	contains(l.t, elsewhere.Import().Stderr, "as Item conflicts/a, from an import", "graft records delete", "Imported 0")
	renamed := l.Must("import", "ledger_item", l.Named("conflicts")[0].ID, "--name", "b", "--out", l.Out)
	contains(l.t, renamed.Stderr, "as Item conflicts/a", "Imported 0")

	edited := readFile(l.t, file) + "# edited\n"
	if err := os.WriteFile(file, []byte(edited), 0o600); err != nil {
		l.t.Fatal(err)
	}
	if contains(l.t, l.Import().Stderr, "stays as it is"); readFile(l.t, file) != edited {
		l.t.Error("an edited manifest was overwritten")
	}
	l.settle()
	contains(l.t, elsewhere.Import().Stderr, "graft already has it, as Item conflicts/a", "Imported 0")

	l.create(fmt.Sprintf(config, "two"))
	l.writesNothing(run, "already has a record, of another resource")
}

func testUndo(l lane) {
	l.create(`resource "ledger_item" "n" {
		count    = 40
		name     = "undo-${count.index}"
		password = "a-password"
	}`)
	l.Kubectl(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: undo}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]
  validations: [{expression: "object.metadata.name != 'n-39--ledger-item'", message: not that one}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: undo}
spec: {policyName: undo, validationActions: [Deny]}`, "apply", "-f", "-")
	testenv.Eventually(l.t, func() error {
		if out, err := l.Cluster.Kubectl(l.t, "", "create", "secret", "generic", "n-39--ledger-item", "--dry-run=server"); err == nil {
			return fmt.Errorf("the policy does not hold yet: %s", out)
		}
		return nil
	})
	l.writesNothing(func() estate.Result { return l.importState() }, "not that one", "nothing was imported")
}

func testAliases(l lane) {
	other := ledger.New(l.t)
	l.Flags = append([]string{"--sandbox-write", other.Dir}, l.Flags...)
	l.create(fmt.Sprintf(`
	provider "ledger" {
		alias = "far_away"
		dir   = %q
	}
	resource "ledger_item" "a" { provider = ledger.far_away }`, other.Dir))
	run := func(args ...string) func() estate.Result {
		return func() estate.Result { return l.importState(args...) }
	}
	l.writesNothing(run(), "ClusterProviderConfig far-away does not exist", "name another with --provider-config")
	l.writesNothing(run("--provider-config", "ledger.far=x"), "no provider block ledger.far (there is: ledger.far_away)")
	l.writesNothing(run("--provider-config", "ledger.far_away=default"), "does not find the resource with ClusterProviderConfig default")
	l.Configure("ledger", "other", toJSON(l.t, map[string]string{"dir": other.Dir}))
	l.Import("--provider-config", "ledger.far_away=other")
	contains(l.t, l.Manifests()["ledger_item.a.yaml"], "name: other")

	l.Kubectl("", "patch", "clusterproviderconfig.ledger.m.graft.dev", "other", "--type=merge", "-p", `{"spec": {"namespaces": ["x"]}}`)
	l.writesNothing(run("--provider-config", "ledger.far_away=other"), "spec.namespaces")
}

func testBadInput(l lane) {
	l.create(`resource "ledger_item" "a" { password = "a-password" }`)
	state := readFile(l.t, l.StateFile())
	from := func(text string, args ...string) func() estate.Result {
		return func() estate.Result {
			return l.Graft(text, append([]string{"import", "--state", "-", "--out", l.Out}, args...)...)
		}
	}
	l.writesNothing(from(state[:len(state)/2]), "standard input:1: the state is cut off")
	l.writesNothing(from(string(l.Run("show", "-json"))), "`show -json`")
	l.writesNothing(from(strings.Replace(state, `"schema_version":0`, `"schema_version":9`, 1)), "newer version of the provider")
	contains(l.t, from(strings.Replace(state, `"attributes":{`, `"attributes":{"later":1,`, 1), "--dry-run")().Stderr, "does not know later")
	l.writesNothing(from(state, "ledger_item", "a"), "give one of")
	l.writesNothing(from(state, "--manage"), "are for --discover")
	l.writesNothing(from(state, "--where", "a=b"), "are for --discover")
	l.writesNothing(from(state, "--cluster-scoped"), "serves only namespaced kinds")

	misplaced := func(namespaces ...string) func() estate.Result {
		return func() estate.Result {
			l.Flags = slices.Concat(l.Flags, namespaces)
			defer func() { l.Flags = l.Flags[:len(l.Flags)-len(namespaces)] }()
			return l.importState()
		}
	}
	l.writesNothing(misplaced("--namespace", "default"), "pass --namespace graft-system")
	l.writesNothing(misplaced("--object-namespace", "absent"), "namespace absent does not exist")

	l.Write("encryption.tf", []byte(`terraform {
		encryption {
			key_provider "pbkdf2" "k" { passphrase = "a passphrase that is long enough" }
			method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
			method "unencrypted" "old" {}
			state {
				method = method.aes_gcm.m
				fallback { method = method.unencrypted.old }
			}
		}
	}`))
	l.create(`resource "ledger_item" "a" { password = "another-password" }`)
	l.writesNothing(func() estate.Result { return l.importState() }, "the state is encrypted")
	contains(l.t, from(string(l.Run("state", "pull")))().Stderr, "Imported 1")
}

// testPendingChange exports a resource that differs from its spec.
func testPendingChange(l lane) {
	l.create(`resource "ledger_item" "a" { zone = "as-it-is" }`)
	l.Import()
	l.settle()
	l.object("a").Patch("spec: {forProvider: {zone: as-it-should-be}}").AwaitReason("ReplacementRequired")
	exported, r := l.Export()
	contains(l.t, r.Stdout, "differs from its spec in zone")
	estate.RequireEmptyPlan(l.t, exported)
	contains(l.t, string(session.Must(os.ReadFile(filepath.Join(exported.Dir, "main.tf")))(l.t)), "as-it-is")
}

func testDriftIsLeftAlone(l lane) {
	l.create("resource \"ledger_item\" \"a\" {\nname = \"ignored\"\npassword = \"first\"\nvalue = \"first\"\n}")
	change := func(value string) {
		item := l.Named("ignored")[0]
		item.Value = value
		l.Put(item)
	}
	change("second")
	contains(l.t, l.Import().Stderr, "these have drifted", "initProvider")
	contains(l.t, l.Manifests()["ledger_item.a.yaml"], "initProvider:\n    value: second")
	l.settle()
	change("third")
	if l.object("a").Reconcile(); l.Count(ledger.Update, "ignored") > 0 {
		l.t.Error("the value was put back")
	}
}

func testFailedReferent(l lane) {
	l.create(fmt.Sprintf(family, "failed"))
	l.Remove(l.Named("failed-parent")[0].ID)
	for _, args := range [][]string{{"--dry-run"}, {"--source", l.Tofu.Dir}} {
		r := l.importState(args...)
		l.fails(r, "it depends on ledger_item.parent, which has failed", "1, left out 0, failed 2")
		lacks(l.t, r.Stdout, "child")
	}
}

// testExportOnce has two objects leave their resources, and others adopt them: one here, and one in another namespace.
func testExportOnce(l lane) {
	// The import tells the export the provider's source.
	l.create(`resource "ledger_item" "a" { name = "once-imported" }`)
	l.Import()
	item := func(namespace, name, rest string) *testenv.Object {
		return l.Cluster.Create(l.t, fmt.Sprintf("{apiVersion: ledger.ledger.m.graft.dev/v1alpha1, kind: Item, "+
			"metadata: {namespace: %s, name: %s%s}}", namespace, name, rest)).AwaitReady()
	}
	for name, namespace := range map[string]string{"renamed": l.Namespace, "moved": "default"} {
		spec := "}, spec: {forProvider: {name: once-" + name + "}"
		item(l.Namespace, name, spec+", managementPolicies: [Observe, Create]").Delete().AwaitGone()
		item(namespace, name+"-now", ", annotations: {crossplane.io/external-name: "+l.Named("once-" + name)[0].ID+"}"+spec)
	}
	exported, r := l.Export()
	contains(l.t, r.Stdout, "Item default/moved-now has taken it", "ledger_item.renamed-now", "Exported 2, left out 2")
	estate.RequireEmptyPlan(l.t, exported)
}
