package plugin

import (
	"context"
	"errors"
	"io"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/grpc"

	"github.com/graft-k8s/graft/internal/terraform/plugin/tfplugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

var (
	validateList = newMethod("ValidateListResourceConfig", "", false)
	listResource = newMethod("ListResource", "", true)
)

// Query asks for the existing resources of one type.
type Query struct {
	// Type is the resource type, and Schema that of the list resource of the same name.
	Type   Type
	Schema *tfschema.Schema
	// Config is a value of Schema's block. Null stands for an empty one.
	Config cty.Value
	// WithValues asks for each resource's attributes beside its identity.
	WithValues bool
	// Limit is the most results to return. It must be positive.
	Limit int64
}

// Listed is one resource that a query found. Value is null unless the query asked for values.
type Listed struct {
	DisplayName     string
	Identity, Value cty.Value
}

func (c *client) List(ctx context.Context, q Query) ([]Listed, error) {
	if q.Config.IsNull() {
		q.Config = q.Schema.Block.Empty()
	}
	x := newExchange(Type{Name: q.Type.Name, Schema: q.Schema})
	config := x.encode(q.Config)
	x.call(ctx, c, validateList, &tfplugin.ValidateListResourceConfig_Request{
		TypeName: q.Type.Name, Config: config,
		IncludeResourceObject: x.encodeAs(cty.BoolVal(q.WithValues), cty.Bool),
		Limit:                 x.encodeAs(cty.NumberIntVal(q.Limit), cty.Number),
	}, &tfplugin.ValidateListResourceConfig_Response{})
	if x.err != nil {
		return nil, x.err
	}
	var found []Listed
	err := c.lease.do(ctx, listResource, func(res *reservation) (err error) {
		found, err = res.process.conn.list(ctx, q, config)
		return err
	}, nil)
	return found, err
}

func (c *connection) list(ctx context.Context, q Query, config *tfplugin.DynamicValue) ([]Listed, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.openStream(ctx, listResource, &tfplugin.ListResource_Request{
		TypeName: q.Type.Name, Config: config, IncludeResourceObject: q.WithValues, Limit: q.Limit,
	})
	if err != nil {
		return nil, err
	}
	return c.receiveListed(ctx, stream, q)
}

// openStream sends the one request of a call that is answered by a stream.
func (c *connection) openStream(ctx context.Context, m method, request any) (grpc.ClientStream, error) {
	if c.ended() {
		return nil, notSentError{m, c.exitError()}
	}
	stream, err := c.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, c.path(m))
	if err != nil {
		return nil, c.callError(ctx, m, false, nil, err)
	}
	// A connection that breaks from here on is reported by RecvMsg.
	if err := errors.Join(stream.SendMsg(request), stream.CloseSend()); err != nil {
		return nil, c.callError(ctx, m, false, nil, err)
	}
	return stream, nil
}

func (c *connection) receiveListed(ctx context.Context, stream grpc.ClientStream, q Query) ([]Listed, error) {
	var found []Listed
	answer := codec{schema: q.Type.Schema}
	for int64(len(found)) < q.Limit {
		var event tfplugin.ListResource_Event
		if err := stream.RecvMsg(&event); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return found, c.callError(ctx, listResource, true, stream.Trailer(), err)
		}
		if failures := decodeDiagnostics(event.Diagnostic, false); failures != nil {
			return found, c.masked(failures)
		}
		if event.Identity == nil {
			continue // the event only warns
		}
		listed := Listed{event.DisplayName, answer.decodeIdentity(event.Identity), answer.decode(event.ResourceObject)}
		if answer.err != nil {
			return found, answer.err
		}
		found = append(found, listed)
	}
	return found, nil
}
