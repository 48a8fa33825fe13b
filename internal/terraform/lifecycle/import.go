package lifecycle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// ErrImportUnsupported is wrapped when a resource type cannot be imported, or not by identity.
var ErrImportUnsupported = errors.New("the provider cannot import this resource type")

// Import finds an existing resource, by its identity if one is given and else by its import ID, and
// reads it. The result is absent if there is none, though some providers report that as an error.
func (r Resource) Import(ctx context.Context, id string, identity json.RawMessage) (State, error) {
	if len(identity) > 0 {
		return r.ImportByIdentity(ctx, identity, cty.NilVal)
	}
	return r.ImportAt(ctx, id, cty.NilVal)
}

// ImportAt is an import by ID that looks where the configuration puts the resource, such as in its
// region or under its parent, unless the ID itself says where.
func (r Resource) ImportAt(ctx context.Context, id string, config cty.Value) (State, error) {
	// An identity may lack a qualifier, so it serves only where none applies.
	qualified := r.qualify(id, config)
	if identity, ok := r.identityOf(id, config); ok && qualified == id {
		return r.find(ctx, "", identity, config)
	}
	return r.find(ctx, qualified, cty.NilVal, config)
}

// ImportByIdentity is an import by an identity, which the configuration completes.
func (r Resource) ImportByIdentity(ctx context.Context, identity json.RawMessage, config cty.Value) (State, error) {
	if r.Schema.Identity == nil {
		return State{}, fmt.Errorf("%w by identity", ErrImportUnsupported)
	}
	given, err := ctyjson.Unmarshal(identity, r.Schema.Identity.Type())
	if err != nil {
		return State{}, fmt.Errorf("the identity does not fit %s: %w", r.Type, err)
	}
	parts := r.identityParts(config)
	if present(given) {
		for name, v := range given.AsValueMap() {
			if !v.IsNull() {
				parts[name] = v
			}
		}
	}
	return r.find(ctx, "", cty.ObjectVal(parts), config)
}

// identityParts returns every attribute of the identity, with the configuration's value or null.
func (r Resource) identityParts(config cty.Value) map[string]cty.Value {
	parts := map[string]cty.Value{}
	for _, a := range r.Schema.Identity.Attributes {
		parts[a.Name] = cty.NullVal(a.Type)
		if v := element(config, cty.StringVal(a.Name)); present(v) && v.Type().Equals(a.Type) {
			parts[a.Name] = v
		}
	}
	return parts
}

// identityOf returns the configuration's identity if that is whole, holds the ID, and says more than it.
func (r Resource) identityOf(id string, config cty.Value) (identity cty.Value, ok bool) {
	if r.Schema.Identity == nil {
		return cty.NilVal, false
	}
	parts := r.identityParts(config)
	holdsID, saysMore := false, false
	for _, a := range r.Schema.Identity.Attributes {
		switch v := parts[a.Name]; {
		case a.Required && v.IsNull():
			return cty.NilVal, false
		case a.Required && text(v) == id:
			holdsID = true
		case !v.IsNull():
			saysMore = true
		}
	}
	return cty.ObjectVal(parts), holdsID && saysMore
}

// importStub returns what a read is to start from. Its value is null if the provider knows of no such resource.
func (r Resource) importStub(ctx context.Context, id string, identity cty.Value) (plugin.Object, error) {
	stub, err := r.Provider.Import(ctx, r.kind(), id, identity)
	// The protocol has no code for these cases, so the SDK's and the framework's words must do.
	switch {
	case says(err, "doesn't support import"), says(err, "Resource Import Not Implemented"):
		return plugin.Object{}, ErrImportUnsupported
	case says(err, "missing an identifier during ImportResourceState"),
		says(err, "returned no resources during ImportResourceState"):
		return plugin.Object{}, nil
	case err != nil || stub.Value.IsNull():
		return plugin.Object{}, err
	}
	stub.Value = r.sanitize(stub.Value)
	for _, q := range r.qualifiers() {
		// Some imports take the region for a part of the name, so it goes into the stub instead.
		rest, end := q.Cut(id)
		holdsEnd := func(v cty.Value) bool { return strings.HasSuffix(text(v), end) }
		if end != "" && blank(stub.Value.GetAttr(q.Attribute)) && slices.ContainsFunc(elements(stub.Value), holdsEnd) {
			if stub, err = r.importStub(ctx, rest, identity); present(stub.Value) {
				stub.Value = with(stub.Value, map[string]cty.Value{q.Attribute: cty.StringVal(end[1:])})
			}
			return stub, err
		}
	}
	return stub, nil
}

func (r Resource) find(ctx context.Context, id string, identity, config cty.Value) (State, error) {
	stub, err := r.importStub(ctx, id, identity)
	if err != nil || stub.Value.IsNull() {
		return State{}, err
	}
	found, err := r.read(ctx, stub)
	if err != nil && !refused(err) {
		return State{}, err
	}
	hints := r.hints(stub.Value, found.Value, config)
	if len(hints) == 0 {
		return found, err
	}
	moved, matter, movedErr := r.readWhereHinted(ctx, stub, found, hints)
	if movedErr != nil && !refused(movedErr) || matter {
		return moved, movedErr
	}
	return found, err
}

// hints returns what the configuration names, the import ID did not, and the read did not confirm.
// A read may take the resource's location from such an attribute, as Vault's does from namespace.
func (r Resource) hints(stub, found, config cty.Value) map[string]cty.Value {
	hints := map[string]cty.Value{}
	if dialect.Of(r.Type).StateOnly {
		return hints
	}
	for _, a := range r.Schema.Block.Attributes {
		v := child(config, a.Name)
		open := blank(stub.GetAttr(a.Name)) && !equal(child(found, a.Name), v)
		if open && text(v) != "" && !a.Sensitive && !a.WriteOnly {
			hints[a.Name] = v
		}
	}
	return hints
}

// readWhereHinted reads the stub with those hints that decide where a read looks, and says whether any does.
// The others stay out of the state, which would else claim values that nobody has applied.
func (r Resource) readWhereHinted(
	ctx context.Context, stub plugin.Object, found State, hints map[string]cty.Value,
) (moved State, matter bool, err error) {
	read := func() (State, error) {
		return r.read(ctx, plugin.Object{Value: with(stub.Value, hints), Private: stub.Private})
	}
	if moved, err = read(); err != nil || !moved.Exists() {
		return State{}, err == nil && found.Exists(), err
	}
	if id := element(stub.Value, cty.StringVal("id")); !found.Exists() && !equal(id, element(moved.Value, cty.StringVal("id"))) {
		return State{}, false, nil // the hints led to a resource that the ID does not name
	}
	p := prober{Resource: r, state: moved}
	for _, name := range slices.Sorted(maps.Keys(hints)) {
		bogus, _ := nonexistent(hints[name])
		switch role, err := p.try(ctx, name, bogus); {
		case err != nil:
			return State{}, false, err
		case role == echoed, role == reported:
			delete(hints, name)
		}
	}
	if len(hints) == 0 && found.Exists() {
		return State{}, false, nil
	}
	moved, err = read()
	return moved, err == nil, err
}
