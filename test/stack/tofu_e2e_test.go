//go:build e2e

// Suite: terraform

package stack

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/provider/planreport"
)

// edit is one change to a file of the example, and the same in testdata/shop.tf. Each has the old text, then the new.
type edit struct {
	name, file string
	yaml, hcl  [2]string
}

var edits = []edit{
	{"a longer period", "password.yaml", [2]string{"rotationDays: 30", "rotationDays: 60"},
		[2]string{"days = 30", "days = 60"}},
	{
		"a rotation now", "password.yaml",
		[2]string{"rotationDays: 30", "rotationDays: 30, triggers: {a: b}"},
		[2]string{"days = 30", "days = 30\ntriggers = {a = \"b\"}"},
	},
	{"a longer password", "password.yaml", [2]string{"length: 32", "length: 40"},
		[2]string{"length  = 32", "length = 40"}},
	{
		"another spelling of an expression", "password.yaml",
		[2]string{"= time_rotating.password.id", `= "${time_rotating.password.id}"`},
		[2]string{"= time_rotating.password.id", `= lookup(time_rotating.password, "id")`},
	},
	{
		"a limit on the role", "database.yaml",
		[2]string{"login: true", "login: true, connectionLimit: 9"},
		[2]string{"login    = true", "login = true\nconnection_limit = 9"},
	},
	{"a renamed role", "database.yaml", [2]string{"shop_app", "shop_web"}, [2]string{"shop_app", "shop_web"}},
	{
		"a renamed database", "database.yaml",
		[2]string{"forProvider: {name: shop}", "forProvider: {name: store}"},
		[2]string{`name  = "shop"`, `name = "store"`},
	},
	{"a renamed schema", "schema.yaml", [2]string{"{name: orders}", "{name: carts}"},
		[2]string{`= "orders"`, `= "carts"`}},
	{"a moved mount", "vault.yaml", [2]string{"path: shop", "path: store"},
		[2]string{`path    = "shop"`, `path = "store"`}},
	{"another URL", "vault.yaml", [2]string{"postgres://", "postgresql://"}, [2]string{"postgres://", "postgresql://"}},
	{"another curve", "certificate.yaml", [2]string{"P256", "P384"}, [2]string{"P256", "P384"}},
	{"another host name", "certificate.yaml", [2]string{"shop.example", "store.example"},
		[2]string{"shop.example", "store.example"}},
}

var shopTypes = map[string]string{
	"Rotating": "time_rotating", "Password": "random_password", "Key": "tls_private_key",
	"SignedCert": "tls_self_signed_cert",
	"Role":       "postgresql_role", "Database": "postgresql_database", "Schema": "postgresql_schema",
	"Mount": "vault_mount", "SecretV2": "vault_kv_secret_v2",
}

func TestSameActionsAsTofu(t *testing.T) {
	s := newShop(t, testenv.StartCluster(t))
	tofu, hcl := s.twin()
	manifests := s.shuffled(1)
	same := func(name string, got, want map[string]string) {
		t.Helper()
		if t.Logf("%s: %v", name, want); !maps.Equal(got, want) {
			t.Errorf("%s: graft would %v, and tofu %v", name, got, want)
		}
	}
	same("nothing exists", s.actions(manifests), tofuActions(t, tofu, hcl))

	s.startTogether()
	s.up(manifests)
	// The provider stores some defaults only at its first read.
	tofu.Run("apply", "-auto-approve")
	tofu.Run("apply", "-auto-approve", "-refresh-only")
	same("no edit", s.actions(manifests), tofuActions(t, tofu, hcl))
	for _, e := range edits {
		want := tofuActions(t, tofu, replaceOne(t, hcl, e.hcl))
		same(e.name, s.actions(replaceOne(t, manifests, e.yaml)), want)
		same(e.name+", from its file alone", s.actions(replaceOne(t, s.file(e.file), e.yaml)), want)
	}
}

func replaceOne(t *testing.T, text string, change [2]string) string {
	t.Helper()
	expect.Equal(t, fmt.Sprintf("the count of %q", change[0]), strings.Count(text, change[0]), 1)
	return strings.Replace(text, change[0], change[1], 1)
}

// twin returns a tofu with servers of its own, and the stack for it.
func (s *shop) twin() (tofu session.Tofu, hcl string) {
	binaries := map[string]string{}
	for _, name := range shopProviders {
		binaries[name] = tool.Provider(s.t, name)
	}
	tofu = session.NewTofu(s.t, binaries)
	tofu.Write("servers.tf.json", fmt.Appendf(nil, `{"provider": {"postgresql": %s, "vault": %s}}`,
		service.StartPostgres(s.t).ProviderConfig, service.StartVault(s.t).ProviderConfig))
	return tofu, string(session.Must(os.ReadFile("testdata/shop.tf"))(s.t))
}

// actions returns what graft would do, by Terraform address.
func (s *shop) actions(manifests string) map[string]string {
	s.t.Helper()
	out, _ := s.plan(manifests, append(s.flags(shopProviders...), "-o", "json")...)
	var report planreport.Report
	if err := json.Unmarshal([]byte(out), &report); err != nil {
		s.t.Fatalf("%v in: %s", err, out)
	}
	actions := map[string]string{}
	for _, o := range report.Objects {
		if o.Action != "none" {
			actions[shopTypes[o.Kind]+"."+o.Name] = o.Action + o.Error
		}
	}
	return actions
}

func tofuActions(t *testing.T, tofu session.Tofu, hcl string) map[string]string {
	t.Helper()
	tofu.Write("shop.tf", []byte(hcl))
	actions := map[string]string{}
	for line := range strings.Lines(string(tofu.Run("plan", "-json"))) {
		var message struct {
			Type   string
			Change struct {
				Resource struct{ Addr string }
				Action   string
			}
		}
		if json.Unmarshal([]byte(line), &message) == nil && message.Type == "planned_change" {
			actions[message.Change.Resource.Addr] = message.Change.Action
		}
	}
	return actions
}
