package conversion

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
)

// Type is the type of a JSON value or of a Shape.
type Type uint8

// The types. A Value is never Any, Integer or Map, and a Shape is never Null.
const (
	Any Type = iota
	Null
	Bool
	Number
	Integer
	String
	List
	Map
	Object
)

// String gives the type's name in lower case.
func (t Type) String() string {
	return [...]string{"any", "null", "bool", "number", "integer", "string", "list", "map", "object"}[t]
}

// Value is a JSON value that can be edited in place. It keeps the order of keys and the digits of
// numbers. A nil *Value stands for an absent one: it may be read, so calls to Get can be chained.
type Value struct {
	typ Type
	// implied marks a container that a rule has made, and that the other version therefore lacks.
	implied bool
	// text is the JSON of a scalar.
	text []byte
	// members are an object's fields, or a list's items with no key.
	members []member
}

// member holds its key as it stands between the quotes, in the form that canonicalKey gives.
type member struct {
	key   []byte
	value *Value
}

func (m member) name() string {
	if bytes.IndexByte(m.key, '\\') < 0 {
		return string(m.key)
	}
	return unquote(slices.Concat([]byte{'"'}, m.key, []byte{'"'}))
}

// NewObject returns an empty object.
func NewObject() *Value { return &Value{typ: Object} }

// NewList returns a list of those items.
func NewList(items ...*Value) *Value {
	v := &Value{typ: List, members: make([]member, len(items))}
	for i, item := range items {
		v.members[i].value = item
	}
	return v
}

// NewString returns a string.
func NewString(s string) *Value { return &Value{typ: String, text: quote(s)} }

// ValueOf returns what encoding/json makes of x.
func ValueOf(x any) (*Value, error) {
	data, err := json.Marshal(x)
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// Decode stores the value in x, as encoding/json does. An absent value leaves x alone.
func (v *Value) Decode(x any) error {
	if v == nil {
		return nil
	}
	return json.Unmarshal(v.AppendJSON(nil), x)
}

// Type returns the value's type, which is Null for an absent one.
func (v *Value) Type() Type {
	if v == nil {
		return Null
	}
	return v.typ
}

// Text returns the content of a string, and "" for any other value.
func (v *Value) Text() string {
	if v.Type() != String {
		return ""
	}
	return unquote(v.text)
}

// Items returns the items of a list, and nil for any other value.
func (v *Value) Items() []*Value {
	if v.Type() != List {
		return nil
	}
	items := make([]*Value, len(v.members))
	for i, m := range v.members {
		items[i] = m.value
	}
	return items
}

// Keys returns the keys of an object in their order, and nil for any other value.
func (v *Value) Keys() []string {
	if v.Type() != Object {
		return nil
	}
	keys := make([]string, len(v.members))
	for i, m := range v.members {
		keys[i] = m.name()
	}
	return keys
}

// Members yields an object's keys and values in their order, and nothing for any other value.
// The loop may change the object: it goes on over the members that there were when it began.
func (v *Value) Members() iter.Seq2[string, *Value] {
	return func(yield func(string, *Value) bool) {
		if v.Type() != Object {
			return
		}
		for _, m := range slices.Clone(v.members) {
			if !yield(m.name(), m.value) {
				return
			}
		}
	}
}

// Get returns an object's field, or nil if there is none.
func (v *Value) Get(key string) *Value {
	if i := v.index(key); i >= 0 {
		return v.members[i].value
	}
	return nil
}

// Set sets a field of v, which must be an object. A nil value deletes the field.
func (v *Value) Set(key string, value *Value) {
	switch i := v.index(key); {
	case value == nil:
		v.Delete(key)
	case i >= 0:
		v.members[i].value = value
	case v.Type() != Object:
		panic("conversion: Set on a value of type " + v.Type().String())
	default:
		v.members = append(v.members, member{[]byte(canonicalKey(key)), value})
	}
}

// Delete removes an object's field and returns it, or nil if there was none.
func (v *Value) Delete(key string) *Value {
	i := v.index(key)
	if i < 0 {
		return nil
	}
	value := v.members[i].value
	v.members = slices.Delete(v.members, i, i+1)
	return value
}

func (v *Value) index(key string) int {
	if v.Type() != Object {
		return -1
	}
	key = canonicalKey(key)
	for i := range v.members {
		if string(v.members[i].key) == key {
			return i
		}
	}
	return -1
}

// Clone returns a copy that can be edited without touching v.
func (v *Value) Clone() *Value {
	if v == nil || v.text != nil {
		return v
	}
	c := v.shallowClone()
	for i := range c.members {
		c.members[i].value = c.members[i].value.Clone()
	}
	return c
}

func (v *Value) shallowClone() *Value {
	return &Value{typ: v.typ, implied: v.implied, members: slices.Clone(v.members)}
}

// isZero reports whether Go's omitempty would leave the value out.
func (v *Value) isZero() bool {
	if v == nil {
		return true
	}
	switch string(v.text) {
	case "":
		return len(v.members) == 0
	case "null", "false", "0", `""`:
		return true
	}
	return false
}

// AppendJSON appends the value as compact JSON. An absent value is null.
func (v *Value) AppendJSON(b []byte) []byte {
	switch {
	case v == nil:
		return append(b, "null"...)
	case v.text != nil:
		return append(b, v.text...)
	case v.typ == List:
		b = append(b, '[')
		for i, m := range v.members {
			if i > 0 {
				b = append(b, ',')
			}
			b = m.value.AppendJSON(b)
		}
		return append(b, ']')
	}
	b = append(b, '{')
	for i, m := range v.members {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(append(append(b, '"'), m.key...), '"', ':')
		b = m.value.AppendJSON(b)
	}
	return append(b, '}')
}

// String returns the value as JSON.
func (v *Value) String() string { return string(v.AppendJSON(nil)) }

// MarshalJSON implements json.Marshaler.
func (v *Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (v *Value) UnmarshalJSON(data []byte) error {
	parsed, err := Parse(bytes.Clone(data))
	if err == nil {
		*v = *parsed
	}
	return err
}
