package plugin

import (
	"context"
	"errors"
	"time"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/graft-k8s/graft/internal/terraform/plugin/tfplugin"
)

var (
	validateEphemeral = newMethod("ValidateEphemeralResourceConfig", "", false)
	openEphemeral     = newMethod("OpenEphemeralResource", "", true)
	renewEphemeral    = newMethod("RenewEphemeralResource", "", true)
	closeEphemeral    = newMethod("CloseEphemeralResource", "", true)
)

// Ephemeral is an ephemeral resource that is open in one process. It is not safe for concurrent use.
type Ephemeral struct {
	Value cty.Value
	// RenewAt is when the provider wants Renew to be called. It is zero if never.
	RenewAt time.Time

	conn     *connection
	typeName string
	private  []byte
}

func (c *client) validateEphemeral(ctx context.Context, t Type, config cty.Value) (Diagnostics, error) {
	x := newExchange(t)
	request := &tfplugin.ValidateEphemeralResourceConfig_Request{TypeName: t.Name, Config: x.encode(config)}
	var r tfplugin.ValidateEphemeralResourceConfig_Response
	x.call(ctx, c, validateEphemeral, request, &r)
	return decodeDiagnostics(r.Diagnostics, true), x.err
}

func (c *client) Open(ctx context.Context, t Type, config cty.Value) (*Ephemeral, error) {
	x := newExchange(t)
	request := &tfplugin.OpenEphemeralResource_Request{
		TypeName: t.Name, Config: x.encode(config), ClientCapabilities: clientCapabilities,
	}
	var r tfplugin.OpenEphemeralResource_Response
	if x.err != nil {
		return nil, x.err
	}
	e := &Ephemeral{typeName: t.Name}
	err := c.lease.do(ctx, openEphemeral, func(res *reservation) error {
		err := res.process.conn.call(ctx, openEphemeral, t.Name, request, &r)
		if err == nil {
			e.conn = c.lease.pin(res)
		}
		return err
	}, nil)
	if err != nil {
		return nil, err
	}
	e.Value, e.RenewAt, e.private = x.decode(r.Result), timeOf(r.RenewAt), r.Private
	if x.err != nil {
		return nil, errors.Join(x.err, e.Close(ctx))
	}
	return e, nil
}

// Renew extends the resource's life, and sets RenewAt anew. Its value stays as it is.
func (e *Ephemeral) Renew(ctx context.Context) error {
	request := &tfplugin.RenewEphemeralResource_Request{TypeName: e.typeName, Private: e.private}
	var r tfplugin.RenewEphemeralResource_Response
	if err := e.conn.call(ctx, renewEphemeral, e.typeName, request, &r); err != nil {
		return err
	}
	e.RenewAt, e.private = timeOf(r.RenewAt), r.Private
	return nil
}

// Close tells the provider that the value is no longer in use.
func (e *Ephemeral) Close(ctx context.Context) error {
	request := &tfplugin.CloseEphemeralResource_Request{TypeName: e.typeName, Private: e.private}
	return e.conn.call(ctx, closeEphemeral, e.typeName, request, &tfplugin.CloseEphemeralResource_Response{})
}

func timeOf(t *timestamppb.Timestamp) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.AsTime()
}
