package record

import (
	"errors"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"
)

// Planned is what a resource is to become, with the values that are not known yet.
type Planned struct {
	// Value is in go-cty's MessagePack form, as JSON has no unknown values. Shape and Hidden are as for a state.
	Value  []byte   `json:"value,omitempty"`
	Shape  Shape    `json:"shape,omitzero"`
	Hidden []string `json:"hidden,omitempty"`
	// Omitted is the digest of the attributes that were too large for Value, and are unknown there.
	Omitted      string `json:"omitted,omitempty"`
	ExternalName string `json:"externalName,omitempty"`
	// Connection is what the connection Secret is to hold, as a map of strings in the same form.
	Connection []byte `json:"connection,omitempty"`
}

// maxPlannedAttribute bounds an attribute of a planned value, so that a record has room for that beside its state.
const maxPlannedAttribute = 64 << 10

// NewPlanned encodes a value of type t, whose sensitive values are at those paths.
func NewPlanned(t cty.Type, value cty.Value, sensitive []cty.Path) (p Planned, err error) {
	if p.Value, err = msgpack.Marshal(value, t); err == nil && len(p.Value) > maxPlannedAttribute {
		value, p.Omitted = withoutLargeAttributes(t, value)
		p.Value, err = msgpack.Marshal(value, t)
	}
	if err == nil {
		p.Shape, err = ShapeOf(t, cty.UnknownAsNull(value), sensitive)
	}
	return p, err
}

func withoutLargeAttributes(t cty.Type, value cty.Value) (_ cty.Value, digest string) {
	attributes := value.AsValueMap()
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		// The whole value could be encoded, so its parts can.
		if encoded, _ := msgpack.Marshal(attributes[name], t.AttributeType(name)); len(encoded) > maxPlannedAttribute {
			attributes[name], digest = cty.UnknownVal(attributes[name].Type()), Hash(digest, name, string(encoded))
		}
	}
	return cty.ObjectVal(attributes), digest
}

// errPlannedType leaves the cause out, as that may quote the value.
var errPlannedType = errors.New("the planned value in a record does not have the type that the record gives")

// Decode returns the value. t is its type in the provider's schema, or cty.NilType for a reader that lacks that.
func (p *Planned) Decode(t cty.Type) (value cty.Value, err error) {
	if t == cty.NilType {
		t, err = ctyjson.UnmarshalType([]byte(p.Shape.Type))
	}
	if err == nil {
		value, err = msgpack.Unmarshal(p.Value, t)
	}
	if err != nil {
		return cty.NilVal, errPlannedType
	}
	return value, nil
}

// SetConnection takes a map of strings.
func (p *Planned) SetConnection(data cty.Value) (err error) {
	p.Connection, err = msgpack.Marshal(data, cty.Map(cty.String))
	return err
}

// DecodeConnection returns that map, or cty.NilVal if the connection Secret is to stay as it is.
func (p *Planned) DecodeConnection() (cty.Value, error) {
	if p.Connection == nil {
		return cty.NilVal, nil
	}
	data, err := msgpack.Unmarshal(p.Connection, cty.Map(cty.String))
	if err != nil {
		return cty.NilVal, errPlannedType
	}
	return data, nil
}
