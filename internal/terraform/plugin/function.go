package plugin

import (
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/proto"

	"github.com/graft-k8s/graft/internal/terraform/plugin/tfplugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

var callFunction = newMethod("CallFunction", "", false)

func (c *client) Call(
	ctx context.Context, name string, f *tfschema.Function, arguments []cty.Value,
) (cty.Value, error) {
	x := &exchange{name: name}
	request := &tfplugin.CallFunction_Request{Name: name}
	for i, argument := range arguments {
		parameter := f.Parameter(i)
		if parameter == nil {
			return cty.NilVal, fmt.Errorf("%s takes only %d arguments", name, i)
		}
		request.Arguments = append(request.Arguments, x.encodeAs(argument, parameter.Type))
	}
	var r tfplugin.CallFunction_Response
	x.call(ctx, c, callFunction, request, &r)
	if r.Error != nil {
		return cty.NilVal, Diagnostics{{Summary: r.Error.Text}}
	}
	v := x.decodeAs(r.Result, f.Returns)
	return v, x.err
}

func functionLoaders(functions []wireMessage) map[string]func() (*tfschema.Function, error) {
	all := make(map[string]func() (*tfschema.Function, error), len(functions))
	for _, m := range functions {
		all[m.Name] = func() (*tfschema.Function, error) { return decodeFunction(m.Data) }
	}
	return all
}

func decodeFunction(data []byte) (*tfschema.Function, error) {
	var raw tfplugin.Function
	if err := proto.Unmarshal(data, &raw); err != nil {
		return nil, err
	}
	f, err := tfschema.NewFunction(raw.Return.GetType())
	if err != nil {
		return nil, err
	}
	for _, p := range raw.Parameters {
		if err := f.Add(p.Name, p.Type, p.AllowNullValue, false); err != nil {
			return nil, err
		}
	}
	if p := raw.VariadicParameter; p != nil {
		err = f.Add(p.Name, p.Type, p.AllowNullValue, true)
	}
	return f, err
}
