package crd

import "encoding/json"

// Schema is an OpenAPI v3 schema, as far as a CRD may use it.
//
// Children are pointers so that subtrees can be shared, within a CRD and between CRDs. Writing never changes a
// schema; whoever shares one must copy it before changing it. A Schema must not contain itself, and its raw
// messages must be valid JSON.
type Schema struct {
	// The fields are in Kubernetes' order, which encoding/json keeps.

	Description string          `json:"description,omitempty"`
	Type        string          `json:"type,omitempty"`
	Format      string          `json:"format,omitempty"`
	Title       string          `json:"title,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`

	Maximum          *float64          `json:"maximum,omitempty"`
	ExclusiveMaximum bool              `json:"exclusiveMaximum,omitempty"`
	Minimum          *float64          `json:"minimum,omitempty"`
	ExclusiveMinimum bool              `json:"exclusiveMinimum,omitempty"`
	MaxLength        *int64            `json:"maxLength,omitempty"`
	MinLength        *int64            `json:"minLength,omitempty"`
	Pattern          string            `json:"pattern,omitempty"`
	MaxItems         *int64            `json:"maxItems,omitempty"`
	MinItems         *int64            `json:"minItems,omitempty"`
	UniqueItems      bool              `json:"uniqueItems,omitempty"`
	MultipleOf       *float64          `json:"multipleOf,omitempty"`
	Enum             []json.RawMessage `json:"enum,omitempty"`
	MaxProperties    *int64            `json:"maxProperties,omitempty"`
	MinProperties    *int64            `json:"minProperties,omitempty"`
	// Required is written in the order given.
	Required []string `json:"required,omitempty"`

	Items                *Schema            `json:"items,omitempty"`
	AllOf                []*Schema          `json:"allOf,omitempty"`
	OneOf                []*Schema          `json:"oneOf,omitempty"`
	AnyOf                []*Schema          `json:"anyOf,omitempty"`
	Not                  *Schema            `json:"not,omitempty"`
	Properties           map[string]*Schema `json:"properties,omitempty"`
	AdditionalProperties *Schema            `json:"additionalProperties,omitempty"`

	ExternalDocs *ExternalDocs   `json:"externalDocs,omitempty"`
	Example      json.RawMessage `json:"example,omitempty"`
	Nullable     bool            `json:"nullable,omitempty"`

	PreserveUnknownFields bool     `json:"x-kubernetes-preserve-unknown-fields,omitempty"`
	EmbeddedResource      bool     `json:"x-kubernetes-embedded-resource,omitempty"`
	IntOrString           bool     `json:"x-kubernetes-int-or-string,omitempty"`
	ListMapKeys           []string `json:"x-kubernetes-list-map-keys,omitempty"`
	ListType              string   `json:"x-kubernetes-list-type,omitempty"`
	MapType               string   `json:"x-kubernetes-map-type,omitempty"`
	Validations           []Rule   `json:"x-kubernetes-validations,omitempty"`
}

// Rule is a CEL validation rule.
type Rule struct {
	Rule              string `json:"rule"`
	Message           string `json:"message,omitempty"`
	MessageExpression string `json:"messageExpression,omitempty"`
	Reason            string `json:"reason,omitempty"`
	FieldPath         string `json:"fieldPath,omitempty"`
	OptionalOldSelf   *bool  `json:"optionalOldSelf,omitempty"`
}

// ExternalDocs links to documentation.
type ExternalDocs struct {
	Description string `json:"description,omitempty"`
	URL         string `json:"url,omitempty"`
}
