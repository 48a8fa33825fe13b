// Package dialect holds all that graft knows of particular providers, because the plugin protocol gives no way to ask.
package dialect

import (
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
	// Overwrites has the types whose create takes over an existing resource of the same name.
	Overwrites map[string]Overwrite

	qualifiers []Qualifier
	login      *DataRead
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

	"postgresql": {Address: []string{"host", "port"}},
	"vault": {
		Address: []string{"address", "namespace"}, Overwrites: vaultOverwrites,
		login: &DataRead{"vault_generic_secret", map[string]cty.Value{"path": cty.StringVal("auth/token/lookup-self")}},
	},
	"aws": {Address: []string{"endpoints"}, GlobalName: ARN, Overwrites: awsOverwrites, qualifiers: awsQualifiers},
}

// Of returns the dialect of the provider that a resource type belongs to.
func Of(resourceType string) Dialect {
	provider, _, _ := strings.Cut(resourceType, "_")
	return dialects[provider]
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
