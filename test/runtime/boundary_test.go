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

// createIn is create in another namespace.
func (l *lane) createIn(namespace, kind, name, spec string) *testenv.Object {
	l.t.Helper()
	return l.cluster.Create(l.t, l.manifest(kind, fmt.Sprintf("name: %s, namespace: %s", name, namespace), spec))
}

func under(config string) string {
	return "providerConfigRef: {kind: ClusterProviderConfig, name: " + config + "}"
}

func TestConfigurationIsTheBoundary(t *testing.T) {
	t.Parallel()
	vault := service.StartVault(t)
	l := startReal(t, "vault", `include: [vault_mount, vault_policy, vault_kv_secret_v2]
dataSources: [vault_kv_secret_v2]
resources:
  data.vault_kv_secret_v2: {group: kv, kind: Lookup}
`, vault.ProviderConfig)
	outsider := "not-" + l.ns
	l.namespace(outsider)
	l.secret(l.ns, "data", "json", `{"password": "`+canary+`"}`)
	l.create("kv/SecretV2", "app", "forProvider: {mount: secret, name: app, dataJsonSecretRef: {name: data, key: json}}").AwaitReady()
	mount := l.create("Mount", "data", "forProvider: {path: data, type: kv}").AwaitReady()
	vault.Do(t, http.MethodPost, "data/row", `{"k": "v"}`)
	checkRow := func(t *testing.T) {
		status, _ := vault.Do(t, http.MethodGet, "data/row", "")
		expect.Equal(t, "the status of reading the owner's row", status, http.StatusOK)
	}
	adopting := func(name string) string {
		return fmt.Sprintf("name: adopter, namespace: %s, annotations: {%s: %s}", outsider, externalNameKey, name)
	}
	policy := l.manifest("Policy", "name: creator, namespace: "+outsider, "forProvider: {name: theirs, policy: '# none'}")

	l.each("another namespace can neither create, adopt, observe nor look up", func(t *testing.T) {
		const publish = "writeConnectionSecretToRef: {name: out}"
		for _, manifest := range []string{
			policy,
			l.manifest("Mount", adopting("data/"), "forProvider: {path: data/, type: kv}"),
			l.manifest("kv/SecretV2", adopting("secret/data/app"), "forProvider: {}, managementPolicies: [Observe], "+publish),
			l.manifest("kv/Lookup", "name: lookup, namespace: "+outsider, "forProvider: {mount: secret, name: app}, "+publish),
		} {
			o := l.cluster.Create(t, manifest)
			expect.Contains(t, o.AwaitReason("ProviderConfigUnavailable"), fmt.Sprintf("`- %q` under its spec.namespaces", outsider))
			expect.Equal(t, "a connection Secret exists", l.cluster.Secret(t, outsider, "out").Exists(), false)
			o.Delete().AwaitGone()
		}
		checkRow(t)
		status, _ := vault.Do(t, http.MethodGet, "sys/policies/acl/theirs", "")
		expect.Equal(t, "the status of reading the outsider's policy", status, http.StatusNotFound)
	})

	l.each("nor plan", func(t *testing.T) {
		out, err := l.cluster.RunGraft(t, "plan", "--config", l.args[2], "--namespace", l.home, "-f", writeFile(t, policy))
		if err == nil || strings.Contains(out, "to create") {
			t.Fatalf("the plan went through: %s", out)
		}
		expect.Contains(t, out, "does not serve namespace "+outsider)
	})

	l.each("taking a namespace off the list stops its objects and destroys nothing", func(t *testing.T) {
		l.config.Patch("spec: {namespaces: null}")
		expect.Contains(t, mount.AwaitReason("ProviderConfigUnavailable"), fmt.Sprintf("`namespaces: [%q]`", l.ns))
		expect.Contains(t, mount.Delete().AwaitReason("ProviderConfigUnavailable"), "does not serve")
		checkRow(t)
		l.config.Patch("spec: {namespaces: [" + l.ns[:3] + "*]}")
		mount.AwaitGone()
	})
}

