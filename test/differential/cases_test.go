package differential

// The tables below are JSON in Terraform's spelling. A later step's attributes are laid over the
// earlier ones, and null removes one. $DIR, $KEY, $CSR and $CA are filled in.

// resource is one case. The steps are meant to create, to update and to replace it, but tofu says what they do.
type resource struct {
	typ   string
	steps [steps]string
	// volatile attributes differ from one creation to the next, so only their presence is compared.
	volatile string
}

const steps = 3

var resources = []resource{
	{"random_string", [steps]string{`{"length": 8}`, ``, `{"special": false}`}, "id result"},
	{"random_password", [steps]string{`{"length": 12, "keepers": {"a": "1"}}`, ``, `{"keepers": {"a": "2"}}`}, "result bcrypt_hash"},
	{"random_integer", [steps]string{`{"min": 1, "max": 9007199254740, "seed": "s"}`, ``, `{"max": 50}`}, ""},
	{"random_id", [steps]string{`{"byte_length": 4}`, `{"keepers": {}}`, `{"prefix": "p-"}`}, "id b64_std b64_url dec hex"},
	{"random_bytes", [steps]string{`{"length": 4}`, ``, `{"length": 5}`}, "base64 hex"},
	{"random_pet", [steps]string{`{}`, `{"length": 2}`, `{"separator": "_"}`}, "id"},
	{"random_shuffle", [steps]string{`{"input": ["a", "b", "c"], "seed": "s"}`, ``, `{"input": ["a", "c"]}`}, ""},
	{"random_uuid", [steps]string{`{}`, ``, `{"keepers": {"a": "1"}}`}, "id result"},

	{"tls_private_key", [steps]string{`{"algorithm": "ED25519"}`, ``, `{"algorithm": "ECDSA", "ecdsa_curve": "P256"}`},
		"id private_key_openssh private_key_pem private_key_pem_pkcs8 public_key_fingerprint_md5 public_key_fingerprint_sha256 public_key_openssh public_key_pem"},
	{"tls_cert_request", [steps]string{`{"private_key_pem": $KEY, "subject": [{"common_name": "a"}]}`, ``, `{"subject": [{"common_name": "b", "street_address": ["x"]}]}`}, ""},
	{"tls_self_signed_cert", [steps]string{`{"private_key_pem": $KEY, "validity_period_hours": 48, "allowed_uses": ["server_auth"]}`, `{"early_renewal_hours": 1}`, `{"dns_names": ["a.test"]}`},
		"id cert_pem validity_start_time validity_end_time"},
	{"tls_locally_signed_cert", [steps]string{`{"cert_request_pem": $CSR, "ca_private_key_pem": $KEY, "ca_cert_pem": $CA, "validity_period_hours": 48, "allowed_uses": []}`, `{"early_renewal_hours": 2}`, `{"allowed_uses": ["client_auth"]}`},
		"id cert_pem validity_start_time validity_end_time"},

	{"time_static", [steps]string{`{"rfc3339": "2020-01-02T03:04:05Z"}`, ``, `{"triggers": {"a": "1"}}`}, ""},
	{"time_offset", [steps]string{`{"base_rfc3339": "2020-01-02T03:04:05Z", "offset_days": 1}`, `{"offset_days": 2}`, `{"triggers": {"a": "1"}}`}, ""},
	{"time_rotating", [steps]string{`{"rfc3339": "2020-01-02T03:04:05Z", "rotation_years": 200}`, `{"rotation_years": 201}`, `{"triggers": {"a": "1"}}`}, ""},
	{"time_sleep", [steps]string{`{"create_duration": "1ms"}`, `{"destroy_duration": "1ms"}`, `{"triggers": {"a": "1"}}`}, "id"},

	{"null_resource", [steps]string{`{}`, ``, `{"triggers": {"a": "1"}}`}, "id"},
	{"local_file", [steps]string{`{"filename": "$DIR/plain", "content": "é\n"}`, ``, `{"content": "b"}`}, ""},
	{"local_sensitive_file", [steps]string{`{"filename": "$DIR/secret", "content": "first"}`, ``, `{"file_permission": "0600"}`}, ""},

	{"vault_policy", [steps]string{`{"name": "p", "policy": "path \"a\" { capabilities = [\"read\"] }"}`, `{"policy": "path \"b\" { capabilities = [\"list\"] }"}`, `{"name": "q"}`}, ""},
	{"vault_mount", [steps]string{`{"path": "m", "type": "kv", "options": {"version": "1"}}`, `{"description": "d", "max_lease_ttl_seconds": 7200}`, `{"type": "transit", "options": null}`}, "accessor"},
	{"vault_auth_backend", [steps]string{`{"type": "userpass", "path": "u"}`, `{"description": "d"}`, `{"local": true}`}, "accessor"},
	{"vault_kv_secret_v2", [steps]string{`{"mount": "secret", "name": "a", "data_json": "{\"k\":\"v\"}", "delete_all_versions": true, "custom_metadata": [{"max_versions": 3}]}`,
		`{"custom_metadata": [{"max_versions": 4, "data": {"x": "y"}}]}`, `{"name": "b"}`}, "metadata"},
	{"vault_generic_secret", [steps]string{`{"path": "plain/a", "data_json": "{\"k\":\"v\"}"}`, `{"data_json": "{\"k\":\"w\"}"}`, `{"path": "plain/b"}`}, ""},
	{"vault_token_auth_backend_role", [steps]string{`{"role_name": "r", "allowed_policies": ["a", "b"]}`, `{"allowed_policies": ["b", "c"], "orphan": true}`, `{"role_name": "s"}`}, ""},
	{"vault_approle_auth_backend_role", [steps]string{`{"role_name": "r", "token_policies": ["a"]}`, `{"token_policies": null, "token_ttl": 60}`, `{"role_name": "s"}`}, "role_id"},
	{"vault_identity_entity", [steps]string{`{"name": "e", "metadata": {"a": "1", "b": "2"}}`, `{"metadata": {"a": "2", "c": "3"}}`, `{"disabled": true}`}, "id"},
	{"vault_identity_group", [steps]string{`{"name": "g", "policies": ["a"]}`, `{"policies": ["a", "b"]}`, `{"type": "external"}`}, "id"},
	{"vault_password_policy", [steps]string{`{"name": "p", "policy": "length = 8\nrule \"charset\" { charset = \"abc\" }"}`, `{"policy": "length = 9\nrule \"charset\" { charset = \"abc\" }"}`, `{"name": "q"}`}, ""},
	{"vault_quota_rate_limit", [steps]string{`{"name": "q", "path": "plain/", "rate": 1000.5}`, `{"rate": 2000.25}`, `{"name": "r"}`}, ""},
	{"vault_ssh_secret_backend_role", [steps]string{`{"name": "r", "backend": "ssh", "key_type": "ca", "allow_user_certificates": true, "allowed_user_key_config": [{"type": "rsa", "lengths": [2048]}]}`,
		`{"allowed_user_key_config": [{"type": "rsa", "lengths": [2048]}, {"type": "ec", "lengths": [256]}]}`, `{"name": "s"}`}, ""},

	{"postgresql_role", [steps]string{`{"name": "r", "login": true, "password": "first-password"}`, `{"connection_limit": 3, "search_path": ["a", "b"]}`, `{"name": "s"}`}, ""},
	{"postgresql_database", [steps]string{`{"name": "d"}`, `{"connection_limit": 3}`, `{"encoding": "SQL_ASCII"}`}, ""},
	{"postgresql_schema", [steps]string{`{"name": "s", "database": "postgres"}`, `{"owner": "reader"}`, `{"database": "other"}`}, ""},
	{"postgresql_grant", [steps]string{`{"role": "reader", "database": "other", "object_type": "database", "privileges": ["CONNECT"]}`, `{"privileges": ["CONNECT", "CREATE"]}`, `{"with_grant_option": true}`}, ""},
	{"postgresql_function", [steps]string{`{"name": "f", "database": "postgres", "returns": "integer", "language": "sql", "body": "select 1", "arg": [{"name": "a", "type": "integer"}]}`, `{"body": "select 2"}`, `{"arg": [{"name": "a", "type": "text"}]}`}, ""},

	{"restapi_object", [steps]string{`{"path": "/things", "data": "{\"id\":\"1\",\"n\":1}"}`, `{"data": "{\"id\":\"1\",\"n\":2}"}`, `{"force_new": ["x"]}`}, ""},

	{"ledger_item", [steps]string{`{"name": "i", "password_wo": "first", "password_wo_version": 1, "settings": [{"mode": "a"}]}`, `{"password_wo": "second", "password_wo_version": 2, "settings": null}`, `{"zone": "z"}`}, "id secret"},
	{"ledger_entry", [steps]string{`{"name": "e", "password_wo": "first", "password_wo_version": 1, "tags": {"a": "1"}}`, `{"settings": {"size": 2}, "tags": null}`, `{"zone": "z"}`}, "id secret"},
}
