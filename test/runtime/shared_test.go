package runtime

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
)

// The tests of this file are about several provider configurations that may lead to one resource.

func TestCreateOverwritesNoNamesake(t *testing.T) {
	t.Parallel()
	vault, other := service.StartVault(t), service.StartVault(t)
	l := startReal(t, "vault", "include: [vault_policy, vault_kv_secret_v2]", vault.ProviderConfig)
	put := func(v *service.Vault, path, body string) string {
		l.t.Helper()
		status, answer := v.Do(l.t, http.MethodPost, path, body)
		if status >= 300 {
			l.t.Fatalf("%s: %s", path, answer)
		}
		return answer
	}
	read := func(v *service.Vault, path string) string {
		_, answer := v.Do(l.t, http.MethodGet, path, "")
		return answer
	}
	configure := func(name string, v *service.Vault, token string) *testenv.Object {
		l.secret(l.home, name, "token", token)
		return l.clusterConfig(name, fmt.Sprintf("config: {address: %q, tokenSecretRef: {namespace: %s, name: %s, key: token}}",
			v.Address, l.home, name))
	}
	l.secret(l.ns, "data", "json", `{"a": "`+canary+`"}`)
	secret := func(name string) string {
		return "forProvider: {mount: secret, name: " + name + ", dataJsonSecretRef: {name: data, key: json}}"
	}

	l.each("an unmanaged secret is neither overwritten nor destroyed", func(t *testing.T) {
		put(vault, "secret/data/theirs", `{"data": {"a": "precious"}}`)
		o := l.create("kv/SecretV2", "theirs", secret("theirs"))
		expect.Contains(t, o.AwaitReason("ResourceExists"), `"secret/data/theirs"`, "--external-name secret/data/theirs`")
		o.Delete().AwaitGone()
		expect.Contains(t, read(vault, "secret/data/theirs"), "precious")
	})

	l.each("nor by a replacement", func(t *testing.T) {
		o := l.create("kv/SecretV2", "moved", secret("moved")+", replacementPolicy: DestroyFirst").AwaitReady()
		o.Patch("spec: {forProvider: {name: theirs}}").AwaitReason("ResourceExists")
		expect.Contains(t, read(vault, "secret/data/moved"), canary)
		o.Delete().AwaitGone()
		expect.Contains(t, read(vault, "secret/data/theirs"), "precious")
	})

	l.each("graft's own resource, present or destroyed, is in the way of nothing", func(t *testing.T) {
		o := l.create("kv/SecretV2", "moved", secret("moved")).AwaitReady()
		l.command("resolve vault_kv_secret_v2/moved --replace -n " + l.ns)
		o.AwaitEvent("ReplacedExternalResource")
	})

	l.each("the answer adopts it", func(t *testing.T) {
		put(vault, "sys/policies/acl/ops", `{"policy": "# theirs"}`)
		o := l.create("Policy", "ops", "forProvider: {name: ops, policy: '# ours'}")
		l.follow(o.AwaitReason("ResourceExists"), "--adopt", "ops")
		o.AwaitReady()
		expect.Contains(t, read(vault, "sys/policies/acl/ops"), "# ours")
	})

	l.each("another token gets it neither by a create nor by adoption", func(t *testing.T) {
		put(vault, "auth/token/create", `{"id": "second-token"}`)
		configure("second", vault, "second-token")
		const spec = "forProvider: {name: ops, policy: '# second'}, "
		creator, adopter := l.create("Policy", "creator", spec+under("second")), l.adopt("Policy", "adopter", "ops", spec+under("second"))
		creator.AwaitReason("ResourceExists")
		adopter.AwaitReason("ResourceClaimed")
		creator.Delete().AwaitGone()
		adopter.Delete().AwaitGone()
		expect.Contains(t, read(vault, "sys/policies/acl/ops"), "# ours")
	})

	l.each("of two tokens that create one name at once, one gets it", func(t *testing.T) {
		var pair []*testenv.Object
		for _, name := range []string{"left", "right"} {
			put(vault, "auth/token/create", `{"id": "`+name+`-token"}`)
			configure(name, vault, name+"-token")
			pair = append(pair, l.create("Policy", name,
				"forProvider: {name: contested}, valuesFrom: [{field: policy, expression: secret.start.text}], "+under(name)))
		}
		for _, o := range pair {
			o.AwaitReason("InputUnavailable")
		}
		l.secret(l.ns, "start", "text", "# contested")
		testenv.Eventually(t, func() error {
			reasons := []string{pair[0].Reconcile().Reason(), pair[1].Reconcile().Reason()}
			if slices.Sort(reasons); !slices.Equal(reasons, []string{"ReconcileSuccess", "ResourceExists"}) {
				return fmt.Errorf("the reasons are %s", reasons)
			}
			return nil
		})
	})

	l.each("a revoked token shows on its configuration", func(t *testing.T) {
		put(vault, "auth/token/create", `{"id": "brief-token"}`)
		config := configure("brief", vault, "brief-token")
		awaitReady := func(status string) {
			config.Await("to have Ready "+status, func() bool { return string(config.Condition("Ready").Status) == status })
		}
		o := l.create("Policy", "brief", "forProvider: {name: brief, policy: '# brief'}, "+under("brief")).AwaitReady()
		awaitReady("True")
		put(vault, "auth/token/revoke", `{"token": "brief-token"}`)
		o.Reconcile().AwaitReason("ReconcileError")
		awaitReady("False")
	})

	l.each("the same policy in another Vault is another", func(t *testing.T) {
		configure("other", other, other.Token)
		put(other, "sys/policies/acl/ops", `{"policy": "# ours"}`)
		l.adopt("Policy", "twin", "ops", "forProvider: {name: ops, policy: '# ours'}, "+under("other")).AwaitReady().Delete().AwaitGone()
		lacks(t, read(other, "sys/policies/acl/ops"), "# ours")
	})
}
