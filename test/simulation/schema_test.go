package simulation

import (
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// The provider's types.
const (
	// itemType gets its ID from the service, so creating one twice makes twins.
	itemType = "ledger_item"
	// namedType has its name as its ID, and refuses a name that is taken.
	namedType = "ledger_named"
	// overwritingType has its path as its ID, and its create takes over what is there. graft knows that by its name.
	overwritingType = "vault_kv_secret"
	// dataType reads an item.
	dataType = "data.ledger_item"
)

// naming has the attribute that gives a resource its ID, for the types that have one.
var naming = map[string]string{namedType: "name", overwritingType: "path"}

// configs is the resource of the provider's configurations.
const configs = "clusterproviderconfigs"

const graftYAML = `
provider: {name: ledger, path: terraform-provider-ledger}
dataSources: ["*"]
resources:
  ledger_item:
    fields:
      password: {generateField: generatePassword}
    references:
      parent: {terraformName: ledger_item}
  vault_kv_secret:
    kind: Entry
    references:
      parent: {terraformName: ledger_item}
  ledger_named:
    externalName: {attribute: name}
    references:
      parent: {terraformName: ledger_item}
`

type project struct {
	schema *tfschema.Provider
	api    *kind.API
}

var served = sync.OnceValue(func() project {
	required := func(name string) *tfschema.Attribute {
		return &tfschema.Attribute{Name: name, Type: cty.String, Required: true}
	}
	item, named, overwriting := resourceSchema(), resourceSchema(required("name")), resourceSchema(required("path"))
	item.Identity = &tfschema.Identity{Attributes: []*tfschema.Attribute{required("id")}}
	data := schemaOf(required("id"),
		&tfschema.Attribute{Name: "value", Type: cty.String, Computed: true},
		&tfschema.Attribute{Name: "secret", Type: cty.String, Computed: true, Sensitive: true},
	)
	block := schemaOf(
		// The address is the account. The namespace means nothing to the service.
		&tfschema.Attribute{Name: "address", Type: cty.String, Optional: true},
		&tfschema.Attribute{Name: "namespace", Type: cty.String, Optional: true},
		&tfschema.Attribute{Name: "token", Type: cty.String, Optional: true},
	)
	load := func(s *tfschema.Schema) tfschema.Loader { return func() (*tfschema.Schema, error) { return s, nil } }
	schema := tfschema.NewProvider(block,
		map[string]tfschema.Loader{itemType: load(item), namedType: load(named), overwritingType: load(overwriting)},
		map[string]tfschema.Loader{itemType: load(data)},
	)
	return project{schema, must(kind.New(must(config.Parse("graft.yaml", []byte(graftYAML))), schema))}
})

func kindOf(terraformName string) *kind.Kind { return served().api.Lookup(terraformName, true) }

// resourceSchema has the attributes that the type values describes.
func resourceSchema(more ...*tfschema.Attribute) *tfschema.Schema {
	return schemaOf(append(more,
		&tfschema.Attribute{Name: "id", Type: cty.String, Computed: true},
		&tfschema.Attribute{Name: "secret", Type: cty.String, Computed: true, Sensitive: true},
		&tfschema.Attribute{Name: "value", Type: cty.String, Optional: true},
		&tfschema.Attribute{Name: "zone", Type: cty.String, Optional: true},
		&tfschema.Attribute{Name: "parent", Type: cty.String, Optional: true},
		&tfschema.Attribute{Name: "note", Type: cty.String, Optional: true},
		&tfschema.Attribute{Name: "lock", Type: cty.String, Optional: true},
		&tfschema.Attribute{Name: "password", Type: cty.String, Optional: true, Sensitive: true},
	)...)
}

func schemaOf(attributes ...*tfschema.Attribute) *tfschema.Schema {
	block := &tfschema.Block{Attributes: attributes}
	block.Sort()
	return &tfschema.Schema{Block: block}
}
