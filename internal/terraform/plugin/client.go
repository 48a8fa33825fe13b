package plugin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/plugin/tfplugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// terraformVersion is what providers are told runs them: the first with write-only attributes.
const terraformVersion = "1.11.0"

var clientCapabilities = &tfplugin.ClientCapabilities{WriteOnlyAttributesAllowed: true}

func (c *connection) validateConfig(ctx context.Context, config *tfplugin.DynamicValue) error {
	request := &tfplugin.ValidateProviderConfig_Request{Config: config}
	return c.call(ctx, validateProvider, "", request, &tfplugin.ValidateProviderConfig_Response{})
}

func (c *connection) configure(ctx context.Context, config *tfplugin.DynamicValue) error {
	request := &tfplugin.ConfigureProvider_Request{
		TerraformVersion: terraformVersion, Config: config, ClientCapabilities: clientCapabilities,
	}
	return c.call(ctx, configure, "", request, &tfplugin.ConfigureProvider_Response{})
}

func (c *connection) stop(ctx context.Context) error {
	return c.call(ctx, stopProvider, "", &tfplugin.StopProvider_Request{}, &tfplugin.StopProvider_Response{})
}

// client is the Provider of a lease.
type client struct{ lease *poolLease }

// call makes a call that is safe to repeat.
func (c *client) call(ctx context.Context, m method, typeName string, request, response any) error {
	return c.lease.do(ctx, m, func(res *reservation) error {
		return res.process.conn.call(ctx, m, typeName, request, response)
	}, nil)
}

// exchange is one call about one type. It keeps the first error, and does nothing after it.
type exchange struct {
	codec
	name string
}

func newExchange(t Type) *exchange { return &exchange{codec{schema: t.Schema}, t.Name} }

func (x *exchange) call(ctx context.Context, c *client, m method, request, response any) {
	if x.err == nil {
		x.err = c.call(ctx, m, x.name, request, response)
	}
}

func (c *client) Validate(ctx context.Context, t Type, config cty.Value) (Diagnostics, error) {
	if t.Mode == tfschema.Ephemeral {
		return c.validateEphemeral(ctx, t, config)
	}
	x := newExchange(t)
	if t.Mode == tfschema.Data {
		var r tfplugin.ValidateDataResourceConfig_Response
		x.call(ctx, c, validateData, &tfplugin.ValidateDataResourceConfig_Request{
			TypeName: t.Name, Config: x.encode(config),
		}, &r)
		return decodeDiagnostics(r.Diagnostics, true), x.err
	}
	var r tfplugin.ValidateResourceConfig_Response
	x.call(ctx, c, validateResource, &tfplugin.ValidateResourceConfig_Request{
		TypeName: t.Name, Config: x.encode(config), ClientCapabilities: clientCapabilities,
	}, &r)
	return decodeDiagnostics(r.Diagnostics, true), x.err
}

func (c *client) UpgradeState(
	ctx context.Context, t Type, version int64, attributes json.RawMessage,
) (cty.Value, error) {
	x := newExchange(t)
	var r tfplugin.UpgradeResourceState_Response
	x.call(ctx, c, upgradeState, &tfplugin.UpgradeResourceState_Request{
		TypeName: t.Name, Version: version, RawState: &tfplugin.RawState{Json: attributes},
	}, &r)
	v := x.decode(r.UpgradedState)
	return v, x.err
}

func (c *client) UpgradeIdentity(
	ctx context.Context, t Type, version int64, identity json.RawMessage,
) (cty.Value, error) {
	x := newExchange(t)
	var r tfplugin.UpgradeResourceIdentity_Response
	x.call(ctx, c, upgradeIdentity, &tfplugin.UpgradeResourceIdentity_Request{
		TypeName: t.Name, Version: version, RawIdentity: &tfplugin.RawState{Json: identity},
	}, &r)
	v := x.decodeIdentity(r.UpgradedIdentity)
	return v, x.err
}

func (c *client) MoveState(ctx context.Context, t Type, from Foreign) (Object, error) {
	request := &tfplugin.MoveResourceState_Request{
		SourceProviderAddress: from.Provider, SourceTypeName: from.Type, TargetTypeName: t.Name,
		SourceState: &tfplugin.RawState{Json: from.Attributes}, SourceSchemaVersion: from.SchemaVersion,
		SourcePrivate: from.Private,
	}
	if len(from.Identity) > 0 {
		request.SourceIdentity = &tfplugin.RawState{Json: from.Identity}
		request.SourceIdentitySchemaVersion = from.IdentityVersion
	}
	x := newExchange(t)
	var r tfplugin.MoveResourceState_Response
	x.call(ctx, c, moveState, request, &r)
	moved := Object{Value: x.decode(r.TargetState), Private: r.TargetPrivate, Identity: x.decodeIdentity(r.TargetIdentity)}
	return moved, x.err
}

func (c *client) Read(ctx context.Context, t Type, current Object) (Result, error) {
	x := newExchange(t)
	request := &tfplugin.ReadResource_Request{
		TypeName: t.Name, CurrentState: x.encode(current.Value), Private: current.Private,
		CurrentIdentity: x.encodeIdentity(current.Identity), ClientCapabilities: clientCapabilities,
	}
	var r tfplugin.ReadResource_Response
	x.call(ctx, c, readResource, request, &r)
	result := x.result(current.Value, request.CurrentState, r.NewState)
	result.Private, result.Identity = r.Private, x.decodeIdentity(r.NewIdentity)
	return result, x.err
}

