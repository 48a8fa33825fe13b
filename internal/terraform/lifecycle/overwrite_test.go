package lifecycle_test

import (
	"net/http"
	"testing"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// checkOverwrites checks for each type that the look before a create finds the resource just while that exists.
func checkOverwrites(t *testing.T, s *session.Session, specs map[string]string) {
	for name, spec := range specs {
		t.Run(name, func(t *testing.T) {
			r := s.Resource(t, name)
			config := session.Value(t, r.Schema, spec)
			id := r.OverwrittenID(session.Must(r.Plan(t.Context(), lifecycle.State{}, config))(t).Planned)
			taken := func() bool { return session.Must(r.IDExists(t.Context(), id, config))(t) }
			expect.Equal(t, "whether it is taken at first", taken(), false)
			made := create(t, r, spec)
			expect.Equal(t, "whether "+id+" is taken after a create", taken(), true)
			session.Must(r.Destroy(t.Context(), made))(t)
			expect.Equal(t, "whether it is taken after the destroy", taken(), false)
		})
	}
}

func TestVaultOverwrites(t *testing.T) {
	vault := service.StartVault(t)
	for path, types := range map[string][]string{
		"auth": {"approle", "jwt", "kubernetes"}, "mounts": {"aws", "database", "kv", "pki", "ssh", "transit"},
	} {
		for _, name := range types {
			status, answer := vault.Do(t, http.MethodPost, "sys/"+path+"/"+name, `{"type": "`+name+`"}`)
			expect.Equal(t, "the status of "+answer, status, http.StatusNoContent)
		}
	}
	checkOverwrites(t, session.Start(t, tool.Provider(t, "vault"), vault.ProviderConfig), map[string]string{
		"vault_approle_auth_backend_role": `{"role_name": "a"}`,
		"vault_aws_secret_backend_role": `{"backend": "aws", "name": "a", "credential_type": "iam_user",
			"policy_arns": ["arn:aws:iam::aws:policy/ReadOnlyAccess"]}`,
		"vault_database_secret_backend_role": `{"backend": "database", "name": "a", "db_name": "d", "creation_statements": ["s"]}`,
		"vault_generic_secret":               `{"path": "secret/generic", "data_json": "{\"a\":\"b\"}"}`,
		"vault_jwt_auth_backend_role":        `{"role_name": "a", "role_type": "jwt", "user_claim": "sub", "bound_subject": "s"}`,
		"vault_kubernetes_auth_backend_role": `{"role_name": "a",
			"bound_service_account_names": ["a"], "bound_service_account_namespaces": ["a"]}`,
		"vault_kv_secret":                  `{"path": "kv/a", "data_json": "{\"a\":\"b\"}"}`,
		"vault_kv_secret_v2":               `{"mount": "secret", "name": "a/b", "data_json": "{\"a\":\"b\"}"}`,
		"vault_pki_secret_backend_role":    `{"backend": "pki", "name": "a"}`,
		"vault_policy":                     `{"name": "a", "policy": "# none"}`,
		"vault_ssh_secret_backend_role":    `{"backend": "ssh", "name": "a", "key_type": "ca", "allow_user_certificates": true}`,
		"vault_token_auth_backend_role":    `{"role_name": "a"}`,
		"vault_transit_secret_backend_key": `{"backend": "transit", "name": "a", "deletion_allowed": true}`,
	})
}
