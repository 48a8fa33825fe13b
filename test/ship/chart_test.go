//go:build e2e && linux

// Suite: deploy

package ship

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/terraform/install"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/registry"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// release is the chart's release "graft", with the generic image and a network mirror of its providers.
type release struct {
	*node
	dir    string
	mirror *registry.Registry
	// values are helm's arguments. Each upgrade gives them all.
	values []string
}

func newRelease(t *testing.T) *release {
	r := &release{node: startNode(t), dir: t.TempDir(), mirror: registry.Start(t)}
	image := startRegistry(t) + "/graft"
	_, digest, _ := strings.Cut(graft(t, r.dir, "package", "--generic", "--push", "--image", image+":v1.0.0"), "@")
	r.values = []string{"--set=image.repository=" + image, "--set=image.digest=" + digest,
		"--set-file=certificates=" + r.mirror.CertFile}
	r.createRestrictedNamespace()
	return r
}

// add puts a provider on the mirror, makes a project of it with those settings, and adds its files to the values.
func (r *release) add(name, settings string) {
	t, base := r.t, "/registry.opentofu.org/hashicorp/"+name+"/"
	r.mirror.Put(base+"index.json", []byte(`{"versions": {"1.0.0": {}}}`))
	r.mirror.Put(base+"1.0.0.json", fmt.Appendf(nil, `{"archives": {%q: {"url": "a.zip"}}}`, install.HostPlatform))
	r.mirror.Put(base+"a.zip", registry.ZipBinary(t, tool.Provider(t, name)))
	config := filepath.Join(r.dir, name, "graft.yaml")
	write(t, config, fmt.Sprintf("provider: {source: hashicorp/%s, mirror: %q}\n%s", name, r.mirror.URL, settings))
	r.graft("init", "--config", config)
	r.values = append(r.values, "--set-file=providers."+name+".config="+config,
		"--set-file=providers."+name+".lock="+filepath.Join(r.dir, name, "graft.lock"))
}

func (r *release) graft(args ...string) {
	cmd := testenv.Graft(r.t, args...)
	cmd.Env = append(cmd.Env, "SSL_CERT_FILE="+r.mirror.CertFile, "HOME="+r.dir, "XDG_CONFIG_HOME=", "TF_CLI_CONFIG_FILE=",
		"GRAFT_CACHE_DIR="+filepath.Join(r.dir, "cache"))
	succeed(r.t, r.dir, cmd)
}

// upgrade installs or upgrades the release, and returns a pod of it that has not started.
func (r *release) upgrade(more ...string) *pod {
	r.t.Helper()
	r.values = append(r.values, more...)
	args := []string{"upgrade", "--install", "graft", chartDir(), "--kubeconfig", r.Kubeconfig, "--namespace", "graft-system"}
	succeed(r.t, r.dir, helm(r.t, append(args, r.values...)...))
	return r.podOf("graft-system", "graft")
}

func TestChart(t *testing.T) {
	if !isolated(t) {
		return
	}
	r := newRelease(t)
	r.add("random", randomSettings)
	first := r.upgrade().start()
	r.exercise()
	r.wantLeastRights("graft")
	r.wantNoEscalation()

	// Adding a provider is an upgrade, which must leave the running pod its rights.
	r.add("tls", "include: [tls_private_key, tls_cert_request]")
	second := r.upgrade()
	pet := r.Create(t, petManifest).AwaitReady()
	second.start()
	first.stop()
	r.configure("tls", "{}")
	r.Create(t, `{apiVersion: private.tls.m.graft.dev/v1alpha1, kind: Key, metadata: {name: key, namespace: default},
		spec: {forProvider: {algorithm: ED25519}}}`)
	request := r.Create(t, `{apiVersion: cert.tls.m.graft.dev/v1alpha1, kind: Request, metadata: {name: request, namespace: default},
		spec: {forProvider: {}, valuesFrom: [
			{field: privateKeyPem, expression: tls_private_key.key.private_key_pem},
			{field: dnsNames, expression: '["${random_pet.pet.id}.example.org"]'}]}}`).AwaitReady()
	contains(t, request.Field("status.atProvider.dnsNames"), pet.Field("status.atProvider.id")+".example.org")
	r.awaitRefusal(`{apiVersion: private.tls.m.graft.dev/v1alpha1, kind: Key, metadata: {name: bad, namespace: default},
		spec: {forProvider: {algorithm: ROT13}}}`, "must be one of")
	second.stop()
}

// wantNoEscalation has graft's account try to give itself more through the role that it fills.
func (r *release) wantNoEscalation() {
	const role, crds = "graft-random-controller", "apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions]"
	for _, change := range []string{
		`rules: [{apiGroups: [""], resources: [pods], verbs: [create]}]`,
		`rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get]}]`,
		`rules: [{apiGroups: [random.m.graft.dev, notrandom.m.graft.dev], resources: ["*"], verbs: [get]}]`,
		`rules: [{nonResourceURLs: ["*"], verbs: [get]}]`,
		`rules: [{` + crds + `, verbs: [update]}]`,
		`rules: [{` + crds + `, verbs: [update], resourceNames: [others.example.org]}]`,
		`aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}`,
		`metadata: {labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}`,
	} {
		changed := r.kubectl("", "patch", "clusterrole", role, "--dry-run=client", "--type=merge", "-o=json", "-p", change)
		out, err := r.Kubectl(r.t, changed, "replace", "--as=system:serviceaccount:graft-system:graft", "--dry-run=server", "-f", "-")
		if err == nil || !strings.Contains(out, "graft may") && !strings.Contains(out, "aggregationRule") {
			r.t.Errorf("%s: %s", change, out)
		}
	}
}
