package released

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

var storeRelease = flag.String("store", "", "the released `commit` whose testdata TestStore writes anew")

// TestStore checks that testdata names no folder of the machine that wrote it. To write a release's testdata:
//
//	go test ./test/released -run 'TestStore$' -store COMMIT
func TestStore(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		if r.commit == *storeRelease {
			r.store(t)
		}
		all := fmt.Sprint(files(t, r.file("project")))
		for _, name := range []string{"ledger", "tls"} {
			all += string(load[json.RawMessage](t, r, name))
		}
		for _, folder := range []string{os.TempDir() + "/", tool.Root() + "/bin", "/.tools/"} {
			if strings.Contains(all, folder) {
				t.Errorf("testdata names %s", folder)
			}
		}
	})
}

func (r release) store(t *testing.T) {
	cluster, graft := testenv.StartCluster(t), tool.BuildCommit(t, r.commit, "./cmd/graft")
	if r == first {
		storeFirstLedger(t, cluster, graft)
	} else {
		storeSecondLedger(t, cluster, graft)
		r.storeNames(t, graft)
	}
	r.storeProject(t, cluster, graft)
	r.save(t, "names", crdNames(t, graft))
}

func (r release) save(t *testing.T, name string, content any) {
	check(t, os.WriteFile(r.file(name+".json.gz"), pack(t, session.Must(json.Marshal(content))(t)), 0o644))
}

func startReleased(t *testing.T, binary, kubeconfig string, args []string) *testenv.Process {
	p := launch(t, binary, kubeconfig, args)
	p.AwaitOutput(testenv.Reconciling)
	return p
}

// launch starts `graft run` with a binary, or with today's if that is "".
func launch(t *testing.T, binary, kubeconfig string, args []string) *testenv.Process {
	cmd := testenv.Graft(t, append([]string{"run", "--kubeconfig", kubeconfig}, args...)...)
	cmd.Path = cmp.Or(binary, cmd.Path)
	return testenv.Start(t, cmd)
}

// take returns what the cluster holds of some providers, whose namespaces are named after the first of them.
func (r release) take(t *testing.T, cluster *testenv.Cluster, providers ...string) (s snapshot) {
	add := func(apiVersion, kind, namespace string) {
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}}
		check(t, cluster.Client.List(t.Context(), list, client.InNamespace(namespace)))
		for _, u := range list.Items {
			u.SetResourceVersion("")
			u.SetManagedFields(nil)
			if u.Object["type"] != "graft.dev/webhook-authority" {
				s.Objects = append(s.Objects, &u)
			}
		}
	}
	var crds apiextensionsv1.CustomResourceDefinitionList
	check(t, json.Unmarshal([]byte(session.Must(cluster.Kubectl(t, "", "get", "crds", "-o", "json"))(t)), &crds))
	for _, crd := range crds.Items {
		if slices.ContainsFunc(providers, func(p string) bool { return strings.HasSuffix(crd.Spec.Group, p+".m."+r.domain) }) {
			stored := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })
			add(crd.Spec.Group+"/"+crd.Spec.Versions[stored].Name, crd.Spec.Names.Kind, "")
			crd.ObjectMeta = metav1.ObjectMeta{Name: crd.Name, Labels: crd.Labels, Annotations: crd.Annotations}
			crd.Spec.Conversion, crd.Status = nil, apiextensionsv1.CustomResourceDefinitionStatus{}
			s.CRDs = append(s.CRDs, crd)
		}
	}
	add("v1", "Secret", r.namespace(providers[0]))
	add("v1", "Secret", r.home(providers[0]))
	return s
}

func (r release) storeProject(t *testing.T, cluster *testenv.Cluster, binary string) {
	dir := t.TempDir()
	file := filepath.Join(dir, "graft.yaml")
	check(t, os.WriteFile(file, fmt.Appendf(nil, "provider:\n  path: %s\ndomain: %s\n", tool.Provider(t, "tls-3.1.0"), r.domain), 0o644))
	mustRun(t, binary, dir, "upgrade", "--to", tool.Provider(t, "tls"))
	// The lock is made for the same settings with the provider in a mirror.
	_, settings, _ := strings.Cut(strings.TrimPrefix(files(t, dir)["graft.yaml"], "provider:\n"), "\n")
	const provider = "provider:\n  source: registry.example.com/acme/tls\n  version: 4.1.0\n  mirror: mirror\n"
	check(t, os.WriteFile(file, []byte(provider+settings), 0o644))
	mirror(t, dir, "the-locked-package")
	check(t, os.Symlink(tool.Provider(t, "tls"), filepath.Join(dir, lockedPackage, "real")))
	// The first release has no sandbox to keep the package's script from its interpreter.
	sandbox := map[release][]string{second: {"--sandbox-read", "/"}}[r]
	for _, platform := range platforms {
		mustRun(t, binary, dir, append([]string{"init", "--platform", platform}, sandbox...)...)
	}
	check(t, os.RemoveAll(filepath.Join(dir, "mirror")))
	check(t, os.RemoveAll(r.file("project")))
	check(t, os.CopyFS(r.file("project"), os.DirFS(dir)))

	startReleased(t, binary, cluster.Kubeconfig, r.projectArgs(t, dir))
	cluster.Create(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+r.namespace("tls")+"}}")
	spec := map[release]string{second: "namespaces: ['*']"}[r]
	cluster.Create(t, r.localize("{apiVersion: tls.m.graft.dev/v1beta1, kind: ClusterProviderConfig, "+
		"metadata: {name: default}, spec: {"+spec+"}}"))
	for _, manifest := range []string{
		`{apiVersion: private.tls.m.graft.dev/v1alpha1, kind: Key, metadata: {name: key, namespace: tls},
		  spec: {replacementPolicy: DestroyFirst, forProvider: {algorithm: ECDSA}, writeConnectionSecretToRef: {name: key}}}`,
		certificate,
	} {
		manifest = r.localize(manifest)
		testenv.Eventually(t, func() error {
			if out, err := cluster.Kubectl(t, manifest, "create", "-f", "-"); err != nil {
				return fmt.Errorf("%w: %s", err, out)
			}
			return nil
		})
		cluster.Get(t, manifest).AwaitReady()
	}
	r.save(t, "tls", r.take(t, cluster, "tls"))
}
