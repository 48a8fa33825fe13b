package plugin_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

func writeFile(t *testing.T, content string, mode os.FileMode) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestBadBinaries(t *testing.T) {
	script := func(body string) string { return writeFile(t, "#!/bin/sh\n"+body, 0o700) }
	for want, binary := range map[string]string{
		"does not exist":                        filepath.Join(t.TempDir(), "missing"),
		"is not a file":                         t.TempDir(),
		"is not executable":                     writeFile(t, "PK", 0o600),
		"not an executable for this":            writeFile(t, "MZ", 0o700),
		`printed "Usage: ls"`:                   script("echo Usage: ls"),
		"ended at start (exit status 3)":        script("exit 3"),
		"It said: bad key (hidden)":             script("echo bad key $KEY >&2; exit 1"),
		"did not answer within 100ms":           script("sleep 600"),
		"does not speak plugin protocol 5 or 6": script("echo '1|4|unix|/nonexistent|grpc'; sleep 600"),
	} {
		options := plugin.PoolOptions{Sandbox: plugin.Sandbox{Disabled: true}}
		if strings.HasPrefix(want, "did not answer") {
			options.StartTimeout = 100 * time.Millisecond
		}
		pool, err := plugin.NewPool(binary, tfschema.NewProvider(nil, nil, nil), options)
		if err == nil {
			_, err = pool.Acquire(t.Context(), plugin.Config{Env: []string{"KEY=canary-value"}})
			pool.Close()
		}
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), filepath.Base(binary)) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEnvironmentIsAnAllowList(t *testing.T) {
	t.Setenv("VAULT_TOKEN", "canary")
	t.Setenv("TZ", "UTC")
	f := newFixture(t, plugin.PoolOptions{})
	config := f.config("a", "a")
	config.Env = []string{"EXTRA=1"}
	env := session.Must(f.inspect(session.Must(f.Acquire(t.Context(), config))(t), ""))(t).GetAttr("env").AsValueMap()
	if _, leaked := env["VAULT_TOKEN"]; leaked {
		t.Error("the provider sees graft's environment")
	}
	for name, want := range map[string]string{"TZ": "UTC", "EXTRA": "1", "TF_LOG_SDK": "off", "TF_LOG_PROVIDER_LEDGER": "off"} {
		if got := env[name]; got.IsNull() || got.AsString() != want {
			t.Errorf("%s is %#v", name, got)
		}
	}
	f.Close()
	if _, err := os.Stat(env["HOME"].AsString()); !os.IsNotExist(err) {
		t.Errorf("the scratch folder is left: %v", err)
	}
}
