// Package runtime tests `graft run` as users meet it: the binary, a real API server and provider processes.
package runtime

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// canary is in every secret that a test hands to graft.
const canary = "canary-5e1f"

// lane is one graft with a domain and namespaces of its own, so that tests can share a cluster.
// Every lane ends with a search for secrets in all that graft logged or wrote outside Secrets.
type lane struct {
	// t is the running test, and owner the one that the lane lasts for.
	t, owner *testing.T
	cluster  *testenv.Cluster
	proxy    *testenv.Proxy
	graft    *testenv.Process
	ledger   *ledger.Ledger
	// config is the default configuration, and tenant the namespace ns.
	config, tenant *testenv.Object

	provider, domain string
	// ns is the tenant's namespace, and home graft's.
	ns, home string
	args     []string
	env      []string
	secrets  []string
}

var lanes atomic.Int64

// prepare makes a lane for any provider, with the rest of graft.yaml, and starts nothing.
func prepare(t *testing.T, provider, binary, settings string, args ...string) *lane {
	t.Helper()
	id := fmt.Sprintf("lane%d", lanes.Add(1))
	l := &lane{t: t, owner: t, provider: provider, domain: id + ".test", ns: id, home: id + "-graft", secrets: []string{canary}}
	file := filepath.Join(t.TempDir(), "graft.yaml")
	if err := os.WriteFile(file, fmt.Appendf(nil, "provider: {path: %q}\ndomain: %s\n%s", binary, l.domain, settings), 0o644); err != nil {
		t.Fatal(err)
	}
	l.args = append([]string{"run", "--config", file, "--namespace", l.home, "--verbose"}, args...)
	l.join(testenv.SharedCluster(t))
	return l
}

func (l *lane) join(cluster *testenv.Cluster) {
	l.cluster = cluster
	l.newProxy()
	l.tenant = l.namespace(l.ns)
	l.namespace(l.home)
}

// newProxy gives the grafts that start from now on a proxy of their own.
func (l *lane) newProxy() {
	proxy := l.cluster.StartProxy(l.owner)
	l.proxy = proxy
	l.owner.Cleanup(func() {
		for _, r := range proxy.All() {
			if !strings.Contains(r.Path, "/secrets") {
				l.checkOutput(r.Method+" "+r.Path, r.Body)
			}
		}
	})
}

const ledgerSettings = `dataSources: ["*"]
resources:
  ledger_named: {externalName: {attribute: name}}
  data.ledger_item: {group: ledger, kind: Lookup}
  data.ledger_process: {group: ledger, kind: Process}
`

// prepareLedger is prepare for the test provider. The settings continue the resources of graft.yaml.
func prepareLedger(t *testing.T, settings string, args ...string) *lane {
	t.Helper()
	return prepareLedgerWith(t, ledgerSettings+settings, args)
}

// prepareItems is prepareLedger for the kind Item alone. Most of a short test's cost is the API server's work on CRDs.
func prepareItems(t *testing.T, args ...string) *lane {
	t.Helper()
	return prepareLedgerWith(t, "include: [ledger_item]\n", args)
}

func prepareLedgerWith(t *testing.T, settings string, args []string) *lane {
	t.Helper()
	book := ledger.New(t)
	l := prepare(t, "ledger", tool.Build(t, testprovider.Main), settings, append(args, "--sandbox-write", book.Dir)...)
	l.ledger = book
	return l
}

// startItems is startLedger for the kind Item alone.
func startItems(t *testing.T, args ...string) *lane {
	t.Helper()
	l := prepareItems(t, args...)
	l.start()
	l.configureLedger()
	return l
}

// startLedger starts graft on the test provider, with a default configuration whose token is in a Secret.
func startLedger(t *testing.T, settings string, args ...string) *lane {
	t.Helper()
	l := prepareLedger(t, settings, args...)
	l.start()
	l.configureLedger()
	return l
}

