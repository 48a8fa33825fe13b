package transfer

import (
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/kind"
)

func TestChoose(t *testing.T) {
	from := func(terraformName string, upstream int, roles map[string]role) (outputs []Output) {
		k := &kind.Kind{TerraformName: terraformName}
		for attribute, role := range roles {
			outputs = append(outputs, Output{Kind: k, Name: "x", Attribute: attribute, Upstream: upstream, role: role})
		}
		return outputs
	}
	named := map[string]role{"id": identifier, "name": naming}
	var (
		owner, policy = from("postgresql_role", 0, named), from("vault_policy", 3, named)
		database      = from("postgresql_database", 1, named)
		pet           = from("random_pet", 0, map[string]role{"id": identifier})
		bucket        = from("aws_s3_bucket", 1, map[string]role{"id": identifier, "bucket": naming})
		versioning    = from("aws_s3_bucket_versioning", 2, map[string]role{"id": identifier, "bucket": naming})
		password      = from("random_password", 0, map[string]role{"result": generated})
		user          = from("postgresql_role", 1, map[string]role{"password": secretInput})
	)
	for _, c := range []struct {
		dependant, field string
		outputs          [][]Output
		want             string
	}{
		{"vault_role", "token_policies", [][]Output{owner, database, policy}, "vault_policy.name"},
		{"postgresql_database", "owner", [][]Output{owner}, "postgresql_role.name"},
		{"postgresql_schema", "owner", [][]Output{owner, database}, ""},
		{"postgresql_grant", "role_id", [][]Output{owner, database}, "postgresql_role.id"},
		{"postgresql_database", "name", [][]Output{owner}, ""},
		{"vault_auth_backend_role", "role_name", [][]Output{owner}, ""},
		{"postgresql_database", "name", [][]Output{owner, pet}, "random_pet.id"},
		{"aws_s3_bucket_policy", "bucket", [][]Output{pet, versioning, bucket}, "aws_s3_bucket.bucket"},
		{"vault_connection", "password", [][]Output{user, password}, "random_password.result"},
	} {
		got := ""
		if o, ok := Choose(&kind.Kind{TerraformName: c.dependant}, cty.GetAttrPath(c.field),
			slices.Concat(c.outputs...)); ok {
			got = o.Kind.TerraformName + "." + o.Attribute
		}
		if got != c.want {
			t.Errorf("%s.%s refers to %q, want %q", c.dependant, c.field, got, c.want)
		}
	}
}
