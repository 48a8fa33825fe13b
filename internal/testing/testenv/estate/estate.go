// Package estate takes resources that tofu has made into graft and out again, with the commands that a user would run.
package estate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

// GraftNamespace holds the records.
const GraftNamespace = "graft-system"

// Estate is a tofu folder, and the namespace of a cluster that its resources move to.
type Estate struct {
	session.Tofu
	Cluster   *testenv.Cluster
	Namespace string
	// Out is the folder for manifests.
	Out string
	// Flags are further ones for every graft command.
	Flags []string

	t        testing.TB
	binaries map[string]string
	metrics  []string
	// configs are the graft.yaml files of the providers that have one.
	configs map[string]string
}

// New makes the namespaces. It takes provider binaries by their names.
func New(t testing.TB, cluster *testenv.Cluster, namespace string, binaries map[string]string) *Estate {
	t.Helper()
	e := &Estate{
		Tofu: session.NewTofu(t, binaries), Cluster: cluster, Namespace: namespace,
		Out: filepath.Join(t.TempDir(), "manifests"), t: t, binaries: binaries,
		configs: map[string]string{},
	}
	const manifest = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n"
	e.Kubectl(fmt.Sprintf(manifest+manifest, GraftNamespace, namespace), "apply", "-f", "-")
	return e
}

// Kubectl fails the test if the command does.
func (e *Estate) Kubectl(stdin string, args ...string) string {
	e.t.Helper()
	out, err := e.Cluster.Kubectl(e.t, stdin, args...)
	if err != nil {
		e.t.Fatalf("kubectl %s: %v\n%s", args[0], err, out)
	}
	return out
}

// Describe gives a provider a graft.yaml with these settings.
func (e *Estate) Describe(provider, settings string) {
	e.t.Helper()
	e.configs[provider] = filepath.Join(e.t.TempDir(), "graft.yaml")
	text := fmt.Appendf(nil, "provider: {path: %q}\n%s", e.binaries[provider], settings)
	if err := os.WriteFile(e.configs[provider], text, 0o600); err != nil {
		e.t.Fatal(err)
	}
}

// DescribeAs gives the providers the graft.yaml files that they have in another estate.
func (e *Estate) DescribeAs(other *Estate) { e.configs = other.configs }

func (e *Estate) choose(provider string) string {
	if file := e.configs[provider]; file != "" {
		return "--config=" + file
	}
	return "--provider=" + e.binaries[provider]
}

// Serve runs graft for a provider and the types that match the globs, or all.
func (e *Estate) Serve(provider string, include ...string) *testenv.Process {
	e.t.Helper()
	address := testenv.FreeAddress(e.t)
	args := []string{
		e.choose(provider), "--namespace", GraftNamespace,
		"--metrics-bind-address", address, "--health-probe-bind-address=0",
	}
	for _, glob := range include {
		args = append(args, "--include", glob)
	}
	e.metrics = append(e.metrics, address)
	return e.Cluster.StartGraft(e.t, append(args, e.Flags...)...)
}

// Applies counts the creates, updates and destroys that the graft processes have sent.
func (e *Estate) Applies() (count float64) {
	e.t.Helper()
	const calls = "graft_provider_calls_total"
	reads := 0.0
	for _, address := range e.metrics {
		count += testenv.Metric(e.t, address, calls, `call="ApplyResourceChange"`)
		reads += testenv.Metric(e.t, address, calls, `call="ReadResource"`)
	}
	if reads == 0 {
		e.t.Fatalf("%s counts no read, so it cannot tell of applies", calls)
	}
	return count
}

// Configure makes a ClusterProviderConfig for all namespaces from a provider block in JSON.
func (e *Estate) Configure(provider, name string, block []byte) {
	e.t.Helper()
	e.Kubectl(fmt.Sprintf(`
{apiVersion: v1, kind: Secret, metadata: {namespace: %[1]s, name: %[2]s-%[3]s}, stringData: {block: %[4]q}}
---
apiVersion: %[2]s.m.graft.dev/v1beta1
kind: ClusterProviderConfig
metadata: {name: %[3]s}
spec:
  namespaces: ["*"]
  credentials: {source: Secret, secretRef: {namespace: %[1]s, name: %[2]s-%[3]s, key: block}}
`, GraftNamespace, provider, name, block), "apply", "-f", "-")
}

