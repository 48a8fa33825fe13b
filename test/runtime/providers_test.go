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
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func TestVault(t *testing.T) {
	t.Parallel()
	vault := service.StartVault(t)
	l := startReal(t, "vault", `include: [vault_policy, vault_mount, vault_kv_secret_v2, vault_identity_group, vault_identity_group_policies]
resources:
  vault_kv_secret_v2:
    references:
      mount: {terraformName: vault_mount, attribute: path}
`, vault.ProviderConfig)
	l.secrets = append(l.secrets, vault.Token)
	call := func(method, path, body string) string {
		_, answer := vault.Do(l.t, method, path, body)
		return answer
	}
	read := func(path string) string { return call(http.MethodGet, path, "") }

	l.each("a policy, a mount and a secret", func(t *testing.T) {
		data := l.secret(l.ns, "data", "json", `{"password": "`+canary+`-one"}`)
		secret := l.create("kv/SecretV2", "app", "forProvider: {mountRef: {name: kv}, name: app, dataJsonSecretRef: {name: data, key: json}}")
		mount := l.create("Mount", "kv", "forProvider: {path: team, type: kv, options: {version: '2'}, description: first}").AwaitReady()
		policy := l.create("Policy", "reader", `forProvider: {name: reader, policy: 'path "a" { capabilities = ["read"] }'}`).AwaitReady()
		secret.AwaitReady()
		expect.Contains(t, read("team/data/app"), canary+"-one")

		policy.Patch(`spec: {forProvider: {policy: 'path "b" { capabilities = ["read"] }'}}`).AwaitReady()
		mount.Patch("spec: {forProvider: {description: second}}").AwaitReady()
		data.Patch(`stringData: {json: '{"password": "` + canary + `-two"}'}`)
		secret.AwaitEvent("UpdatedExternalResource")
		check := func() {
			expect.Contains(t, read("sys/policies/acl/reader"), `\"b\"`)
			expect.Contains(t, read("sys/mounts/team"), "second")
			expect.Contains(t, read("team/data/app"), canary+"-two")
		}
		check()

		call(http.MethodDelete, "sys/policies/acl/reader", "")
		call(http.MethodPost, "sys/mounts/team/tune", `{"description": "drifted"}`)
		call(http.MethodDelete, "team/metadata/app", "")
		for _, o := range []*testenv.Object{policy, mount, secret} {
			o.Reconcile().AwaitReady()
		}
		check()

		rival := l.create("Policy", "rival", "forProvider: {name: reader, policy: '# nothing'}")
		rival.AwaitReason("ResourceClaimed")
		rival.Delete().AwaitGone()
		check()

		for _, o := range []*testenv.Object{secret, mount, policy} {
			o.Delete().AwaitGone()
		}
		if left := read("sys/mounts") + read("sys/policies/acl?list=true"); strings.Contains(left, "team/") || strings.Contains(left, "reader") {
			t.Fatalf("Vault still has: %s", left)
		}
	})

	l.each("of two policies that are created under one name at once, the owner's stands", func(t *testing.T) {
		var pair []*testenv.Object
		for _, name := range []string{"left", "right"} {
			pair = append(pair, l.create("Policy", name, "forProvider: {name: contested, policy: '# "+name+"'}, providerConfigRef: {kind: ClusterProviderConfig, name: late}"))
			pair[len(pair)-1].AwaitReason("ProviderConfigUnavailable")
		}
		l.clusterConfig("late", fmt.Sprintf("credentials: {source: Secret, secretRef: {namespace: %s, name: credentials, key: json}}", l.home))
		testenv.Eventually(t, func() error {
			for n, owner := range pair {
				if rival := pair[1-n]; rival.Exists() && rival.Reason() == "ResourceClaimed" && strings.Contains(read("sys/policies/acl/contested"), owner.GetName()) {
					return nil
				}
			}
			return fmt.Errorf("Vault has %s", read("sys/policies/acl/contested"))
		})
	})

	l.each("resources that each manage a share of one ID are no rivals", func(t *testing.T) {
		l.create("identity/Group", "staff", "forProvider: {name: staff, externalPolicies: true}").AwaitReady()
		share := func(name string) *testenv.Object {
			return l.create("identity/GroupPolicies", name, "forProvider: {exclusive: false, policies: ["+name+"]}, valuesFrom: [{field: groupId, terraformName: vault_identity_group, name: staff}]").AwaitReady()
		}
		share("alpha")
		share("beta").Delete().AwaitGone()
		expect.Contains(t, read("identity/group/name/staff"), `"policies":["alpha"]`)
	})

	l.each("a configuration is Ready only with a token that Vault takes, however few its rights", func(t *testing.T) {
		// A token with only the default policy may not make a child.
		token := l.secret(l.home, "token", "value", canary+"-wrong")
		config := l.clusterConfig("login", fmt.Sprintf(
			"config: {address: %q, skipChildToken: true, tokenSecretRef: {namespace: %s, name: token, key: value}}", vault.Address, l.home))
		config.Await("to be refused", func() bool { return strings.Contains(config.Condition("Ready").Message, "permission denied") })
		call(http.MethodPost, "auth/token/create", `{"id": "`+canary+`-right", "policies": ["default"]}`)
		token.Patch("stringData: {value: " + canary + "-right}")
		config.Await("to be Ready", func() bool { return config.Condition("Ready").Status == "True" })
	})

	l.each("adopting a fully configured mount changes nothing", func(t *testing.T) {
		call(http.MethodPost, "sys/mounts/old", `{"type": "kv", "description": "kept", "local": true, "seal_wrap": true, "options": {"version": "1"}, "config":
			{"default_lease_ttl": "1h", "max_lease_ttl": "2h", "listing_visibility": "unauth", "audit_non_hmac_request_keys": ["a"], "passthrough_request_headers": ["X-A"]}}`)
		mount := func() string {
			_, data, _ := strings.Cut(read("sys/mounts/old"), `"data"`)
			return data
		}
		before := mount()
		expect.Contains(t, before, "kept", "X-A")
		o := l.adopt("Mount", "old", "old", "forProvider: {path: old, type: kv}").AwaitReady().Reconcile()
		expect.Equal(t, "the mount", mount(), before)
		l.checkNeverUpdated(o)
	})
}

