//go:build e2e

// Suite: modules

package stack

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// databases is examples/module as it stands, on real servers.
type databases struct {
	*world
	postgres *service.Postgres
	vault    *service.Vault
	graft    *testenv.Process
	// dir is a copy of the example, and flags choose its projects.
	dir   string
	flags []string
	// shown is all that commands have printed, and passwords all that roles have had.
	shown, passwords []string
}

const deployer = "--as=system:serviceaccount:team-a:deployer"

// newDatabases does what the example's README asks of the platform team.
func newDatabases(t *testing.T) *databases {
	d := &databases{
		world:    &world{t: t, cluster: testenv.StartCluster(t), domain: "graft.dev", ns: "team-a", home: "graft-system"},
		postgres: service.StartPostgres(t), vault: service.StartVault(t), dir: t.TempDir(),
	}
	expect.Equal(t, "copying", os.CopyFS(d.dir, os.DirFS(filepath.Join(tool.Root(), "examples", "module"))), nil)
	d.flags = []string{"--config", filepath.Join(d.dir, "database", "graft.yaml")}
	d.offline(append([]string{"init"}, d.flags...)...)
	for _, name := range []string{"postgresql", "vault", "random"} {
		d.flags = append(d.flags, "--config", filepath.Join(d.dir, "providers", name, "graft.yaml"),
			"--provider", tool.Provider(t, name))
	}
	d.graft = d.start(append(d.flags, "--webhook-url", "https://"+testenv.FreeAddress(t))...)
	d.kubectl("", "create", "namespace", d.ns)
	for name, config := range map[string][]byte{"vault": d.vault.ProviderConfig, "postgresql": d.postgres.ProviderConfig} {
		d.kubectl("", "-n", d.home, "create", "secret", "generic", name, "--from-literal", "config="+string(config))
	}
	d.kubectl("", "apply", "-f", filepath.Join(d.dir, "manifests", "platform.yaml"))
	testenv.Eventually(t, func() error {
		if out := d.try(database("probe", "connectionLimit: 0", ""), "create", "--dry-run=server"); !strings.Contains(out, "between") {
			return fmt.Errorf("admission said: %s", out)
		}
		return nil
	})
	return d
}

func database(name, forProvider, more string) string {
	return fmt.Sprintf("{apiVersion: modules.m.graft.dev/v1alpha1, kind: Database, metadata: {name: %s, namespace: team-a}, "+
		"spec: {forProvider: {%s}, %s}}", name, forProvider, more)
}

// offline runs a command of graft's that needs no cluster.
func (w *world) offline(args ...string) string {
	w.t.Helper()
	out, err := testenv.Graft(w.t, args...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("graft %q: %v\n%s", args, err, out)
	}
	return string(out)
}

// try gives a manifest to kubectl as the team's account, and returns what that prints.
func (d *databases) try(manifest string, args ...string) string {
	out, _ := d.cluster.Kubectl(d.t, manifest, append(args, deployer, "-f", "-")...)
	d.shown = append(d.shown, out)
	return out
}

func (d *databases) run(args ...string) string {
	out, _ := d.cluster.RunGraft(d.t, args...)
	d.shown = append(d.shown, out)
	return out
}

// logIn logs in to PostgreSQL with what Vault has for an object, and returns the password.
func (d *databases) logIn(name string) string {
	d.t.Helper()
	var answer struct {
		Data struct {
			Data struct{ Username, Password string }
		}
	}
	_, body := d.vault.Do(d.t, http.MethodGet, "secret/data/team-a/"+name, "")
	expect.Equal(d.t, "reading Vault's answer", json.Unmarshal([]byte(body), &answer), nil)
	login := answer.Data.Data
	expect.Equal(d.t, "logging in", d.postgres.LogIn(login.Username, login.Password), nil)
	d.passwords = append(d.passwords, login.Password)
	return login.Password
}

