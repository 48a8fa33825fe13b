package runtime

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
)

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTenants(t *testing.T) {
	t.Parallel()
	listed, unlisted, identity := writeFile(t, "listed"), writeFile(t, canary+"-file"), writeFile(t, "identity")
	l := prepareLedger(t, "", "--sandbox-read", listed, "--provider-env", "LISTED")
	l.env = []string{"UNLISTED=" + canary, "LISTED=yes", "AWS_WEB_IDENTITY_TOKEN_FILE=" + identity}
	l.start()
	l.configureLedger()
	other := l.ns + "-other"
	l.namespace(other)
	l.cluster.Create(t, l.manifest("Item", "name: foreign, namespace: "+other, "forProvider: {value: theirs}")).AwaitReady()
	l.secret(other, "foreign", "value", canary+"-foreign")
	tenantConfig := func(name, spec string) string {
		l.cluster.Create(l.t, fmt.Sprintf("{apiVersion: ledger.m.%s/v1beta1, kind: ProviderConfig, metadata: {name: %s, namespace: %s}, spec: {%s}}", l.domain, name, l.ns, spec))
		return "providerConfigRef: {kind: ProviderConfig, name: " + name + "}"
	}
	reaching := l.item("reaching", "", "valuesFrom: [{field: value, terraformName: ledger_item, name: foreign, namespace: "+other+", attribute: value}]")
	ownConfig := l.create("Process", "own", "forProvider: {}, "+tenantConfig("own", ""))

	l.each("references and Secrets stay in the namespace", func(t *testing.T) {
		expect.Contains(t, reaching.AwaitReason("InputUnavailable"), "--allow-cross-namespace-references")
		expect.Contains(t, l.item("same-name", "passwordSecretRef: {name: foreign, key: value}", "").AwaitReason("InputUnavailable"), l.ns+"/foreign does not exist")
	})

	l.each("a record is no input, even in graft's own namespace", func(t *testing.T) {
		spec := fmt.Sprintf("forProvider: {passwordSecretRef: {name: %s, key: record.json.gz}}", l.records()[0].Name)
		expect.Contains(t, l.cluster.Create(t, l.manifest("Item", "name: inside, namespace: "+l.home, spec)).AwaitReason("InputUnavailable"), "is a record")
	})

	l.each("a Secret of another's is not overwritten", func(t *testing.T) {
		secret := l.secret(l.ns, "taken", "value", "theirs")
		before := secret.GetResourceVersion()
		o := l.item("writer", "", "writeConnectionSecretToRef: {name: taken}")
		expect.Contains(t, o.AwaitReason("ReconcileError"), "not this object's")
		secret.Exists()
		expect.Equal(t, "the Secret's version", secret.GetResourceVersion(), before)
		secret.Delete()
		o.AwaitReady()
		expect.Contains(t, l.item("second-writer", "", "writeConnectionSecretToRef: {name: taken}").AwaitReason("ReconcileError"), "not this object's")
	})

	l.each("the provider reads only the files that are listed", func(t *testing.T) {
		expect.Equal(t, "a listed file", l.create("Process", "listed", fmt.Sprintf("forProvider: {path: %q}", listed)).AwaitReady().Field("status.atProvider.content"), "listed")
		for i, path := range []string{unlisted, identity, l.proxy.Kubeconfig} {
			expect.Contains(t, l.create("Process", fmt.Sprint("unlisted-", i), fmt.Sprintf("forProvider: {path: %q}", path)).AwaitReason("ReconcileError"), "permission denied")
		}
	})

	l.each("only a cluster-wide configuration passes the pod's identity on", func(t *testing.T) {
		plain := l.create("Process", "plain", "forProvider: {}").AwaitReady().Field("status.atProvider.env")
		expect.Contains(t, plain, "LISTED")
		if strings.Contains(plain, "UNLISTED") || strings.Contains(plain, "AWS_WEB") {
			t.Fatalf("the provider has graft's environment: %s", plain)
		}
		l.clusterConfig("injected", "credentials: {source: InjectedIdentity}")
		o := l.create("Process", "injected", fmt.Sprintf("forProvider: {path: %q}, providerConfigRef: {kind: ClusterProviderConfig, name: injected}", identity)).AwaitReady()
		expect.Contains(t, o.Field("status.atProvider"), "AWS_WEB_IDENTITY_TOKEN_FILE", `"content":"identity"`)
	})

	expect.Contains(t, ownConfig.AwaitReason("ProviderConfigUnavailable"), "--allow-namespaced-configs")
	l.restart("--allow-namespaced-configs", "--allow-cross-namespace-references")

	l.each("the operator can allow other namespaces and tenants' configurations", func(t *testing.T) {
		expect.Equal(t, "the value", reaching.AwaitReady().Field("status.atProvider.value"), "theirs")
		if env := ownConfig.AwaitReady().Field("status.atProvider.env"); strings.Contains(env, "LISTED") || strings.Contains(env, "AWS_WEB") {
			t.Fatalf("a tenant's provider has graft's environment: %s", env)
		}
	})

	l.each("a tenant's broken configuration holds no other's Secret", func(t *testing.T) {
		credentials := "credentials: {source: Secret, secretRef: {name: %s, key: json, %s}}"
		broken, spare := l.secret(l.ns, "broken", "json", "{}"), l.secret(l.home, "spare", "json", "{}")
		l.clusterConfig("spare", fmt.Sprintf(credentials, "spare", "namespace: "+l.home))
		user := l.create("Process", "spare", "forProvider: {}, providerConfigRef: {kind: ClusterProviderConfig, name: spare}").AwaitReady()
		o := l.create("Process", "broken", "forProvider: {}, "+tenantConfig("broken", fmt.Sprintf(credentials, "broken", ""))).AwaitReady()
		broken.Patch("stringData: {json: nonsense}")
		o.AwaitReason("ProviderConfigUnavailable")
		user.Delete()
		spare.Delete().AwaitGone()
	})

	l.each("a tenant's configuration cannot name the pod's identity or another namespace", func(t *testing.T) {
		for _, credentials := range []string{"source: InjectedIdentity", "source: Secret, secretRef: {namespace: " + l.home + ", name: credentials, key: json}"} {
			manifest := fmt.Sprintf("{apiVersion: ledger.m.%s/v1beta1, kind: ProviderConfig, metadata: {name: grasping, namespace: %s}, spec: {credentials: {%s}}}", l.domain, l.ns, credentials)
			if _, err := l.cluster.Kubectl(t, manifest, "apply", "-f", "-"); err == nil {
				o := l.item("grasping", "", "providerConfigRef: {kind: ProviderConfig, name: grasping}")
				expect.Contains(t, o.AwaitReason("ProviderConfigUnavailable"), "must be in the same namespace")
			}
		}
	})
}

