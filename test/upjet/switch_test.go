// Package upjet tests the switch from an Upjet provider, on a real API server and a real Vault.
package upjet

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/command/fromupjet/upjettest"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func kubectl(t *testing.T, cluster *testenv.Cluster, stdin string, args ...string) {
	t.Helper()
	if out, err := cluster.Kubectl(t, stdin, args...); err != nil {
		t.Fatalf("kubectl %q: %v\n%s", args, err, out)
	}
}

// writeCRDs returns a folder with a few kinds as an Upjet provider for Vault might publish them.
func writeCRDs(t *testing.T) string {
	dir := t.TempDir()
	for _, crd := range []*apiextensionsv1.CustomResourceDefinition{
		upjettest.CRD("sys.vault.m.example.org", "Mount", "mounts", upjettest.Version{Name: "v1alpha1", Observed: "accessor: string, onlyInUpjet: string", ForProvider: `
			path: string, type: string, description: string, options: map, namespace: string, local: boolean, sealWrap: boolean,
			defaultLeaseTtlSeconds: number, maxLeaseTtlSeconds: number, externalEntropyAccess: boolean, listingVisibility: string, pluginVersion: string`}),
		upjettest.CRD("sys.vault.m.example.org", "Policy", "policies", upjettest.Version{Name: "v1alpha1", ForProvider: "policy: string, namespace: string"}),
		upjettest.CRD("auth.vault.m.example.org", "Backend", "backends", upjettest.Version{Name: "v1alpha1", Observed: "accessor: string", ForProvider: `
			type: string, path: string, description: string, local: boolean, tune: [{defaultLeaseTtl: string, maxLeaseTtl: string, listingVisibility: string, tokenType: string}]`}),
		upjettest.CRD("token.vault.m.example.org", "AuthBackendRole", "authbackendroles", upjettest.Version{Name: "v1alpha1", ForProvider: `
			orphan: boolean, renewable: boolean, pathSuffix: string, allowedPolicies: [string], disallowedPolicies: [string], namespace: string,
			tokenTtl: number, tokenMaxTtl: number, tokenPeriod: number, tokenNumUses: number, tokenType: string, tokenPolicies: [string]`}),
		upjettest.CRD("transit.vault.m.example.org", "SecretCacheConfig", "secretcacheconfigs", upjettest.Version{Name: "v1alpha1", ForProvider: "backend: string, size: number"}),
		upjettest.CRD("kv.vault.m.example.org", "SecretV2", "secretv2s", upjettest.Version{Name: "v1alpha1", Observed: "path: string, metadata: map", ForProvider: `
			name: string, dataJsonSecretRef: secret, cas: number, deleteAllVersions: boolean, disableRead: boolean, customMetadata: [{maxVersions: number}],
			mount: string, mountRef: Reference to a Mount in sys to populate mount., mountSelector: Selector for a Mount in sys to populate mount.`}),
	} {
		crd.Spec.Names.Categories = []string{"managed"}
		text, err := yaml.Marshal(crd)
		check(t, err)
		check(t, os.WriteFile(filepath.Join(dir, crd.Name+".yaml"), text, 0o600))
	}
	return dir
}

