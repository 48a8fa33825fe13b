package lifecycle_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// withBoth runs a test on the SDK's resource and on the framework's.
func withBoth(t *testing.T, test func(*testing.T, lifecycle.Resource, *ledger.Ledger)) {
	for _, name := range []string{"ledger_item", "ledger_entry"} {
		t.Run(name, func(t *testing.T) {
			l := ledger.New(t)
			test(t, session.Start(t, tool.Build(t, testprovider.Main), fmt.Appendf(nil, `{"dir": %q}`, l.Dir), l.Dir).Resource(t, name), l)
		})
	}
}

func plan(t *testing.T, r lifecycle.Resource, prior lifecycle.State, config string) *lifecycle.Plan {
	t.Helper()
	return session.Must(r.Plan(t.Context(), prior, session.Value(t, r.Schema, config)))(t)
}

// summary gives the action and the changed paths, with * after a sensitive one and ! after one that forces replacement.
func summary(p *lifecycle.Plan) string {
	words := []string{p.Action.String()}
	for _, c := range p.Changes {
		words = append(words, ctypath.String(c.Path)+map[bool]string{true: "*"}[c.Sensitive]+map[bool]string{true: "!"}[c.ForcesReplace])
	}
	return strings.Join(words, " ")
}

func TestChanges(t *testing.T) {
	withBoth(t, func(t *testing.T, r lifecycle.Resource, _ *ledger.Ledger) {
		state := session.Converge(t, r, lifecycle.State{}, `{"name": "n", "value": "v", "tags": {"a": "1", "b": "2"}, "password": "p"}`)
		for config, want := range map[string]string{
			`{"name": "n", "value": "v", "tags": {"a": "1", "b": "2"}, "password": "p"}`:              `none`,
			`{"name": "n", "value": "v", "tags": {"a": "1", "c": "2"}, "password": "q"}`:              `update password* tags["b"] tags["c"]`,
			`{"name": "n", "value": "v", "tags": {"a": "1", "b": "2"}, "password": "p", "zone": "z"}`: `replace id secret* zone!`,
		} {
			if got := summary(plan(t, r, state, config)); got != want {
				t.Errorf("%s: got %s, want %s", config, got, want)
			}
		}
	})
}

func TestFailedCreate(t *testing.T) {
	withBoth(t, func(t *testing.T, r lifecycle.Resource, l *ledger.Ledger) {
		for fault, exists := range map[ledger.Fault]bool{ledger.Fail: false, ledger.FailAfter: true} {
			l.InjectOnce(ledger.Create, ledger.Any, fault)
			state, err := r.Apply(t.Context(), plan(t, r, lifecycle.State{}, `{"password_wo": "canary"}`))
			if _, ok := errors.AsType[plugin.Diagnostics](err); !ok || state.Exists() != exists {
				t.Errorf("%s: exists is %t, error %v", fault, state.Exists(), err)
			}
			if stored := session.Must(lifecycle.Store(r.Schema, state))(t); strings.Contains(string(stored.Attributes), "canary") {
				t.Errorf("%s: a write-only value is stored", fault)
			}
		}
		if items := l.Items(); len(items) != 1 || items[0].PasswordWO != "canary" {
			t.Errorf("the provider made %+v", items)
		}
	})
}

func TestFailedUpdateIsPlannedAgain(t *testing.T) {
	withBoth(t, func(t *testing.T, r lifecycle.Resource, l *ledger.Ledger) {
		state := session.Converge(t, r, lifecycle.State{}, `{"password_wo": "first", "password_wo_version": 1}`)
		const rotated = `{"password_wo": "second", "password_wo_version": 2}`
		l.InjectOnce(ledger.Update, ledger.Any, ledger.Fail)
		state, err := r.Apply(t.Context(), plan(t, r, state, rotated))
		if err == nil {
			t.Fatal("the update did not fail")
		}
		session.Converge(t, r, session.Must(r.Read(t.Context(), state))(t), rotated)
		if got := l.Items()[0].PasswordWO; got != "second" {
			t.Errorf("the password is %q", got)
		}
	})
}

func TestDestroy(t *testing.T) {
	withBoth(t, func(t *testing.T, r lifecycle.Resource, l *ledger.Ledger) {
		state := session.Converge(t, r, lifecycle.State{}, `{}`)
		l.InjectOnce(ledger.Destroy, ledger.Any, ledger.Fail)
		left, err := r.Destroy(t.Context(), state)
		if err == nil || !left.Exists() {
			t.Fatalf("a failed destroy gave %#v, %v", left.Value, err)
		}
		if session.Must(r.Destroy(t.Context(), left))(t).Exists() || session.Must(r.Read(t.Context(), state))(t).Exists() || len(l.Items()) > 0 {
			t.Error("the resource is still there")
		}
	})
}

func TestImport(t *testing.T) {
	withBoth(t, func(t *testing.T, r lifecycle.Resource, l *ledger.Ledger) {
		l.Put(ledger.Item{ID: "x", Value: "v"})
		for id, identity := range map[string]json.RawMessage{"x": nil, "": json.RawMessage(`{"id": "x"}`)} {
			state := session.Must(r.Import(t.Context(), id, identity))(t)
			if state.Value.GetAttr("value").AsString() != "v" || string(state.Identity) != `{"id":"x"}` {
				t.Errorf("got %#v with identity %s", state.Value, state.Identity)
			}
			stored := session.Must(lifecycle.Store(r.Schema, state))(t)
			if upgraded := session.Must(r.Upgrade(t.Context(), stored))(t); !slices.Equal(upgraded.Identity, state.Identity) {
				t.Errorf("the identity became %s", upgraded.Identity)
			}
		}
		if session.Must(r.Import(t.Context(), "missing", nil))(t).Exists() {
			t.Error("imported what does not exist")
		}
	})
}

func TestUpgradeFromSDKToFrameworkAndNotBack(t *testing.T) {
	for _, c := range []struct{ provider, typ, config, kept, noImport string }{
		{"random", "random_password", `{"length": 12}`, "result", "random_pet"},
		{"tls", "tls_private_key", `{"algorithm": "ECDSA"}`, "private_key_pem", "tls_cert_request"},
	} {
		before, after := session.Start(t, tool.Provider(t, c.provider+"-3.1.0"), nil), session.Start(t, tool.Provider(t, c.provider), nil)
		old, current := before.Resource(t, c.typ), after.Resource(t, c.typ)
		created := session.Converge(t, old, lifecycle.State{}, c.config)
		state := session.Must(current.Upgrade(t.Context(), session.Must(lifecycle.Store(old.Schema, created))(t)))(t)
		state = session.Must(current.Read(t.Context(), state))(t)
		if got := summary(plan(t, current, state, c.config)); got != "none" || !state.Value.GetAttr(c.kept).RawEquals(created.Value.GetAttr(c.kept)) {
			t.Errorf("%s: the upgrade changed %s, or plans: %s", c.typ, c.kept, got)
		}
		if _, err := old.Upgrade(t.Context(), session.Must(lifecycle.Store(current.Schema, state))(t)); !errors.Is(err, lifecycle.ErrNewerState) {
			t.Errorf("%s: going back: %v", c.typ, err)
		}
		for _, s := range []*session.Session{before, after} {
			if _, err := s.Resource(t, c.noImport).Import(t.Context(), "x", nil); !errors.Is(err, lifecycle.ErrImportUnsupported) {
				t.Errorf("importing %s: %v", c.noImport, err)
			}
		}
	}
}
