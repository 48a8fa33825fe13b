package lifecycle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// ErrNewerState is wrapped when a state was written by a later release of the provider.
var ErrNewerState = errors.New("the state is from a newer version of the provider")

// State is what is known of one resource. It holds no unknown and no write-only value.
// The zero State is absent.
type State struct {
	Value           cty.Value
	Private         []byte
	Identity        json.RawMessage
	IdentityVersion int64
}

// Exists reports whether there is a resource.
func (s State) Exists() bool { return !s.Value.IsNull() }

// Stored is a State as it is kept. It is part of the record's format.
type Stored struct {
	Attributes      json.RawMessage `json:"attributes,omitempty"`
	SchemaVersion   int64           `json:"schemaVersion,omitempty"`
	Private         []byte          `json:"private,omitempty"`
	Identity        json.RawMessage `json:"identity,omitempty"`
	IdentityVersion int64           `json:"identityVersion,omitempty"`
}

// Store encodes a state. Equal states give equal bytes, and an absent one the zero Stored.
func Store(s *tfschema.Schema, state State) (Stored, error) {
	if !state.Exists() {
		return Stored{}, nil
	}
	attributes, err := ctyjson.Marshal(state.Value, s.Block.Type())
	if err != nil {
		return Stored{}, fmt.Errorf("encoding the state: %w", err)
	}
	return Stored{attributes, s.Version, state.Private, state.Identity, state.IdentityVersion}, nil
}

// Decode is the inverse of Store. What another release of the provider stored needs Upgrade instead.
func Decode(s *tfschema.Schema, stored Stored) (State, error) {
	if len(stored.Attributes) == 0 {
		return State{}, nil
	}
	if err := checkNotNewer(s, stored); err != nil {
		return State{}, err
	}
	if stored.SchemaVersion != s.Version {
		return State{}, fmt.Errorf("the state has schema version %d and must be upgraded to %d", stored.SchemaVersion, s.Version)
	}
	value, err := ctyjson.Unmarshal(stored.Attributes, s.Block.Type())
	if err != nil {
		return State{}, fmt.Errorf("decoding the state: %w", err)
	}
	return State{value, stored.Private, stored.Identity, stored.IdentityVersion}, nil
}

func checkNotNewer(s *tfschema.Schema, stored Stored) error {
	if stored.SchemaVersion > s.Version {
		return fmt.Errorf("%w: its schema version is %d, and this provider's is %d", ErrNewerState, stored.SchemaVersion, s.Version)
	}
	if s.Identity != nil && stored.IdentityVersion > s.Identity.Version {
		return fmt.Errorf("%w: its identity version is %d, and this provider's is %d", ErrNewerState, stored.IdentityVersion, s.Identity.Version)
	}
	return nil
}

// Upgrade has the provider bring a stored state, and its identity, to the current schema.
func (r Resource) Upgrade(ctx context.Context, stored Stored) (State, error) {
	if len(stored.Attributes) == 0 {
		return State{}, nil
	}
	if err := checkNotNewer(r.Schema, stored); err != nil {
		return State{}, err
	}
	value, err := r.Provider.UpgradeState(ctx, r.kind(), stored.SchemaVersion, stored.Attributes)
	if err != nil {
		return State{}, err
	}
	if value.IsNull() {
		return State{}, errors.New("the provider upgraded the state to nothing")
	}
	identity, err := r.upgradeIdentity(ctx, stored)
	if err != nil {
		return State{}, err
	}
	return r.state(plugin.Object{Value: r.sanitize(value), Private: stored.Private, Identity: identity}), nil
}

func (r Resource) upgradeIdentity(ctx context.Context, stored Stored) (cty.Value, error) {
	if r.Schema.Identity == nil || len(stored.Identity) == 0 {
		return cty.NilVal, nil
	}
	if stored.IdentityVersion == r.Schema.Identity.Version {
		// The framework refuses this call. An identity that no longer fits is left for the next read.
		identity, _ := r.identity(stored.Identity)
		return identity, nil
	}
	return r.Provider.UpgradeIdentity(ctx, r.kind(), stored.IdentityVersion, stored.Identity)
}

func (r Resource) identity(text json.RawMessage) (cty.Value, error) {
	if r.Schema.Identity == nil || len(text) == 0 {
		return cty.NilVal, nil
	}
	identity, err := ctyjson.Unmarshal(text, r.Schema.Identity.Type())
	if err != nil {
		return cty.NilVal, fmt.Errorf("the identity does not fit %s: %w", r.Type, err)
	}
	return identity, nil
}

func (r Resource) object(s State) (plugin.Object, error) {
	identity, err := r.identity(s.Identity)
	return plugin.Object{Value: s.Value, Private: s.Private, Identity: identity}, err
}

// state takes an object whose value has been sanitized. An identity that JSON cannot hold is left for the next read.
func (r Resource) state(o plugin.Object) State {
	if o.Value.IsNull() {
		return State{}
	}
	s := State{Value: o.Value, Private: o.Private}
	if !o.Identity.IsNull() {
		if text, err := ctyjson.Marshal(o.Identity, r.Schema.Identity.Type()); err == nil {
			s.Identity, s.IdentityVersion = text, r.Schema.Identity.Version
		}
	}
	return s
}

// sanitize makes a provider's value fit to be a state.
func (r Resource) sanitize(v cty.Value) cty.Value {
	if !v.IsNull() && !v.IsWhollyKnown() {
		v = cty.UnknownAsNull(v)
	}
	return normalize(r.Schema.Block, v)
}

// normalize nulls write-only values, and makes absent blocks empty where the SDK left them null.
func normalize(b *tfschema.Block, v cty.Value) cty.Value {
	if len(b.Blocks) == 0 && !b.HasWriteOnly() {
		return v
	}
	return rewrite(b, v, func(f field, v cty.Value) cty.Value {
		switch {
		case f.block != nil && v.IsNull():
			return f.block.Empty()
		case f.attribute != nil && f.attribute.WriteOnly:
			return cty.NullVal(f.attribute.Type)
		case f.inner != nil:
			return f.mapObjects(v, func(_, object cty.Value) cty.Value { return normalize(f.inner, object) })
		}
		return v
	})
}
