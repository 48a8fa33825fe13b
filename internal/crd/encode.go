package crd

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
)

// AppendYAML appends the CRD as one YAML document that starts with "---". The bytes are those that
// sigs.k8s.io/yaml gives for the same object, at a small part of its cost. It is safe for concurrent use.
func (c *CRD) AppendYAML(b []byte) []byte {
	w := newYAMLWriter(append(b, "---\n"...))
	(&encoder{writer: w}).crd(c)
	return w.finish()
}

// AppendJSON appends the CRD as compact JSON. It is safe for concurrent use.
func (c *CRD) AppendJSON(b []byte) []byte {
	w := &jsonWriter{b: b}
	(&encoder{writer: w}).crd(c)
	return w.b
}

// AppendJSON appends the schema as compact JSON.
func (s *Schema) AppendJSON(b []byte) []byte {
	w := &jsonWriter{b: b}
	(&encoder{writer: w}).schema(s)
	return w.b
}

// writer is one output syntax. In an object, key comes before each value; in a list, item does.
type writer interface {
	open(list bool)
	close(list bool)
	key(name string)
	item()
	text(s string)
	// number takes JSON's spelling.
	number(s string)
	// word takes true, false or null.
	word(s string)
}

// encoder walks a CRD. It gives the keys of every object in sorted order.
type encoder struct {
	writer
	// names is a stack of the sorted keys of the maps being written.
	names []string
}

func (e *encoder) crd(c *CRD) {
	e.open(false)
	e.required("apiVersion", "apiextensions.k8s.io/v1")
	e.required("kind", "CustomResourceDefinition")
	e.object("metadata", func() {
		encodeMap(e, "annotations", c.Annotations, e.text)
		encodeMap(e, "labels", c.Labels, e.text)
		e.required("name", c.Name())
	})
	e.object("spec", func() {
		if c.Conversion != nil {
			e.key("conversion")
			e.marshal(c.Conversion)
		}
		e.required("group", c.Group)
		e.object("names", func() { e.kindNames(c.Names) })
		e.optionalBool("preserveUnknownFields", c.PreserveUnknownFields)
		e.required("scope", c.Scope)
		encodeList(e, "versions", c.Versions, e.version)
	})
	e.close(false)
}

func (e *encoder) kindNames(n Names) {
	encodeList(e, "categories", n.Categories, e.text)
	e.required("kind", n.Kind)
	e.optional("listKind", n.ListKind)
	e.required("plural", n.Plural)
	encodeList(e, "shortNames", n.ShortNames, e.text)
	e.optional("singular", n.Singular)
}

func (e *encoder) version(v Version) {
	e.open(false)
	encodeList(e, "additionalPrinterColumns", v.Columns, e.column)
	e.flag("deprecated", v.Deprecated)
	if v.DeprecationWarning != nil {
		e.required("deprecationWarning", *v.DeprecationWarning)
	}
	e.required("name", v.Name)
	if v.Schema != nil {
		e.object("schema", func() { e.child("openAPIV3Schema", v.Schema) })
	}
	encodeList(e, "selectableFields", v.SelectableFields, func(path string) {
		e.open(false)
		e.required("jsonPath", path)
		e.close(false)
	})
	e.optionalBool("served", &v.Served)
	e.optionalBool("storage", &v.Storage)
	if s := v.Subresources; s != nil {
		e.object("subresources", func() {
			if s.Scale != nil {
				e.key("scale")
				e.marshal(s.Scale)
			}
			if s.Status {
				e.object("status", func() {})
			}
		})
	}
	e.close(false)
}

func (e *encoder) column(c Column) {
	e.open(false)
	e.optional("description", c.Description)
	e.optional("format", c.Format)
	e.required("jsonPath", c.JSONPath)
	e.required("name", c.Name)
	if c.Priority != 0 {
		e.integer("priority", new(int64(c.Priority)))
	}
	e.required("type", c.Type)
	e.close(false)
}

func (e *encoder) schema(s *Schema) {
	e.open(false)
	e.child("additionalProperties", s.AdditionalProperties)
	encodeList(e, "allOf", s.AllOf, e.schema)
	encodeList(e, "anyOf", s.AnyOf, e.schema)
	e.optionalRaw("default", s.Default)
	e.optional("description", s.Description)
	encodeList(e, "enum", s.Enum, e.raw)
	e.optionalRaw("example", s.Example)
	e.flag("exclusiveMaximum", s.ExclusiveMaximum)
	e.flag("exclusiveMinimum", s.ExclusiveMinimum)
	if s.ExternalDocs != nil {
		e.key("externalDocs")
		e.marshal(s.ExternalDocs)
	}
	e.optional("format", s.Format)
	e.child("items", s.Items)
	e.integer("maxItems", s.MaxItems)
	e.integer("maxLength", s.MaxLength)
	e.integer("maxProperties", s.MaxProperties)
	e.float("maximum", s.Maximum)
	e.integer("minItems", s.MinItems)
	e.integer("minLength", s.MinLength)
	e.integer("minProperties", s.MinProperties)
	e.float("minimum", s.Minimum)
	e.float("multipleOf", s.MultipleOf)
	e.child("not", s.Not)
	e.flag("nullable", s.Nullable)
	encodeList(e, "oneOf", s.OneOf, e.schema)
	e.optional("pattern", s.Pattern)
	encodeMap(e, "properties", s.Properties, e.schema)
	encodeList(e, "required", s.Required, e.text)
	e.optional("title", s.Title)
	e.optional("type", s.Type)
	e.flag("uniqueItems", s.UniqueItems)
	e.flag("x-kubernetes-embedded-resource", s.EmbeddedResource)
	e.flag("x-kubernetes-int-or-string", s.IntOrString)
	encodeList(e, "x-kubernetes-list-map-keys", s.ListMapKeys, e.text)
	e.optional("x-kubernetes-list-type", s.ListType)
	e.optional("x-kubernetes-map-type", s.MapType)
	e.flag("x-kubernetes-preserve-unknown-fields", s.PreserveUnknownFields)
	encodeList(e, "x-kubernetes-validations", s.Validations, e.rule)
	e.close(false)
}

func (e *encoder) rule(r Rule) {
	e.open(false)
	e.optional("fieldPath", r.FieldPath)
	e.optional("message", r.Message)
	e.optional("messageExpression", r.MessageExpression)
	e.optionalBool("optionalOldSelf", r.OptionalOldSelf)
	e.optional("reason", r.Reason)
	e.required("rule", r.Rule)
	e.close(false)
}

// marshal writes one of this package's small, rarely used structs by its json tags.
func (e *encoder) marshal(v any) {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("crd: %v", err))
	}
	e.raw(data)
}

func (e *encoder) raw(data json.RawMessage) {
	if n := len(data); n > 1 && data[0] == '"' && data[n-1] == '"' && bytes.IndexByte(data, '\\') < 0 {
		e.text(string(data[1 : n-1]))
		return
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var v any
	if err := decoder.Decode(&v); err != nil {
		panic(fmt.Sprintf("crd: a schema holds %q, which is not JSON: %v", data, err))
	}
	e.value(v)
}

func (e *encoder) value(v any) {
	switch v := v.(type) {
	case string:
		e.text(v)
	case json.Number:
		e.number(string(v))
	case bool:
		e.word(strconv.FormatBool(v))
	case []any:
		encodeItems(e, v, e.value)
	case map[string]any:
		encodeEntries(e, v, e.value)
	default:
		e.word("null")
	}
}
