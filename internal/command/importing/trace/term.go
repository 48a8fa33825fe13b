// Package trace works out how the values of a configuration are made from resources. It evaluates all that no resource
// goes into, such as variables, counts and the calls of modules, and keeps the rest as an expression that a manifest
// can hold.
package trace

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/expression"
)

// Referent is an object that an expression can name.
type Referent struct {
	Name  expression.Name
	Value cty.Value
}

// Term is a value with the way in which it is made. It is a constant, a structure of terms that are not all constant,
// or a formula. Terms are immutable.
type Term struct {
	// Value is the present one, with its marks.
	Value cty.Value

	// One of these is set for a structure. The items of a set are in the order of its value.
	items  []*Term
	fields map[string]*Term
	// pieces are the text of a formula.
	pieces []piece
	// referent is set for a formula that only names an object, or the attribute of one.
	referent  *Referent
	attribute string
	// template says that the formula is a quoted template, of which pieces are the parts.
	template bool
}

// piece is a text, or else a term.
type piece struct {
	text string
	term *Term
}

// Constant returns a term that follows nothing.
func Constant(v cty.Value) *Term { return &Term{Value: v} }

// Of returns the term of an object's whole resource.
func Of(r *Referent) *Term {
	return &Term{Value: r.Value, referent: r, pieces: []piece{{text: r.Name.String()}}}
}

// IsConstant is also true of nil.
func (t *Term) IsConstant() bool {
	return t == nil || !t.IsFormula() && t.items == nil && t.fields == nil
}

// IsFormula says whether the term cannot be taken apart.
func (t *Term) IsFormula() bool { return t != nil && t.pieces != nil }

// Attribute returns the object and the top-level attribute that the term is, or nil.
func (t *Term) Attribute() (*Referent, string) {
	if t == nil || t.attribute == "" {
		return nil, ""
	}
	return t.referent, t.attribute
}

// Referents returns the objects that a term reads, each once.
func (t *Term) Referents() (found []*Referent) {
	seen, named := map[*Term]bool{}, map[*Referent]bool{}
	var visit func(*Term)
	visit = func(t *Term) {
		if t.IsConstant() || seen[t] {
			return
		}
		if seen[t] = true; t.referent != nil && !named[t.referent] {
			named[t.referent], found = true, append(found, t.referent)
		}
		for _, item := range t.items {
			visit(item)
		}
		for _, key := range slices.Sorted(maps.Keys(t.fields)) {
			visit(t.fields[key])
		}
		for _, p := range t.pieces {
			visit(p.term)
		}
	}
	visit(t)
	return found
}

// At returns the part of a structure at a path into its value. It is nil for what is constant, or lies in a formula.
func (t *Term) At(path cty.Path) *Term {
	for _, step := range path {
		if t.IsConstant() || t.IsFormula() {
			return nil
		}
		name, i, _ := ctypath.StepText(step)
		if key, isKey := step.(cty.IndexStep); isKey && t.Value.Type().IsSetType() {
			i = slices.IndexFunc(t.items, func(item *Term) bool { return plain(item.Value).RawEquals(key.Key) })
		}
		switch {
		case t.fields != nil:
			t = t.fields[name]
		case i < 0 || i >= len(t.items):
			return nil
		default:
			t = t.items[i]
		}
	}
	return t
}

func plain(v cty.Value) cty.Value {
	v, _ = v.UnmarkDeep()
	return v
}

func allConstant(terms []*Term) bool {
	return !slices.ContainsFunc(terms, func(t *Term) bool { return !t.IsConstant() })
}

func tuple(items []*Term) *Term {
	values := make([]cty.Value, len(items))
	for i, item := range items {
		values[i] = item.Value
	}
	if allConstant(items) {
		return Constant(cty.TupleVal(values))
	}
	return &Term{Value: cty.TupleVal(values), items: items}
}

func object(fields map[string]*Term) *Term {
	values := make(map[string]cty.Value, len(fields))
	for key, field := range fields {
		values[key] = field.Value
	}
	if allConstant(slices.Collect(maps.Values(fields))) {
		return Constant(cty.ObjectVal(values))
	}
	return &Term{Value: cty.ObjectVal(values), fields: fields}
}

// formula puts the terms in the place of each %s of a pattern. It is a constant if they all are.
func formula(v cty.Value, pattern string, terms ...*Term) *Term {
	if allConstant(terms) {
		return Constant(v)
	}
	t := &Term{Value: v}
	for i, text := range strings.Split(pattern, "%s") {
		if t.pieces = append(t.pieces, piece{text: text}); i < len(terms) {
			t.pieces = append(t.pieces, piece{term: terms[i]})
		}
	}
	return t
}
