package conversion

import (
	"context"
	"slices"
)

// A rule turns a value of one shape into one of another. It returns nil if the other shape has no place for the
// value. A nil rule means that both shapes are alike. Those that follow from shapes edit their argument; those of a
// Rule never do.
type rule func(v *Value, r *run) *Value

// run is the state of one conversion.
type run struct {
	// inexact is set unless converting back is sure to give the same value.
	inexact bool
	// The author's functions get funcContext, which joins ctx and metadata. err is the first error that one returns.
	ctx, funcContext context.Context
	metadata         *Value
	err              error
	// A Rule makes its values in the parser's memory, and holds those that are on the move in slots.
	*Parser
	slots   []*Value
	scratch []byte
}

func (f rule) apply(v *Value, r *run) *Value {
	if f == nil || v.Type() == Null {
		return v
	}
	return f(v, r)
}

// compiler compiles each pair of shapes once, as large schemas repeat their parts.
type compiler map[[2]*Shape]rule

// compile takes moves whose paths start at these shapes.
func (c compiler) compile(from, to *Shape, moves []Move) rule {
	switch {
	case from == nil || to == nil:
		return nil
	case len(moves) > 0:
		return c.choose(from, to, moves)
	case from == to:
		return nil
	}
	f, ok := c[[2]*Shape{from, to}]
	if !ok {
		f = c.choose(from, to, nil)
		c[[2]*Shape{from, to}] = f
	}
	return f
}

func (c compiler) choose(from, to *Shape, moves []Move) rule {
	switch {
	case from.Type == Any && to.Type == Any:
		return nil
	case to.Type == Any:
		return inexact(nil)
	case from.Type == Any:
		return inexact(to.fit)
	case from.Type == to.Type && (from.Type == List || from.Type == Map):
		return eachItem(c.compile(from.Elem, to.Elem, moves))
	case from.Type == List:
		return unwrap(c.compile(from.Elem, to, moves))
	case to.Type == List:
		item := c.compile(from, to.Elem, moves)
		return wrap(item, eachItem(item))
	case from.Type == Object && to.Type == Object:
		return c.object(from, to, moves)
	case from.Type == to.Type:
		return nil
	case from.Type == Object && to.Type == Map:
		return inexact(c.object(from, keyedByID(from, to.Elem), nil))
	case from.Type == Map && to.Type == Object:
		return inexact(then(c.object(keyedByID(to, from.Elem), to, nil), to.fit))
	}
	return inexact(to.fit)
}

// keyedByID is the object that a map amounts to when it stands for the fields of s.
func keyedByID(s, elem *Shape) *Shape {
	keyed := &Shape{Type: Object}
	for _, f := range s.Fields {
		if f.Role == "" {
			keyed.Fields = append(keyed.Fields, Field{Name: f.id(), Shape: elem})
		}
	}
	return keyed
}

func inexact(f rule) rule {
	return func(v *Value, r *run) *Value {
		r.inexact = true
		return f.apply(v, r)
	}
}

func then(first, second rule) rule {
	return func(v *Value, r *run) *Value { return second.apply(first.apply(v, r), r) }
}

// eachItem converts the items of a list or map.
func eachItem(item rule) rule {
	if item == nil {
		return nil
	}
	return func(v *Value, r *run) *Value {
		for i := range v.members {
			v.members[i].value = item.apply(v.members[i].value, r)
		}
		v.dropAbsent()
		return v
	}
}

func (v *Value) dropAbsent() {
	v.members = slices.DeleteFunc(v.members, func(m member) bool { return m.value == nil })
}

// unwrap takes the first item of a list. A value that is no list is taken for that item.
func unwrap(item rule) rule {
	return func(v *Value, r *run) *Value {
		if v.typ != List {
			r.inexact = true
			return item.apply(v, r)
		}
		if len(v.members) == 0 {
			r.inexact = true
			return nil
		}
		first := v.members[0].value
		if len(v.members) > 1 || first.Type() == Null || first.Type() == List {
			r.inexact = true
		}
		return item.apply(first, r)
	}
}

// wrap makes a list of one item. A value that is a list already stays one, and goes to the rule for lists.
func wrap(item, list rule) rule {
	each := inexact(list)
	return func(v *Value, r *run) *Value {
		if v.typ == List {
			return each(v, r)
		}
		v = item.apply(v, r)
		if v == nil {
			return nil
		}
		return wrapped(v)
	}
}

func wrapped(item *Value) *Value {
	list := NewList(item)
	list.implied = true
	return list
}

// fieldRule says what becomes of one key: it is dropped if it has no name.
type fieldRule struct {
	name []byte
	rule rule
}

func (c compiler) object(from, to *Shape, moves []Move) rule {
	below, here := splitMoves(moves)
	fields := map[string]fieldRule{}
	for _, f := range from.Fields {
		switch g := to.field(f.id(), f.Role); {
		case g == nil || movesOnto(here, f.id()):
			fields[f.Name] = fieldRule{}
		default:
			if rule := c.compile(f.Shape, g.Shape, below[f.id()]); rule != nil || f.Name != g.Name {
				fields[f.Name] = fieldRule{[]byte(g.Name), rule}
			}
		}
	}
	if len(fields) == 0 && len(here) == 0 {
		return nil
	}
	return c.withMoves(from, to, here, func(v *Value, r *run) *Value {
		if v.typ != Object {
			return v
		}
		for i := range v.members {
			m := &v.members[i]
			f, differs := fields[string(m.key)]
			switch {
			case !differs:
			case f.name == nil:
				m.value, r.inexact = nil, true
			default:
				m.key, m.value = f.name, f.rule.apply(m.value, r)
			}
		}
		v.dropAbsent()
		return v
	})
}
