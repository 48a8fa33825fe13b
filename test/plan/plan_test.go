// Package plan tests `graft plan` as a user runs it.
package plan

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
	"github.com/graft-k8s/graft/provider/planreport"
)

const apiVersion = "ledger.ledger.m.graft.dev/v1alpha1"

func item(name, spec string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: Item\nmetadata:\n  name: %s\nspec:\n  %s\n---\n", apiVersion, name, spec)
}

func secret(value string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {name: input}, stringData: {password: " + value + "}}\n---\n"
}

type fixture struct {
	*testenv.Cluster
	proxy *testenv.Proxy
	args  []string
}

// plan runs the command on the manifests as the file m.yaml, and checks that it only read.
func (f *fixture) plan(t *testing.T, manifests string, args ...string) (output string, code int) {
	t.Helper()
	cmd := testenv.Graft(t, slices.Concat([]string{"plan", "-f", "m.yaml", "--kubeconfig", f.proxy.Kubeconfig}, f.args, args)...)
	cmd.Dir = t.TempDir()
	if err := os.WriteFile(cmd.Dir+"/m.yaml", []byte(manifests), 0o600); err != nil {
		t.Fatal(err)
	}
	out, _ := cmd.CombinedOutput()
	for _, r := range f.proxy.Take() {
		if r.Method != http.MethodGet {
			t.Errorf("the plan sent %s %s", r.Method, r.Path)
		}
	}
	if strings.Contains(string(out), "canary") {
		t.Errorf("a secret is shown:\n%s", out)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func (f *fixture) expect(t *testing.T, manifests string, wantCode int, want string) {
	t.Helper()
	if got, code := f.plan(t, manifests); got != want || code != wantCode {
		t.Errorf("exit code %d, want %d (-want +got):\n%s\n%s", code, wantCode, cmp.Diff(want, got), got)
	}
}

func (f *fixture) kubectl(t *testing.T, stdin string, args ...string) {
	t.Helper()
	if out, err := f.Kubectl(t, stdin, args...); err != nil {
		t.Fatal(out)
	}
}

func TestPlan(t *testing.T) {
	l := ledger.New(t)
	f := &fixture{Cluster: testenv.StartCluster(t), args: []string{"--provider", tool.Build(t, testprovider.Main), "--sandbox-write", l.Dir}}
	f.proxy = f.StartProxy(t)
	config := fmt.Sprintf("{apiVersion: ledger.m.graft.dev/v1beta1, kind: ClusterProviderConfig, metadata: {name: default}, spec: {namespaces: ['*'], config: {dir: %q}}}\n---\n", l.Dir)
	const withPassword = "passwordSecretRef: {name: input, key: password}"
	parent := item("parent", "forProvider: {value: old, tags: {a: b}, "+withPassword+"}")
	child := item("child", "{forProvider: {}, valuesFrom: [{field: value, terraformName: ledger_item, name: parent}, {field: zone, terraformName: ledger_item, name: parent, attribute: value}]}")

	t.Run("an empty cluster, with all inputs in the file", func(t *testing.T) {
		f.expect(t, child+parent+secret("canary-1")+config+"{apiVersion: v1, kind: ServiceAccount, metadata: {name: x}}", 2, `+ Item default/child: create (m.yaml:1) [ledger_item]
    + id: (known after apply)
    + retries: 3
    + secret: (known after apply)
    + value: (known after apply)
    + zone: "old"

+ Item default/parent: create (m.yaml:8) [ledger_item]
    + id: (known after apply)
    + passwordSecretRef: (sensitive)
    + retries: 3
    + secret: (known after apply)
    + tags.a: "b"
    + value: "old"

Plan: 2 to create, 1 skipped as not this provider's.
`)
	})

	graft := f.StartGraft(t, append(f.args, "--metrics-bind-address=0", "--health-probe-bind-address=0")...)
	f.kubectl(t, config+secret("canary-1")+parent+child, "apply", "-f-")
	f.Get(t, child).AwaitReady()
	f.Get(t, parent).Patch("spec: {forProvider: {name: by-hand}}").AwaitReady()
	graft.Stop()
	applied := len(l.Entries())

	t.Run("no change, however the file is saved", func(t *testing.T) {
		for _, text := range []string{parent + child, "\ufeff# ours\r\n---\r\n" + strings.ReplaceAll(parent+child, "\n", "\r\n")} {
			f.expect(t, text, 0, "Plan: 2 unchanged.\n")
		}
	})
	t.Run("in a namespace that is not graft's", func(t *testing.T) {
		out, code := f.plan(t, parent, "--namespace=other")
		if code != 1 || !strings.Contains(out, "none is in other; run with --namespace ") || strings.Contains(out, "--create") {
			t.Errorf("exit code %d and:\n%s", code, out)
		}
	})
	t.Run("a change reaches a dependant", func(t *testing.T) {
		replaceable := strings.Replace(child, "{forProvider", "{replacementPolicy: DestroyFirst, forProvider", 1)
		edited := secret("canary-2") + item("parent", "forProvider: {value: new, "+withPassword+"}")
		f.expect(t, edited+replaceable, 2, `~ Item default/parent: update (m.yaml:3) [ledger_item]
    ~ passwordSecretRef: (sensitive) → (sensitive)
    - tags.a: "b"
    ~ value: "old" → "new"

-/+ Item default/child: replace (m.yaml:10) [ledger_item]
    ~ id: "`+l.Named("")[0].ID+`" → (known after apply)
    ~ secret: (sensitive) → (known after apply)
    ~ zone: "old" → "new"  # forces replacement

Plan: 1 to update, 1 to replace.
`)
		if out, _ := f.plan(t, edited+child); !strings.Contains(out, "Held back: Changing spec.forProvider.zone") {
			t.Errorf("with no replacement policy:\n%s", out)
		}
	})
	t.Run("drift, as JSON and in colour", func(t *testing.T) {
		drifted := l.Named("by-hand")[0]
		defer l.Put(drifted)
		drifted.Tags = map[string]string{"a": "b", "\x1b[2J": "x"}
		l.Put(drifted)
		out, _ := f.plan(t, parent, "-o", "json")
		var report planreport.Report
		if err := json.Unmarshal([]byte(out), &report); err != nil || report.Summary != (planreport.Summary{Update: 1}) || report.Objects[0].Changes[0].To != "null" {
			t.Errorf("%v in %s", err, out)
		}
		if out, _ := f.plan(t, parent, "--color=always"); !strings.Contains(out, "\x1b[31m    - tags[\\x1b[2J]: \"x\"\x1b[0m\n") {
			t.Errorf("got %q", out)
		}
	})
	t.Run("adoption", func(t *testing.T) {
		l.Put(ledger.Item{ID: "existing", Value: "v", Zone: "z"})
		adopter := strings.Replace(item("adopter", "forProvider: {}"), "metadata:", "metadata:\n  annotations: {crossplane.io/external-name: existing}", 1)
		f.expect(t, adopter, 2, "= Item default/adopter: adopt (m.yaml:1) [ledger_item]\n\nPlan: 1 to adopt.\n")
	})
	t.Run("another version of the kind", func(t *testing.T) {
		settings := filepath.Join(t.TempDir(), "graft.yaml")
		text := fmt.Sprintf("provider: {path: %q}\nresources: {ledger_item: {storageVersion: v1alpha1, versions: [{name: v1alpha1}, {name: v1alpha2, singletonLists: list}]}}", f.args[1])
		if err := os.WriteFile(settings, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		versioned := &fixture{f.Cluster, f.proxy, []string{"--config", settings, "--sandbox-write", l.Dir}}
		old := strings.Replace(item("old", "forProvider: {settings: [{mode: m}]}"), "v1alpha1", "v1alpha2", 1)
		if out, code := versioned.plan(t, old); code != 2 || !strings.Contains(out, `+ settings.mode: "m"`) {
			t.Errorf("exit code %d and:\n%s", code, out)
		}
	})
	t.Run("bad input", func(t *testing.T) { testBadInput(t, f) })
	if len(l.Entries()) != applied {
		t.Errorf("planning did %+v", l.Entries()[applied:])
	}
}

func testBadInput(t *testing.T, f *fixture) {
	plain := item("a", "forProvider: {}")
	from := func(name string) string {
		return "{forProvider: {}, valuesFrom: [{field: value, terraformName: ledger_item, name: " + name + "}]}"
	}
	for want, manifests := range map[string]string{
		`m.yaml:6: spec.forProvider.vaule: no such field; did you mean "value"?`: item("a", "forProvider: {vaule: x}"),
		"m.yaml:6: spec.forProvider.value: Invalid value":                        item("a", "forProvider: {value: 5.10}"),
		"m.yaml:1: Item is not served as":                                        strings.Replace(plain, "v1alpha1", "v9", 1),
		`m.yaml:2: kind "Itme" is not among`:                                     strings.Replace(plain, "Item", "Itme", 1),
		"is also given at m.yaml:1":                                              plain + plain,
		"m.yaml:4: metadata.name: a lowercase":                                   item("My_Item", "forProvider: {}"),
		"m.yaml:5: metadata.namespace: a lowercase":                              item("a\n  namespace: Team A", "forProvider: {}"),
		"carriage return":                                                        strings.ReplaceAll(plain+item("b", "forProvider: {}"), "\n", "\r"),
		"the object needs a name":                                                item(`""`, "forProvider: {}"),
		"no resource of provider ledger":                                         secret("canary"),
		"must be a string, in base64":                                            plain + "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: canary!}}",
		"Secret default/absent does not exist":                                   item("a", "forProvider: {passwordSecretRef: {name: absent, key: k}}"),
		`must serve it; did you mean "ledger_item"?`:                             item("a", "{forProvider: {}, dependsOn: [ledger_itme.b]}"),
		`did you mean "ledger_item.b"?`:                                          item("a", "{forProvider: {}, dependsOn: [ledger_item/b]}"),
		`"b" is neither TYPE.NAME`:                                               item("a", "{forProvider: {}, dependsOn: [b]}"),
		"Plan: 2 failed.":                                                        item("a", from("b")) + item("b", from("a")),
	} {
		if out, code := f.plan(t, manifests); code != 1 || !strings.Contains(out, want) {
			t.Errorf("exit code %d and %q, want %q", code, out, want)
		}
	}
}
