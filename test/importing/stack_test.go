//go:build e2e

// Suite: terraform

package importing

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/estate"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

const stackSize = 72

var generated = []string{"result", "private_key_pem", "password", "data_json", "bcrypt_hash"}

func newStack(t *testing.T) *estate.Estate {
	e := estate.New(t, testenv.SharedCluster(t), "stack", binaries(t, "random", "tls", "time", "vault", "postgresql"))
	vault, second, postgres := service.StartVault(t), service.StartVault(t), service.StartPostgres(t)
	if err := os.CopyFS(e.Dir, os.DirFS("testdata/stack")); err != nil {
		t.Fatal(err)
	}
	aliased := json.RawMessage(strings.Replace(string(second.ProviderConfig), "{", `{"alias": "second_site", `, 1))
	e.Write("blocks.tf.json", toJSON(t, map[string]any{"provider": map[string]any{
		"vault": []json.RawMessage{vault.ProviderConfig, aliased}, "postgresql": postgres.ProviderConfig,
	}}))
	e.Run("get")
	// PostgreSQL refuses concurrent changes to one catalog row.
	e.Run("apply", "-auto-approve", "-parallelism=1")

	e.Serve("random")
	e.Serve("tls")
	e.Serve("time", "time_static")
	e.Serve("vault", "vault_mount", "vault_auth_backend", "vault_policy", "vault_kv_secret_v2", "vault_approle_auth_backend_role")
	e.Serve("postgresql", "postgresql_role", "postgresql_database")
	e.Configure("tls", "default", []byte("{}"))
	e.Configure("vault", "default", vault.ProviderConfig)
	e.Configure("vault", "second-site", second.ProviderConfig)
	e.Configure("postgresql", "default", postgres.ProviderConfig)
	return e
}

func TestStackGoesInAndOut(t *testing.T) {
	e := newStack(t)
	before := secrets(e)
	dry := e.Import("--dry-run")
	if after := secrets(e); after != before || len(e.Manifests()) > 0 {
		t.Fatalf("a dry run wrote %d files, and the Secrets\n%s", len(e.Manifests()), after)
	}

	first := e.Import()
	manifests := e.Manifests()
	if len(manifests) != stackSize || first.Stdout != dry.Stdout {
		t.Fatalf("there are %d manifests:\n%s", len(manifests), first.Stderr)
	}
	contains(t, first.Stderr, "none of the given providers serves terraform_data", "left out 1, failed 0")
	contains(t, first.Stderr, "something else manages: tune", "to forProvider: tablespace_name")
	lacks(t, first.Stderr, "allows no update", "have drifted", "present values")
	written := first.Stdout + first.Stderr + strings.Join(slices.Collect(maps.Values(manifests)), "")
	lacks(t, written, append(attributes(t, e.StateFile(), generated...), "a-sensitive-variable", "PRIVATE KEY")...)
	compareWithGolden(t, manifests)

	before = secrets(e)
	if again := e.Import(); again.Stdout != first.Stdout || secrets(e) != before || !maps.Equal(e.Manifests(), manifests) {
		t.Errorf("a second import changed something:\n%s", again.Stderr)
	}

	e.Apply()
	contains(t, e.Import().Stderr, "72 of them had a record already")
	if applies := e.Applies(); applies != 0 {
		t.Errorf("graft sent %v applies", applies)
	}

	exported, _ := e.Export()
	estate.RequireEmptyPlan(t, exported)
	checkExport(t, e, exported)
	checkRemovals(t, e, first.Stdout)
}

// compareWithGolden checks the manifests that testdata/manifests has a copy of. UPDATE=1 rewrites those.
func compareWithGolden(t *testing.T, manifests map[string]string) {
	for _, path := range session.Must(filepath.Glob("testdata/manifests/*"))(t) {
		got := manifests[filepath.Base(path)]
		if os.Getenv("UPDATE") != "" {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(readFile(t, path), got); diff != "" || got == "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
}

func checkExport(t *testing.T, e *estate.Estate, exported session.Tofu) {
	state, config := filepath.Join(exported.Dir, "terraform.tfstate"), filepath.Join(exported.Dir, "main.tf")
	for _, path := range []string{state, config} {
		if mode := session.Must(os.Stat(path))(t).Mode(); mode != 0o600 {
			t.Errorf("%s has mode %s", path, mode)
		}
	}
	sorted := func(path string) []string {
		return slices.Sorted(slices.Values(attributes(t, path, append(generated, "cert_pem", "hex")...)))
	}
	if was, is := sorted(e.StateFile()), sorted(state); len(was) < 50 || !slices.Equal(was, is) {
		t.Errorf("the %d generated values came out as %d others", len(was), len(is))
	}
	contains(t, readFile(t, config), `"example.com/graft/vault"`, "vault.second-site",
		"random_password.service-orders-db.result", "depends_on", `sensitive("a-sensitive-variable")`)

	e.Must("export", "--out", exported.Dir)
	exported.Write("terraform.tfstate", []byte("newer"))
	if r := e.Graft("", "export", "--out", exported.Dir); r.Code != 1 || readFile(t, state) != "newer" {
		t.Errorf("a second export overwrote a state, or did not fail: %s", r.Stderr)
	}
}

// checkRemovals puts the printed blocks in place of the configuration, as the command says to.
func checkRemovals(t *testing.T, e *estate.Estate, blocks string) {
	e.Write("main.tf", []byte(blocks+`resource "terraform_data" "builtin" {}`))
	contains(t, string(e.Run("plan")), "0 to add, 0 to change, 0 to destroy, 72 to forget")
}
