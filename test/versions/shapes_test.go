//go:build e2e

// Suite: versions

package versions

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
)

// The API server's watch cache keeps every version of each object, so it converts whoever writes. Without
// it, the counter shows the conversions that clients cause.
func TestEitherShapeReconciles(t *testing.T) {
	cluster, vault := testenv.StartCluster(t, "watch-cache=false"), service.StartVault(t)
	cluster.Create(t, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: vault, namespace: default}, stringData: {config: %q, data: '{\"a\": \"b\"}'}}", vault.ProviderConfig))
	shapes := map[string]string{"v1beta1": "[%s]", "v1beta2": "%s"}
	for reconciled, other := range map[string]string{"v1beta1": "v1beta2", "v1beta2": "v1beta1"} {
		t.Run(reconciled, func(t *testing.T) {
			graft := newProject(t, "vault", fmt.Sprintf(`domain: %s.test
include: [vault_kv_secret_v2]
resources:
  vault_kv_secret_v2:
    versions: [{name: v1beta1, singletonLists: list, deprecated: true, deprecationWarning: use v1beta2}, {name: v1beta2}]
    storageVersion: %[1]s
`, reconciled)).serve(cluster, reconciled, testenv.FreeAddress(t))
			cluster.Create(t, fmt.Sprintf("{apiVersion: vault.m.%s.test/v1beta1, kind: ClusterProviderConfig, metadata: {name: default}, "+
				"spec: {namespaces: [default], credentials: {source: Secret, secretRef: {namespace: default, name: vault, key: config}}}}", reconciled))
			secret := func(version, name, metadata string) string {
				return fmt.Sprintf("{apiVersion: kv.vault.m.%s.test/%s, kind: SecretV2, metadata: {name: %s, namespace: default}, spec: {forProvider: "+
					"{mount: secret, name: %[1]s-%[3]s, dataJsonSecretRef: {name: vault, key: data}, customMetadata: %s}}}", reconciled, version, name, metadata)
			}
			limit := func(version string, n int) string {
				return fmt.Sprintf(shapes[version], fmt.Sprintf("{maxVersions: %d}", n))
			}
			inVault := func(name string) string {
				_, answer := vault.Do(t, http.MethodGet, "secret/metadata/"+reconciled+"-"+name, "")
				return answer
			}

			direct := cluster.Create(t, secret(reconciled, "direct", limit(reconciled, 3))).AwaitReady()
			contains(t, inVault("direct"), `"max_versions":3`)
			direct.Patch("spec: {forProvider: {customMetadata: " + limit(reconciled, 4) + "}}").AwaitReady().Reconcile()
			contains(t, inVault("direct"), `"max_versions":4`)
			direct.Delete().AwaitGone()
			if n := graft.metric("graft_conversions_total", ""); n != 0 {
				t.Errorf("an object's life at the storage version took %v conversions", n)
			}

			apply(t, cluster, secret(other, "converted", limit(other, 5)), "--dry-run=server")
			converted := cluster.Create(t, secret(other, "converted", limit(other, 5))).AwaitReady()
			contains(t, inVault("converted"), `"max_versions":5`)
			path := map[string]string{"v1beta1": "customMetadata[0]", "v1beta2": "customMetadata"}[other]
			if got := converted.Field("status.atProvider." + path + ".maxVersions"); got != "5" || graft.metric("graft_conversions_total", "") == 0 {
				t.Errorf("in %s, the status is %s", other, converted.Field("status.atProvider"))
			}

			// This object is paused, so admission lets its second item through.
			const two = "[{maxVersions: 1}, {maxVersions: 2}]}, managementPolicies: [], initProvider: {customMetadata: []"
			contains(t, apply(t, cluster, secret("v1beta1", "odd", two), "--server-side"), "Warning: use v1beta2")
			list := func(version string) string {
				out, err := cluster.Kubectl(t, "", "get", "secretv2s."+version+".kv.vault.m."+reconciled+".test", "-o", "jsonpath={..spec..customMetadata}")
				if err != nil {
					t.Fatal(out)
				}
				return out
			}
			contains(t, list("v1beta2"), `{"maxVersions":5} {"maxVersions":1}`)
			contains(t, list("v1beta1"), `[{"maxVersions":1},{"maxVersions":2}]`, "[]")
		})
	}
}

func TestConversionNeedsAnAddress(t *testing.T) {
	newProject(t, "random", "versions: [{name: v1}, {name: v2}]\n").refused("pass --webhook-url", "run", "--kubeconfig", testenv.SharedCluster(t).Kubeconfig)
}
