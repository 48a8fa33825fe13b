package codec

import (
	"encoding/json"

	"github.com/zclconf/go-cty/cty"
)

// Spec is what an object asks of the provider.
type Spec struct {
	// ForProvider and InitProvider may be empty. InitProvider is merged under ForProvider.
	ForProvider, InitProvider json.RawMessage
	// ExternalName fills the kind's naming attribute, if it has one.
	ExternalName string
	// Values holds what spec.valuesFrom resolved to, in its order. They win over all else.
	Values []Value
}

// Value is a value for one path in the configuration.
type Value struct {
	// Field is a path as ParsePath reads it. It may lead to a sensitive field.
	Field string
	// Value may be unknown. A null sets nothing.
	Value cty.Value
}

// Inputs looks up what an object refers to. The path is that of the referring field, from spec down.
// Both methods may return unknown values. Their errors come back from Decode as they are, joined.
type Inputs interface {
	// Secret returns a string; for a reference with no Key, a map of strings.
	Secret(path string, ref SecretRef) (cty.Value, error)
	// Reference returns one value, a tuple if ref.Many, or a null if an optional referent is missing.
	Reference(path string, ref Reference) (cty.Value, error)
}

// SecretRef names a Secret or one of its keys. Namespace is empty for a namespaced object.
type SecretRef struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Key       string `json:"key"`
	// Generate is set if the spec asks for a password to be generated where the key is missing.
	Generate bool `json:"-"`
}

// Reference asks for an attribute of other objects. It has Names or a Selector, never both.
type Reference struct {
	TerraformName, Attribute string
	Many                     bool
	Names                    []Name
	Selector                 *Selector
}

// Name is a reference to one object.
type Name struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Policy    Policy `json:"policy"`
}

// Selector chooses objects by label.
type Selector struct {
	MatchLabels        map[string]string `json:"matchLabels"`
	MatchControllerRef bool              `json:"matchControllerRef"`
	Namespace          string            `json:"namespace"`
	Policy             Policy            `json:"policy"`
}

// The values of a Policy's fields that are not the defaults.
const (
	ResolutionOptional = "Optional"
	ResolveAlways      = "Always"
)

// Policy says how a reference is resolved. The zero value is the default.
type Policy struct {
	Resolution string `json:"resolution"`
	Resolve    string `json:"resolve"`
}

// Optional reports whether a missing referent is no error.
func (p Policy) Optional() bool { return p.Resolution == ResolutionOptional }

// Always reports whether the reference is resolved afresh each time, even beside a literal value.
func (p Policy) Always() bool { return p.Resolve == ResolveAlways }

// Unknown is the Inputs of a decoding that reads nothing.
type Unknown struct{}

// Secret returns an unknown value.
func (Unknown) Secret(string, SecretRef) (cty.Value, error) { return cty.DynamicVal, nil }

// Reference returns an unknown value.
func (Unknown) Reference(string, Reference) (cty.Value, error) { return cty.DynamicVal, nil }