// StateFile is where tofu keeps the state.
func (e *Estate) StateFile() string { return filepath.Join(e.Dir, "terraform.tfstate") }

// Result is what a command printed, and how it ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Arguments returns those that choose the cluster, the namespaces and all the providers.
func (e *Estate) Arguments() []string {
	args := []string{"--kubeconfig", e.Cluster.Kubeconfig, "--namespace", GraftNamespace, "--object-namespace", e.Namespace}
	for _, name := range slices.Sorted(maps.Keys(e.binaries)) {
		args = append(args, e.choose(name))
	}
	return append(args, e.Flags...)
}

// Graft runs a command with Arguments.
func (e *Estate) Graft(stdin string, args ...string) Result {
	e.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := testenv.Graft(e.t, append(args, e.Arguments()...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		e.t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Must runs a command that has to succeed.
func (e *Estate) Must(args ...string) Result {
	e.t.Helper()
	r := e.Graft("", args...)
	if r.Code != 0 {
		e.t.Fatalf("graft %s exited with %d:\n%s%s", args[0], r.Code, r.Stdout, r.Stderr)
	}
	return r
}

// Import imports tofu's state.
func (e *Estate) Import(args ...string) Result {
	e.t.Helper()
	return e.Must(append([]string{"import", "--state", e.StateFile(), "--out", e.Out}, args...)...)
}

// Manifests returns the files in Out, by name.
func (e *Estate) Manifests() map[string]string {
	e.t.Helper()
	files := map[string]string{}
	for _, path := range session.Must(filepath.Glob(filepath.Join(e.Out, "*")))(e.t) {
		files[filepath.Base(path)] = string(session.Must(os.ReadFile(path))(e.t))
	}
	return files
}

// Apply applies the manifests, and waits until every object is Ready, Synced and has no pending change.
func (e *Estate) Apply() {
	e.t.Helper()
	e.Kubectl("", "apply", "--server-side", "-f", e.Out)
	testenv.Eventually(e.t, func() error {
		var list struct{ Items []json.RawMessage }
		out := e.Kubectl("", "get", "-f", e.Out, "-o", "json")
		if err := json.Unmarshal([]byte(out), &list); err != nil {
			return err
		}
		if list.Items == nil {
			list.Items = []json.RawMessage{[]byte(out)}
		}
		return allSettled(list.Items)
	})
}

func allSettled(items []json.RawMessage) error {
	var faults []error
	for _, item := range items {
		var obj managed.Object
		if err := json.Unmarshal(item, &obj); err != nil {
			return err
		}
		if s := obj.Status; !s.Is(xpv2.TypeReady) || !s.Is(xpv2.TypeSynced) || len(s.PendingChanges) > 0 {
			faults = append(faults, fmt.Errorf("%s %s: %s %v", obj.Kind, obj.Name, s.Condition(xpv2.TypeSynced).Message, s.PendingChanges))
		}
	}
	return errors.Join(faults...)
}

// Export exports the namespace into a new tofu folder.
func (e *Estate) Export() (session.Tofu, Result) {
	e.t.Helper()
	tf := session.NewTofu(e.t, e.binaries)
	if err := os.Remove(filepath.Join(tf.Dir, "providers.tf.json")); err != nil {
		e.t.Fatal(err)
	}
	return tf, e.Must("export", "--out", tf.Dir)
}

// RequireEmptyPlan fails the test unless tofu finds nothing to do in the folder.
func RequireEmptyPlan(t testing.TB, tf session.Tofu) {
	t.Helper()
	if out := string(tf.Run("plan")); !strings.Contains(out, "No changes.") {
		t.Fatalf("the plan is not empty:\n%s\n%s", out, session.Must(os.ReadFile(filepath.Join(tf.Dir, "main.tf")))(t))
	}
}

// Abandon makes graft let go of the resources, as the manual tells those who move out.
func (e *Estate) Abandon() {
	e.t.Helper()
	e.Kubectl("", "patch", "-f", e.Out, "--type=merge", "-p", `{"spec": {"managementPolicies": ["Observe"]}}`)
	e.Kubectl("", "delete", "-f", e.Out)
}
