package schema

import (
	"bytes"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/gosource"
	"github.com/graft-k8s/graft/internal/gen/job"
	"github.com/graft-k8s/graft/internal/gen/marker"
)

// site is the schema of one use of a type, while its markers are applied.
type site struct {
	*crd.Schema
	use
	// named is the type if it has a name, and base is the schema that this one will be merged with.
	named *gosource.Type
	base  *crd.Schema
	// ambiguous lists the names that several fields of a struct claim equally.
	ambiguous []string
}

// jsonType returns the type that the merged schema will have.
func (s *site) jsonType() string {
	if s.Type == "" && s.base != nil {
		return s.base.Type
	}
	return s.Type
}

// quote follows the tag option "string", unless a Type marker does.
func (s *site) quote() {
	t := s.jsonType()
	if !s.quoted || t != "integer" && t != "number" && t != "boolean" || s.named == nil && s.markers.Has(catalog.Validation+"Type") {
		return
	}
	if s.named == nil {
		s.Type, s.Format = "string", ""
	} else if !MarshalsItself(s.named) {
		s.base = &crd.Schema{Type: "string", Description: s.base.Description}
	}
}

// keyword returns a marker's name without its prefix, the same for all the spellings of one setting.
func keyword(m *job.Marker) string {
	switch m.Name {
	case "k8s:minimum":
		return "Minimum"
	case "k8s:maximum":
		return "Maximum"
	case "k8s:maxItems":
		return "MaxItems"
	case "structType":
		return "mapType"
	case "default":
		return "jsonDefault"
	case "k8s:required":
		return "nonEmpty"
	}
	return strings.TrimPrefix(m.Name[strings.LastIndexByte(m.Name, ':')+1:], "X")
}

// stages orders the markers that depend on others. The rest are at stage 0, in the order of the source.
var stages = map[string]int{
	"Type": -3, "enum": -2, "IntOrString": -1, "listType": -1, "jsonDefault": -1,
	"AtMostOneOf": 1, "ExactlyOneOf": 2, "AtLeastOneOf": 3, "nonEmpty": 4,
}

func shapesSchema(m *job.Marker) bool {
	return effects[keyword(m)].set != nil && slices.Contains(m.Generators, catalog.CRD)
}

func isForItems(m *job.Marker) bool { return strings.HasPrefix(m.Name, catalog.Items) }

// itemMarkers returns the markers for the items of a list. They reach one level down.
func (u use) itemMarkers() job.Markers {
	return slices.DeleteFunc(slices.Clone(u.markers), func(m *job.Marker) bool { return u.item || !isForItems(m) })
}

// apply applies a site's markers to its schema.
func (b *Builder) apply(s *site) {
	if len(s.markers) == 0 {
		return
	}
	b.applyAll(s, slices.DeleteFunc(slices.Clone(s.markers), func(m *job.Marker) bool { return !shapesSchema(m) || isForItems(m) != s.item }))
	// The items of a list that is spelt out here have had their markers. Those of a named list have not.
	forItems := s.itemMarkers()
	switch {
	case len(forItems) == 0 || s.Items != nil || b.References:
	case s.base == nil || s.base.Items == nil:
		b.errorf(forItems[0].At, "", "+%s needs a list, but this is %s", forItems[0].Name, describeType(s.jsonType()))
	default:
		items := &site{Schema: &crd.Schema{}, base: s.base.Items}
		b.applyAll(items, slices.DeleteFunc(slices.Clone(forItems), func(m *job.Marker) bool { return !shapesSchema(m) }))
		s.Items = new(*s.base.Items)
		merge(s.Items, items.Schema)
		b.fitFormat(s.Items, forItems[0].At)
	}
}

func (b *Builder) applyAll(s *site, markers job.Markers) {
	slices.SortStableFunc(markers, func(x, y *job.Marker) int { return stages[keyword(x)] - stages[keyword(y)] })
	for i, m := range markers {
		e := effects[keyword(m)]
		if !e.repeats {
			b.checkRepeat(m, markers[:i])
		}
		intOrString := s.IntOrString || s.base != nil && s.base.IntOrString
		if t := s.jsonType(); e.types != nil && !slices.Contains(e.types, t) && (!intOrString || e.types[0] != "string") && !b.References {
			if t != "" || b.total.errors == 0 {
				b.errorf(m.At, "", "+%s needs %s, but this is %s", m.Name, describeType(e.types[0]), describeType(t))
			}
		} else if err := e.set(s, m); err != nil {
			b.fail(m.At, err)
		} else {
			b.checkFit(s, m)
		}
	}
}

// checkRepeat reports a setting that is given twice with different values. Of one marker's, the last is used.
func (b *Builder) checkRepeat(m *job.Marker, earlier job.Markers) {
	for _, first := range earlier {
		if keyword(first) != keyword(m) || len(m.Args) != 1 {
			continue
		}
		switch was, is := marker.Encode(first.Value("")), marker.Encode(m.Value("")); {
		case bytes.Equal(was, is):
		case first.Name == m.Name:
			b.job.Warnf(first.At, "remove one of them", "+%s=%s is overridden by %s at %s", m.Name, was, is, m.At.Pos())
		default:
			b.errorf(m.At, "remove one of them", "+%s=%s conflicts with +%s=%s at %s", m.Name, is, first.Name, was, first.At.Pos())
		}
	}
}

func describeType(t string) string {
	switch t {
	case "":
		return "of no fixed type"
	case "array":
		return "a list"
	case "integer", "object":
		return "an " + t
	}
	return "a " + t
}