func (d *databases) checkSecrecy() {
	d.t.Helper()
	shown := strings.Join(append(d.shown, d.graft.Output(), d.kubectl("", "get", "managed,events,configmaps", "-A", "-o", "yaml")), "\n")
	for _, secret := range append([]string{d.postgres.Password, d.vault.Token}, d.passwords...) {
		for line := range strings.Lines(shown) {
			if strings.Contains(line, secret) || strings.Contains(line, base64.RawStdEncoding.EncodeToString([]byte(secret))) {
				d.t.Fatalf("a secret shows in: %s", line)
			}
		}
	}
}

func TestModuleExample(t *testing.T) {
	d := newDatabases(t)
	file := filepath.Join(d.dir, "manifests", "orders.yaml")
	manifest := string(session.Must(os.ReadFile(file))(t))
	plan := func(args ...string) string {
		return d.run(append(append([]string{"plan", "--namespace", d.home}, args...), d.flags...)...)
	}
	expect.Contains(t, plan("-f", file), "Database team-a/orders: create", "postgresql_database.this", "Plan: 1 to create.")

	expect.Contains(t, d.try(manifest, "apply"), "created")
	orders := d.cluster.Get(t, manifest).AwaitReady()
	name, first := orders.Field("status.atProvider.database"), d.logIn("orders")
	limit := func() string {
		return d.postgres.Query(t, "select datconnlimit from pg_database where datname = '"+name+"'")
	}
	expect.Equal(t, "the limit", limit(), "20")
	expect.Equal(t, "the connection Secret", d.cluster.Secret(t, d.ns, "orders-database").Data("attribute.password"), first)
	expect.Contains(t, d.run("status", "module.database/orders", "-n", d.ns), "postgresql_role.owner", "vault_kv_secret_v2.login")
	expect.Contains(t, plan(), "Plan: 1 unchanged.")

	d.postgres.Query(t, `alter database "`+name+`" connection limit 3`)
	expect.Contains(t, plan(), "connection", "3 → 20")
	orders.Reconcile().Await("the repair", func() bool { return limit() == "20" })

	orders.Patch(`{"spec": {"forProvider": {"rotation": "second"}}}`).AwaitReady()
	if d.logIn("orders") == first {
		t.Error("the password has not changed")
	}

	d.checkTenantLimits()
	d.checkAdoption()
	d.checkSecrecy()

	d.kubectl("", "delete", "databases", "--all", "-n", d.ns, deployer, "--timeout", testenv.Patience.String())
	expect.Equal(t, "what PostgreSQL has left", d.postgres.Query(t,
		"select rolname from pg_roles where rolname like '%-%' union select datname from pg_database where datname like '%-%'"), "")
	status, _ := d.vault.Do(t, http.MethodGet, "secret/data/team-a/orders", "")
	expect.Equal(t, "Vault's answer", status, http.StatusNotFound)
	d.awaitNoRecords()
	d.checkSecrecy()
}

func (w *world) awaitNoRecords() {
	w.t.Helper()
	testenv.Eventually(w.t, func() error {
		if left := w.kubectl("", "get", "secrets", "-n", w.home, "-l", "graft.dev/record", "-o", "name"); left != "" {
			return fmt.Errorf("records are left: %s", left)
		}
		return nil
	})
}