func TestNoListIsNeededWhereThereIsNothingToShare(t *testing.T) {
	t.Parallel()
	l := prepare(t, "random", tool.Provider(t, "random"), "include: [random_pet]\nscope: Both\n")
	l.start()
	l.create("Pet", "without", "forProvider: {}").AwaitReady()
	l.cluster.Create(t, "{apiVersion: random.m."+l.domain+"/v1beta1, kind: ClusterProviderConfig, metadata: {name: empty}, spec: {}}")
	l.create("Pet", "empty", "forProvider: {}, "+under("empty")).AwaitReady()
	l.cluster.Create(t, "{apiVersion: random."+l.domain+"/v1beta1, kind: ProviderConfig, metadata: {name: wide}, spec: {credentials: {source: None}}}")
	l.cluster.Create(t, "{apiVersion: random.random."+l.domain+"/v1alpha1, kind: Pet, metadata: {name: wide}, "+
		"spec: {forProvider: {}, providerConfigRef: {name: wide}}}").AwaitReady()
}

func TestConfigurationStatus(t *testing.T) {
	t.Parallel()
	metrics := testenv.FreeAddress(t)
	l := startItems(t, "--metrics-bind-address", metrics)
	awaitReady := func(config *testenv.Object, status string) string {
		return config.Await("to have Ready "+status, func() bool { return string(config.Condition("Ready").Status) == status }).
			Condition("Ready").Message
	}
	withCredentials := func(name string) *testenv.Object {
		return l.clusterConfig(name, fmt.Sprintf("credentials: {source: Secret, secretRef: {namespace: %s, name: %s, key: json}}", l.home, name))
	}

	l.each("it says that the provider accepts it, and counts its users", func(t *testing.T) {
		awaitReady(l.config, "True")
		l.item("one", "", "").AwaitReady()
		l.item("two", "", "").AwaitReady()
		l.config.Await("to have two users", func() bool { return l.config.Field("status.users") == "2" })
	})

	l.each("it gives the last error, and bad credentials start few processes", func(t *testing.T) {
		config := withCredentials("bad")
		expect.Contains(t, awaitReady(config, "False"), "does not exist")
		before := testenv.Metric(t, metrics, "graft_provider_starts_total", "")
		secret := l.secret(l.home, "bad", "json", `{"token": "invalid"}`)
		var objects []*testenv.Object
		for i := range 30 {
			objects = append(objects, l.item(fmt.Sprint("refused-", i), "", under("bad")))
		}
		for _, o := range objects {
			o.AwaitReason("ProviderConfigUnavailable")
		}
		config.Await("to be rejected", func() bool { return strings.Contains(config.Condition("Ready").Message, "is not accepted") })
		expect.Contains(t, config.Condition("Ready").Message, "(sensitive)")
		if starts := testenv.Metric(t, metrics, "graft_provider_starts_total", "") - before; starts > 8 {
			t.Errorf("%v processes were started", starts)
		}
		secret.Patch(`stringData: {json: "{}"}`)
		awaitReady(config, "True")
	})

	l.each("a broken one holds only its own Secrets", func(t *testing.T) {
		credentials, token := l.secret(l.home, "broken", "json", "{}"), l.secret(l.home, "token", "t", "a-token")
		broken := withCredentials("broken").Patch(fmt.Sprintf("spec: {config: {tokenSecretRef: {namespace: %s, name: token, key: t}}}", l.home))
		unrelated := l.secret(l.home, "unrelated", "json", "{}")
		withCredentials("unrelated")
		stuck, leaving := l.item("stuck", "", under("broken")).AwaitReady(), l.item("leaving", "", under("unrelated")).AwaitReady()
		credentials.Patch(`stringData: {json: '{"dir": oops'}`)
		stuck.AwaitReason("ProviderConfigUnavailable")
		expect.Contains(t, awaitReady(broken, "False"), "JSON")
		leaving.Delete().AwaitGone()
		unrelated.Delete().AwaitGone()
		for _, own := range []*testenv.Object{credentials, token} {
			expect.Equal(t, "the finalizers of Secret "+own.GetName(), own.Exists() && len(own.GetFinalizers()) == 1, true)
		}
	})

	l.each("a secret reaches the provider byte for byte, or not at all", func(t *testing.T) {
		secret := l.secret(l.ns, "accent", "p", "cafe\u0301-password")
		o := l.item("accent", "passwordSecretRef: {name: accent, key: p}", "")
		expect.Contains(t, o.AwaitReason("InputUnavailable"), "normal form C")
		secret.Patch("stringData: {p: caf\u00e9-password}")
		o.AwaitReady()
		expect.Equal(t, "the password", l.only("accent").Password, "caf\u00e9-password")
	})
}