// derive returns the graft.yaml for a checkout or a folder of CRDs.
func derive(t *testing.T, folder, provider string, flags ...string) string {
	config := filepath.Join(t.TempDir(), "graft.yaml")
	args := append([]string{"init", "--from-upjet", folder, "--provider", tool.Provider(t, provider), "--config", config}, flags...)
	if out, err := testenv.Graft(t, args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return config
}

// watchWrites returns an address for Vault, and a function that lists the requests to it that were not reads.
func watchWrites(t *testing.T, vault *service.Vault) (address string, writes func() []string) {
	target, err := url.Parse(vault.Address)
	check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	var mu sync.Mutex
	var seen []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The provider logs in by making a child token.
		if r.Method != http.MethodGet && r.URL.Path != "/v1/auth/token/create" {
			mu.Lock()
			seen = append(seen, r.Method+" "+r.URL.Path)
			mu.Unlock()
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(seen)
	}
}

// leftByUpjet makes an object as Upjet leaves one that it has created. Its conditions are left out, so that Ready is graft's word.
func leftByUpjet(t *testing.T, cluster *testenv.Cluster, group, kind, externalName, forProvider, atProvider string) *testenv.Object {
	o := cluster.Create(t, fmt.Sprintf(`
apiVersion: %s.vault.m.example.org/v1alpha1
kind: %s
metadata:
  name: old
  namespace: default
  finalizers: [finalizer.managedresource.crossplane.io]
  annotations:
    crossplane.io/external-name: %s
    crossplane.io/external-create-pending: "2025-03-01T10:00:00Z"
    crossplane.io/external-create-succeeded: "2025-03-01T10:00:00Z"
spec: {managementPolicies: ["*"], providerConfigRef: {kind: ClusterProviderConfig, name: default}, forProvider: {%s}}`, group, kind, externalName, forProvider))
	if atProvider != "" {
		kubectl(t, cluster, "", "patch", kind+"."+group+".vault.m.example.org", "old", "--subresource=status", "--type=merge",
			"-p", "status: {atProvider: {"+atProvider+"}}")
	}
	return o
}

func TestSwitchFromUpjet(t *testing.T) {
	cluster, vault, crds := testenv.StartCluster(t), service.StartVault(t), writeCRDs(t)
	call := func(method, path, body string, want int) {
		t.Helper()
		if status, answer := vault.Do(t, method, path, body); status != want {
			t.Fatalf("%s %s: %d %s, want %d", method, path, status, answer, want)
		}
	}
	call("POST", "sys/mounts/team", `{"type": "kv", "description": "set by hand", "options": {"version": "2"}}`, http.StatusNoContent)
	call("POST", "sys/auth/people", `{"type": "userpass"}`, http.StatusNoContent)
	call("POST", "sys/mounts/transit", `{"type": "transit"}`, http.StatusNoContent)
	call("PUT", "sys/policies/acl/readers", `{"policy": "# nothing"}`, http.StatusNoContent)
	testenv.Eventually(t, func() error {
		if status, answer := vault.Do(t, "POST", "team/data/db", `{"data": {"password": "hunter2"}}`); status != http.StatusOK {
			return fmt.Errorf("the mount is not ready: %s", answer)
		}
		return nil
	})
	kubectl(t, cluster, "", "create", "-f", crds)
	kubectl(t, cluster, "", "wait", "crd", "--all", "--for=condition=Established")
	kubectl(t, cluster, "", "create", "secret", "generic", "db", `--from-literal=json={"password": "hunter2"}`)
	// Vault reports this mount's type as kv.
	const mountFields = "path: team, type: kv-v2"
	mount := leftByUpjet(t, cluster, "sys", "Mount", "team", mountFields, "id: team, onlyInUpjet: x, "+mountFields)
	policy := leftByUpjet(t, cluster, "sys", "Policy", "readers", "policy: '# nothing'", "id: readers")
	// The provider reports an empty listing_visibility, and refuses one in a configuration.
	const backendFields = "type: userpass, path: people, tune: [{listingVisibility: ''}]"
	backend := leftByUpjet(t, cluster, "auth", "Backend", "people", backendFields, "id: people, "+backendFields)
	secret := leftByUpjet(t, cluster, "kv", "SecretV2", "team/data/db",
		"name: db, cas: 1, mount: team, mountRef: {name: old}, mountSelector: {}, dataJsonSecretRef: {name: db, key: json}, customMetadata: [{}]",
		"id: team/data/db, cas: 1, mount: team, name: db, customMetadata: [{maxVersions: 0}]")
	// This type cannot be imported, and the object has lost its status.
	cache := leftByUpjet(t, cluster, "transit", "SecretCacheConfig", "transit/cache-config", "backend: transit, size: 0", "")

	address, writes := watchWrites(t, vault)
	config := derive(t, crds, "vault")
	converted := rehearse(t, cluster, config, address, vault.Token)
	cluster.StartGraft(t, "--config", config, "--take-over-crds")
	// This is what is left of Upjet's configuration where Crossplane has changed its CRD.
	cluster.Create(t, `{apiVersion: vault.m.example.org/v1beta1, kind: ClusterProviderConfig, metadata: {name: default},
		spec: {namespaces: ["*"], credentials: {source: Secret, secretRef: {namespace: default, name: vault, key: json}}}}`)
	policy.Await("to refuse that", func() bool { return strings.Contains(policy.Condition("Synced").Message, "graft rehearse") })
	kubectl(t, cluster, "", "apply", "-f", converted)
	for _, o := range []*testenv.Object{mount, policy, backend, secret, cache} {
		o.AwaitReady().Reconcile()
	}
	if got := writes(); len(got) > 0 {
		events, _ := cluster.Kubectl(t, "", "get", "events")
		t.Fatalf("taking over wrote to Vault: %q\n%s", got, events)
	}

	// From here on the objects are graft's: a new one follows a reference, an edit is applied, and a deletion destroys.
	cluster.Create(t, `
apiVersion: kv.vault.m.example.org/v1alpha1
kind: SecretV2
metadata: {name: new, namespace: default}
spec: {forProvider: {name: new, mountRef: {name: old}, dataJsonSecretRef: {name: db, key: json}, customMetadata: [{maxVersions: 3}]}}`).AwaitReady()
	call("GET", "team/data/new", "", http.StatusOK)
	// The object's name fills role_name, but is not an ID that the provider will import.
	cluster.Create(t, "{apiVersion: token.vault.m.example.org/v1alpha1, kind: AuthBackendRole, metadata: {name: ci, namespace: default}, spec: {forProvider: {}}}").AwaitReady()
	call("GET", "auth/token/roles/ci", "", http.StatusOK)
	mount.Patch(`{"spec": {"forProvider": {"maxLeaseTtlSeconds": 7200}}}`).AwaitReady()
	if _, tuning := vault.Do(t, "GET", "sys/mounts/team/tune", ""); !strings.Contains(tuning, `"max_lease_ttl":7200`) || !strings.Contains(tuning, "set by hand") {
		t.Errorf("the mount is %s", tuning)
	}
	if message := backend.Patch(`{"spec": {"forProvider": {"description": "new"}}}`).AwaitReason("InvalidSpec"); !strings.Contains(message, "listingVisibility") {
		t.Errorf("an invalid spec that asks for a change gave: %s", message)
	}
	policy.Delete().AwaitGone()
	call("GET", "sys/policies/acl/readers", "", http.StatusNotFound)

	named := func(group, kind, name, externalName, forProvider string) *testenv.Object {
		return cluster.Create(t, fmt.Sprintf(`{apiVersion: %s.vault.m.example.org/v1alpha1, kind: %s, spec: {forProvider: {%s}},
			metadata: {name: %s, namespace: default, annotations: {crossplane.io/external-name: %s}}}`,
			group, kind, forProvider, name, externalName))
	}
	t.Run("an external name that names nothing leads to a create", func(t *testing.T) {
		for path, o := range map[string]*testenv.Object{
			"sys/mounts/h-mount":        named("sys", "Mount", "h", "h-mount", "path: h-mount, type: transit"),
			"sys/policies/acl/h-policy": named("sys", "Policy", "h", "h-policy", "policy: '# h'"),
			"sys/auth/h-auth":           named("auth", "Backend", "h", "wish", "path: h-auth, type: approle"),
		} {
			o.AwaitEvent("CreatedExternalResource")
			call("GET", path, "", http.StatusOK)
			name := o.AwaitReady().Reconcile().GetAnnotations()["crossplane.io/external-name"]
			expect.Equal(t, "the external name", name, filepath.Base(path))
		}
	})
	t.Run("but not over a namesake, or for an object that has had a resource", func(t *testing.T) {
		named("sys", "Mount", "over", "wish", "path: transit, type: transit").AwaitReason("ResourceExists")
		leftByUpjet(t, cluster, "token", "AuthBackendRole", "auth/token/roles/lost", "", "").AwaitReason("RecordMissing")
	})
	t.Run("a reference that Upjet has resolved orders the deletion", func(t *testing.T) {
		expect.Contains(t, mount.Delete().AwaitReason("DependantsRemain"), "SecretV2 default/old")
		// The written value is now somebody's choice.
		secret.Patch("spec: {forProvider: {mountRef: {name: missing}}}").AwaitReady()
	})
}
