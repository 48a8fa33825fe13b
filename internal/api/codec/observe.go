package codec

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// Observe returns a state as status.atProvider: with sorted keys, and with no nulls, empty blocks or
// sensitive values. Only a list within a dynamic value keeps its nulls, as its items may be told by their places.
// hidden, which may be nil, drops further strings, numbers, booleans and dynamic values; its path is valid only
// during the call.
func (c *Codec) Observe(state cty.Value, hidden func(cty.Path, cty.Value) bool) (json.RawMessage, error) {
	o := observer{out: make([]byte, 0, 512), path: make(cty.Path, 0, 8), hidden: hidden}
	if !o.value(c.tree, state) {
		return json.RawMessage("{}"), nil
	}
	atProvider, err := c.conversions.FromProvider(o.out)
	if err != nil {
		return nil, fmt.Errorf("status.atProvider: %w", err)
	}
	return atProvider, nil
}

// observer writes JSON. Its methods report whether they had anything to write; if not, the caller takes
// back what they did write.
type observer struct {
	out    []byte
	path   cty.Path
	hidden func(cty.Path, cty.Value) bool
}

func (o *observer) value(t *fieldtree.Type, v cty.Value) bool {
	switch {
	case v.IsNull() || !v.IsKnown():
		return false
	case t.Base == fieldtree.Object:
		o.object(t, v)
	case v.Type().IsPrimitiveType():
		return (o.hidden == nil || !o.hidden(o.path, v)) && o.scalar(t, v)
	case t.Base == fieldtree.Dynamic && o.hidden != nil && o.hidden(o.path, v):
		return false // no schema gives its keys and lengths, so they may be made from the secret
	default:
		o.collection(t, v)
	}
	return true
}

func (o *observer) scalar(t *fieldtree.Type, v cty.Value) (ok bool) {
	switch v.Type() {
	case cty.String:
		o.out = appendString(o.out, v.AsString())
	case cty.Bool:
		o.out = strconv.AppendBool(o.out, v.True())
	default:
		o.out, ok = appendNumber(o.out, t.Base, v.AsBigFloat())
		return ok
	}
	return true
}

func (o *observer) object(t *fieldtree.Type, v cty.Value) {
	o.out = append(o.out, '{')
	for _, f := range t.Fields {
		if f.Sensitive {
			continue
		}
		value := v.GetAttr(f.TerraformName)
		if value.IsNull() || f.Nested != nil && value.RawEquals(f.Nested.Empty()) {
			continue
		}
		start := len(o.out)
		o.out = append(appendString(o.out, f.Name), ':')
		o.member(start, f.Type, value, cty.GetAttrStep{Name: f.TerraformName})
	}
	o.close('}')
}

// collection writes a list, set or map, or a tuple or object inside a dynamic value.
func (o *observer) collection(t *fieldtree.Type, v cty.Value) {
	elem := t.Elem
	if elem == nil {
		elem = t
	}
	ct := v.Type()
	opening, closing := byte('{'), byte('}')
	if ctypath.IsSequenceType(ct) {
		opening, closing = '[', ']'
	}
	o.out = append(o.out, opening)
	for key, item := range v.Elements() {
		start := len(o.out)
		var step cty.PathStep = cty.IndexStep{Key: key}
		if ct.IsObjectType() {
			step = cty.GetAttrStep{Name: key.AsString()}
		}
		if opening == '{' {
			o.out = append(appendString(o.out, key.AsString()), ':')
		} else if t.Base == fieldtree.Dynamic && item.IsNull() {
			o.out = append(o.out, "null,"...)
			continue
		}
		o.member(start, elem, item, step)
	}
	o.close(closing)
}

// member writes a value and a comma, or else takes back all since start.
func (o *observer) member(start int, t *fieldtree.Type, v cty.Value, step cty.PathStep) {
	o.path = append(o.path, step)
	if o.value(t, v) {
		o.out = append(o.out, ',')
	} else {
		o.out = o.out[:start]
	}
	o.path = o.path[:len(o.path)-1]
}

func (o *observer) close(bracket byte) {
	if last := len(o.out) - 1; o.out[last] == ',' {
		o.out = o.out[:last]
	}
	o.out = append(o.out, bracket)
}

// appendString gives encoding/json's bytes, which are the API server's.
func appendString(b []byte, s string) []byte {
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			quoted, _ := json.Marshal(s) // a string always encodes
			return append(b, quoted...)
		}
	}
	return append(append(append(b, '"'), s...), '"')
}
