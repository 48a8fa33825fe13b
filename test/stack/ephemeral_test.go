//go:build e2e

// Suite: stack

package stack

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
)

func TestEphemeralValuesCrossProviders(t *testing.T) {
	w, vault, postgres := newWorld(t), service.StartVault(t), service.StartPostgres(t)
	vault.Do(t, http.MethodPost, "secret/data/admin", fmt.Sprintf(`{"data": {"password": %q}}`, postgres.Password))
	providers := []string{
		w.provider("postgresql", "include: [postgresql_role]"),
		w.provider("vault", "include: [vault_kv_secret_v2]\nephemeralResources: [vault_kv_secret_v2]"),
		w.provider("random", "include: [ephemeral.random_password]"),
		w.provider("time", "include: [time_static]"),
	}
	graft := w.start(providers...)
	const config = "apiVersion: %s.m.graft.dev/v1beta1\nkind: ClusterProviderConfig\nmetadata: {name: default}\nspec: {namespaces: [team], %s}"
	manifests := join(
		fmt.Sprintf(config, "vault", fmt.Sprintf("config: {address: %q}, valuesFrom: [{field: token, namespace: team, expression: secret.vault.token}]", vault.Address)),
		fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: vault, namespace: team}, stringData: {token: %q}}", vault.Token),
		fmt.Sprintf(config, "postgresql", fmt.Sprintf(`config: {host: %s, port: %d, username: %s, sslmode: disable},
  valuesFrom: [{field: password, namespace: team, expression: ephemeral.vault_kv_secret_v2.admin.data.password}]`,
			postgres.Host, postgres.Port, postgres.User)),
		manifest("kv.vault/SecretV2Ephemeral", "admin", "forProvider: {mount: secret, name: admin}"),
		manifest("random.random/PasswordEphemeral", "db", "forProvider: {length: 32, special: false}"),
		manifest("kv.vault/SecretV2", "app", `forProvider: {mount: secret, name: app, dataJsonWoVersion: 1}, valuesFrom: [{field: dataJsonWo,
  expression: 'jsonencode({password = ephemeral.random_password.db.result, month = provider::time::rfc3339_parse("2024-01-01T00:00:00Z").month_name})'}]`),
		manifest("kv.vault/SecretV2Ephemeral", "app",
			"forProvider: {mount: secret}, valuesFrom: [{field: name, expression: vault_kv_secret_v2.app.name}]"),
		manifest("postgresql.postgresql/Role", "app", `forProvider: {name: app, login: true, passwordWoVersion: "1"},
  valuesFrom: [{field: passwordWo, expression: ephemeral.vault_kv_secret_v2.app.data.password}]`))
	before, _ := w.plan(manifests, providers...)
	expect.Contains(t, before, "+ Role team/app: create", "<= PasswordEphemeral team/db: a new object",
		"Plan: 2 to create, 3 new and only reading.")
	early, _ := w.plan(strings.Replace(manifests, "v2.admin.data", "v2.app.data", 1), providers...)
	expect.Contains(t, early, "+ Role team/app: create", "so the provider has only validated the spec")
	w.apply(manifests)["Role/app"].AwaitReady()
	after, code := w.plan(manifests, providers...)
	expect.Equal(t, "the exit code of "+after, code, 0)

	_, stored := vault.Do(t, http.MethodGet, "secret/data/app", "")
	expect.Contains(t, stored, `"month":"January"`)
	password := regexp.MustCompile(`"password":"(\w{32})"`).FindStringSubmatch(stored)[1]
	asApp := *postgres
	asApp.User, asApp.Password = "app", password
	expect.Equal(t, "the user", asApp.Query(t, "select current_user"), "app")

	shown := w.kubectl(manifests, "get", "-f", "-", "-o", "yaml") + w.kubectl("", "get", "events", "-n", w.ns, "-o", "yaml") + graft.Output()
	shown += before + after
	for _, secret := range []string{password, postgres.Password} {
		expect.Equal(t, "whether a password shows", strings.Contains(shown, secret), false)
	}

	w.kubectl(manifests, "delete", "-f", "-", "--timeout=2m")
	expect.Equal(t, "the roles left", postgres.Query(t, "select count(*) from pg_roles where rolname = 'app'"), "0")
}
