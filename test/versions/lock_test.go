package versions

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/graft-k8s/graft/internal/terraform/install"
	"github.com/graft-k8s/graft/internal/testing/testenv/registry"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func TestUpgradeFromARegistry(t *testing.T) {
	r := registry.Start(t)
	for version, name := range map[string]string{"3.1.0": "random-3.1.0", "3.9.0": "random"} {
		r.Publish("random", version, map[string][]byte{install.HostPlatform: registry.ZipBinary(t, tool.Provider(t, name))})
	}
	p := project{t: t, dir: t.TempDir(), env: []string{"SSL_CERT_FILE=" + r.CertFile, "GRAFT_CACHE_DIR=" + t.TempDir(), "TF_CLI_CONFIG_FILE=" + os.DevNull}}
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(p.dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	p.graft("init", r.Host+"/acme/random@3.1.0")

	contains(t, p.graft("upgrade", "--to", "3.9.0", "--dry-run"), "+ numeric")
	contains(t, read("graft.lock"), "version: 3.1.0")
	p.graft("upgrade", "--to", "3.9.0")
	contains(t, read("graft.lock"), "version: 3.9.0")
	contains(t, read("graft.yaml"), "3.9.0")
	p.graft("generate", "--out", "out")
	p.refused("to go back all the same, add --downgrade", "upgrade", "--to", "3.1.0")
	p.refused("keep the newer provider", "upgrade", "--to", "3.1.0", "--downgrade")
}

// The advice of each refusal is followed.
func TestRollingAProviderBack(t *testing.T) {
	r := registry.Start(t)
	for version, name := range map[string]string{"3.1.0": "random-3.1.0", "3.9.0": "random"} {
		r.Publish("random", version, map[string][]byte{install.HostPlatform: registry.ZipBinary(t, tool.Provider(t, name))})
	}
	p := project{t: t, dir: t.TempDir()}
	p.env = []string{"SSL_CERT_FILE=" + r.CertFile, "GRAFT_CACHE_DIR=" + t.TempDir(), "TF_CLI_CONFIG_FILE=" + os.DevNull}
	p.graft("init", r.Host+"/acme/random@3.9.0", "--include", "random_pet", "--include", "random_shuffle")
	p.graft("freeze")
	p.graft("generate", "--out", "old")
	settings := bytes.ReplaceAll(session.Must(os.ReadFile(p.file()))(t), []byte("3.9.0"), []byte("3.1.0"))
	if err := os.WriteFile(p.file(), settings, 0o644); err != nil {
		t.Fatal(err)
	}

	p.refused("run `graft upgrade`", "generate", "--out", "new")
	p.refused("add --downgrade", "upgrade")
	contains(t, p.graft("upgrade", "--downgrade"), "graft resolve --accept")
	p.graft("generate", "--out", "new")
	p.graft("check", "new/crds", "--against", "old/crds")
}
