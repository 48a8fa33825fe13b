package manual

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/manual"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

// served has the types that the manual's manifests use, by their provider's address.
var served = map[string][]string{
	"hashicorp/random":    {"random_password", "ephemeral.random_password"},
	"hashicorp/tls":       {"tls_private_key", "tls_self_signed_cert"},
	"hashicorp/vault":     {"vault_mount", "vault_policy", "vault_kv_secret", "vault_kv_secret_v2", "data.vault_policy_document"},
	"cyrilgdn/postgresql": {"postgresql_role", "postgresql_schema", "postgresql_grant"},
}

// world is a cluster in which graft serves those types with admission, and a Vault that every namespace may use.
type world struct {
	mirror  manual.Mirror
	cluster *testenv.Cluster
	vault   *service.Vault
}

func newWorld(t *testing.T, mirror manual.Mirror) *world {
	w := &world{mirror: mirror, cluster: testenv.StartCluster(t), vault: service.StartVault(t)}
	r := newReader(t, w, manual.Page{})
	r.connect()
	command := "graft run --namespace graft-system --webhook-url https://" + testenv.FreeAddress(t)
	for source, types := range served {
		command += " --provider " + source + " --include " + strings.Join(types, " --include ")
	}
	r.Run(command)
	testenv.Eventually(t, func() error {
		if n := strings.Count(r.Servers[0].Output(), testenv.Reconciling); n < len(served) {
			return fmt.Errorf("%d providers have started", n)
		}
		return nil
	})
	r.Run("for name in team team-a shop network; do kubectl create namespace $name; done")
	r.configure("vault", w.vault.ProviderConfig)
	r.configure("tls", []byte("{}"))
	// Manifests that are only admitted need a configuration, but no server.
	r.configure("postgresql", []byte("{}"))
	// The API server takes a moment to learn of a webhook.
	r.Save("key.yaml", badKey)
	r.Type(manual.Command{Text: "kubectl apply --dry-run=server -f key.yaml\n", Output: "… must be one of …"})
	return w
}

const badKey = `{apiVersion: private.tls.m.graft.dev/v1alpha1, kind: Key, metadata: {name: example},
  spec: {forProvider: {algorithm: ROT13}}}`

// reader follows one page.
type reader struct {
	*manual.Terminal
	*world
	t    *testing.T
	page manual.Page
	// placeholders holds pairs: what the page says, and what a reader would put there.
	placeholders []string
	// modules are the files of modules that the page has shown so far.
	modules []manual.Block
}

func newReader(t *testing.T, w *world, page manual.Page) *reader {
	return &reader{Terminal: manual.NewTerminal(t, w.mirror), world: w, t: t, page: page}
}

func (r *reader) fill(placeholder, value string) {
	r.placeholders = append(r.placeholders, placeholder, value)
}

func (r *reader) filled(text string) string {
	return strings.NewReplacer(r.placeholders...).Replace(text)
}

// enter types a command with the placeholders filled.
func (r *reader) enter(c manual.Command) {
	r.t.Helper()
	r.t.Logf("$ %s", c.Text)
	r.Type(manual.Command{Text: r.filled(c.Text), Output: r.filled(c.Output)})
}

// connect gives the terminal the world's cluster.
func (r *reader) connect() { r.Export("KUBECONFIG", r.cluster.Kubeconfig) }

// connectToEmptyCluster gives the terminal a cluster of its own.
func (r *reader) connectToEmptyCluster() {
	r.world = &world{mirror: r.mirror, vault: r.vault, cluster: testenv.StartCluster(r.t)}
	r.connect()
}

// useGo gives the terminal the machine's settings and caches for the go command.
func (r *reader) useGo() {
	names := []string{"GOENV", "GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB", "GOFLAGS", "CGO_ENABLED"}
	values := session.Must(exec.Command("go", append([]string{"env"}, names...)...).Output())(r.t)
	for i, value := range strings.Split(string(values), "\n")[:len(names)] {
		r.Export(names[i], value)
	}
}

// link makes a part of the checkout appear under the same path.
func (r *reader) link(path string) { r.Run(fmt.Sprintf("ln -s %q %q", checkout(path), path)) }

// project writes a graft.yaml for the served types of a provider.
func (r *reader) project(file, source string) {
	r.Save(file, fmt.Sprintf("provider: {source: %s}\ninclude: [%s]\n", source, strings.Join(served[source], ", ")))
}

func (r *reader) apply(manifests ...string) {
	r.t.Helper()
	if out, err := r.cluster.Kubectl(r.t, "---\n"+strings.Join(manifests, "\n---\n"), "apply", "-f", "-"); err != nil {
		r.t.Fatal(out)
	}
}

// configure makes a provider's default configuration from its block in JSON.
func (r *reader) configure(provider string, block []byte) {
	r.apply(
		fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: graft-system},
  stringData: {json: %q}}`, provider, block),
		fmt.Sprintf(`{apiVersion: %s.m.graft.dev/v1beta1, kind: ClusterProviderConfig, metadata: {name: default},
  spec: {namespaces: ["*"], credentials: {source: Secret, secretRef: {namespace: graft-system, name: %[1]s, key: json}}}}`,
			provider))
}

// awaitReady waits for all objects of a namespace.
func (r *reader) awaitReady(namespace string) {
	r.t.Helper()
	r.Run(fmt.Sprintf("graft status -n %s --wait %s", namespace, testenv.Patience))
}

// secret returns the data of a Secret.
func (r *reader) secret(namespace, name string) string {
	r.t.Helper()
	return r.Run(fmt.Sprintf("kubectl get secret %s -n %s -o jsonpath={.data}", name, namespace))
}

// emptyAfterwards deletes a namespace's objects when the page ends.
func (r *reader) emptyAfterwards(namespace string) {
	r.t.Cleanup(func() {
		timeout := "--timeout=" + testenv.Patience.String()
		if out, err := r.cluster.Kubectl(r.t, "", "delete", "managed", "--all", "-n", namespace, timeout); err != nil {
			r.t.Error(out)
		}
	})
}

// block returns the text of the page's first block that contains the key.
func (r *reader) block(key string) string {
	r.t.Helper()
	for _, b := range r.page.Blocks {
		if strings.Contains(b.Text, key) {
			return b.Text
		}
	}
	r.t.Fatalf("no block contains %q", key)
	return ""
}