// startReal starts graft on a published provider binary.
func startReal(t *testing.T, provider, settings string, credentials []byte) *lane {
	t.Helper()
	l := prepare(t, provider, tool.Provider(t, provider), settings, "--creation-grace", "1ms")
	l.start()
	l.configure(credentials)
	return l
}

func (l *lane) configureLedger() {
	l.t.Helper()
	l.configure(fmt.Appendf(nil, `{"dir": %q, "token": "%s-token"}`, l.ledger.Dir, canary))
}

// configure creates the default configuration from credentials alone.
func (l *lane) configure(credentials []byte) {
	l.t.Helper()
	l.secret(l.home, "credentials", "json", string(credentials))
	l.config = l.clusterConfig("default", fmt.Sprintf("credentials: {source: Secret, secretRef: {namespace: %s, name: credentials, key: json}}", l.home))
}

// clusterConfig creates a configuration that serves ns, and the namespaces named after it.
func (l *lane) clusterConfig(name, spec string) *testenv.Object {
	l.t.Helper()
	return l.cluster.Create(l.t, fmt.Sprintf("apiVersion: %s.m.%s/v1beta1\nkind: ClusterProviderConfig\nmetadata: {name: %s}\nspec: {namespaces: [%q, %q], %s}",
		l.provider, l.domain, name, l.ns, l.ns+"-*", spec))
}

// launch starts one more graft, and does not wait for it.
func (l *lane) launch(args ...string) *testenv.Process {
	l.t.Helper()
	cmd := testenv.Graft(l.t, append(append(l.args[:len(l.args):len(l.args)], "--kubeconfig", l.proxy.Kubeconfig), args...)...)
	cmd.Env = append(cmd.Env, l.env...)
	p := testenv.Start(l.owner, cmd)
	l.owner.Cleanup(func() { l.checkOutput("the log", []byte(p.Output())) })
	return p
}

func (l *lane) start(args ...string) {
	l.t.Helper()
	l.graft = l.launch(args...)
	l.graft.AwaitOutput(testenv.Reconciling)
}

func (l *lane) restart(args ...string) {
	l.t.Helper()
	l.graft.Stop()
	l.start(args...)
}

func (l *lane) namespace(name string) *testenv.Object {
	l.t.Helper()
	return l.cluster.Create(l.t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}")
}

func (l *lane) secret(namespace, name, key, value string) *testenv.Object {
	l.t.Helper()
	return l.cluster.Create(l.t, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: %s}, stringData: {%s: %q}}", namespace, name, key, value))
}

// manifest writes an object of a kind such as "kv/SecretV2", or "Item" in the provider's own group.
// The metadata and spec are the insides of YAML flow mappings.
func (l *lane) manifest(kind, metadata, spec string) string {
	group, name, grouped := strings.Cut(kind, "/")
	if !grouped {
		group, name = l.provider, kind
	}
	if !strings.Contains(metadata, "namespace:") {
		metadata += ", namespace: " + l.ns
	}
	return fmt.Sprintf("apiVersion: %s.%s.m.%s/v1alpha1\nkind: %s\nmetadata: {%s}\nspec: {%s}", group, l.provider, l.domain, name, metadata, spec)
}

func (l *lane) create(kind, name, spec string) *testenv.Object {
	l.t.Helper()
	return l.cluster.Create(l.t, l.manifest(kind, "name: "+name, spec))
}

// adopt creates an object with an external name.
func (l *lane) adopt(kind, name, externalName, spec string) *testenv.Object {
	l.t.Helper()
	return l.cluster.Create(l.t, l.manifest(kind, fmt.Sprintf("name: %s, annotations: {%s: %q}", name, externalNameKey, externalName), spec))
}

const externalNameKey = "crossplane.io/external-name"

func externalName(o *testenv.Object) string { return o.GetAnnotations()[externalNameKey] }

// item creates an Item that the ledger knows by the object's name.
func (l *lane) item(name, forProvider, spec string) *testenv.Object {
	l.t.Helper()
	return l.create("Item", name, fmt.Sprintf("forProvider: {name: %s, %s}, %s", name, forProvider, spec))
}

