package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// find looks in the surest way that the type has.
func (s finder) find(ctx context.Context) (Namesake, error) {
	switch {
	case s.name.lookup != nil:
		return s.lookUp(ctx)
	case s.name.template != "" && !s.name.inAccount:
		return s.findByTemplate(ctx)
	case s.name.identity:
		return s.check(ctx, s.byIdentity(s.identityParts))
	}
	if found, err := s.findLikeListed(ctx); !errors.Is(err, errNoList) && (!refused(err) || s.passing(err)) {
		return found, err
	}
	if s.name.template != "" {
		// This comes after the list, as a service that only imitates the provider's may have no accounts to ask about.
		return s.findByTemplate(ctx)
	}
	found, err := s.check(ctx, s.byGuess)
	found.Doubt = found.ID == ""
	return found, err
}

// lookUp asks a data source, which fails if there is no such resource.
func (s finder) lookUp(ctx context.Context) (Namesake, error) {
	arguments := map[string]cty.Value{}
	for _, name := range dialect.ScopeAttributes {
		if v := element(s.planned, cty.StringVal(name)); text(v) != "" {
			arguments[name] = v
		}
	}
	for argument, attribute := range s.name.lookup.Arguments {
		arguments[argument] = s.planned.GetAttr(attribute)
	}
	data, err := s.readSource(ctx, s.schema, dialect.DataRead{Type: s.name.lookup.Type, Arguments: arguments})
	return Namesake{ID: ctypath.StringAt(data, s.name.lookup.ID), Doubt: data.IsNull()}, err
}

// readSource reads one of the provider's data sources. The result is null if this release has none with these arguments.
func (r Resource) readSource(ctx context.Context, provider *tfschema.Provider, read dialect.DataRead) (cty.Value, error) {
	schema, err := provider.DataSource(read.Type)
	if err != nil {
		return cty.NilVal, nil //nolint:nilerr // see above
	}
	for name := range read.Arguments {
		if schema.Block.Attribute(name) == nil {
			return cty.NilVal, nil
		}
	}
	source := Resource{Provider: r.Provider, Type: read.Type, Schema: schema, Mode: tfschema.Data}
	data, err := source.ReadData(ctx, with(schema.Block.Empty(), read.Arguments))
	return data.Value, err
}

func (s finder) findByTemplate(ctx context.Context) (Namesake, error) {
	facts, failure := map[string]string{}, error(nil)
	fact := func(name string) string {
		if _, asked := facts[name]; !asked {
			source := dialect.AccountSources[name]
			data, err := s.readSource(ctx, s.schema, dialect.DataRead{Type: source.DataSource})
			facts[name], failure = ctypath.StringAt(data, source.Attribute), cmp.Or(failure, err)
		}
		return facts[name]
	}
	if s.spell(s.name.template, s.planned, fact); failure != nil {
		return Namesake{}, failure
	}
	return s.check(ctx, func(ctx context.Context, v cty.Value) (string, State, error) {
		return s.byID(ctx, v, s.spell(s.name.template, v, fact))
	})
}

