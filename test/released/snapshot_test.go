// Package released tests that what users stored with each release opens whole, and that all that its manual names
// still exists. Each folder of testdata was written by that release's binary: see TestStore.
package released

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// release is a released commit. Each has a domain and namespaces of its own, so that they can share a cluster.
type release struct{ commit, domain, prefix string }

var (
	first    = release{commit: "1a5a7db", domain: "graft.dev"}
	second   = release{commit: "cffefca", domain: "second.test", prefix: "second-"}
	releases = []release{first, second}
)

func (r release) file(name string) string {
	return filepath.Join(tool.Root(), "test", "released", "testdata", r.commit, name)
}

// namespace holds the objects of a provider, and home their records.
func (r release) namespace(provider string) string { return r.prefix + provider }
func (r release) home(provider string) string      { return r.prefix + provider + "-graft" }

func forEachRelease(t *testing.T, test func(*testing.T, release)) {
	for _, r := range releases {
		t.Run(r.commit, func(t *testing.T) { test(t, r) })
	}
}

// snapshot is all that one graft had stored, in the order in which it is restored.
type snapshot struct {
	CRDs    []apiextensionsv1.CustomResourceDefinition
	Objects []*unstructured.Unstructured
	// Namespaces has the UID of each namespace, where records depend on it.
	Namespaces map[string]types.UID `json:",omitempty"`
	// Items are the ledger's resources.
	Items []ledger.Item `json:",omitempty"`
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load[T any](t *testing.T, r release, name string) (content T) {
	t.Helper()
	file := session.Must(os.Open(r.file(name + ".json.gz")))(t)
	defer file.Close()
	check(t, json.NewDecoder(session.Must(gzip.NewReader(file))(t)).Decode(&content))
	return content
}

// restore puts a snapshot into the cluster as an upgrade finds it: with status, and with deletions under way.
func (s snapshot) restore(t *testing.T, cluster *testenv.Cluster, namespaces ...string) {
	t.Helper()
	uids := map[types.UID]types.UID{}
	for _, name := range namespaces {
		namespace := cluster.Create(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}")
		if stored, ok := s.Namespaces[name]; ok {
			uids[stored] = namespace.GetUID()
		}
	}
	for _, crd := range s.CRDs {
		crd.APIVersion, crd.Kind = apiextensionsv1.SchemeGroupVersion.String(), "CustomResourceDefinition"
		cluster.Create(t, string(session.Must(json.Marshal(crd))(t)))
	}
	for _, stored := range s.Objects {
		u := stored.DeepCopy()
		u.SetUID("")
		u.SetDeletionTimestamp(nil)
		u.SetDeletionGracePeriodSeconds(nil)
		owners := u.GetOwnerReferences()
		for i := range owners {
			owners[i].UID = uids[owners[i].UID]
		}
		u.SetOwnerReferences(owners)
		if isRecord(u) && s.Namespaces != nil {
			replaceUIDs(t, u, uids)
		}
		o := cluster.Create(t, string(session.Must(u.MarshalJSON())(t)))
		uids[stored.GetUID()] = o.GetUID()
		if status, ok := stored.Object["status"]; ok {
			o.Object["status"] = status
			check(t, cluster.Client.Status().Update(t.Context(), o.Unstructured))
		}
		if stored.GetDeletionTimestamp() != nil {
			o.Delete()
		}
	}
}

const recordKey = "record.json.gz"

func recordText(t *testing.T, secret *unstructured.Unstructured) string {
	encoded, _, _ := unstructured.NestedString(secret.Object, "data", recordKey)
	packed := base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))
	return string(session.Must(io.ReadAll(session.Must(gzip.NewReader(packed))(t)))(t))
}

func pack(t *testing.T, content []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	session.Must(w.Write(content))(t)
	check(t, w.Close())
	return packed.Bytes()
}

// replaceUIDs makes a record name the restored objects. An upgrade changes no UID, but a restore changes all.
func replaceUIDs(t *testing.T, secret *unstructured.Unstructured, uids map[types.UID]types.UID) {
	text := recordText(t, secret)
	for stored, restored := range uids {
		text = strings.ReplaceAll(text, string(stored), string(restored))
	}
	encoded := base64.StdEncoding.EncodeToString(pack(t, []byte(text)))
	check(t, unstructured.SetNestedField(secret.Object, encoded, "data", recordKey))
}

// object returns a handle on the stored object of a name, which is no Secret. A resource's object comes before a
// configuration.
func (s snapshot) object(t *testing.T, cluster *testenv.Cluster, name string) *testenv.Object {
	t.Helper()
	for _, u := range slices.Backward(s.Objects) {
		if u.GetName() == name && u.GetKind() != "Secret" {
			return cluster.Get(t, string(session.Must(u.MarshalJSON())(t)))
		}
	}
	t.Fatalf("no object %s is stored", name)
	return nil
}

// borrowedKey is where the first release put another object's secret into the certificate's connection Secret.
const borrowedKey = "attribute.private_key_pem"

// checkKept checks that the CRDs have their names and the connection Secrets their values.
func (s snapshot) checkKept(t *testing.T, cluster *testenv.Cluster) {
	t.Helper()
	for _, crd := range s.CRDs {
		now := cluster.Get(t, "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: "+crd.Name+"}}")
		var names apiextensionsv1.CustomResourceDefinitionNames
		if now.Exists() {
			check(t, json.Unmarshal([]byte(now.Field("spec.names")), &names))
		}
		if names.String() != crd.Spec.Names.String() {
			t.Errorf("the names of %s were %s and are %s", crd.Name, &crd.Spec.Names, &names)
		}
		checkFieldsKept(t, crd, now)
	}
	for _, u := range s.Objects {
		if u.GetKind() != "Secret" || isRecord(u) {
			continue
		}
		now := cluster.Secret(t, u.GetNamespace(), u.GetName())
		data, _, _ := unstructured.NestedStringMap(u.Object, "data")
		for key, value := range data {
			if u.GetNamespace() == first.namespace("tls") && u.GetName() == "certificate" && key == borrowedKey {
				continue
			}
			if !now.Exists() || now.Field("data["+key+"]") != value {
				t.Errorf("%s of Secret %s has changed", key, u.GetName())
			}
		}
	}
}

func isRecord(o client.Object) bool { return strings.HasPrefix(o.GetName(), "graft-record-") }

// run runs a graft binary in a folder, with an empty cache of providers and no settings of the machine's.
func run(t *testing.T, binary, dir string, args ...string) (string, error) {
	t.Helper()
	cmd := testenv.Graft(t, args...)
	if binary != "" {
		cmd.Path = binary
	}
	cmd.Dir, cmd.Env = dir, append(cmd.Env, "GRAFT_CACHE_DIR="+t.TempDir(), "TF_CLI_CONFIG_FILE="+os.DevNull)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func mustRun(t *testing.T, binary, dir string, args ...string) string {
	t.Helper()
	out, err := run(t, binary, dir, args...)
	if err != nil {
		t.Fatalf("graft %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}
