package conversion

import "strings"

// FieldRule leads from a field of an object to its counterpart in the next version.
type FieldRule struct {
	// Old and New are paths from the object. One is nil for a field that only the other version has.
	Old, New []string
	Rule     *Rule
	// OldZero and NewZero say what becomes of a zero or absent value on its way to that version.
	OldZero, NewZero Zero
}

// Zero is the JSON that a Go type writes for a field that is not set, or else starts with OmitZero.
type Zero string

// OmitZero says that a Go type leaves a zero value out, and so cannot hold it. The JSON of that value follows, unless
// it is an empty one.
const OmitZero Zero = "omit"

// Fields converts an object. The fields that no rule names stay where they are, or move with the object around them.
func Fields(rules ...FieldRule) *Rule {
	var up, down fieldMoves
	for _, f := range rules {
		up.add(f.Old, f.New, f.Rule.forward, f.OldZero, f.NewZero)
		down.add(f.New, f.Old, f.Rule.backward, f.NewZero, f.OldZero)
	}
	return &Rule{up: up.compile(), down: down.compile()}
}

// fieldMove is one direction of a FieldRule.
type fieldMove struct {
	// slot holds the value on its way.
	slot int
	rule rule
	// key is the destination, if that is a field of the object itself. nested is set if either end lies deeper.
	key             []byte
	dropped, nested bool
	// zero stands in for an absent value, or with omitZero is left out. refilled says that the way back has one.
	zero               *Value
	omitZero, refilled bool
}

// fieldTree holds the paths of moves.
type fieldTree struct {
	key      []byte
	move     *fieldMove
	children []*fieldTree
}

func (t *fieldTree) child(key []byte) *fieldTree {
	for _, c := range t.children {
		if string(c.key) == string(key) {
			return c
		}
	}
	return nil
}

func (t *fieldTree) at(path []string) *fieldTree {
	for _, name := range path {
		key := []byte(canonicalKey(name))
		if t.child(key) == nil {
			t.children = append(t.children, &fieldTree{key: key})
		}
		t = t.child(key)
	}
	return t
}

type fieldMoves struct {
	moves    []*fieldMove
	from, to fieldTree
}

func (f *fieldMoves) add(from, to []string, convert rule, back, zero Zero) {
	m := &fieldMove{slot: len(f.moves), rule: convert, dropped: to == nil, nested: len(from) > 1 || len(to) > 1}
	text, omit := strings.CutPrefix(string(zero), string(OmitZero))
	m.zero, _ = Parse([]byte(text)) // nil unless it is JSON
	m.omitZero, m.refilled = omit, from != nil && back != "" && !strings.HasPrefix(string(back), string(OmitZero))
	f.moves = append(f.moves, m)
	if from != nil {
		f.from.at(from).move = m
	}
	if len(from) == 1 && len(to) == 1 {
		m.key = []byte(canonicalKey(to[0]))
	}
	if to != nil && (from != nil && m.key == nil || m.fills()) {
		f.to.at(to).move = m
	}
}

func (m *fieldMove) fills() bool { return m.zero != nil && !m.omitZero }

func (f *fieldMoves) compile() rule {
	for _, m := range f.moves {
		// An unknown field must make way for one that takes its name.
		if m.key != nil && f.from.child(m.key) == nil {
			f.add([]string{member{key: m.key}.name()}, nil, nil, "", "")
		}
	}
	return func(v *Value, r *run) *Value {
		if v.typ != Object {
			return v
		}
		start := len(r.slots)
		r.slots = append(r.slots, make([]*Value, len(f.moves))...)
		slots := r.slots[start:]
		e := editor{original: v, run: r}
		f.from.take(&e, slots)
		f.to.put(&e, slots)
		for i, m := range f.moves {
			r.inexact = r.inexact || m.refilled && slots[i] == nil
		}
		r.slots = r.slots[:start]
		return e.result()
	}
}

// take converts the values that move into their slots. One that only changes its name or form keeps its place too.
func (t *fieldTree) take(e *editor, slots []*Value) {
	for i, m := range e.original.members {
		if c := t.child(m.key); c != nil {
			m = c.takeMember(m, slots, e.run)
		}
		e.keep(i, m)
	}
}

// takeMember returns what stays. An object goes if the moves have emptied it.
func (t *fieldTree) takeMember(m member, slots []*Value, r *run) member {
	if t.children != nil && m.value.Type() == Object {
		inner := editor{original: m.value, run: r}
		if t.take(&inner, slots); inner.changed && len(inner.members) == 0 {
			return member{}
		}
		m.value = inner.result()
	}
	if t.move == nil {
		return m
	}
	if slots[t.move.slot] = t.move.convert(m.value, r); t.move.key == nil {
		return member{}
	}
	return member{t.move.key, slots[t.move.slot]}
}

func (m *fieldMove) convert(v *Value, r *run) *Value {
	if v.Type() == Null {
		return nil
	}
	if m.dropped {
		r.inexact = true
		return nil
	}
	v = m.rule(v, r)
	isZero := v.isZero() || m.omitZero && v.isPartOf(m.zero)
	// One of the two versions may take a zero value for an absent one.
	if r.inexact = r.inexact || m.nested || isZero; isZero && m.omitZero {
		return nil
	}
	return v
}

// isPartOf reports whether v has nothing that whole lacks.
func (v *Value) isPartOf(whole *Value) bool {
	if whole == nil || v.typ != whole.typ || string(v.text) != string(whole.text) {
		return false
	}
	for i, m := range v.members {
		if m.value.typ != Null && !m.value.isPartOf(whole.memberValue(m.key, i)) {
			return false
		}
	}
	return true
}

// put sets the values that have moved, and makes the objects that they need.
func (t *fieldTree) put(e *editor, slots []*Value) {
	for _, c := range t.children {
		present := e.get(c.key)
		value := present
		if m := c.move; m != nil && m.key == nil && slots[m.slot] != nil {
			value = slots[m.slot]
		}
		if c.children != nil && (value.Type() == Object || c.hasValue(slots)) {
			inner := editor{original: value, run: e.run}
			if value.Type() != Object {
				inner.original = &Value{typ: Object, implied: true}
			}
			c.put(&inner, slots)
			value = inner.result()
		}
		if value == nil && c.move != nil && c.move.fills() {
			value, e.run.inexact = c.move.zero.Clone(), true
		}
		if value != present {
			e.set(c.key, value)
		}
	}
}

func (t *fieldTree) hasValue(slots []*Value) bool {
	for _, c := range t.children {
		if c.move != nil && slots[c.move.slot] != nil || c.hasValue(slots) {
			return true
		}
	}
	return false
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
		var taken *Value
		for _, name := range from {
			if v.Get(name) == nil {
				continue
			}
			if taken == nil {
				taken, v = NewObject(), v.shallowClone()
			}
			taken.Set(name, v.Delete(name))
		}
		if v = rest(v, r); taken == nil {
			return v
		}
		result, e := group(taken, r), editor{original: v, run: r}
		for _, name := range to {
			if value := result.Get(name); value.Type() != Null {
				e.set([]byte(canonicalKey(name)), value)
			}
		}
		return e.result()
	}
}
