//go:build e2e

// Suite: stack

package stack

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
)

func TestOrderOnRealServers(t *testing.T) {
	w, postgres, vault := newWorld(t), service.StartPostgres(t), service.StartVault(t)
	w.start(w.provider("random", "include: [random_password]"),
		w.provider("vault", "include: [vault_mount, vault_kv_secret_v2]"),
		w.provider("postgresql", "include: [postgresql_role, postgresql_database, postgresql_schema, postgresql_extension, "+
			"postgresql_grant, postgresql_function]"))
	w.apply(join(credentials("postgresql", postgres.ProviderConfig), credentials("vault", vault.ProviderConfig)))
	step := func(name string, test func(*world)) {
		t.Run(name, func(t *testing.T) {
			within := *w
			within.t = t
			test(&within)
		})
	}
	step("a reference to another provider resolves", func(w *world) { testOtherProvider(w, postgres) })
	step("a mount waits for its secret", func(w *world) { testMountWaits(w, vault) })
	step("a database that is deleted first goes last", func(w *world) { testDatabaseWaits(w, postgres) })
	step("a role outlasts what is made under it", func(w *world) { testChainedConfig(w, postgres) })
}

// awaitWaiting waits until a deleted object says that it waits for another.
func awaitWaiting(o *testenv.Object, dependant string) {
	o.Await("to wait for "+dependant, func() bool { return strings.Contains(o.Condition("Synced").Message, dependant) })
}

func testOtherProvider(w *world, postgres *service.Postgres) {
	w.applyAndAwait(
		manifest("postgresql.postgresql/Role", "app",
			"forProvider: {name: app, login: true}, valuesFrom: ["+from("password", "random_password", "db",
				"result")+"]"),
		manifest("random.random/Password", "db",
			"forProvider: {length: 24, special: false}, writeConnectionSecretToRef: {name: db}"))
	login := *postgres
	login.User, login.Password = "app", w.cluster.Secret(w.t, w.ns, "db").Data("attribute.result")
	expect.Equal(w.t, "who logs in with the password", login.Query(w.t, "select current_user"), "app")
}

func testMountWaits(w *world, vault *service.Vault) {
	objects := w.applyAndAwait(secret("data", "json", `{"user": "app"}`),
		manifest("vault.vault/Mount", "kv", `forProvider: {path: kv-team, type: kv, options: {version: "2"}}`),
		manifest("kv.vault/SecretV2", "db", "forProvider: {name: db, dataJsonSecretRef: {name: data, key: json}}, "+
			"valuesFrom: ["+from("mount", "vault_mount", "kv", "path")+"]"))
	mount := objects["Mount/kv"].Delete()
	awaitWaiting(mount, "SecretV2 "+w.ns+"/db")
	status, _ := vault.Do(w.t, http.MethodGet, "kv-team/data/db", "")
	expect.Equal(w.t, "Vault's answer for the secret", status, http.StatusOK)

	objects["SecretV2/db"].Delete()
	mount.AwaitGone()
	_, mounts := vault.Do(w.t, http.MethodGet, "sys/mounts", "")
	expect.Equal(w.t, "whether the mount is left", strings.Contains(mounts, "kv-team"), false)
}

func testDatabaseWaits(w *world, postgres *service.Postgres) {
	const group = "postgresql.postgresql/"
	database, schema := from("database", "postgresql_database", "db", "name"),
		from("schema", "postgresql_schema", "s", "name")
	rest := []string{
		manifest(group+"Role", "owner", "forProvider: {name: td_owner, login: true, createDatabase: true}"),
		manifest(group+"Schema", "s", "forProvider: {name: s}, valuesFrom: ["+database+"]"),
		manifest(group+"Extension", "e", "forProvider: {name: pgcrypto}, valuesFrom: ["+database+"]"),
		manifest(group+"Grant", "g", "forProvider: {objectType: schema, privileges: [USAGE], role: public}, "+
			"valuesFrom: ["+database+", "+schema+"]"),
		manifest(group+"Function", "f", `forProvider: {name: one, returns: integer, language: plpgsql, body: "BEGIN RETURN 1; END;"}, `+
			"valuesFrom: ["+database+", "+schema+"]"),
	}
	db := w.applyAndAwait(join(rest...), manifest(group+"Database", "db",
		"forProvider: {name: td}, valuesFrom: ["+from("owner", "postgresql_role", "owner", "name")+"]"))["Database/db"]
	const left = "select count(*) from pg_roles full join pg_database on false where rolname = 'td_owner' or datname = 'td'"
	awaitWaiting(db.Delete(), "Extension "+w.ns+"/e")
	expect.Equal(w.t, "the role and the database", postgres.Query(w.t, left), "2")

	w.deleteAll(rest...)
	db.AwaitGone()
	expect.Equal(w.t, "what is left", postgres.Query(w.t, left), "0")
}

func testChainedConfig(w *world, postgres *service.Postgres) {
	all := []string{
		secret("admin", "pw", "team-admin-password-1"),
		// PostgreSQL makes a role a member of those that it creates, and lets it drop no others.
		manifest("postgresql.postgresql/Role", "admin", "ignoreChanges: [roles], "+
			"forProvider: {name: teamadmin, login: true, createRole: true, passwordSecretRef: {name: admin, key: pw}}"),
		clusterConfig("postgresql", "as-team", fmt.Sprintf(
			"valuesFrom: [{field: username, terraformName: postgresql_role, namespace: team, name: admin, attribute: name}], "+
				"config: {host: %s, port: %d, sslmode: disable, superuser: false, "+
				"passwordSecretRef: {namespace: team, name: admin, key: pw}}", postgres.Host, postgres.Port)),
		manifest("postgresql.postgresql/Role", "reader",
			"providerConfigRef: {kind: ClusterProviderConfig, name: as-team}, forProvider: {name: reader, skipReassignOwned: true}"),
	}
	awaitWaiting(w.applyAndAwait(all...)["Role/admin"].Delete(), "Role "+w.ns+"/reader")
	w.deleteAll(all...)
	expect.Equal(w.t, "the roles left", postgres.Query(w.t,
		"select rolname from pg_roles where rolname in ('teamadmin', 'reader')"), "")
}
