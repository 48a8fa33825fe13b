package schema

import (
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/gen/gosource"
)

// Field is a field that encoding/json writes.
type Field struct {
	*gosource.Field
	JSONName                    string
	OmitEmpty, OmitZero, Quoted bool
}

// Fields returns what encoding/json writes of a struct, with the fields of the types that it inlines, and those types.
func (b *Builder) Fields(t *gosource.Type) (fields []Field, inlined []*gosource.Type) {
	var visit func(*gosource.Type)
	visit = func(t *gosource.Type) {
		for _, f := range t.Fields {
			field, written := b.jsonField(f, false)
			switch embedded := f.Type.Deref(); {
			case !written:
			case !field.inline:
				options := strings.Split(f.Tag.Get("json"), ",")[1:]
				fields = append(fields, Field{
					f, field.name, slices.Contains(options, "omitempty"), slices.Contains(options, "omitzero"), field.quoted,
				})
			case !slices.ContainsFunc(inlined, func(seen *gosource.Type) bool { return seen.Decl() == embedded.Decl() }):
				inlined = append(inlined, embedded)
				visit(embedded.Underlying())
			}
		}
	}
	visit(t)
	if inlined != nil {
		fields = slices.DeleteFunc(fields, func(f Field) bool { return b.writer(t, f.JSONName) != f.Field })
	}
	return fields, inlined
}

// writer returns the field that is written under a name, however deeply it is embedded, or nil.
func (b *Builder) writer(t *gosource.Type, name string) *gosource.Field {
	for range MaxDepth {
		f := b.dominant(t, name)
		if f == nil {
			return nil
		}
		if field, _ := b.jsonField(f, false); !field.inline {
			return f
		}
		t = f.Type.Deref().Underlying()
	}
	return nil
}
