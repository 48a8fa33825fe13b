package plugin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/graft-k8s/graft/internal/terraform/plugin/tfplugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

const schemaTimeout = 5 * time.Minute

// wireSchema is a provider's schema with each type still a protocol message. It is the cache's entry.
type wireSchema struct {
	Config                             []byte
	Resources, DataSources, Identities []wireMessage
	Ephemerals, Lists, Functions       []wireMessage
}

// wireMessage is kept in lists sorted by name, so that a cache entry is the same each time it is written.
type wireMessage struct {
	Name string
	Data []byte
}

// LoadSchema returns a provider binary's schema, from the cache if it has been asked before.
func LoadSchema(ctx context.Context, binary string) (*tfschema.Provider, error) {
	wire, err := loadWire(ctx, binary)
	if err != nil {
		return nil, err
	}
	config, err := decodeSchema(wire.Config, nil)
	if err != nil {
		return nil, fmt.Errorf("schema of the configuration of %s: %w", binary, err)
	}
	p := tfschema.NewProvider(config, loaders(wire.Resources, wire.Identities), loaders(wire.DataSources, nil))
	return p.With(tfschema.Extras{
		Ephemerals: loaders(wire.Ephemerals, nil),
		Lists:      loaders(wire.Lists, nil),
		Functions:  functionLoaders(wire.Functions),
	}), nil
}

func loadWire(ctx context.Context, binary string) (wireSchema, error) {
	fingerprint, err := Fingerprint(binary)
	if err != nil {
		return wireSchema{}, err
	}
	return cached(schemaSection, fingerprint, func() (wireSchema, error) { return fetchSchema(ctx, binary) })
}

func fetchSchema(ctx context.Context, binary string) (wireSchema, error) {
	path, _, err := findBinary(binary)
	if err != nil {
		return wireSchema{}, err
	}
	sandbox, err := schemaSandbox(ctx)
	if err != nil {
		return wireSchema{}, err
	}
	c, err := launch{binary: path, sandbox: sandbox, timeout: defaultStartTimeout}.start(ctx)
	if err != nil {
		return wireSchema{}, err
	}
	defer c.close()
	ctx, cancel := context.WithTimeout(ctx, schemaTimeout)
	defer cancel()
	var schemas tfplugin.GetProviderSchema_Response
	if err := c.call(ctx, getSchema, "", &tfplugin.GetProviderSchema_Request{}, &schemas); err != nil {
		return wireSchema{}, fmt.Errorf("asking %s for its schema: %w", binary, err)
	}
	var identities tfplugin.GetResourceIdentitySchemas_Response
	err = c.call(ctx, getIdentities, "", &tfplugin.GetResourceIdentitySchemas_Request{}, &identities)
	if err != nil && !errors.Is(err, errUnimplemented) {
		return wireSchema{}, fmt.Errorf("asking %s for its identity schemas: %w", binary, err)
	}
	var wire wireSchema
	var errs [7]error
	wire.Config, errs[0] = proto.Marshal(schemas.Provider)
	wire.Resources, errs[1] = marshalEach(schemas.ResourceSchemas)
	wire.DataSources, errs[2] = marshalEach(schemas.DataSourceSchemas)
	wire.Identities, errs[3] = marshalEach(identities.IdentitySchemas)
	wire.Ephemerals, errs[4] = marshalEach(schemas.EphemeralResourceSchemas)
	wire.Lists, errs[5] = marshalEach(schemas.ListResourceSchemas)
	wire.Functions, errs[6] = marshalEach(schemas.Functions)
	return wire, errors.Join(errs[:]...)
}

func marshalEach[M proto.Message](messages map[string]M) (all []wireMessage, err error) {
	for _, name := range slices.Sorted(maps.Keys(messages)) {
		data, err := proto.Marshal(messages[name])
		if err != nil {
			return nil, err
		}
		all = append(all, wireMessage{name, data})
	}
	return all, nil
}

func loaders(schemas, identities []wireMessage) map[string]tfschema.Loader {
	identity := make(map[string][]byte, len(identities))
	for _, m := range identities {
		identity[m.Name] = m.Data
	}
	all := make(map[string]tfschema.Loader, len(schemas))
	for _, m := range schemas {
		all[m.Name] = func() (*tfschema.Schema, error) { return decodeSchema(m.Data, identity[m.Name]) }
	}
	return all
}

