package upjet

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
)

func installAnyShape(t *testing.T, cluster *testenv.Cluster, group, version, kind, plural string) {
	kubectl(t, cluster, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: %[4]s.%[1]s}, spec: {group: %[1]s, scope: Cluster, names: {kind: %[3]s, plural: %[4]s}, versions: [
  {name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		group, version, kind, plural), "create", "-f", "-")
	kubectl(t, cluster, "", "wait", "crd", plural+"."+group, "--for=condition=Established")
}

// rehearse gives the cluster Upjet's configuration and a Composition, checks the rehearsal, and returns its file.
func rehearse(t *testing.T, cluster *testenv.Cluster, config, address, token string) string {
	installAnyShape(t, cluster, "vault.m.example.org", "v1beta1", "ClusterProviderConfig", "clusterproviderconfigs")
	installAnyShape(t, cluster, "apiextensions.crossplane.io", "v1", "Composition", "compositions")
	kubectl(t, cluster, "", "create", "secret", "generic", "vault", `--from-literal=json={"token": "`+token+`"}`)
	kubectl(t, cluster, fmt.Sprintf(`
apiVersion: vault.m.example.org/v1beta1
kind: ClusterProviderConfig
metadata: {name: default}
spec:
  address: %q
  skip_child_token: true
  credentials: {source: Secret, secretRef: {namespace: default, name: vault, key: json}}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: tenant}
spec:
  pipeline:
  - step: fixed
    input:
      resources:
      - name: secret
        base: {apiVersion: kv.vault.m.example.org/v1alpha1, kind: SecretV2, spec: {forProvider: {mountRef: {name: old}}}}
        patches: [{type: ToCompositeFieldPath, fromFieldPath: spec.forProvider.mount, toFieldPath: status.mount}]
`, address), "apply", "-f", "-")

	file, proxy := filepath.Join(t.TempDir(), "provider-configs.yaml"), cluster.StartProxy(t)
	out, err := testenv.Graft(t, "rehearse", "--config", config, "--provider-configs", file,
		"--kubeconfig", proxy.Kubeconfig).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 2 {
		t.Fatalf("the rehearsal ended with %v:\n%s", err, out)
	}
	t.Logf("%s", out)
	expect.Contains(t, string(out), "5 to adopt", "resource secret: nothing sets spec.forProvider.mount")
	for _, request := range proxy.All() {
		expect.Equal(t, "the method for "+request.Path, request.Method, "GET")
	}
	kubectl(t, cluster, "", "delete", "crd", "clusterproviderconfigs.vault.m.example.org")
	return file
}