// result decodes an answer, unless it is byte for byte the value that was sent, as on most polls.
func (x *exchange) result(value cty.Value, sent, answer *tfplugin.DynamicValue) Result {
	if x.err == nil && bytes.Equal(sent.Msgpack, answer.GetMsgpack()) {
		return Result{Object: Object{Value: value}, Same: true}
	}
	return Result{Object: Object{Value: x.decode(answer)}}
}

func (c *client) ReadData(ctx context.Context, t Type, config cty.Value) (cty.Value, error) {
	x := newExchange(t)
	var r tfplugin.ReadDataSource_Response
	x.call(ctx, c, readData, &tfplugin.ReadDataSource_Request{
		TypeName: t.Name, Config: x.encode(config), ClientCapabilities: clientCapabilities,
	}, &r)
	v := x.decode(r.State)
	return v, x.err
}

func (c *client) Import(ctx context.Context, t Type, id string, identity cty.Value) (Object, error) {
	x := newExchange(t)
	request := &tfplugin.ImportResourceState_Request{
		TypeName: t.Name, Identity: x.encodeIdentity(identity), ClientCapabilities: clientCapabilities,
	}
	if request.Identity == nil {
		request.Id = id
	}
	var r tfplugin.ImportResourceState_Response
	x.call(ctx, c, importState, request, &r)
	for _, found := range r.ImportedResources {
		if found.TypeName == t.Name {
			object := Object{x.decode(found.State), found.Private, x.decodeIdentity(found.Identity)}
			return object, x.err
		}
	}
	return Object{}, x.err
}

func (c *client) Plan(ctx context.Context, t Type, prior Object, proposed, config cty.Value) (Result, error) {
	if proposed.IsNull() && !c.lease.pool.plansDestroy.Load() {
		return Result{Object: Object{Private: prior.Private, Identity: prior.Identity}}, nil
	}
	x := newExchange(t)
	request := &tfplugin.PlanResourceChange_Request{
		TypeName: t.Name, PriorState: x.encode(prior.Value), ProposedNewState: x.encode(proposed),
		Config: x.encode(config), PriorPrivate: prior.Private, PriorIdentity: x.encodeIdentity(prior.Identity),
		ClientCapabilities: clientCapabilities,
	}
	var r tfplugin.PlanResourceChange_Response
	x.call(ctx, c, planChange, request, &r)
	result := x.result(prior.Value, request.PriorState, r.PlannedState)
	result.Private, result.Identity = r.PlannedPrivate, x.decodeIdentity(r.PlannedIdentity)
	result.Legacy = r.LegacyTypeSystem
	for _, path := range r.RequiresReplace {
		result.RequiresReplace = append(result.RequiresReplace, decodePath(path))
	}
	return result, x.err
}

func (c *client) Apply(ctx context.Context, t Type, prior cty.Value, planned Object, config cty.Value) (Object, error) {
	x := newExchange(t)
	request := &tfplugin.ApplyResourceChange_Request{
		TypeName: t.Name, PriorState: x.encode(prior), PlannedState: x.encode(planned.Value), Config: x.encode(config),
		PlannedPrivate: planned.Private, PlannedIdentity: x.encodeIdentity(planned.Identity),
	}
	var r tfplugin.ApplyResourceChange_Response
	send := func(res *reservation) error { return res.process.conn.call(ctx, applyChange, t.Name, request, &r) }
	changedNothing := func() bool {
		if prior.IsNull() {
			made, err := applied(t.Schema, &r, nil)
			return err == nil && made.Value.IsNull()
		}
		ctx, cancel := context.WithTimeout(ctx, c.lease.pool.options.StartTimeout)
		defer cancel()
		now, err := c.Read(ctx, t, Object{prior, planned.Private, planned.Identity})
		return err == nil && (now.Same || withoutEmpty(now.Value).RawEquals(withoutEmpty(prior)))
	}
	if x.err == nil {
		x.err = c.lease.do(ctx, applyChange, send, changedNothing)
	}
	return applied(t.Schema, &r, x.err)
}

// withoutEmpty makes null of empty collections, as the SDK returns either for the other.
func withoutEmpty(v cty.Value) cty.Value {
	v, _ = cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if part.IsKnown() && !part.IsNull() && part.Type().IsCollectionType() && part.LengthInt() == 0 {
			return cty.NullVal(part.Type()), nil
		}
		return part, nil
	})
	return v
}

// applied salvages what it can of an apply's answer, whether or not the apply failed.
func applied(s *tfschema.Schema, r *tfplugin.ApplyResourceChange_Response, applyErr error) (Object, error) {
	answer := codec{schema: s}
	value := answer.decode(r.NewState)
	if answer.err != nil {
		return Object{}, errors.Join(applyErr, fmt.Errorf("%s: %w: %w", applyChange.name, ErrNoAnswer, answer.err))
	}
	// An identity that does not decode is left out: the next read brings it again.
	return Object{value, r.Private, answer.decodeIdentity(r.NewIdentity)}, applyErr
}
