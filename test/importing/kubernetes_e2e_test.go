//go:build e2e

// Suite: terraform

package importing

import (
	"fmt"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/estate"
)

// TestKubernetesProvider has what the other providers lack: dynamic values, deep blocks and sensitive maps.
func TestKubernetesProvider(t *testing.T) {
	cluster := testenv.SharedCluster(t)
	e := estate.New(t, cluster, "kubernetes", binaries(t, "kubernetes"))
	block := map[string]string{
		"host": cluster.Config.Host, "cluster_ca_certificate": string(cluster.Config.CAData),
		"client_certificate": string(cluster.Config.CertData), "client_key": string(cluster.Config.KeyData),
	}
	e.Write("provider.tf.json", toJSON(t, map[string]any{"provider": map[string]any{"kubernetes": block}}))
	e.Write("main.tf", []byte(readFile(t, "testdata/kubernetes.tf")))
	e.Run("apply", "-auto-approve")
	e.Serve("kubernetes", "kubernetes_manifest", "kubernetes_namespace_v1", "kubernetes_secret_v1", "kubernetes_deployment_v1")
	e.Configure("kubernetes", "default", toJSON(t, block))

	report := e.Import().Stderr
	manifests := fmt.Sprint(e.Manifests())
	lacks(t, report, "managementPolicies")
	lacks(t, manifests, "hidden-", "resourceVersion", "dnsPolicy")
	contains(t, manifests, "dataSecretRef", "name: moved-app", "image: example.test/app")
	e.Apply()
	exported, _ := e.Export()
	estate.RequireEmptyPlan(t, exported)
	if applies := e.Applies(); applies != 0 {
		t.Errorf("graft sent %v applies", applies)
	}
}
