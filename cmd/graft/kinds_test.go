package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/graft-k8s/graft/internal/api/served"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/fixture"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

// serveOtherGroup adds an aggregated API whose kind is in the category "managed" like graft's, and has no OpenAPI
// document.
func serveOtherGroup(t *testing.T, server *testenv.Cluster) {
	other := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/apis/other.example.org/v1" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "other.example.org/v1", "resources": [
			{"name": "items", "singularName": "item", "kind": "Item", "namespaced": true, "verbs": ["list"],
				"categories": ["managed"]}]}`)
	}))
	t.Cleanup(other.Close)
	server.Create(t, `{apiVersion: v1, kind: Service, metadata: {name: other, namespace: default},
		spec: {type: ExternalName, externalName: 127.0.0.1}}`)
	server.Create(t, fmt.Sprintf(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService,
		metadata: {name: v1.other.example.org},
		spec: {group: other.example.org, version: v1, groupPriorityMinimum: 1, versionPriority: 1,
			insecureSkipTLSVerify: true,
		service: {namespace: default, name: other, port: %d}}}`, other.Listener.Addr().(*net.TCPAddr).Port))
	testenv.Eventually(t, func() error {
		k, err := session.Must(served.Discover(server.Config))(t).Get(schema.GroupKind{Group: "other.example.org",
			Kind: "Item"})
		if k == nil {
			return fmt.Errorf("the other group is not served yet: %w", err)
		}
		return nil
	})
}

// asTenant returns a kubeconfig for someone who may not read CRDs, so that only OpenAPI tells which kinds are graft's.
func asTenant(t *testing.T, server *testenv.Cluster) string {
	const rbac = "apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: tenant, namespace: default}"
	server.Create(t, "{"+rbac+", kind: Role, rules: [{apiGroups: ['', "+fixture.Group+"], resources: ['*'], "+
		"verbs: [get, list]}]}")
	server.Create(t, "{"+rbac+", kind: RoleBinding, roleRef: {kind: Role, name: tenant}, subjects: [{kind: User, "+
		"name: tenant}]}")
	kubeconfig, path := session.Must(clientcmd.LoadFromFile(server.Kubeconfig))(t), filepath.Join(t.TempDir(),
		"kubeconfig")
	for _, auth := range kubeconfig.AuthInfos {
		auth.Impersonate = "tenant"
	}
	if err := clientcmd.WriteToFile(*kubeconfig, path); err != nil {
		t.Fatal(err)
	}
	// The API server learns of bindings and schemas from watches.
	testenv.Eventually(t, func() error {
		_, mayErr := server.Kubectl(t, "", "auth", "can-i", "list", "secrets", "--as", "tenant")
		_, schemaErr := server.Kubectl(t, "", "get", "--raw", "/openapi/v3/apis/"+fixture.Group+"/v1alpha1")
		return errors.Join(mayErr, schemaErr)
	})
	return path
}

func TestCommandsPassOverAGroupWithoutOpenAPI(t *testing.T) {
	server := testenv.StartCluster(t)
	fixture.NewProvider(t, "").Install(t, server)
	server.Create(t, "{apiVersion: "+fixture.Group+"/v1alpha1, kind: Item, metadata: {name: a, "+
		"namespace: default}, spec: {forProvider: {}}}")
	serveOtherGroup(t, server)
	tenant := asTenant(t, server)

	run := func(t *testing.T, kubeconfig, line string) string {
		var out strings.Builder
		root := rootCommand()
		root.SetOut(&out)
		root.SetErr(&out)
		root.SetArgs(append(strings.Fields(line), "--kubeconfig", kubeconfig))
		err := root.ExecuteContext(t.Context())
		return fmt.Sprint(out.String(), "error: ", err)
	}
	for line, want := range map[string][]string{
		"status":                           {"ledger_item/a", "1 object: 1 waiting.", "error: exit status 2"},
		"status item":                      {"ledger_item/a", "error: exit status 2"},
		"approve --all":                    {"error: <nil>"},
		"approve ledger_item/a":            {"graft has not planned its present spec yet"},
		"resolve --all --create":           {"error: <nil>"},
		"resolve ledger_item/a --create":   {"it is not stopped"},
		"status other_item":                {`serves no type "other_item"`, "reading the schemas of other.example.org/v1"},
		"records list --namespace default": {"error: <nil>"},
	} {
		t.Run(line, func(t *testing.T) { expect.Contains(t, run(t, tenant, line), want...) })
	}
	expect.Contains(t, run(t, server.Kubeconfig, "migrate"), "1 of 1 CRDs needed no migration", "error: <nil>")
}
