package conversion

import "slices"

// FieldRule leads from a field of an object to its counterpart in the next version.
type FieldRule struct {
	// Old and New are paths from the object. One is nil for a field that only the other version has.
	Old, New []string
	Rule     *Rule
	// OldZero and NewZero say what becomes of a zero or absent value on its way to that version.
	OldZero, NewZero Zero
}

// Zero is OmitZero, or the JSON that a Go type writes for a field that is not set.
type Zero string

// OmitZero says that a Go type leaves a zero value out, and so cannot hold it.
const OmitZero Zero = "omit"

// Fields converts an object. The fields that no rule names stay where they are, or move with the object around them.
func Fields(rules ...FieldRule) *Rule {
	var up, down fieldMoves
	for _, f := range rules {
		up = append(up, newFieldMove(f.Old, f.New, f.Rule.forward, f.OldZero, f.NewZero))
		down = append(down, newFieldMove(f.New, f.Old, f.Rule.backward, f.NewZero, f.OldZero))
	}
	return &Rule{up: up.compile(), down: down.compile()}
}

type fieldMove struct {
	transfer
	omitZero bool
	// zero stands in for an absent value.
	zero *Value
	// refilled says that the way back does the same.
	refilled bool
}

func newFieldMove(from, to []string, f rule, back, zero Zero) fieldMove {
	m := fieldMove{transfer: transfer{routeOf(from), routeOf(to), f}, omitZero: zero == OmitZero}
	m.refilled = back != "" && back != OmitZero
	m.zero, _ = Parse([]byte(zero)) // nil unless it is JSON
	return m
}

func routeOf(path []string) (w route) {
	for _, name := range path {
		w = append(w, &Field{Name: name, Shape: &Shape{Type: Object}})
	}
	return w
}

type fieldMoves []fieldMove

// compile takes fields out deepest first and puts them in shallowest first, so that a field can leave or enter an
// object that is itself moving.
func (moves fieldMoves) compile() rule {
	moves = slices.DeleteFunc(moves, func(m fieldMove) bool { return m.from == nil && m.zero == nil })
	slices.SortStableFunc(moves, func(a, b fieldMove) int { return len(a.to) - len(b.to) })
	takeOrder := sequence(len(moves))
	slices.SortStableFunc(takeOrder, func(a, b int) int { return len(moves[b].from) - len(moves[a].from) })
	return func(v *Value, r *run) *Value {
		if v.typ != Object {
			return v
		}
		taken := make([]*Value, len(moves))
		for _, i := range takeOrder {
			if moves[i].from != nil {
				taken[i] = moves[i].from.remove(v)
			}
		}
		for i := range moves {
			taken[i] = moves[i].put(v, taken[i], r)
		}
		for i := range moves {
			if taken[i] == nil && moves[i].zero != nil {
				moves[i].putZero(v, r)
			}
		}
		return v
	}
}

// put returns what it has put into the object, or nil.
func (m *fieldMove) put(object, value *Value, r *run) *Value {
	if value.Type() == Null {
		r.inexact = r.inexact || m.refilled
		return nil
	}
	if len(m.from) > 1 || len(m.to) != 1 {
		r.inexact = true
	}
	if value = m.rule(value, r); value.isZero() {
		// One of the two versions may treat it as absent.
		r.inexact = true
	}
	if m.to == nil || value == nil || m.omitZero && value.isZero() {
		return nil
	}
	m.to.put(object, value)
	return value
}

func (m *fieldMove) putZero(object *Value, r *run) {
	for _, f := range m.to[:len(m.to)-1] {
		object = object.Get(f.Name)
	}
	if object.Type() == Object && object.Get(m.to.last().Name) == nil {
		object.Set(m.to.last().Name, m.zero.Clone())
		r.inexact = true
	}
}

// Together hands some fields of an object to one rule, as an object of their own, and takes the fields of the other
// version from its result. The remaining fields go to the rule rest.
//
// If the group has no function for one direction, rest gets all fields on that way.
func Together(older, newer []string, group, rest *Rule) *Rule {
	return &Rule{
		up:   together(older, newer, group.up, rest.forward),
		down: together(newer, older, group.down, rest.backward),
	}
}

func together(from, to []string, group, rest rule) rule {
	if group == nil {
		return inexact(rest)
	}
	return func(v *Value, r *run) *Value {
		taken := NewObject()
		for _, name := range from {
			taken.Set(name, v.Delete(name))
		}
		if v = rest(v, r); len(taken.members) == 0 || v.Type() != Object {
			return v
		}
		result := group(taken, r)
		for _, name := range to {
			if value := result.Get(name); value.Type() != Null {
				v.Set(name, value)
			}
		}
		return v
	}
}
