package inputs_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tenancy"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/redact"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/fixture"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

var defaultConfig = record.Ref{Group: fixture.ConfigGroup, Kind: kind.ClusterProviderConfig, Name: "default"}

func (w *world) putConfig(t *testing.T, spec string) {
	w.configs["/default"] = fixture.Parse[managed.Config](t, "metadata: {name: default}, spec: {"+spec+"}")
}

const withCredentials = "credentials: {source: Secret, secretRef: {namespace: platform, name: login, key: json}}"

func TestARefusedNamespaceReadsNoCredentials(t *testing.T) {
	w := newWorld(t)
	w.putSecret("platform/login", "json", `{"token": "hunter2"}`)
	w.inherited = []string{"old"}
	for _, c := range []struct {
		namespaces, namespace string
		allowed               bool
	}{
		{"namespaces: ['team-*']", "team-a", true},
		{"namespaces: ['team-*']", "old", false},
		{"namespaces: []", "old", false},
		{"config: {}", "old", true},
		{"config: {}", "team-a", false},
	} {
		w.tracked = nil
		w.putConfig(t, withCredentials+", "+c.namespaces)
		_, err := w.resolver.ConfigFor(t.Context(), defaultConfig, c.namespace, w.track)
		_, refused := errors.AsType[*tenancy.Refusal](err)
		if read := slices.Contains(w.tracked, "Secret platform/login"); refused == c.allowed || read != c.allowed {
			t.Errorf("%+v: the error is %v, and %v were read", c, err, w.tracked)
		}
	}
}

func TestAConfigurationFollowsItsCredentials(t *testing.T) {
	w := newWorld(t)
	resolve := func() (*inputs.Config, error) { return w.resolver.Config(t.Context(), defaultConfig, w.track) }
	_, err := resolve()
	expect.Contains(t, fmt.Sprint(err), "ClusterProviderConfig default does not exist; create it")

	w.putConfig(t, withCredentials)
	_, err = resolve()
	expect.Contains(t, fmt.Sprint(err), "Secret platform/login does not exist")
	named := inputs.NamedSecrets(w.API.Configs[0], w.configs["/default"])
	expect.Equal(t, "the Secrets that it names", fmt.Sprint(named), "[platform/login]")

	w.putSecret("platform/login", "json", `{"token": "hunter2"}`)
	first := session.Must(resolve())(t)
	expect.Equal(t, "an unchanged configuration", session.Must(resolve())(t), first)
	w.putSecret("platform/login", "json", `{"token": "rotated"}`)
	expect.Equal(t, "the token", ctypath.StringAt(session.Must(resolve())(t).Plugin.Value, "token"), "rotated")

	// The provider does not mark its token as sensitive.
	w.putConfig(t, "config: {token: literal}")
	expect.Equal(t, "a message", session.Must(resolve())(t).Secrets.Text("bad literal"), "bad "+redact.Mask)
}

func TestOnlyInjectedIdentityPassesCredentialsFromTheEnvironment(t *testing.T) {
	w := newWorld(t)
	t.Setenv("LEDGER_TOKEN", "of the pod")
	t.Setenv("UNRELATED", "value")
	for spec, injected := range map[string]bool{"credentials: {source: InjectedIdentity}": true, "config: {}": false} {
		w.putConfig(t, spec)
		env := session.Must(w.resolver.Config(t.Context(), defaultConfig, w.track))(t).Plugin.Env
		expect.Equal(t, "the token with "+spec, slices.Contains(env, "LEDGER_TOKEN=of the pod"), injected)
		expect.Equal(t, "the node's role with "+spec, !slices.Contains(env, dialect.DisableInstanceMetadata+"=true"),
			injected)
		expect.Equal(t, "another variable", slices.Contains(env, "UNRELATED=value"), false)
	}
}

func TestNamespacedConfigurationsAreOffByDefault(t *testing.T) {
	w := newWorld(t)
	obj := fixture.Item(t, "self", "providerConfigRef: {kind: ProviderConfig, name: own}")
	ref := session.Must(w.resolver.ConfigOf(w.Item(), obj))(t)
	w.configs["team/own"] = fixture.Parse[managed.Config](t, "spec: {"+withCredentials+"}")
	expect.Contains(t, fmt.Sprint(w.resolver.Permit(t.Context(), ref, "team")), "--allow-namespaced-configs")

	w.resolver.Policy.NamespacedConfigs = true
	_, err := w.resolver.ConfigFor(t.Context(), ref, "team", w.track)
	expect.Contains(t, fmt.Sprint(err), "a Secret must be in the same namespace, team")
}