func (l *lane) checkNeverUpdated(o *testenv.Object) {
	l.t.Helper()
	for line := range strings.Lines(l.graft.Output()) {
		if strings.Contains(line, "UpdatedExternalResource") && strings.Contains(line, o.GetKind()+" "+l.ns+"/"+o.GetName()+`"`) {
			l.t.Fatalf("graft updated the resource: %s", line)
		}
	}
}

func TestPostgreSQL(t *testing.T) {
	t.Parallel()
	pg := service.StartPostgres(t)
	l := startReal(t, "postgresql", "include: [postgresql_role, postgresql_database]", pg.ProviderConfig)
	query := func(sql string) string { return strings.TrimSpace(pg.Query(l.t, sql)) }

	l.each("a role and a database", func(t *testing.T) {
		l.secret(l.ns, "password", "value", canary+"-role")
		database := l.create("Database", "shop", "forProvider: {name: shop}, valuesFrom: [{field: owner, terraformName: postgresql_role, name: clerk, attribute: name}]")
		role := l.create("Role", "clerk", "forProvider: {name: clerk, login: true, passwordSecretRef: {name: password, key: value}}").AwaitReady()
		database.AwaitReady()
		const both = "select rolname, rolcanlogin, rolconnlimit, datconnlimit from pg_database join pg_roles on datdba = pg_roles.oid where datname = 'shop'"
		expect.Equal(t, "what was created", query(both), "clerk|t|-1|-1")

		role.Patch("spec: {forProvider: {connectionLimit: 3}}").AwaitReady()
		database.Patch("spec: {forProvider: {connectionLimit: 4}}").AwaitReady()
		expect.Equal(t, "what was updated", query(both), "clerk|t|3|4")

		query("alter role clerk nologin; alter database shop connection limit 9")
		role.Reconcile()
		database.Reconcile()
		expect.Equal(t, "what was repaired", query(both), "clerk|t|3|4")

		database.Delete().AwaitGone()
		role.Delete().AwaitGone()
		expect.Equal(t, "what is left", query("select rolname from pg_roles where rolname = 'clerk' union select datname from pg_database where datname = 'shop'"), "")
	})

	l.each("adopting a fully configured role changes nothing", func(t *testing.T) {
		query(`create role staff; create role veteran login createdb createrole noinherit replication bypassrls connection limit 7 password '` + canary +
			`' valid until '2099-01-01' in role staff; alter role veteran set search_path = a, b; alter role veteran set statement_timeout = 5000`)
		const everything = `select a.*, (select setconfig from pg_db_role_setting where setrole = a.oid), (select count(*) from pg_auth_members where member = a.oid)
			from pg_authid a where rolname = 'veteran'`
		before := query(everything)
		o := l.adopt("Role", "veteran", "veteran", "forProvider: {name: veteran}").AwaitReady().Reconcile()
		expect.Equal(t, "the role", query(everything), before)
		l.checkNeverUpdated(o)
	})
}

