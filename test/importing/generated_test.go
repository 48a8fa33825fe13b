//go:build e2e

// Suite: terraform

package importing

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/estate"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// TestGeneratedSecrets moves values that no service could give back.
func TestGeneratedSecrets(t *testing.T) {
	e := estate.New(t, testenv.SharedCluster(t), "generated", binaries(t, "random", "tls"))
	e.Serve("random")
	e.Serve("tls")
	e.Configure("tls", "default", []byte("{}"))

	// These releases use the SDK, and the present ones the framework and later schema versions.
	old := session.NewTofu(t, map[string]string{"random": tool.Provider(t, "random-3.1.0"), "tls": tool.Provider(t, "tls-3.1.0")})
	old.Write("main.tf", []byte(`
	resource "random_password" "a" {
		length = 20
		number = false
	}
	resource "random_string" "a" { length = 8 }
	resource "random_pet" "a" {}
	resource "random_id" "a" { byte_length = 8 }
	resource "tls_private_key" "a" { algorithm = "RSA" }`))
	old.Run("apply", "-auto-approve")
	oldState := filepath.Join(old.Dir, "terraform.tfstate")
	lacks(t, e.Must("import", "--state", oldState, "--out", e.Out).Stderr, "managementPolicies")

	const typed = "A-password-from-a-safe"
	r := e.Graft(typed+"\r\n", "import", "random_password", "-", "--out", e.Out)
	contains(t, r.Stderr, "random_password.password.yaml", "Imported 1")
	want := append(attributes(t, oldState, "result", "private_key_pem"), typed)
	lacks(t, r.Stderr+fmt.Sprint(e.Manifests()), want...)

	e.Apply()
	exported, _ := e.Export()
	estate.RequireEmptyPlan(t, exported)
	got := attributes(t, filepath.Join(exported.Dir, "terraform.tfstate"), "result", "private_key_pem")
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) || e.Applies() != 0 {
		t.Errorf("after %v applies the values are %q, not %q", e.Applies(), got, want)
	}
}
