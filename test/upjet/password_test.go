//go:build e2e

// Suite: terraform

package upjet

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/command/fromupjet/upjettest"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

func TestGeneratedPasswords(t *testing.T) {
	cluster, postgres, crds := testenv.StartCluster(t), service.StartPostgres(t), t.TempDir()
	crd := upjettest.CRD("db.postgresql.m.example.org", "Role", "roles", upjettest.Version{Name: "v1beta1", ForProvider: `
		login: boolean, superuser: boolean, createDatabase: boolean, createRole: boolean, inherit: boolean, replication: boolean,
		connectionLimit: number, encryptedPassword: boolean, validUntil: string, roles: [string], searchPath: [string],
		skipDropRole: boolean, skipReassignOwned: boolean, statementTimeout: number, assumeRole: string, passwordSecretRef: secret,
		autoGeneratePassword: boolean If true a password is generated for the Secret that passwordSecretRef names.`})
	check(t, os.WriteFile(filepath.Join(crds, "role.yaml"), session.Must(yaml.Marshal(crd))(t), 0o600))
	config := derive(t, crds, "postgresql")
	cluster.StartGraft(t, "--config", config)
	kubectl(t, cluster, "", "create", "secret", "generic", "admin", "--from-literal=json="+string(postgres.ProviderConfig))
	cluster.Create(t, `{apiVersion: postgresql.m.example.org/v1beta1, kind: ClusterProviderConfig, metadata: {name: default},
spec: {namespaces: [default], config: {}, credentials: {source: Secret, secretRef: {namespace: default, name: admin, key: json}}}}`)

	role := func(name, metadata, spec string) string {
		return fmt.Sprintf(`{apiVersion: db.postgresql.m.example.org/v1beta1, kind: Role, metadata: {name: %s, namespace: default, %s},
spec: {forProvider: {login: true, autoGeneratePassword: true, passwordSecretRef: {name: %[1]s, key: password}}, %[3]s}}`, name, metadata, spec)
	}
	// logsIn waits until the role takes the password that its Secret holds, and returns that.
	logsIn := func(name string) string {
		t.Helper()
		password := cluster.Secret(t, "default", name).Data("password")
		testenv.Eventually(t, func() error { return postgres.LogIn(name, password) })
		return password
	}

	t.Log("a plan writes nothing")
	manifest := filepath.Join(t.TempDir(), "role.yaml")
	check(t, os.WriteFile(manifest, []byte(role("fresh", "", "")), 0o600))
	if out, _ := cluster.RunGraft(t, "plan", "--config", config, "-f", manifest); !strings.Contains(out, "1 to create") ||
		strings.Contains(out, "Pw0") || cluster.Secret(t, "default", "fresh").Exists() {
		t.Errorf("the plan is:\n%s", out)
	}

	t.Log("a missing Secret is made once, and again when it is deleted")
	fresh := cluster.Create(t, role("fresh", "", "")).AwaitReady()
	first := logsIn("fresh")
	if fresh.Reconcile(); logsIn("fresh") != first || strings.Contains(fresh.Field("status"), first) {
		t.Errorf("the password has changed, or shows in %s", fresh.Field("status"))
	}
	cluster.Secret(t, "default", "fresh").Delete()
	if logsIn("fresh") == first {
		t.Error("the password has not changed")
	}

	t.Log("what a Secret holds stays")
	kubectl(t, cluster, "", "create", "secret", "generic", "given", "--from-literal=password=mine")
	kubectl(t, cluster, "", "create", "secret", "generic", "shared", "--from-literal=user=app")
	cluster.Create(t, role("given", "", "")).AwaitReady()
	cluster.Create(t, role("shared", "", "")).AwaitReady()
	if logsIn("shared"); logsIn("given") != "mine" || cluster.Secret(t, "default", "shared").Data("user") != "app" {
		t.Error("a key was overwritten")
	}

	t.Log("a password that is generated for a resource of Upjet's is applied, and none is for an observer")
	postgres.Query(t, "CREATE ROLE old LOGIN PASSWORD 'lost'; CREATE ROLE seen LOGIN")
	const created = `annotations: {crossplane.io/external-name: old, crossplane.io/external-create-succeeded: "2025-03-01T10:00:00Z"}`
	cluster.Create(t, role("old", created, "")).AwaitReady().Reconcile()
	logsIn("old")
	cluster.Create(t, role("seen", "", "managementPolicies: [Observe]")).AwaitReady().Reconcile()
	if cluster.Secret(t, "default", "seen").Exists() {
		t.Error("an object that only observes got a password")
	}
}
