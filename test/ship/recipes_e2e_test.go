//go:build e2e && linux

// Suite: deploy

package ship

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// applyOwnCluster applies the example, and does for its token what kube-controller-manager would.
func (r *release) applyOwnCluster() {
	example := read(r.t, tool.Root(), "examples", "own-cluster", "own-cluster.yaml")
	r.kubectl("", "create", "namespace", "apps")
	r.kubectl(strings.ReplaceAll(example, "https://kubernetes.default.svc", r.Config.Host), "apply", "-f", "-")
	token := r.kubectl("", "create", "token", "deployer", "--namespace", "graft-system")
	r.kubectl("", "patch", "secret", "deployer", "--namespace", "graft-system", "-p",
		fmt.Sprintf(`{"data": {"token": %q, "ca.crt": %q}}`,
			base64.StdEncoding.EncodeToString([]byte(token)), base64.StdEncoding.EncodeToString(r.Config.CAData)))
}

func TestRecipeForTheOwnCluster(t *testing.T) {
	if !isolated(t) {
		return
	}
	r := newRelease(t)
	r.add("kubernetes", "include: [kubernetes_config_map_v1]")
	r.add("helm", "")
	pod := r.upgrade().start()
	r.applyOwnCluster()

	const configMap = `{apiVersion: config.kubernetes.m.graft.dev/v1alpha1, kind: MapV1, metadata: {name: %s, namespace: apps},
		spec: {forProvider: {metadata: {name: settings, namespace: %[1]s}, data: {a: b}}}}`
	r.Create(t, fmt.Sprintf(configMap, "apps")).AwaitReady()
	contains(t, r.kubectl("", "get", "configmap", "settings", "--namespace", "apps", "-o", "jsonpath={.data}"), `"a":"b"`)
	// The provider has the rights of the example's account, not graft's, which may write ConfigMaps there.
	refusal := r.Create(t, fmt.Sprintf(configMap, "graft-system")).AwaitReason("ReconcileError")
	contains(t, refusal, "forbidden")

	write(t, filepath.Join(r.dir, "app", "Chart.yaml"), "{apiVersion: v2, name: app, version: 1.0.0}")
	write(t, filepath.Join(r.dir, "app", "templates", "a.yaml"), "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: from-helm}")
	succeed(t, r.dir, helm(t, "package", "app"))
	r.mirror.Put("/files/app-1.0.0.tgz", []byte(read(t, r.dir, "app-1.0.0.tgz")))
	installed := r.Create(t, fmt.Sprintf(`{apiVersion: helm.helm.m.graft.dev/v1alpha1, kind: Release, metadata: {name: app, namespace: apps},
		spec: {forProvider: {name: app, namespace: apps, chart: %q}}}`, r.mirror.URL+"/files/app-1.0.0.tgz")).AwaitReady()
	r.kubectl("", "get", "configmap", "from-helm", "--namespace", "apps")
	installed.Delete().AwaitGone()
	contains(t, r.kubectl("", "get", "configmaps", "--namespace", "apps", "-o", "name")+"|", "configmap/settings|")
	pod.Stop()
}

func TestRecipeForANodeWithoutLandlock(t *testing.T) {
	if !isolated(t) {
		return
	}
	r := newRelease(t)
	r.add("random", randomSettings)
	refusing := r.upgrade()
	refusing.withoutLandlock = true
	if refusing.launch().Wait() != 1 || !strings.Contains(refusing.Output(), "--no-sandbox") {
		t.Fatalf("without Landlock, graft said: %s", refusing.Output())
	}
	pod := r.upgrade("--set=args={--no-sandbox}")
	pod.withoutLandlock = true
	pod.start()
	r.exercise()
	pod.stop()
}
