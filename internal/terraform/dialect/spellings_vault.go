package dialect

import (
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

var vaultSpellings = map[string]Spelling{
	"vault_alicloud_auth_backend_role":   {ID: "auth/$backend/role/$role"},
	"vault_approle_auth_backend_role":    {ID: "auth/$backend/role/$role_name"},
	"vault_aws_auth_backend_cert":        {ID: "auth/$backend/config/certificate/$cert_name"},
	"vault_aws_auth_backend_client":      {ID: "auth/$backend/config/client"},
	"vault_aws_auth_backend_role":        {ID: "auth/$backend/role/$role"},
	"vault_aws_auth_backend_sts_role":    {ID: "auth/$backend/config/sts/$account_id"},
	"vault_azure_auth_backend_config":    {ID: "auth/$backend/config"},
	"vault_azure_auth_backend_role":      {ID: "auth/$backend/role/$role"},
	"vault_cert_auth_backend_role":       {ID: "auth/$backend/certs/$name"},
	"vault_cf_auth_backend_role":         {ID: "auth/$mount/roles/$name"},
	"vault_gcp_auth_backend_role":        {ID: "auth/$backend/role/$role"},
	"vault_github_team":                  {ID: "auth/$backend/map/teams/$team"},
	"vault_github_user":                  {ID: "auth/$backend/map/users/$user"},
	"vault_jwt_auth_backend_role":        {ID: "auth/$backend/role/$role_name"},
	"vault_kubernetes_auth_backend_role": {ID: "auth/$backend/role/$role_name"},
	"vault_ldap_auth_backend_group":      {ID: "auth/$backend/groups/$groupname"},
	"vault_ldap_auth_backend_user":       {ID: "auth/$backend/users/$username"},
	"vault_oci_auth_backend_role":        {ID: "auth/$backend/role/$name"},
	"vault_okta_auth_backend_group":      {ID: "$path/$group_name"},
	"vault_okta_auth_backend_user":       {ID: "$path/$username"},
	"vault_saml_auth_backend_role":       {ID: "auth/$path/role/$name"},
	"vault_scep_auth_backend_role":       {ID: "auth/$backend/role/$name"},
	"vault_spiffe_auth_backend_role":     {ID: "auth/$mount/role/$name"},
	"vault_token_auth_backend_role":      {ID: "auth/token/roles/$role_name"},

	"vault_aws_auth_backend_identity_whitelist": {ID: "auth/$backend/config/tidy/identity-whitelist"},
	"vault_aws_auth_backend_roletag_blacklist":  {ID: "auth/$backend/config/tidy/roletag-blacklist"},

	"vault_ad_secret_library":                   {ID: "$backend/library/$name"},
	"vault_ad_secret_role":                      {ID: "$backend/roles/$role"},
	"vault_alicloud_secret_backend_role":        {ID: "$mount/role/$name"},
	"vault_aws_secret_backend_role":             {ID: "$backend/roles/$name"},
	"vault_aws_secret_backend_static_role":      {ID: "$backend/static-roles/$name"},
	"vault_azure_secret_backend_role":           {ID: "$backend/roles/$role"},
	"vault_azure_secret_backend_static_role":    {ID: "$backend/static-roles/$role"},
	"vault_consul_secret_backend_role":          {ID: "$backend/roles/$name"},
	"vault_database_secret_backend_connection":  {ID: "$backend/config/$name"},
	"vault_database_secret_backend_role":        {ID: "$backend/roles/$name"},
	"vault_database_secret_backend_static_role": {ID: "$backend/static-roles/$name"},
	"vault_gcp_secret_impersonated_account":     {ID: "$backend/impersonated-account/$impersonated_account"},
	"vault_gcp_secret_roleset":                  {ID: "$backend/roleset/$roleset"},
	"vault_gcp_secret_static_account":           {ID: "$backend/static-account/$static_account"},
	"vault_kmip_secret_role":                    {ID: "$path/scope/$scope/role/$role"},
	"vault_kmip_secret_scope":                   {ID: "$path/scope/$scope"},
	"vault_kubernetes_secret_backend_role":      {ID: "$backend/roles/$name"},
	"vault_ldap_secret_backend_dynamic_role":    {ID: "$mount/role/$role_name"},
	"vault_ldap_secret_backend_library_set":     {ID: "$mount/library/$name"},
	"vault_ldap_secret_backend_static_role":     {ID: "$mount/static-role/$role_name"},
	"vault_mongodbatlas_secret_role":            {ID: "$mount/roles/$name"},
	"vault_nomad_secret_role":                   {ID: "$backend/role/$role"},
	"vault_pki_secret_backend_role":             {ID: "$backend/roles/$name"},
	"vault_rabbitmq_secret_backend_role":        {ID: "$backend/roles/$name"},
	"vault_ssh_secret_backend_role":             {ID: "$backend/roles/$name"},
	"vault_terraform_cloud_secret_role":         {ID: "$backend/role/$name"},
	"vault_transform_alphabet":                  {ID: "/$path/alphabet/$name"},
	"vault_transform_role":                      {ID: "/$path/role/$name"},
	"vault_transform_template":                  {ID: "/$path/template/$name"},
	"vault_transform_transformation":            {ID: "/$path/transformation/$name"},
	"vault_transit_secret_backend_key":          {ID: "$backend/keys/$name"},

	"vault_generic_secret": {ID: "$path", Gone: deletedData},
	"vault_kv_secret":      {ID: "$path"},
	"vault_kv_secret_v2":   {ID: "$mount/data/$name", Gone: deletedVersion},

	"vault_audit":                    {ID: "$path or $type"},
	"vault_auth_backend":             {ID: "$path or $type"},
	"vault_identity_oidc_assignment": {ID: "identity/oidc/assignment/$name"},
	"vault_identity_oidc_client":     {ID: "identity/oidc/client/$name"},
	"vault_identity_oidc_provider":   {ID: "identity/oidc/provider/$name"},
	"vault_identity_oidc_scope":      {ID: "identity/oidc/scope/$name"},
	"vault_plugin":                   {ID: "$type/version/$version/name/$name or $type/name/$name"},
	"vault_plugin_pinned_version":    {ID: "$type/$name"},
	"vault_policy":                   {ID: "$name", Gone: emptyPolicy},
	"vault_plugin_runtime":           {ID: "$type/$name"},

	"vault_identity_entity": {Lookup: &Lookup{"vault_identity_entity", map[string]string{"entity_name": "name"}, "id"}},
	"vault_identity_group":  {Lookup: &Lookup{"vault_identity_group", map[string]string{"group_name": "name"}, "id"}},
	"vault_identity_group_alias": {Lookup: &Lookup{"vault_identity_group",
		map[string]string{"alias_name": "name", "alias_mount_accessor": "mount_accessor"}, "alias_id"}},

	// The names in these are other resources'.
	"vault_keymgmt_key_rotate":                {},
	"vault_pki_secret_backend_cert":           {},
	"vault_pki_secret_backend_config_cluster": {},
	"vault_pki_secret_backend_issuer":         {},
	"vault_pki_secret_backend_sign":           {},
	"vault_secrets_sync_association":          {},
}

var vaultTakeovers = map[string][]string{
	// An endpoint that cannot be read or deleted is a setting or a command.
	"vault_generic_endpoint": {"disable_read", "disable_delete"},
}

func emptyPolicy(state cty.Value) bool { return ctypath.StringAt(state, "policy") == "" }

func deletedData(state cty.Value) bool {
	return strings.HasPrefix(ctypath.StringAt(state, "data_json"), `{"data":null,"metadata":`)
}

// deletedVersion allows for Vault's clock being ahead. A later time is that of a deletion that is only scheduled.
func deletedVersion(state cty.Value) bool {
	metadata := func(key string) string { return ctypath.StringAt(state, "metadata", key) }
	deleted, err := time.Parse(time.RFC3339, metadata("deletion_time"))
	return metadata("destroyed") == "true" || err == nil && time.Until(deleted) < time.Minute
}