func decodeSchema(schema, identity []byte) (*tfschema.Schema, error) {
	var raw tfplugin.Schema
	if err := proto.Unmarshal(schema, &raw); err != nil {
		return nil, err
	}
	block, err := decodeBlock(raw.Block, 0)
	if err != nil {
		return nil, err
	}
	s := &tfschema.Schema{Version: raw.Version, Block: block}
	if len(identity) > 0 {
		if s.Identity, err = decodeIdentitySchema(identity); err != nil {
			return nil, fmt.Errorf("identity: %w", err)
		}
	}
	return s, nil
}

func decodeIdentitySchema(data []byte) (*tfschema.Identity, error) {
	var raw tfplugin.ResourceIdentitySchema
	if err := proto.Unmarshal(data, &raw); err != nil {
		return nil, err
	}
	var b tfschema.Block
	for _, a := range raw.IdentityAttributes {
		t, err := tfschema.ParseType(a.Type)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.Name, err)
		}
		b.Attributes = append(b.Attributes, &tfschema.Attribute{
			Name: a.Name, Type: t, Description: a.Description,
			Required: a.RequiredForImport, Optional: a.OptionalForImport,
		})
	}
	b.Sort()
	return &tfschema.Identity{Version: raw.Version, Attributes: b.Attributes}, nil
}

// nestings goes by the protocol's numbers, which blocks and nested attributes share.
var nestings = map[int32]tfschema.Nesting{
	1: tfschema.Single, 2: tfschema.List, 3: tfschema.Set, 4: tfschema.Map, 5: tfschema.Group,
}

func decodeBlock(raw *tfplugin.Schema_Block, depth int) (*tfschema.Block, error) {
	if depth > tfschema.MaxDepth {
		return nil, tfschema.ErrTooDeep
	}
	b := &tfschema.Block{Description: raw.GetDescription(), Deprecated: raw.GetDeprecated()}
	for _, rawAttribute := range raw.GetAttributes() {
		a, err := decodeAttribute(rawAttribute, depth)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", rawAttribute.Name, err)
		}
		b.Attributes = append(b.Attributes, a)
	}
	for _, nb := range raw.GetBlockTypes() {
		inner, err := decodeNested(nb.Block, int32(nb.Nesting), depth)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", nb.TypeName, err)
		}
		b.Blocks = append(b.Blocks, &tfschema.NestedBlock{
			Name: nb.TypeName, Nesting: inner.Nesting, Block: inner.Block, MinItems: nb.MinItems, MaxItems: nb.MaxItems,
		})
	}
	b.Sort()
	return b, nil
}

func decodeNested(raw *tfplugin.Schema_Block, mode int32, depth int) (*tfschema.Nested, error) {
	nesting, ok := nestings[mode]
	if !ok {
		return nil, fmt.Errorf("unknown nesting mode %d", mode)
	}
	block, err := decodeBlock(raw, depth+1)
	return &tfschema.Nested{Nesting: nesting, Block: block}, err
}

func decodeAttribute(raw *tfplugin.Schema_Attribute, depth int) (a *tfschema.Attribute, err error) {
	a = &tfschema.Attribute{
		Name: raw.Name, Description: raw.Description,
		Required: raw.Required, Optional: raw.Optional, Computed: raw.Computed,
		Sensitive: raw.Sensitive, WriteOnly: raw.WriteOnly || writeOnlyIn5(raw), Deprecated: raw.Deprecated,
	}
	if raw.NestedType == nil {
		a.Type, err = tfschema.ParseType(raw.Type)
		return a, err
	}
	block := &tfplugin.Schema_Block{Attributes: raw.NestedType.Attributes}
	if a.Nested, err = decodeNested(block, int32(raw.NestedType.Nesting), depth); err != nil {
		return nil, err
	}
	a.Type = a.Nested.Nesting.Of(a.Nested.Block.Type())
	return a, nil
}

// writeOnlyIn5 reads protocol 5's write_only. Its number, 10, is a message in protocol 6, so the
// flag is left among the unknown fields.
func writeOnlyIn5(raw *tfplugin.Schema_Attribute) bool {
	for rest := raw.ProtoReflect().GetUnknown(); len(rest) > 0; {
		number, kind, size := protowire.ConsumeField(rest)
		if number == 10 && kind == protowire.VarintType {
			return rest[size-1] != 0
		}
		rest = rest[size:]
	}
	return false
}
