package importing

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/estate"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// lane is one case's namespace and tofu folder, on a ledger and a graft that all cases share.
type lane struct {
	*estate.Estate
	*ledger.Ledger
	t *testing.T
}

func TestOnTheLedger(t *testing.T) {
	cluster, service := testenv.SharedCluster(t), ledger.New(t)
	providers := map[string]string{"ledger": tool.Build(t, testprovider.Main)}
	flags := []string{"--sandbox-write", service.Dir}
	host := estate.New(t, cluster, "default", providers)
	host.Flags = flags
	host.Serve("ledger")
	block := toJSON(t, map[string]string{"dir": service.Dir, "token": "a-provider-token"})
	host.Configure("ledger", "default", block)

	for name, run := range map[string]func(lane){
		"tainted": testTainted, "deposed": testDeposed, "drift": testDriftAndLoss, "include": testInclude,
		"conflicts": testConflicts, "undo": testUndo, "aliases": testAliases, "by-id": testByID,
		"bad-input": testBadInput, "sensitive": testSensitive, "pending": testPendingChange,
		"skip-destroy": testSkipDestroy, "left-alone": testDriftIsLeftAlone, "failed-referent": testFailedReferent,
		"source": testSource, "export-once": testExportOnce,
	} {
		t.Run(name, func(t *testing.T) {
			e := estate.New(t, cluster, name, providers)
			e.Flags = flags
			e.Write("provider.tf.json", toJSON(t, map[string]any{"provider": map[string]json.RawMessage{"ledger": block}}))
			run(lane{e, service, t})
		})
	}
}

func (l lane) create(config string) {
	l.Write("main.tf", []byte(config))
	l.Run("apply", "-auto-approve")
}

func (l lane) importState(args ...string) estate.Result {
	return l.Graft("", append([]string{"import", "--state", l.StateFile(), "--out", l.Out}, args...)...)
}

func (l lane) object(name string) *testenv.Object {
	const head = "{apiVersion: ledger.ledger.m.graft.dev/v1alpha1, kind: Item, metadata: {namespace: %s, name: %s}}"
	return l.Cluster.Get(l.t, fmt.Sprintf(head, l.Namespace, name))
}

// settle applies the manifests, and checks that this changes no resource.
func (l lane) settle() {
	l.t.Helper()
	before := len(l.Entries())
	l.Apply()
	if changes := l.Entries()[before:]; len(changes) > 0 {
		l.t.Errorf("applying the manifests caused %v", changes)
	}
}

func (l lane) fails(r estate.Result, messages ...string) {
	l.t.Helper()
	if contains(l.t, r.Stderr, messages...); r.Code != 1 {
		l.t.Errorf("the exit code is %d after:\n%s", r.Code, r.Stderr)
	}
}

// writesNothing runs a command that must fail whole.
func (l lane) writesNothing(run func() estate.Result, messages ...string) {
	l.t.Helper()
	before, files := secretNames(l.Estate), len(l.Manifests())
	l.fails(run(), messages...)
	if after := secretNames(l.Estate); after != before || len(l.Manifests()) != files {
		l.t.Errorf("it left %d files and the Secrets %s", len(l.Manifests()), after)
	}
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

func testDriftAndLoss(l lane) {
	l.create(`resource "ledger_item" "n" {
		count = 3
		name  = "drift-${count.index}"
		value = "applied"
	}`)
	drifted := l.Named("drift-0")[0]
	drifted.Value = "by hand"
	l.Put(drifted)
	l.Remove(l.Named("drift-1")[0].ID)
	r := l.importState()
	l.fails(r, "other values than the state for value", "does not find the resource", "Imported 2, left out 0, failed 1")
	contains(l.t, r.Stdout, "tofu state rm 'ledger_item.n[0]'", "tofu state rm 'ledger_item.n[2]'")
	lacks(l.t, r.Stdout, "removed {", "n[1]")
	contains(l.t, l.Manifests()["ledger_item.n-0.yaml"], "value: by hand")
	l.settle()
}

func testInclude(l lane) {
	l.create(`
	resource "ledger_item" "parent" { name = "include-parent" }
	resource "ledger_entry" "child" {
		name  = "include-child"
		value = ledger_item.parent.id
	}`)
	l.writesNothing(func() estate.Result { return l.importState("--include", "ledger_itme") }, `"ledger_itme" matches no type`)
	first := l.Import("--include", "ledger_item.par*")
	contains(l.t, first.Stdout, "from = ledger_item.parent")
	lacks(l.t, first.Stdout+first.Stderr, "child")
	contains(l.t, l.Import("--include", "ledger_entry").Stdout, "from = ledger_entry.child")
	contains(l.t, l.Manifests()["ledger_entry.child.yaml"], "terraformName: ledger_item", "name: parent")
	contains(l.t, l.Must("plan", "-f", l.Out).Stdout, "2 unchanged")
	l.settle()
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

func testByID(l lane) {
	l.Put(ledger.Item{ID: "by-hand", Name: "Made By Hand", Value: "v", Zone: "z", Tags: map[string]string{"a": "1"}})
	run := func(id string) estate.Result { return l.Graft("", "import", "ledger_item", id, "--out", l.Out) }
	l.writesNothing(func() estate.Result { return run("absent") }, "does not find the resource")
	contains(l.t, run("by-hand").Stderr, "Imported 1")
	manifest := l.Manifests()["ledger_item.made-by-hand.yaml"]
	contains(l.t, manifest, "external-name: by-hand", "zone: z", `a: "1"`)
	lacks(l.t, manifest, "retries", "managementPolicies")
	contains(l.t, run("by-hand").Stderr, "1 of them had a record already")
	l.settle()
	contains(l.t, run("by-hand").Stderr, "graft already has it")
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

func testSensitive(l lane) {
	l.create(`
	variable "s" {
		sensitive = true
		default   = "marked-by-a-variable"
	}
	resource "ledger_item" "a" {
		name                = "sensitive"
		value               = "with-${var.s}"
		tags                = sensitive({ "a-hidden-key" = "x" })
		password_wo         = "write-only"
		password_wo_version = 1
		settings {
			mode = var.s
			size = sensitive(4711)
		}
	}
	resource "ledger_item" "echo" { value = "around-${nonsensitive(ledger_item.a.secret)}" }`)
	hidden := []string{"marked-by-a-variable", "4711", "a-hidden-key", l.Named("sensitive")[0].Secret, "a-provider-token"}
	r := l.Import()
	contains(l.t, r.Stderr, "set passwordWoSecretRef")
	lacks(l.t, r.Stderr+fmt.Sprint(l.Manifests()), hidden...)
	l.settle()
	lacks(l.t, l.Kubectl("", "get", "-f", l.Out, "-o", "jsonpath={.items[*].spec} {.items[*].status}"), hidden[:2]...)
	exported, _ := l.Export()
	estate.RequireEmptyPlan(l.t, exported)

	l.Inject(ledger.Read, "sensitive", ledger.EchoSecrets)
	r = l.importState()
	l.fails(r, "(sensitive)")
	lacks(l.t, r.Stderr, hidden[0], hidden[3], hidden[4])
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
