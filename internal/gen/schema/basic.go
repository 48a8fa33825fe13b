package schema

import (
	"strings"
	"unicode"

	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/gen/gosource"
	"github.com/graft-k8s/graft/internal/gen/job"
)

// MetaV1 is the package of TypeMeta and ObjectMeta.
const MetaV1 = "k8s.io/apimachinery/pkg/apis/meta/v1"

// quantityPattern is the syntax of resource.Quantity, as CRDs conventionally state it.
const quantityPattern = `^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$`

// wellKnown returns the schema of a common type whose JSON does not follow from its fields, or nil.
func (b *Builder) wellKnown(d *gosource.Decl) *crd.Schema {
	const extensions = "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/"
	intOrString := func(pattern string) *crd.Schema {
		return &crd.Schema{IntOrString: true, AnyOf: []*crd.Schema{{Type: "integer"}, {Type: "string"}}, Pattern: pattern}
	}
	switch d.Package().Path + "." + d.Name {
	case MetaV1 + ".ObjectMeta":
		return b.objectMeta()
	case MetaV1 + ".Time", MetaV1 + ".MicroTime", "time.Time":
		return &crd.Schema{Type: "string", Format: "date-time"}
	case MetaV1 + ".Duration":
		return &crd.Schema{Type: "string"}
	case MetaV1 + "/unstructured.Unstructured":
		return &crd.Schema{Type: "object"}
	case "k8s.io/apimachinery/pkg/api/resource.Quantity":
		return intOrString(quantityPattern)
	case "k8s.io/apimachinery/pkg/util/intstr.IntOrString":
		return intOrString("")
	case "k8s.io/apimachinery/pkg/runtime.RawExtension":
		return &crd.Schema{Type: "object", PreserveUnknownFields: true}
	case extensions + "v1.JSON", extensions + "v1beta1.JSON", "encoding/json.RawMessage":
		return &crd.Schema{PreserveUnknownFields: true}
	case "encoding/json.Number":
		return &crd.Schema{Type: "number"}
	case "math/big.Int":
		return &crd.Schema{Type: "integer"}
	}
	return nil
}

func (b *Builder) objectMeta() *crd.Schema {
	if b.References {
		return nil
	}
	if !b.EmbeddedObjectMeta {
		b.total.emptiedMetadata++
		return &crd.Schema{Type: "object"}
	}
	text := &crd.Schema{Type: "string"}
	texts := &crd.Schema{Type: "object", AdditionalProperties: text}
	return &crd.Schema{Type: "object", Properties: map[string]*crd.Schema{
		"name": text, "namespace": text, "labels": texts, "annotations": texts, "finalizers": {Type: "array", Items: text},
	}}
}

func (b *Builder) basic(t *gosource.Type, s *crd.Schema) {
	switch t.Name {
	case "bool":
		s.Type = "boolean"
	case "string":
		s.Type = "string"
	case "int32", "uint32", "rune":
		s.Type, s.Format = "integer", "int32"
	case "int64", "uint64":
		s.Type, s.Format = "integer", "int64"
	case "float32", "float64":
		if s.Type = "number"; !b.AllowFloats {
			b.errorf(t.Place, "use resource.Quantity or a string, or pass crd:allowDangerousTypes=true", "a %s may change its value on the way through other clients", t.Name)
		}
	case "complex64", "complex128":
		b.errorf(t.Place, `tag the field json:"-"`, "the type %s has no form in JSON", t)
	default:
		s.Type = "integer"
	}
}

// IsByte reports whether encoding/json writes a slice of t in base64.
func IsByte(t *gosource.Type) bool {
	u := t.Underlying()
	return u.Kind == gosource.Basic && (u.Name == "byte" || u.Name == "uint8") && !MarshalsItself(t)
}

func (b *Builder) checkKey(t *gosource.Type) {
	switch u := t.Underlying(); {
	case u.Kind == gosource.Invalid:
		b.build(u, use{})
	case u.Kind == gosource.Basic && (u.Name == "string" || u.Name == "byte" || u.Name == "rune" || strings.Contains(u.Name, "int")):
	case !hasMethod(t.Deref(), "MarshalText"):
		b.errorf(t.Place, "use a string, an integer or a type with MarshalText", "JSON cannot have keys of type %s", t)
	}
}

func (b *Builder) description(doc gosource.Group) string {
	limit := b.MaxDescription
	if b.References || limit != nil && *limit == 0 {
		return ""
	}
	text := job.Description(doc)
	if limit == nil || *limit < 0 || int64(len(text)) <= *limit {
		return text
	}
	// The cut comes after a sentence if possible, or else after a word.
	text = strings.ToValidUTF8(text[:*limit], "")
	endsSentence := func(r rune) bool { return unicode.Is(unicode.Sentence_Terminal, r) }
	if whole := strings.TrimRightFunc(text, func(r rune) bool { return !endsSentence(r) }); len(whole) > 1 {
		return whole
	}
	if i := strings.LastIndexFunc(text, unicode.IsSpace); i > 0 {
		text = text[:i]
	}
	return text + "..."
}
