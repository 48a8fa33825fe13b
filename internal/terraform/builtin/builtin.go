// Package builtin is the provider that Terraform has built in, as far as modules use it: the type terraform_data.
// It runs within graft.
package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/google/uuid"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Schema returns the provider's schema.
var Schema = sync.OnceValue(func() *tfschema.Provider {
	data := &tfschema.Schema{Block: &tfschema.Block{Attributes: []*tfschema.Attribute{
		{Name: "id", Type: cty.String, Computed: true},
		{Name: "input", Type: cty.DynamicPseudoType, Optional: true},
		{Name: "output", Type: cty.DynamicPseudoType, Computed: true},
		{Name: "triggers_replace", Type: cty.DynamicPseudoType, Optional: true},
	}}}
	load := func() (*tfschema.Schema, error) { return data, nil }
	return tfschema.NewProvider(nil, map[string]tfschema.Loader{"terraform_data": load}, nil)
})

type provider struct{}

var errNotOffered = errors.New("the built-in provider does not offer that")

func (provider) Validate(context.Context, plugin.Type, cty.Value) (plugin.Diagnostics, error) {
	return nil, nil
}

func (provider) UpgradeState(_ context.Context, t plugin.Type, _ int64, state json.RawMessage) (cty.Value, error) {
	return ctyjson.Unmarshal(state, t.Schema.Block.Type())
}

// MoveState takes a null_resource, whose triggers become triggers_replace.
func (provider) MoveState(_ context.Context, t plugin.Type, from plugin.Foreign) (plugin.Object, error) {
	var old struct {
		ID       string
		Triggers map[string]*string
	}
	if from.Type != "null_resource" {
		return plugin.Object{}, errors.New("only a null_resource can become a terraform_data")
	}
	if err := json.Unmarshal(from.Attributes, &old); err != nil {
		return plugin.Object{}, err
	}
	values, triggers := t.Schema.Block.Empty().AsValueMap(), map[string]cty.Value{}
	for name, text := range old.Triggers {
		if triggers[name] = cty.NullVal(cty.String); text != nil {
			triggers[name] = cty.StringVal(*text)
		}
	}
	if values["id"] = cty.StringVal(old.ID); old.Triggers != nil {
		values["triggers_replace"] = cty.ObjectVal(triggers)
	}
	return plugin.Object{Value: cty.ObjectVal(values)}, nil
}

func (provider) Read(_ context.Context, _ plugin.Type, current plugin.Object) (plugin.Result, error) {
	return plugin.Result{Object: current, Same: true}, nil
}

func (provider) Import(_ context.Context, t plugin.Type, id string, _ cty.Value) (plugin.Object, error) {
	values := t.Schema.Block.Empty().AsValueMap()
	values["id"] = cty.StringVal(id)
	return plugin.Object{Value: cty.ObjectVal(values)}, nil
}

func (provider) Plan(_ context.Context, _ plugin.Type, prior plugin.Object, proposed, _ cty.Value) (plugin.Result, error) {
	if proposed.IsNull() {
		return plugin.Result{}, nil
	}
	var result plugin.Result
	values := proposed.AsValueMap()
	changes := func(name string) bool { return !prior.Value.GetAttr(name).RawEquals(values[name]) }
	switch input := values["input"]; {
	case prior.Value.IsNull():
		if values["id"], values["output"] = cty.UnknownVal(cty.String), input; !input.IsNull() {
			values["output"] = cty.UnknownVal(input.Type())
		}
	case changes("triggers_replace"):
		values["id"], result.RequiresReplace = cty.UnknownVal(cty.String), []cty.Path{cty.GetAttrPath("triggers_replace")}
	case changes("input"):
		values["output"] = cty.UnknownVal(input.Type())
	}
	result.Value = cty.ObjectVal(values)
	return result, nil
}

func (provider) Apply(_ context.Context, _ plugin.Type, _ cty.Value, planned plugin.Object, _ cty.Value) (plugin.Object, error) {
	if planned.Value.IsNull() {
		return plugin.Object{}, nil
	}
	values := planned.Value.AsValueMap()
	if values["output"] = values["input"]; !values["id"].IsKnown() {
		values["id"] = cty.StringVal(uuid.NewString())
	}
	return plugin.Object{Value: cty.ObjectVal(values)}, nil
}

func (provider) UpgradeIdentity(context.Context, plugin.Type, int64, json.RawMessage) (cty.Value, error) {
	return cty.NilVal, errNotOffered
}

func (provider) ReadData(context.Context, plugin.Type, cty.Value) (cty.Value, error) {
	return cty.NilVal, errNotOffered
}

func (provider) Open(context.Context, plugin.Type, cty.Value) (*plugin.Ephemeral, error) {
	return nil, errNotOffered
}

func (provider) Call(context.Context, string, *tfschema.Function, []cty.Value) (cty.Value, error) {
	return cty.NilVal, errNotOffered
}

func (provider) List(context.Context, plugin.Query) ([]plugin.Listed, error) {
	return nil, errNotOffered
}