// byGuess tries the name alone, and then after its parent's, with each usual separator.
func (s finder) byGuess(ctx context.Context, v cty.Value) (string, State, error) {
	name := ctypath.StringAt(v, s.name.last())
	ids := []string{name}
	if len(s.name.attributes) > 1 {
		for _, separator := range "/:,|." {
			ids = append(ids, ctypath.StringAt(v, s.name.attributes[0])+string(separator)+name)
		}
	}
	id, found, err := s.byID(ctx, v, ids...)
	if err == nil && !found.Exists() && id == name && len(ids) > 1 {
		// Many imports take any ID, and leave it to the read to miss.
		id, found, err = s.byID(ctx, v, ids[1])
	}
	if held := ctypath.StringAt(found.Value, s.name.last()); held != "" && !containsFold(held, strings.Trim(name, "/")) {
		return id, State{}, err
	}
	return id, found, err
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

// byID reads what the first ID that the provider takes leads to. If it takes none, that is the state which a create
// would leave under the first: many reads go by a state's attributes, and many types have no import.
func (s finder) byID(ctx context.Context, v cty.Value, ids ...string) (id string, found State, err error) {
	for _, id := range ids {
		found, err = s.importAndRead(ctx, v, s.qualify(id, v), cty.NilVal)
		if errors.Is(err, ErrImportUnsupported) {
			break
		}
		if !refused(err) || s.passing(err) {
			return id, found, err
		}
	}
	presumed := rewrite(s.Schema.Block, s.sanitize(v), func(f field, v cty.Value) cty.Value {
		switch {
		case f.name == "id" && v.Type() == cty.String:
			return cty.StringVal(ids[0])
		case f.attribute != nil && f.attribute.Sensitive:
			return cty.NilVal
		}
		return v
	})
	found, err = s.read(ctx, plugin.Object{Value: presumed})
	return ids[0], found, err
}

func (s finder) byIdentity(parts func(v cty.Value) map[string]cty.Value) probe {
	return func(ctx context.Context, v cty.Value) (string, State, error) {
		found, err := s.importAndRead(ctx, v, "", cty.ObjectVal(parts(v)))
		if errors.Is(err, ErrImportUnsupported) {
			return s.byID(ctx, v, s.name.Text)
		}
		return s.idOf(found), found, err
	}
}

// importAndRead reads an import's stub with the texts that it lacks, as a read may take from them where to look.
func (s finder) importAndRead(ctx context.Context, v cty.Value, id string, identity cty.Value) (State, error) {
	stub, err := s.importStub(ctx, id, identity)
	if err != nil || stub.Value.IsNull() {
		return State{}, err
	}
	stub.Value = with(stub.Value, s.hints(stub.Value, cty.NilVal, v))
	return s.read(ctx, stub)
}

var errNoList = errors.New("the provider cannot list the type")

// findLikeListed is for a type whose identity the service makes up, such as an ARN. One listed resource shows whether
// that holds the name, and how. So the cost does not grow with the number of resources.
func (s finder) findLikeListed(ctx context.Context) (Namesake, error) {
	schema, err := s.schema.List(s.Type)
	if err != nil || s.Schema.Identity == nil || s.name.document != "" {
		return Namesake{}, errNoList
	}
	arguments := map[string]cty.Value{}
	for _, a := range schema.Block.Attributes {
		v := element(s.planned, cty.StringVal(a.Name))
		if text(v) != "" && a.Type == cty.String && (a.Required || slices.Contains(dialect.ScopeAttributes, a.Name)) {
			arguments[a.Name] = v
		} else if a.Required {
			return Namesake{}, errNoList
		}
	}
	config := schema.Block.Empty()
	if len(arguments) > 0 {
		config = with(config, arguments)
	}
	listed, err := s.Provider.List(ctx, plugin.Query{Type: s.kind(), Schema: schema, Config: config, WithValues: true, Limit: 1})
	if err != nil || len(listed) == 0 {
		return Namesake{}, err
	}
	example := listed[0]
	if s.renamed(example, s.planned) == nil {
		return Namesake{}, errNoList
	}
	return s.check(ctx, s.byIdentity(func(v cty.Value) map[string]cty.Value {
		parts := s.identityParts(v)
		for name, part := range s.renamed(example, v) {
			if parts[name].IsNull() {
				parts[name] = part
			}
		}
		return parts
	}))
}

// renamed returns a listed resource's identity with the name and the parent that v has, or nil if no part of it ends
// in its name.
func (s finder) renamed(example plugin.Listed, v cty.Value) map[string]cty.Value {
	parent := s.name.attributes[0]
	name, theirParent := ctypath.StringAt(example.Value, s.name.last()), ctypath.StringAt(example.Value, parent)
	if name == "" || !present(example.Identity) {
		return nil
	}
	parts, named := example.Identity.AsValueMap(), false
	for key, part := range parts {
		start, ends := strings.CutSuffix(text(part), name)
		if !ends || start != "" && !strings.HasSuffix(start, "/") && !strings.HasSuffix(start, ":") {
			continue
		}
		if parent != s.name.last() && theirParent != "" {
			start = strings.Replace(start, theirParent, ctypath.StringAt(v, parent), 1)
		}
		parts[key], named = cty.StringVal(start+ctypath.StringAt(v, s.name.last())), true
	}
	if !named {
		return nil
	}
	return parts
}
