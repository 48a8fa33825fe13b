package plugin_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func TestImportAndUpgradesNameTheSameResource(t *testing.T) {
	f, ctx := newFixture(t, plugin.PoolOptions{}), t.Context()
	id, provider := f.made("a").Value.GetAttr("id"), f.acquire("a", "a").Provider
	item := plugin.Type{Name: "ledger_item", Schema: session.Must(f.Schema().Type("ledger_item"))(t)}
	stored := fmt.Appendf(nil, `{"id": %q}`, id.AsString())
	identity := session.Must(provider.UpgradeIdentity(ctx, item, item.Schema.Identity.Version, stored))(t)
	for how, value := range map[string]cty.Value{
		"an upgrade":            session.Must(provider.UpgradeState(ctx, item, item.Schema.Version, stored))(t),
		"an import by ID":       session.Must(provider.Import(ctx, item, id.AsString(), cty.NilVal))(t).Value,
		"an import by identity": session.Must(provider.Import(ctx, item, "", identity))(t).Value,
	} {
		if !value.GetAttr("id").RawEquals(id) {
			t.Errorf("%s gives %#v", how, value)
		}
	}
}

func TestEphemeralResourceIsRenewedAndClosed(t *testing.T) {
	f := newFixture(t, plugin.PoolOptions{})
	schema := session.Must(f.schema.Ephemeral("ledger_token"))(t)
	token := plugin.Type{Name: "ledger_token", Mode: tfschema.Ephemeral, Schema: schema}
	config := session.Value(t, schema, `{"name": "a"}`)
	open := session.Must(f.acquire("a", "a").Provider.Open(t.Context(), token, config))(t)
	session.Must(0, open.Renew(t.Context()))(t)
	session.Must(0, open.Close(t.Context()))(t)
	for _, op := range []ledger.Op{ledger.Create, ledger.Update, ledger.Destroy} {
		if n := f.ledger.Count(op, "a"); n != 1 {
			t.Errorf("the ledger has %d of %s", n, op)
		}
	}
}

func TestEphemeralValuesOfAConfigurationAreMaskedAndClosed(t *testing.T) {
	f, closed := newFixture(t, plugin.PoolOptions{}), false
	config := f.config("a", "a")
	config.Ephemeral = &plugin.EphemeralConfig{Open: func(context.Context) (*plugin.OpenedConfig, error) {
		return &plugin.OpenedConfig{
			Value: f.config("a", "invalid").Value, Mask: strings.NewReplacer("invalid", "***").Replace,
			Close: func() error { closed = true; return nil },
		}, nil
	}}
	if _, err := f.Acquire(t.Context(), config); !closed || !strings.Contains(fmt.Sprint(err), "***") {
		t.Errorf("got %v, and they were closed: %t", err, closed)
	}
}

func TestProviderLogNamesTheObject(t *testing.T) {
	var out strings.Builder
	log := funcr.New(func(_, line string) { fmt.Fprintln(&out, line) }, funcr.Options{})
	f := newFixture(t, plugin.PoolOptions{ProviderLog: plugin.LogTrace, Log: log})
	user := plugin.User{Name: "mine", Secrets: func() plugin.Mask { return strings.ToUpper }}
	l := session.Must(f.AcquireFor(t.Context(), f.config("a", "a"), user))(t)
	f.pid(l)
	l.Release()
	f.Close()
	if got := out.String(); !strings.Contains(got, `"object"="mine"`) || !strings.Contains(got, "READDATASOURCE") {
		t.Errorf("no masked line is about the object:\n%.2000s", got)
	}
}

func TestWarmCacheSparesACopyOfTheBinaryItsFirstStart(t *testing.T) {
	binary := tool.Build(t, testprovider.Main)
	// The copy cannot run, so only the cache can give its schema.
	shipped, cache := writeFile(t, "#!/bin/false\n", 0o700), t.TempDir()
	path, changed := session.Must(filepath.EvalSymlinks(shipped))(t), session.Must(os.Stat(shipped))(t).ModTime()
	t.Setenv("GRAFT_CACHE_DIR", t.TempDir())
	for name, data := range session.Must(plugin.WarmCache(t.Context(), binary, shipped, path, changed))(t) {
		session.Must(0, os.MkdirAll(filepath.Dir(filepath.Join(cache, name)), 0o700))(t)
		session.Must(0, os.WriteFile(filepath.Join(cache, name), data, 0o600))(t)
	}
	t.Setenv("GRAFT_CACHE_DIR", cache)
	session.Must(session.Must(plugin.LoadSchema(t.Context(), shipped))(t).Type("ledger_item"))(t)
}