// only returns the one resource of a name; none, or twins, fail the test.
func (l *lane) only(name string) ledger.Item {
	l.t.Helper()
	items := l.ledger.Named(name)
	if len(items) != 1 {
		l.t.Fatalf("there are %d resources named %s, want 1: %+v", len(items), name, items)
	}
	l.secrets = append(l.secrets, items[0].Secret)
	return items[0]
}

// did checks how often the provider has created, updated and destroyed resources of a name.
func (l *lane) did(name string, creates, updates, destroys int) {
	l.t.Helper()
	got := [3]int{l.ledger.Count(ledger.Create, name), l.ledger.Count(ledger.Update, name), l.ledger.Count(ledger.Destroy, name)}
	if want := [3]int{creates, updates, destroys}; got != want {
		l.t.Fatalf("%s: creates, updates and destroys are %v, want %v", name, got, want)
	}
}

// awaitHanging waits until n calls hang, and returns them.
func (l *lane) awaitHanging(op ledger.Op, name string, n int) (waiters []ledger.Waiter) {
	l.t.Helper()
	testenv.Eventually(l.t, func() error {
		if waiters = l.ledger.Hanging(op, name); len(waiters) < n {
			return fmt.Errorf("%d calls hang in %s of %s, want %d", len(waiters), op, name, n)
		}
		return nil
	})
	return waiters
}

// records returns the live ones.
func (l *lane) records() []corev1.Secret {
	l.t.Helper()
	var list corev1.SecretList
	if err := l.cluster.Client.List(context.Background(), &list, client.InNamespace(l.home), client.HasLabels{"graft.dev/address"}); err != nil {
		l.t.Fatal(err)
	}
	return list.Items
}

func (l *lane) awaitRecords(n int) {
	l.t.Helper()
	testenv.Eventually(l.t, func() error {
		if got := len(l.records()); got != n {
			return fmt.Errorf("there are %d records, want %d", got, n)
		}
		return nil
	})
}

func (l *lane) recordOf(o *testenv.Object) *testenv.Object {
	l.t.Helper()
	for _, record := range l.records() {
		if record.Annotations["graft.dev/object"] == o.GetKind()+" "+o.GetNamespace()+"/"+o.GetName() {
			return l.cluster.Secret(l.t, l.home, record.Name)
		}
	}
	l.t.Fatalf("%s has no record", o.GetName())
	return nil
}

// command runs graft with the words of a command line, and fails the test if that fails.
func (l *lane) command(line string) string {
	l.t.Helper()
	out, err := l.cluster.RunGraft(l.t, strings.Fields(line)...)
	if err != nil {
		l.t.Fatalf("graft %s: %v\n%s", line, err, out)
	}
	return out
}

// follow runs the command in a condition's message that has the given word, with ID filled in.
func (l *lane) follow(message, word, id string) {
	l.t.Helper()
	for part := range strings.SplitSeq(message, "`") {
		if line, ok := strings.CutPrefix(part, "graft "); ok && strings.Contains(line, word) {
			l.command(strings.Replace(line, " ID", " "+id, 1))
			return
		}
	}
	l.t.Fatalf("no command with %q in: %s", word, message)
}

func (l *lane) checkOutput(where string, text []byte) {
	for _, secret := range l.secrets {
		if secret != "" && bytes.Contains(text, []byte(secret)) {
			l.t.Errorf("%s shows the secret %q: %s", where, secret, text)
		}
	}
}

// each runs cases one after another on one lane, each as a subtest.
// It skips the rest once one has failed, as they share the lane's state.
func (l *lane) each(name string, test func(t *testing.T)) {
	if l.owner.Failed() {
		return
	}
	l.owner.Run(name, func(t *testing.T) {
		l.t = t
		defer func() { l.t = l.owner }()
		test(t)
	})
}
