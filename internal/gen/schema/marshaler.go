package schema

import (
	"fmt"
	"slices"

	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/gosource"
)

// selfMarshalling returns the schema of a type with MarshalJSON or MarshalText. It returns nil for other types,
// and for those where the fields are the best guide to what MarshalJSON writes.
func (b *Builder) selfMarshalling(t *gosource.Type, u use) *crd.Schema {
	s := &site{Schema: &crd.Schema{}, use: u}
	asJSON, asText := hasMethod(t, "MarshalJSON"), hasMethod(t, "MarshalText")
	opaque := asJSON && hasUntaggedFields(ownFields(t))
	switch {
	case asJSON && u.markers.Has(catalog.Validation+"Type"):
	case asText && (!asJSON || opaque):
		s.Type = "string"
	case !opaque || b.IgnoreUnexported:
		return nil
	case !u.preserves() && !u.markers.Has(catalog.Validation+"XIntOrString"):
		b.errorf(t.Place, "give the type a +"+catalog.Validation+"Type marker, or "+cutSuggestion, "%s has a MarshalJSON method, so its JSON is unknown", t)
		return s.Schema
	}
	if b.apply(s); s.Type != "string" && !asJSON {
		b.errorf(u.decl.Place, "remove the Type marker", "%s has a MarshalText method, so it is a string and not %s", t.Name, s.Type)
	}
	b.fitFormat(s.Schema, u.decl.Place)
	return s.Schema
}

// ownFields returns the struct that a type's MarshalJSON is about. With `type A B`, that is B's, unless B marshals itself
// too: then A's method is taken to call B's.
func ownFields(t *gosource.Type) *gosource.Type {
	if definition := t.Definition(); t.Decl().Alias() || MarshalsItself(definition) {
		return definition
	}
	return t.Underlying()
}

// warnOfLostMarshaler warns of `type A B` where B writes its own JSON, as A has none of B's methods.
func (b *Builder) warnOfLostMarshaler(t *gosource.Type) {
	d, from := t.Decl(), t.Definition()
	if !d.Alias() && from.Kind == gosource.Named && MarshalsItself(from) && !MarshalsItself(t) {
		b.job.Warnf(d.Place, fmt.Sprintf("write type %s = %s, or give it MarshalJSON and UnmarshalJSON", d.Name, from),
			"%s has the schema of %s but not its methods, so Go writes JSON that does not fit", d.Name, from)
	}
}

func hasUntaggedFields(t *gosource.Type) bool {
	return t.Kind == gosource.Struct && slices.ContainsFunc(t.Fields, func(f *gosource.Field) bool {
		_, tagged := f.Tag.Lookup("json")
		return !tagged && !f.Embedded
	})
}

// MarshalsItself reports whether a type has MarshalJSON or MarshalText.
func MarshalsItself(t *gosource.Type) bool {
	return hasMethod(t, "MarshalJSON") || hasMethod(t, "MarshalText")
}

// hasMethod reports whether t or *t has a method, its own or one promoted from an embedded field.
func hasMethod(t *gosource.Type, name string) bool {
	var seen []*gosource.Decl
	for level := []*gosource.Type{t}; len(level) > 0; {
		var next []*gosource.Type
		found, known := 0, len(seen)
		for _, t := range level {
			if t = t.Unalias(); t.Kind == gosource.Named {
				if slices.Contains(seen[:known], t.Decl()) {
					continue
				}
				seen = append(seen, t.Decl())
				if _, ok := t.Decl().Method(name); ok {
					found++
					continue
				}
			}
			for _, f := range t.Underlying().Fields {
				if f.Embedded {
					next = append(next, f.Type.Deref())
				}
			}
		}
		if found > 0 {
			return found == 1
		}
		level = next
	}
	return false
}
