package upjet

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
)

func TestGoingBack(t *testing.T) {
	t.Parallel()
	cluster, vault, crds := testenv.StartCluster(t), service.StartVault(t), writeCRDs(t)
	config := derive(t, crds, "vault")
	kubectl(t, cluster, "", "create", "-f", crds)
	running := cluster.StartGraft(t, "--config", config, "--take-over-crds")
	kubectl(t, cluster, "", "create", "secret", "generic", "vault", "--from-literal=json="+string(vault.ProviderConfig))
	cluster.Create(t, `{apiVersion: vault.m.example.org/v1beta1, kind: ClusterProviderConfig, metadata: {name: default}, spec: {
		namespaces: ["*"], config: {}, credentials: {source: Secret, secretRef: {namespace: default, name: vault, key: json}}}}`)
	policy := func(name, more string) *testenv.Object {
		return cluster.Create(t, fmt.Sprintf(`{apiVersion: sys.vault.m.example.org/v1alpha1, kind: Policy,
			metadata: {name: %s, namespace: default}, spec: {forProvider: {policy: '# none'}, %s}}`, name, more)).AwaitReady()
	}
	live := policy("live", "")
	policy("orphan", "managementPolicies: [Observe, Create, Update]").Delete().AwaitGone()
	finalizers := func() string {
		out, err := cluster.Kubectl(t, "", "get", "secrets", "-o", "jsonpath={.items[*].metadata.finalizers[*]}")
		check(t, err)
		return out
	}
	refused := func(why string, args ...string) {
		t.Helper()
		out, err := cluster.RunGraft(t, append([]string{"leave", "--config", config}, args...)...)
		if err == nil || !strings.Contains(out, why) {
			t.Fatalf("graft leave ended with %v, and not for %q:\n%s", err, why, out)
		}
		expect.Contains(t, finalizers(), "graft.dev/record", "vault.example.org/in-use")
	}

	running.Stop()
	refused("is still graft's")
	running = cluster.StartGraft(t, "--config", config)
	kubectl(t, cluster, "", "replace", "-f", crds)
	refused("stop it first")
	running.Stop()
	refused("name its own with --namespace", "--namespace", "kube-system")

	for _, deleted := range []string{"Records deleted: 1.", "Records deleted: 0."} {
		out, err := cluster.RunGraft(t, "leave", "--config", config)
		check(t, err)
		expect.Contains(t, out, deleted, "Released", "default/orphan")
	}
	expect.Equal(t, "the Secrets' finalizers", finalizers(), "")
	expect.Equal(t, "whether the object exists", live.Exists(), true)
	expect.Equal(t, "its finalizers", fmt.Sprint(live.GetFinalizers()), "[finalizer.managedresource.crossplane.io]")
	expect.Equal(t, "its external name", live.GetAnnotations()["crossplane.io/external-name"], "live")
	expect.Equal(t, "its token", live.GetAnnotations()["graft.dev/token"], "")
	// Nothing serves the kind now, and Upjet would not say that it has seen the edit either.
	live.Patch("spec: {forProvider: {policy: '# edited'}}")
	kubectl(t, cluster, "", "wait", "policies.sys.vault.m.example.org/live", "--for=condition=Ready", "--timeout=0")
	status, _ := vault.Do(t, "GET", "sys/policies/acl/live", "")
	expect.Equal(t, "Vault's answer", status, http.StatusOK)

	t.Run("a rehearsal names a kind that would be lost", func(t *testing.T) {
		few := derive(t, crds, "vault", "--include", "vault_mount")
		out, err := cluster.RunGraft(t, "rehearse", "--config", few, "--provider-configs", t.TempDir()+"/configs.yaml")
		expect.Contains(t, fmt.Sprint(out, err), "policies.sys.vault.m.example.org has 1", "exit status 1")
	})
	t.Run("a second switch takes the object over again", func(t *testing.T) {
		cluster.StartGraft(t, "--config", config, "--take-over-crds")
		live.Await("a token", func() bool { return live.GetAnnotations()["graft.dev/token"] != "" }).Reconcile().AwaitReady()
	})
}