func TestProtocol6(t *testing.T) {
	t.Parallel()
	rest := service.StartREST(t)
	l := startReal(t, "restapi", "", rest.ProviderConfig)
	o := l.create("Object", "thing", `forProvider: {path: /things, data: '{"id":"1","size":"small"}'}`).AwaitReady()
	expect.Contains(t, rest.Get("/things/1"), "small")
	o.Patch(`spec: {forProvider: {data: '{"id":"1","size":"large"}'}}`).AwaitReady()
	expect.Contains(t, rest.Get("/things/1"), "large")
	rest.Put("/things/1", `{"id":"1","size":"drifted"}`)
	o.Reconcile().AwaitReady()
	expect.Contains(t, rest.Get("/things/1"), "large")
	o.Delete().AwaitGone()
	expect.Equal(t, "what is left", rest.Get("/things/1"), "")
}

// These resources exist only in their state, so a record is all there is of them.
func TestGeneratedValuesSurvive(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ provider, include, kind, spec, key, change string }{
		{"random", "random_password", "Password", "length: 24", "attribute.result", "length: 25"},
		{"tls", "tls_private_key", "private/Key", "algorithm: ED25519", "attribute.private_key_pem", "algorithm: ECDSA"},
	} {
		t.Run(c.include, func(t *testing.T) {
			l := startReal(t, c.provider, "include: ["+c.include+"]", []byte("{}"))
			o := l.create(c.kind, "generated", fmt.Sprintf("forProvider: {%s}, writeConnectionSecretToRef: {name: out}", c.spec)).AwaitReady()
			out := l.cluster.Secret(t, l.ns, "out")
			value := out.Data(c.key)
			l.secrets = append(l.secrets, value)

			l.graft.Kill()
			out.Delete()
			l.start()
			expect.Equal(t, "the value after a restart", out.Data(c.key), value)

			o.Patch("spec: {forProvider: {" + c.change + "}}").AwaitReason("ReplacementRequired")
			expect.Equal(t, "the value after a refused change", out.Data(c.key), value)
			o.Patch("spec: {replacementPolicy: CreateFirst}").AwaitReady()
			if out.Data(c.key) == value {
				t.Fatal("the replacement has the old value")
			}
			o.Delete().AwaitGone()
			l.awaitRecords(0)
		})
	}
}

func TestRestoreIntoNewCluster(t *testing.T) {
	t.Parallel()
	l := prepare(t, "random", tool.Provider(t, "random"), "include: [random_password, random_pet]")
	l.start()
	password := l.create("Password", "db", "forProvider: {length: 24}, writeConnectionSecretToRef: {name: db}").AwaitReady()
	pet := l.create("Pet", "name", "forProvider: {}").AwaitReady()
	value, name := l.cluster.Secret(t, l.ns, "db").Data("attribute.result"), externalName(pet)
	objects := []string{backUp(t, password), backUp(t, pet)}
	records := []string{backUp(t, l.recordOf(password)), backUp(t, l.recordOf(pet))}
	l.graft.Stop()

	// The worst order: graft first, and the records last.
	l.join(testenv.StartCluster(t))
	l.start()
	password, pet = l.cluster.Create(t, objects[0]), l.cluster.Create(t, objects[1])
	password.AwaitReason("RecordMissing")
	for _, record := range records {
		l.cluster.Create(t, record)
	}
	password.AwaitReady()
	expect.Equal(t, "the password", l.cluster.Secret(t, l.ns, "db").Data("attribute.result"), value)
	expect.Equal(t, "the pet", pet.AwaitReady().Field("status.atProvider.id"), name)

	// A password's ID is "none", and importing that would make it the password.
	erase(l.recordOf(password))
	l.follow(password.AwaitReason("RecordMissing"), "--adopt", externalName(password))
	password.Reconcile()
	expect.Equal(t, "the password without its record", l.cluster.Secret(t, l.ns, "db").Data("attribute.result"), value)
	expect.Equal(t, "the reason", password.Reason(), "RecordMissing")

	invalid := l.create("Password", "invalid", "forProvider: {length: 8, minUpper: 9}")
	expect.Contains(t, invalid.AwaitReason("InvalidSpec"), "spec.forProvider.length")
}
