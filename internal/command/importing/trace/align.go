package trace

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// align returns a term for v, which is the term's value after a conversion: v may have defaults, other types and marks,
// and a set's order.
func align(t *Term, v cty.Value) *Term {
	if t.IsConstant() {
		return Constant(v)
	}
	whole, marks := v.Unmark()
	aligned := &Term{Value: v}
	switch {
	case t.IsFormula():
		*aligned = *t
		aligned.Value = v
	case !whole.IsKnown() || whole.IsNull() || !whole.CanIterateElements():
	case t.items != nil && ctypath.IsSequenceType(whole.Type()):
		for _, item := range counterparts(t.items, whole) {
			aligned.items = append(aligned.items, align(item.term, item.value.WithMarks(marks)))
		}
	case len(t.items) == 1:
		// A block that cannot repeat is an object.
		return align(t.items[0], v)
	case t.fields != nil && !ctypath.IsSequenceType(whole.Type()):
		aligned.fields = map[string]*Term{}
		for key, field := range whole.Elements() {
			aligned.fields[key.AsString()] = align(t.fields[key.AsString()], field.WithMarks(marks))
		}
	}
	return aligned
}

type counterpart struct {
	term  *Term
	value cty.Value
}

// counterparts finds, for each item of a sequence, the term that it has come from, or nil.
func counterparts(terms []*Term, sequence cty.Value) (found []counterpart) {
	if !sequence.Type().IsSetType() {
		for i, v := range sequence.AsValueSlice() {
			if found = append(found, counterpart{value: v}); i < len(terms) {
				found[i].term = terms[i]
			}
		}
		return found
	}
	byText, others := map[string]*Term{}, []*Term(nil)
	for _, t := range terms {
		if text, ok := redact.Leaf(plain(t.Value)); !ok {
			others = append(others, t)
		} else if byText[text].IsConstant() {
			byText[text] = t
		}
	}
	for _, v := range sequence.AsValueSlice() {
		text, ok := redact.Leaf(v)
		if found = append(found, counterpart{byText[text], v}); ok {
			continue
		}
		// An item may have got defaults, so one that has all of a term's fields will do if none has only those.
		i := slices.IndexFunc(others, func(t *Term) bool { return Equivalent(plain(t.Value), v) })
		if i < 0 {
			i = slices.IndexFunc(others, func(t *Term) bool { return covers(v, plain(t.Value), true) })
		}
		if found[len(found)-1].term = nil; i >= 0 {
			found[len(found)-1].term = others[i]
			others = slices.Delete(others, i, i+1)
		}
	}
	return found
}

// Equivalent says whether a value without marks converts to another, if what it leaves out is null or empty there.
// An unknown value is equivalent to any.
func Equivalent(given, converted cty.Value) bool { return covers(converted, given, false) }

func covers(v, given cty.Value, defaults bool) bool {
	switch {
	case !v.IsKnown() || !given.IsKnown():
		return true
	case given.IsNull():
		return defaults || v.IsNull() || v.CanIterateElements() && v.LengthInt() == 0
	case v.IsNull() || v.CanIterateElements() != given.CanIterateElements():
		return v.IsNull() && given.CanIterateElements() && given.LengthInt() == 0
	case !v.CanIterateElements():
		a, _ := redact.Leaf(v)
		b, _ := redact.Leaf(given)
		return a == b
	case ctypath.IsSequenceType(v.Type()) && ctypath.IsSequenceType(given.Type()):
		return coversItems(v, given, defaults)
	case ctypath.IsSequenceType(given.Type()):
		return given.LengthInt() == 1 && covers(v, given.AsValueSlice()[0], defaults)
	case ctypath.IsSequenceType(v.Type()):
		return false
	}
	fields := given.AsValueMap()
	for key, field := range v.Elements() {
		other, has := fields[key.AsString()]
		if !has {
			other = cty.NullVal(cty.DynamicPseudoType)
		}
		if delete(fields, key.AsString()); !covers(field, other, defaults) {
			return false
		}
	}
	return len(fields) == 0
}

func coversItems(v, given cty.Value, defaults bool) bool {
	items, others := v.AsValueSlice(), given.AsValueSlice()
	same := func(item, other cty.Value) bool { return covers(item, other, defaults) }
	if slices.EqualFunc(items, others, same) {
		return true
	}
	matched := make([]bool, len(items))
	for _, other := range others {
		i := slices.IndexFunc(items, func(item cty.Value) bool { return same(item, other) })
		if i < 0 || !v.Type().IsSetType() {
			return false
		}
		matched[i] = true
	}
	return !slices.Contains(matched, false)
}