// checkTenantLimits has the team's account ask for what is not the team's.
func (d *databases) checkTenantLimits() {
	annotated := func(annotation string) string {
		return strings.Replace(database("orders", "", ""), "namespace:", "annotations: {"+annotation+"}, namespace:", 1)
	}
	for manifest, want := range map[string]string{
		database("a", "connectionLimit: 101", ""): "spec.forProvider.connectionLimit: Invalid value: It must be between 1 and 100.",
		database(strings.Repeat("a", 60), "", ""): "metadata.name: Invalid value: the operator sets the variable name",

		database("a", "name: postgres", ""):                 `unknown field "spec.forProvider.name"`,
		database("a", "", "initProvider: {name: postgres}"): `unknown field "spec.initProvider.name"`,
		database("a", "", "source: ./mine"):                 `unknown field "spec.source"`,

		database("a", "", `valuesFrom: [{field: vaultPath, expression: '"team-b/a"'}]`): "spec.valuesFrom[0].field",
		database("a", "", "ignoreChanges: [vaultPath]"):                                 "spec.ignoreChanges[0]",
		database("a", "", "nullVariables: [name]"):                                      "spec.nullVariables[0]",

		database("a", "", `valuesFrom: [{field: rotation, expression: module.database.orders.vault_mount}]`): "vault_mount",

		database("a", "", "providerConfigRefs: {vault: {kind: ProviderConfig, name: mine}}"):       "must all be of one kind",
		database("a", "", "providerConfigRefs: {valt: {kind: ClusterProviderConfig, name: mine}}"): `did you mean "vault"`,

		annotated("crossplane.io/external-name: postgres"): "a module's object cannot name a resource",
		annotated(`graft.dev/identity: "{}"`):              "a module's object cannot name a resource",
		annotated("graft.dev/resolve: accept"):             "only an approver can give this answer",

		"{apiVersion: vault.m.graft.dev/v1beta1, kind: ProviderConfig, metadata: {name: a, namespace: team-a}, spec: {}}": "forbidden",
		manifest("postgresql.postgresql/Role", "a", "forProvider: {name: a}"):                                             "no matches for kind",
	} {
		out := d.try(manifest, "apply", "--dry-run=server")
		if expect.Contains(d.t, out, want); strings.Contains(out, "(server dry run)") {
			d.t.Errorf("admitted: %s", manifest)
		}
	}
	out, _ := d.cluster.Kubectl(d.t, strings.Replace(database("a", "", ""), "team-a", "default", 1), "create", "-f", "-")
	expect.Contains(d.t, out, "spec.providerConfigRefs.postgresql", "`database: [\"default\"]` under its spec.modules")
}

// checkAdoption has an object meet a Vault secret that is somebody's.
func (d *databases) checkAdoption() {
	t, address := d.t, "vault_kv_secret_v2.login"
	d.vault.Do(t, http.MethodPost, "secret/data/team-a/taken", `{"data": {"password": "theirs"}}`)
	taken := d.create(strings.Replace(database("taken", "", ""), "team-a", "team", 1))
	expect.Contains(t, taken.AwaitReason("ResourceExists"), address)
	expect.Contains(t, d.run("status", "-n", d.ns), address+"  Stopped  ResourceExists")

	adopt := []string{"resolve", "module.database/taken", "-n", d.ns, "--adopt"}
	expect.Contains(t, d.run(adopt...), "say with --address which instance the answer is for: "+address)
	adopt = append(adopt, "--address", address, "--external-name", "secret/data/team-a/taken")
	out, _ := testenv.Graft(t, append(adopt, "--kubeconfig", d.kubeconfigOf("team-a", "deployer"))...).CombinedOutput()
	expect.Contains(t, string(out), "needs an approver's permission")
	_, body := d.vault.Do(t, http.MethodGet, "secret/data/team-a/taken", "")
	expect.Contains(t, body, "theirs")

	expect.Contains(t, d.run(adopt...), "taken in team-a: adopt")
	taken.AwaitReady()
	d.logIn("taken")
	expect.Equal(t, "the answer that is left", taken.Field("status.answer.resolution"), "")
}

// kubeconfigOf returns a file under which commands act as a ServiceAccount.
func (w *world) kubeconfigOf(namespace, account string) string {
	text := string(session.Must(os.ReadFile(w.cluster.Kubeconfig))(w.t))
	text = strings.Replace(text, "  user:\n", "  user:\n    as: system:serviceaccount:"+namespace+":"+account+"\n", 1)
	return write(w.t, filepath.Join(w.t.TempDir(), "kubeconfig"), text)
}
