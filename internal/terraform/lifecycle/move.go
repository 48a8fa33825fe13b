package lifecycle

import (
	"context"
	"errors"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// MoveFrom has the provider turn the state of another type, which may be another provider's, into one of this type.
func (r Resource) MoveFrom(ctx context.Context, provider, typeName string, stored Stored) (State, error) {
	moved, err := r.Provider.MoveState(ctx, r.kind(), plugin.Foreign{
		Provider: provider, Type: typeName, Attributes: stored.Attributes, SchemaVersion: stored.SchemaVersion,
		Identity: stored.Identity, IdentityVersion: stored.IdentityVersion, Private: stored.Private,
	})
	if err != nil {
		return State{}, err
	}
	if moved.Value.IsNull() {
		return State{}, errors.New("the provider moved the state to nothing")
	}
	moved.Value = r.sanitize(moved.Value)
	return r.state(moved), nil
}
