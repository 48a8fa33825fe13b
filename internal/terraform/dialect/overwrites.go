package dialect

import (
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// Overwrite says how to find the resource that a create would take over.
type Overwrite struct {
	// ID is the import ID, with $attribute for a value.
	ID string
	// Gone is set for a type whose read also succeeds if the resource is missing or deleted. It recognizes such a state.
	Gone func(state cty.Value) bool
}

var vaultOverwrites = map[string]Overwrite{
	"vault_approle_auth_backend_role":    {ID: "auth/$backend/role/$role_name"},
	"vault_aws_secret_backend_role":      {ID: "$backend/roles/$name"},
	"vault_database_secret_backend_role": {ID: "$backend/roles/$name"},
	"vault_generic_secret":               {ID: "$path", Gone: deletedData},
	"vault_jwt_auth_backend_role":        {ID: "auth/$backend/role/$role_name"},
	"vault_kubernetes_auth_backend_role": {ID: "auth/$backend/role/$role_name"},
	"vault_kv_secret":                    {ID: "$path"},
	"vault_kv_secret_v2":                 {ID: "$mount/data/$name", Gone: deletedVersion},
	"vault_pki_secret_backend_role":      {ID: "$backend/roles/$name"},
	"vault_policy":                       {ID: "$name", Gone: emptyPolicy},
	"vault_ssh_secret_backend_role":      {ID: "$backend/roles/$name"},
	"vault_token_auth_backend_role":      {ID: "auth/token/roles/$role_name"},
	"vault_transit_secret_backend_key":   {ID: "$backend/keys/$name"},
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

var awsOverwrites = map[string]Overwrite{
	"aws_cloudwatch_event_rule": {ID: "$name"},
	"aws_ecs_cluster":           {ID: "$name"},
	"aws_iam_group_policy":      {ID: "$group:$name"},
	"aws_iam_role_policy":       {ID: "$role:$name"},
	"aws_iam_user_policy":       {ID: "$user:$name"},
	"aws_s3_bucket_policy":      {ID: "$bucket"},
	"aws_s3_object":             {ID: "$bucket/$key"},
}
