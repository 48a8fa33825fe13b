//go:build e2e

// Suite: providers

package runtime

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
)

// The tests of this file are about which resource an object stands for, on real providers.

func TestWhichVaultResource(t *testing.T) {
	t.Parallel()
	vault := service.StartVault(t)
	l := startReal(t, "vault", `include: [vault_pki_secret_backend_cert, vault_quota_config, vault_approle_auth_backend_role, vault_kv_secret_v2]
`, vault.ProviderConfig)
	call := func(method, path, body string) string {
		l.t.Helper()
		status, answer := vault.Do(l.t, method, path, body)
		if status >= 300 && method != http.MethodGet {
			l.t.Fatalf("%s %s: %s", method, path, answer)
		}
		return answer
	}
	read := func(path string) string { return call(http.MethodGet, path, "") }
	call(http.MethodPost, "sys/mounts/ca", `{"type": "pki"}`)
	call(http.MethodPost, "ca/root/generate/internal", `{"common_name": "root", "ttl": "80000", "key_type": "ec"}`)
	call(http.MethodPost, "ca/roles/r", `{"allow_any_name": true, "key_type": "ec"}`)
	const certificate = "backend: ca, name: r, commonName: svc.example, ttl: '600', autoRenew: true, minSecondsRemaining: 10, revoke: true"
	serial := func(o *testenv.Object) string { return o.Field("status.atProvider.serialNumber") }
	revoked := func(serial string) bool { return !strings.Contains(read("ca/cert/"+serial), `"revocation_time":0`) }

	l.each("two certificates that share an ID are two resources", func(t *testing.T) {
		var pair []*testenv.Object
		for _, name := range []string{"one", "two"} {
			spec := fmt.Sprintf("replacementPolicy: CreateFirst, forProvider: {%s, altNames: [%s.example]}", certificate, name)
			pair = append(pair, l.create("pki/SecretBackendCert", name, spec).AwaitReady())
		}
		expect.Equal(t, "the second's ID", pair[1].Field("status.atProvider.id"), pair[0].Field("status.atProvider.id"))
		for _, o := range pair {
			first := serial(o)
			o.Patch("spec: {forProvider: {altNames: [new.example]}}").AwaitReady()
			second := serial(o)
			expect.Equal(t, "whether the old and the new are revoked", [2]bool{revoked(first), revoked(second)}, [2]bool{true, false})
			o.Delete().AwaitGone()
			expect.Equal(t, "whether a deletion revokes", revoked(second), true)
		}
	})

	l.each("a renewal is said to be the provider's wish", func(t *testing.T) {
		spec := "forProvider: {backend: ca, name: r, commonName: renews.example, ttl: '50', autoRenew: true, minSecondsRemaining: 45}"
		o := l.create("pki/SecretBackendCert", "renews", spec).Annotate("crossplane.io/poll-interval", "1s")
		message := o.AwaitReason("ReplacementRequired")
		expect.Contains(t, message, "provider asks", "replacementPolicy")
		lacks(t, message, "Undo", "Changing")
		o.Delete().AwaitGone()
	})

	l.each("the second object for a resource with no ID does not get it", func(t *testing.T) {
		first := l.create("quota/Config", "first", "forProvider: {rateLimitExemptPaths: [a/x]}").AwaitReady()
		second := l.create("quota/Config", "second", "forProvider: {rateLimitExemptPaths: [b/x]}")
		second.AwaitReason("ResourceClaimed")
		first.Reconcile().AwaitReady()
		second.Reconcile().AwaitReason("ResourceClaimed")
		second.Delete().AwaitGone()
		expect.Contains(t, read("sys/quotas/config"), `["a/x"]`)
	})

	l.each("an adopted value does not return", func(t *testing.T) {
		const role = "auth/approle/role/ci"
		call(http.MethodPost, "sys/auth/approle", `{"type": "approle"}`)
		call(http.MethodPost, role, `{"token_policies": ["admin"], "token_ttl": 77}`)
		o := l.adopt("approle/AuthBackendRole", "ci", role, "forProvider: {backend: approle, roleName: ci, tokenPolicies: [reader]}").AwaitReady()
		expect.Contains(t, read(role), `"token_policies":["reader"]`)
		l.restart()
		o.Patch("spec: {forProvider: {tokenPolicies: null}}").AwaitReady()
		expect.Contains(t, read(role), `"token_policies":[]`, `"token_ttl":77`)
	})

	l.each("a secret that the spec does not describe is neither changed nor destroyed", func(t *testing.T) {
		call(http.MethodPost, "secret/data/theirs", `{"data": {"a": "precious"}}`)
		l.secret(l.ns, "data", "json", `{"a": "`+canary+`"}`)
		o := l.adopt("kv/SecretV2", "mine", "secret/data/theirs",
			"replacementPolicy: DestroyFirst, forProvider: {mount: secret, name: mine, dataJsonSecretRef: {name: data, key: json}}")
		o.Await("to stop", func() bool { return o.Reason() != "" && o.Reason() != "ReconcileSuccess" })
		o.Delete().AwaitGone()
		expect.Contains(t, read("secret/data/theirs"), "precious")
	})
}

func TestCreateFirstGrantIsWhole(t *testing.T) {
	t.Parallel()
	postgres := service.StartPostgres(t)
	postgres.Query(t, "create role u; create table t1 (); create table t2 ()")
	l := startReal(t, "postgresql", "include: [postgresql_grant]\n", postgres.ProviderConfig)
	o := l.create("Grant", "read", "replacementPolicy: CreateFirst, "+
		"forProvider: {database: postgres, role: u, schema: public, objectType: table, objects: [t1], privileges: [SELECT]}").AwaitReady()

	// Destroying the old grant revokes a part of the new one.
	o.Patch("spec: {forProvider: {objects: [t1, t2]}}").AwaitReady()
	granted := postgres.Query(t, "select has_table_privilege('u', 't1', 'select'), has_table_privilege('u', 't2', 'select')")
	expect.Equal(t, "the privileges once the object is Ready", granted, "t|t")
}
