package importing

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/estate"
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
	runOnTheLedger(t, testenv.SharedCluster(t), map[string]func(lane){
		"drift": testDriftAndLoss, "include": testInclude, "by-id": testByID, "sensitive": testSensitive,
		"skip-destroy": testSkipDestroy, "source": testSource,
	})
}

func runOnTheLedger(t *testing.T, cluster *testenv.Cluster, cases map[string]func(lane)) {
	service := ledger.New(t)
	providers := map[string]string{"ledger": tool.Build(t, testprovider.Main)}
	flags := []string{"--sandbox-write", service.Dir}
	host := estate.New(t, cluster, "default", providers)
	host.Flags = flags
	host.Serve("ledger")
	block := toJSON(t, map[string]string{"dir": service.Dir, "token": "a-provider-token"})
	host.Configure("ledger", "default", block)

	for name, run := range cases {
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
