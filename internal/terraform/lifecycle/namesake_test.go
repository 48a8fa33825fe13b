package lifecycle_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func findNamesake(t *testing.T, s *session.Session, typeName, spec string) (lifecycle.Namesake, error) {
	r := s.Resource(t, typeName)
	return r.FindNamesake(t.Context(), s.Schema, plan(t, r, lifecycle.State{}, spec))
}

func checkNamesake(t *testing.T, s *session.Session, typeName, spec, wantID string) {
	t.Helper()
	expect.Equal(t, "the namesake of "+spec, session.Must(findNamesake(t, s, typeName, spec))(t).ID, wantID)
}

func TestNamesakesOfAProviderOfWhichNothingIsKnown(t *testing.T) {
	s, l := startLedger(t)
	create(t, s.Resource(t, "ledger_child"), `{"name": "a", "parent": "p", "zone": "north"}`)
	create(t, s.Resource(t, "ledger_child"), `{"name": "top"}`)
	create(t, s.Resource(t, "ledger_item"), `{"name": "a"}`)

	checkNamesake(t, s, "ledger_child", `{"name": "a", "parent": "p", "zone": "south"}`, "a")
	checkNamesake(t, s, "ledger_child", `{"name": "a", "parent": "q"}`, "")
	checkNamesake(t, s, "ledger_child", `{"name": "top", "parent": "p"}`, "")
	checkNamesake(t, s, "ledger_child", `{"name": "top"}`, "top")
	checkNamesake(t, s, "ledger_item", `{"name": "a"}`, "")

	l.Inject(ledger.Read, "top", ledger.Fail)
	_, err := findNamesake(t, s, "ledger_child", `{"name": "top"}`)
	expect.Equal(t, "whether a namesake that cannot be read is an error", err != nil, true)
}

func TestNamesakesInVault(t *testing.T) {
	vault := service.StartVault(t)
	s := session.Start(t, tool.Provider(t, "vault"), vault.ProviderConfig)
	for typeName, c := range map[string]struct{ spec, id string }{
		// A read of the first finds any name, and of the next two also what is deleted.
		"vault_policy":                   {`{"name": "a", "policy": "# none"}`, "a"},
		"vault_generic_secret":           {`{"path": "secret/generic", "data_json": "{\"a\":\"b\"}"}`, "secret/generic"},
		"vault_kv_secret_v2":             {`{"mount": "secret/", "name": "a/b", "data_json": "{\"a\":\"b\"}"}`, "secret/data/a/b"},
		"vault_identity_oidc_key":        {`{"name": "a"}`, "a"},
		"vault_identity_oidc_assignment": {`{"name": "a"}`, "identity/oidc/assignment/a"},
	} {
		checkNamesake(t, s, typeName, c.spec, "")
		made := create(t, s.Resource(t, typeName), c.spec)
		checkNamesake(t, s, typeName, c.spec, c.id)
		session.Must(s.Resource(t, typeName).Destroy(t.Context(), made))(t)
		checkNamesake(t, s, typeName, c.spec, "")
	}
	checkNamesake(t, s, "vault_generic_endpoint", `{"path": "secret/config", "data_json": "{}", "disable_delete": true}`, "")

	vault.Do(t, http.MethodPost, "sys/policies/acl/writer", `{"policy": "path \"sys/policies/acl/*\" { capabilities = [\"create\"] }"}`)
	vault.Do(t, http.MethodPost, "auth/token/create", `{"id": "writer", "policies": ["writer"]}`)
	writer := session.Start(t, tool.Provider(t, "vault"),
		[]byte(`{"address": "`+vault.Address+`", "token": "writer", "skip_child_token": true}`))
	found := session.Must(findNamesake(t, writer, "vault_policy", `{"name": "writer", "policy": "#"}`))(t)
	expect.Equal(t, "the doubt of credentials that may only write", found.Doubt, true)
}

func resourceWith(typeName string, attributes ...*tfschema.Attribute) lifecycle.Resource {
	block := &tfschema.Block{Attributes: attributes}
	block.Sort()
	return lifecycle.Resource{Type: typeName, Schema: &tfschema.Schema{Block: block}}
}

func TestNameOf(t *testing.T) {
	for typeName, c := range map[string]struct {
		attributes []string
		want       string
	}{
		"acme_function":           {[]string{"function_name", "handler"}, "function_name"},
		"acme_function_url":       {[]string{"function_name"}, ""},
		"acme_cache_cluster":      {[]string{"cluster_id", "engine"}, "cluster_id"},
		"acme_role_policy":        {[]string{"name", "policy", "role"}, "role/name"},
		"acme_secret":             {[]string{"path"}, "path"},
		"random_pet":              {[]string{"name"}, ""},
		"vault_kv_secret_v2":      {[]string{"mount", "name"}, "mount/data/name"},
		"postgresql_user_mapping": {[]string{"server_name", "user_name"}, "user_name.server_name"},
	} {
		var attributes []*tfschema.Attribute
		values := map[string]cty.Value{}
		for _, name := range c.attributes {
			attributes = append(attributes, &tfschema.Attribute{Name: name, Type: cty.String, Required: true})
			values[name] = cty.StringVal(name)
		}
		expect.Equal(t, "the name of "+typeName, resourceWith(typeName, attributes...).NameOf(cty.ObjectVal(values)).Text, c.want)
	}
}

func TestPredates(t *testing.T) {
	r := resourceWith("acme_queue", &tfschema.Attribute{Name: "created_at", Type: cty.String, Computed: true})
	began := time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)
	for at, want := range map[string]bool{
		"2026-04-01T12:00:00Z": true, "2026-05-01T13:50:00+02:00": true, "2026-05-01T11:59:30Z": false,
		"2026-05-01T12:00:05Z": false, "0001-01-01T00:00:00Z": false, "1970-01-01T00:00:00Z": false, "yesterday": false,
	} {
		made := lifecycle.State{Value: cty.ObjectVal(map[string]cty.Value{"created_at": cty.StringVal(at)})}
		expect.Equal(t, "whether "+at+" is earlier", r.Predates(made, began), want)
	}
}

func TestDriftIsNoSignOfAnotherAccount(t *testing.T) {
	s, l := startLedger(t)
	for _, c := range []struct {
		typeName, name, secret string
		want                   lifecycle.Evidence
	}{
		{"ledger_item", "assigned", "", lifecycle.Confirms},
		{"ledger_named", "kept", "", lifecycle.Confirms},
		{"ledger_named", "namesake2026", "secret-THEIRS23456789ABCDEFGHIJKL", lifecycle.Contradicts},
	} {
		r := s.Resource(t, c.typeName)
		recorded := create(t, r, `{"name": "`+c.name+`", "value": "ours"}`)
		item := l.Named(c.name)[0]
		if item.Value = "drifted"; c.secret != "" {
			item.Secret = c.secret
		}
		l.Put(item)
		expect.Equal(t, "the evidence of "+c.name, session.Must(r.Examine(t.Context(), recorded, false))(t), c.want)
	}
}
