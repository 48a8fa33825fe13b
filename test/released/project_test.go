package released

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// copyProject returns a copy of the stored project.
func (r release) copyProject(t *testing.T) string {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(r.file("project"))))
	return dir
}

func (r release) projectArgs(t *testing.T, dir string) []string {
	return []string{
		"--config", filepath.Join(dir, "graft.yaml"), "--provider", tool.Provider(t, "tls"), "--namespace", r.home("tls"),
		"--webhook-url", "https://" + testenv.FreeAddress(t),
	}
}

// The objects were written as v1alpha1, which has a field that the stored version keeps in the conversion annotation.
func TestUpgradedProjectAndItsObjects(t *testing.T) { forEachRelease(t, testUpgradedProject) }

func testUpgradedProject(t *testing.T, r release) {
	stored, cluster := load[snapshot](t, r, "tls"), testenv.SharedCluster(t)
	stored.restore(t, cluster, r.namespace("tls"), r.home("tls"))
	cluster.StartGraft(t, r.projectArgs(t, r.copyProject(t))...)
	for _, u := range stored.Objects {
		if u.GetNamespace() == r.namespace("tls") && u.GetKind() != "Secret" {
			o := stored.object(t, cluster, u.GetName()).Reconcile().AwaitReady()
			if diff := cmp.Diff(u.Object["spec"], o.Object["spec"]); diff != "" {
				t.Errorf("the spec of %s has changed:\n%s", u.GetName(), diff)
			}
		}
	}
	stored.checkKept(t, cluster)
	secret := cluster.Secret(t, r.namespace("tls"), "certificate")
	secret.Await("to lose the key's secret", func() bool { return secret.Field("data["+borrowedKey+"]") == "" })
	old := cluster.Get(t, r.localize(certificate))
	testenv.Eventually(t, func() error {
		_, err := cluster.Kubectl(t, r.localize(certificate), "get", "-f", "-")
		return err
	})
	if !old.Exists() || old.Field("spec.forProvider.keyAlgorithm") != "ECDSA" {
		t.Errorf("v1alpha1 has lost what the annotation kept: %s", old.Field("spec"))
	}
}

const certificate = `{apiVersion: self.tls.m.graft.dev/v1alpha1, kind: SignedCert, metadata: {name: certificate, namespace: tls},
  spec: {replacementPolicy: DestroyFirst, writeConnectionSecretToRef: {name: certificate},
    forProvider: {keyAlgorithm: ECDSA, privateKeyPemSecretRef: {name: key, key: attribute.private_key_pem},
      validityPeriodHours: 876000, allowedUses: [server_auth], subject: [{commonName: example.test}]}}}`

// localize moves a manifest of the provider tls to the release's domain and namespace.
func (r release) localize(manifest string) string {
	return strings.NewReplacer(".m.graft.dev/", ".m."+r.domain+"/", "namespace: tls", "namespace: "+r.namespace("tls"),
		"\t", " ").Replace(manifest)
}

func files(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all[path] = string(session.Must(os.ReadFile(filepath.Join(dir, path)))(t))
		}
		return err
	}))
	return all
}

func TestFrozenShapesStay(t *testing.T) { forEachRelease(t, testFrozenShapes) }

func testFrozenShapes(t *testing.T, r release) {
	dir := r.copyProject(t)
	mustRun(t, "", dir, "freeze", "--config", "graft.yaml", "--provider", tool.Provider(t, "tls"))
	if diff := cmp.Diff(files(t, r.file("project")), files(t, dir)); diff != "" {
		t.Errorf("freezing again changed the project:\n%s", diff)
	}
}

// mirror puts a package in the project's mirror. The hash of a real provider depends on who built it,
// so the package is a script, which runs the provider that TestStore puts beside it.
func mirror(t *testing.T, dir, says string) {
	for _, platform := range platforms {
		folder := filepath.Join(dir, lockedPackage, platform)
		check(t, os.MkdirAll(folder, 0o755))
		script := fmt.Appendf(nil, "#!/bin/sh\necho %s >&2\nexec \"${0%%/*}/../real\"\n", says)
		check(t, os.WriteFile(filepath.Join(folder, "terraform-provider-tls"), script, 0o755))
	}
}

const lockedPackage = "mirror/registry.example.com/acme/tls/4.1.0"

var platforms = []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"}

func TestLockVouchesForItsPackage(t *testing.T) { forEachRelease(t, testLock) }

func testLock(t *testing.T, r release) {
	for says, runs := range map[string]bool{"the-locked-package": true, "another-package": false} {
		dir := r.copyProject(t)
		mirror(t, dir, says)
		out, _ := run(t, "", dir, "generate", "--out", t.TempDir())
		if tried := strings.Contains(out, "is it a Terraform or OpenTofu provider?"); tried != runs || !runs && !strings.Contains(out, "graft.lock") {
			t.Errorf("%s should run: %t; graft says: %s", says, runs, out)
		}
		if files(t, dir)["graft.lock"] != files(t, r.file("project"))["graft.lock"] {
			t.Errorf("%s changed the lock", says)
		}
	}
}

// crdNames returns spec.names by CRD, for all that a binary generates for Vault in both scopes.
func crdNames(t *testing.T, binary string) map[string]apiextensionsv1.CustomResourceDefinitionNames {
	dir := t.TempDir()
	settings := fmt.Appendf(nil, "provider: {path: %q}\nscope: Both\ndataSources: ['*']\n", tool.Provider(t, "vault"))
	check(t, os.WriteFile(filepath.Join(dir, "graft.yaml"), settings, 0o600))
	mustRun(t, binary, dir, "generate", "--out", "out")
	names := map[string]apiextensionsv1.CustomResourceDefinitionNames{}
	for _, text := range files(t, filepath.Join(dir, "out", "crds")) {
		var crd apiextensionsv1.CustomResourceDefinition
		head, _, _ := strings.Cut(text, "\n  versions:")
		check(t, yaml.Unmarshal([]byte(head), &crd))
		names[crd.Name] = crd.Spec.Names
	}
	return names
}

// Crossplane cannot change the names of a CRD that a package has installed.
func TestCRDNamesStay(t *testing.T) {
	type names = map[string]apiextensionsv1.CustomResourceDefinitionNames
	generated := crdNames(t, "")
	forEachRelease(t, func(t *testing.T, r release) {
		stored, now := load[names](t, r, "names"), names{}
		for name := range stored {
			now[name] = generated[name]
		}
		if diff := cmp.Diff(stored, now); diff != "" || len(stored) < 400 {
			t.Errorf("of %d CRDs, these names differ:\n%s", len(stored), diff)
		}
	})
}
