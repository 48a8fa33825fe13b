package lifecycle_test

import (
	"cmp"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func TestLeastIsWhatWasWritten(t *testing.T) {
	sessions := map[string]*session.Session{
		"random": session.Start(t, tool.Provider(t, "random"), nil),
		"time":   session.Start(t, tool.Provider(t, "time"), nil),
		"vault":  session.Start(t, tool.Provider(t, "vault"), service.StartVault(t).ProviderConfig),
	}
	for _, c := range []struct{ provider, typ, written, least string }{
		{"random", "random_password", `{"length": 9, "numeric": false, "min_upper": 2}`, ""},
		{"random", "random_string", `{"length": 9, "special": true, "min_upper": 0}`, `{"length": 9}`},
		{"random", "random_id", `{"byte_length": 2, "keepers": {}}`, ""},
		{"time", "time_rotating", `{"rotation_days": 2}`, ""},
		{"vault", "vault_auth_backend", `{"type": "userpass", "path": "people"}`, ""},
		{"vault", "vault_token_auth_backend_role", `{"role_name": "r", "renewable": false, "orphan": false}`, `{"role_name": "r", "renewable": false}`},
		{"vault", "vault_kv_secret_v2", `{"mount": "secret", "name": "a", "data_json_wo": "{}", "data_json_wo_version": 1}`, ""},
	} {
		t.Run(c.typ, func(t *testing.T) {
			r := sessions[c.provider].Resource(t, c.typ)
			state := session.Must(r.Read(t.Context(), session.Converge(t, r, lifecycle.State{}, c.written)))(t)
			trial := session.Must(r.MinimalConfig(t.Context(), state, nil))(t)
			want := session.Value(t, r.Schema, cmp.Or(c.least, c.written)).AsValueMap()
			if _, ok := want["data_json_wo"]; ok {
				want["data_json_wo"] = cty.UnknownVal(cty.String)
			}
			if !trial.Fits() {
				t.Errorf("it differs in %v: %v", trial.Differing, trial.Refused)
			}
			for name, got := range trial.Config.AsValueMap() {
				if !got.RawEquals(want[name]) {
					t.Errorf("%s is %#v, want %#v", name, got, want[name])
				}
			}
		})
	}
}