func TestShards(t *testing.T) {
	t.Parallel()
	l := prepareItems(t)
	red, wide := l.launch("--shard", "red", "--selector", "team=red"), l.launch("--shard", "wide", "--selector", "team in (red, blue)")
	red.AwaitOutput(testenv.Reconciling)
	wide.AwaitOutput(testenv.Reconciling)
	l.configureLedger()
	pids := map[string]int{"red": red.Process.Pid, "wide": wide.Process.Pid}
	// checkOwner makes an update, and checks that the annotated shard did all that was done since the last check.
	checked := map[string]int{}
	checkOwner := func(o *testenv.Object) string {
		t.Helper()
		owner := o.Patch(fmt.Sprintf("spec: {forProvider: {value: v%d}}", o.GetGeneration())).AwaitReady().GetAnnotations()["graft.dev/shard"]
		entries := l.ledger.Entries()
		for _, e := range entries[checked[o.GetName()]:] {
			if e.Name == o.GetName() {
				expect.Equal(t, "the process behind "+string(e.Op)+" of "+e.Name, e.Parent, pids[owner])
			}
		}
		checked[o.GetName()] = len(entries)
		l.only(o.GetName())
		return owner
	}

	var contested []*testenv.Object
	for i := range 12 {
		contested = append(contested, l.cluster.Create(t, l.manifest("Item", fmt.Sprintf("name: o%d, labels: {team: red}", i), fmt.Sprintf("forProvider: {name: o%d}", i))))
	}
	nobodys := l.item("nobodys", "", "")
	for _, o := range contested {
		checkOwner(o.AwaitReady())
	}
	for _, o := range contested {
		expect.Equal(t, "the owner after relabelling", checkOwner(o.Patch("metadata: {labels: {team: blue}}")), "wide")
	}
	expect.Equal(t, "an object that no shard selects has no conditions", nobodys.Exists() && nobodys.Field("status.conditions") == "", true)

	wide.Stop()
	expect.Equal(t, "the owner after its shard has ended", checkOwner(contested[0].Patch("metadata: {labels: {team: red}}")), "red")
}

func TestGatedKinds(t *testing.T) {
	t.Parallel()
	l := prepareLedger(t, "", "--install-crds=false")
	ungated := l.launch()
	expect.Equal(t, "the exit code without CRDs", ungated.Wait(), 1)
	expect.Contains(t, ungated.Output(), "ledger.ledger.m."+l.domain+"/v1alpha1, Kind=", "--gated")

	metrics := testenv.FreeAddress(t)
	l.start("--gated", "--metrics-bind-address", metrics)
	out := t.TempDir()
	if text, err := testenv.Graft(t, "generate", "--config", l.args[2], "--out", out).CombinedOutput(); err != nil {
		t.Fatal(err, string(text))
	}
	kubectl := func(args ...string) {
		t.Helper()
		if text, err := l.cluster.Kubectl(t, "", args...); err != nil {
			t.Fatal(err, text)
		}
	}
	kubectl("create", "-f", filepath.Join(out, "crds"))
	l.configureLedger()
	l.item("first", "", "").AwaitReady()

	kubectl("delete", "crd", "items.ledger.ledger.m."+l.domain)
	l.did("first", 1, 0, 0)
	testenv.Eventually(t, func() error {
		if strings.Contains(get(t, metrics, "/metrics"), `resource_exists{gvk="ledger.ledger.m.`+l.domain+`/v1alpha1, Kind=Item"}`) {
			return fmt.Errorf("the kind Item of %s is still watched", l.domain)
		}
		return nil
	})
	kubectl("create", "-f", filepath.Join(out, "crds", "ledger.ledger.m."+l.domain+"_items.yaml"))
	l.item("second", "", "").AwaitReady()
	expect.Equal(t, "the resource taken back", externalName(l.item("first", "", "").AwaitReady()), l.only("first").ID)
}
