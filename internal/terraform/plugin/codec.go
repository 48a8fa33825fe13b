package plugin

import (
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/plugin/tfplugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// codec turns the values of one schema to and from the wire. After an error it returns nulls.
type codec struct {
	schema *tfschema.Schema
	err    error
}

func (c *codec) encode(v cty.Value) *tfplugin.DynamicValue {
	return c.encodeAs(v, c.schema.Block.Type())
}

func (c *codec) decode(raw *tfplugin.DynamicValue) cty.Value {
	return c.decodeAs(raw, c.schema.Block.Type())
}

func (c *codec) encodeIdentity(v cty.Value) *tfplugin.ResourceIdentityData {
	if c.schema.Identity == nil || v.IsNull() {
		return nil
	}
	return &tfplugin.ResourceIdentityData{IdentityData: c.encodeAs(v, c.schema.Identity.Type())}
}

func (c *codec) decodeIdentity(raw *tfplugin.ResourceIdentityData) cty.Value {
	if c.schema.Identity == nil || raw == nil {
		return cty.NilVal
	}
	return c.decodeAs(raw.IdentityData, c.schema.Identity.Type())
}

func (c *codec) encodeAs(v cty.Value, t cty.Type) *tfplugin.DynamicValue {
	if v.IsNull() {
		v = cty.NullVal(t)
	}
	data, err := msgpack.Marshal(v, t)
	c.fail("a value does not fit the provider's schema", err)
	return &tfplugin.DynamicValue{Msgpack: data}
}

func (c *codec) decodeAs(raw *tfplugin.DynamicValue, t cty.Type) cty.Value {
	if c.err != nil {
		return cty.NullVal(t)
	}
	v, err := unmarshal(raw, t)
	if err != nil {
		c.fail("the provider's answer does not fit its schema", err)
		return cty.NullVal(t)
	}
	return v
}

func unmarshal(raw *tfplugin.DynamicValue, t cty.Type) (v cty.Value, err error) {
	defer func() {
		// cty panics on NaN, and on a collection whose dynamic elements differ in type.
		if recover() != nil {
			err = errors.New("malformed value")
		}
	}()
	switch {
	case len(raw.GetMsgpack()) > 0:
		v, err = msgpack.Unmarshal(raw.Msgpack, t)
	case len(raw.GetJson()) > 0:
		v, err = ctyjson.Unmarshal(raw.Json, t)
	default:
		return cty.NullVal(t), nil
	}
	if err == nil && v.Type().TestConformance(t) != nil {
		err = errors.New("attributes are missing")
	}
	return v, err
}

func (c *codec) fail(what string, err error) {
	if err == nil || c.err != nil {
		return
	}
	if at, ok := errors.AsType[cty.PathError](err); ok && len(at.Path) > 0 {
		what += " at " + ctypath.String(at.Path)
	}
	c.err = fmt.Errorf("%s: %w", what, err)
}
