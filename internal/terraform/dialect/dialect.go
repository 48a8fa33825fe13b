// Package dialect holds all that graft knows of particular providers, because the plugin protocol gives no way to ask.
package dialect

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Dialect is what is known of one provider. The zero value is that of a provider of which nothing is.
type Dialect struct {
	// StateOnly marks a provider with no service behind it: each state is a resource of its own.
	StateOnly bool
	// Address lists the fields of the provider's block that say which service it talks to, whatever the credentials.
	Address []string
	// GlobalName, where one address serves many accounts, is the attribute that tells their resources apart.
	GlobalName string
	// Tenant is set for a service that credentials may see only a part of.
	Tenant *Tenant
	// ExactNames is set where a slash at either end is a part of a name. Elsewhere "a/" is the path "a".
	ExactNames bool
	// Spellings has the import IDs that the schema does not give away. An empty one is for a type that has no name.
	Spellings map[string]Spelling

	// takeovers has types whose create is meant to take over: with one of these switches on or, without any, always.
	takeovers  map[string][]string
	qualifiers []Qualifier
	login      *DataRead
}

// Tenant says how to learn which part of a service the credentials are confined to.
type Tenant struct {
	Read DataRead
	// Path leads to that in the answer.
	Path []string
	// Unless is a switch of the provider's block that forbids the read.
	Unless string
}

// DataRead is a data source with its arguments.
type DataRead struct {
	Type      string
	Arguments map[string]cty.Value
}

// dialects is keyed by the first word of a provider's types.
var dialects = map[string]Dialect{
	"null":   {StateOnly: true},
	"random": {StateOnly: true},
	"time":   {StateOnly: true},
	"tls":    {StateOnly: true},
	// That is the built-in provider.
	"terraform": {StateOnly: true},

	"helm": {
		Spellings: map[string]Spelling{"helm_release": {ID: "$namespace/$name"}},
		takeovers: map[string][]string{"helm_release": {"replace", "upgrade_install"}},
	},
	"restapi":    {Spellings: map[string]Spelling{"restapi_object": {ID: "/$path/$object_id"}}},
	"postgresql": {Address: []string{"host", "port"}, Spellings: postgresSpellings},
	"vault": {
		Address: []string{"address", "namespace"}, Spellings: vaultSpellings, takeovers: vaultTakeovers,
		login: &vaultToken, Tenant: &Tenant{Read: vaultToken, Path: []string{"data", "namespace_path"}},
	},
	"aws": {
		Address: []string{"endpoints"}, GlobalName: ARN, ExactNames: true,
		Spellings: awsSpellings, takeovers: awsTakeovers, qualifiers: awsQualifiers,
		Tenant: &Tenant{DataRead{Type: "aws_caller_identity"}, []string{"account_id"}, "skip_requesting_account_id"},
	},
}

var vaultToken = DataRead{"vault_generic_secret", map[string]cty.Value{"path": cty.StringVal("auth/token/lookup-self")}}

// Without a database, the reads of these types look in that of the provider's block.
var postgresSpellings = map[string]Spelling{
	"postgresql_extension":        {ID: "$database.$name or $name"},
	"postgresql_grant_role":       {ID: "${role}_$grant_role"},
	"postgresql_publication":      {ID: "$database.$name or $name"},
	"postgresql_replication_slot": {ID: "$database.$name or $name"},
	"postgresql_schema":           {ID: "$database.$name or $name"},
	"postgresql_security_label":   {ID: "$label_provider.$object_type.$object_name"},
	"postgresql_subscription":     {ID: "$database.$name or $name"},
	"postgresql_user_mapping":     {ID: "$user_name.$server_name"},
}

// Of returns the dialect of the provider that a resource type belongs to.
func Of(resourceType string) Dialect {
	provider, _, _ := strings.Cut(resourceType, "_")
	return dialects[provider]
}

// Place returns the settings of a provider's block that say which resources it reaches, credentials aside.
func (d Dialect) Place(provider *tfschema.Provider) []string {
	// Before release 6, AWS's resources did not each say their region.
	if vpc, err := provider.Resource("aws_vpc"); err == nil && vpc.Block.Attribute("region") == nil {
		return append(slices.Clip(d.Address), "region")
	}
	return d.Address
}

// Login returns, for a provider that logs in only when it is first used, a read that any valid credentials may make,
// and the schema of its data source. For other providers the schema is nil.
func Login(provider *tfschema.Provider) (DataRead, *tfschema.Schema) {
	for _, d := range dialects {
		if d.login == nil {
			continue
		}
		if schema, err := provider.Type(tfschema.Data.Prefix() + d.login.Type); err == nil {
			return *d.login, schema
		}
	}
	return DataRead{}, nil
}
