// Package plugin runs provider processes and talks to them, over protocol 5 or 6.
package plugin

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// ErrNoAnswer is wrapped when a call may have reached the provider and no usable answer came, as
// after a crash or a deadline. The outcome of such a call is unknown.
var ErrNoAnswer = errors.New("no answer from the provider")

// Provider is a running provider. It is safe for concurrent use.
//
// A call that fails in a process that is not new, or that crashes, is repeated once in another process.
// An apply is repeated only if it is known to have changed nothing.
//
// An error that the provider reported is Diagnostics, and may quote any value that it was given.
// An error that neither is Diagnostics nor wraps ErrNoAnswer means that the call did nothing.
// If the process has ended, the error wraps *Crash or ErrClosed, whether or not the call was sent.
type Provider interface {
	// Validate checks a configuration, which may hold unknown values, and returns the warnings.
	Validate(ctx context.Context, t Type, config cty.Value) (Diagnostics, error)
	// UpgradeState turns attributes stored under a schema version into a value of the current schema.
	UpgradeState(ctx context.Context, t Type, version int64, attributes json.RawMessage) (cty.Value, error)
	// UpgradeIdentity does the same for an identity.
	UpgradeIdentity(ctx context.Context, t Type, version int64, identity json.RawMessage) (cty.Value, error)
	// MoveState turns the stored state of another type into an object of this one.
	MoveState(ctx context.Context, t Type, from Foreign) (Object, error)
	// Read refreshes an object. Its value is null if the resource is gone.
	Read(ctx context.Context, t Type, current Object) (Result, error)
	// ReadData reads a data source.
	ReadData(ctx context.Context, t Type, config cty.Value) (cty.Value, error)
	// Import returns a stub to Read, from the identity if that is not null and else from the ID.
	// Its value is null if the provider returned no object of the type.
	Import(ctx context.Context, t Type, id string, identity cty.Value) (Object, error)
	// Plan says what the proposed value would become. A null one plans a destruction.
	Plan(ctx context.Context, t Type, prior Object, proposed, config cty.Value) (Result, error)
	// Apply carries out a plan. With Diagnostics it still returns what the provider left.
	Apply(ctx context.Context, t Type, prior cty.Value, planned Object, config cty.Value) (Object, error)

	// Open opens an ephemeral resource. The caller keeps its lease until it has closed the result.
	Open(ctx context.Context, t Type, config cty.Value) (*Ephemeral, error)
	// Call calls one of the provider's functions with known arguments. It needs no configuration.
	Call(ctx context.Context, name string, f *tfschema.Function, arguments []cty.Value) (cty.Value, error)
	// List validates a query and returns the resources that it finds. With an error it still returns those that came.
	List(ctx context.Context, q Query) ([]Listed, error)
}

// Type is one of a provider's types.
type Type struct {
	Name   string
	Schema *tfschema.Schema
	Mode   tfschema.Mode
}

// Object is what a provider keeps about one resource. The zero cty.Value counts as null.
type Object struct {
	Value    cty.Value
	Private  []byte
	Identity cty.Value
}

// Foreign is the stored state of a resource of another type.
type Foreign struct {
	// Provider is an address such as registry.terraform.io/hashicorp/aws.
	Provider, Type                 string
	Attributes, Identity           json.RawMessage
	SchemaVersion, IdentityVersion int64
	Private                        []byte
}

// Result is the answer to a read or a plan.
type Result struct {
	Object
	// Same is set if Value is known to be the current or prior value. If it is not set, they may still be equal.
	Same bool
	// RequiresReplace lists the attributes whose planned change would force a replacement.
	RequiresReplace []cty.Path
	// Legacy marks a plan from the SDK, whose values need not agree with the configuration.
	Legacy bool
}
