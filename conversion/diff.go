package conversion

import (
	"bytes"
	"slices"
)

// diff returns the patch from got to want, or nil if they are equal. Null and absent are alike, as the
// API server drops nulls.
func diff(got, want *Value) *patch { return comparison{got: got, defaulted: got, want: want}.diff() }

// comparison is one place in an object before and after a round trip.
type comparison struct {
	// defaulted is what got would be if the API server filled in the other version's defaults on the way.
	got, defaulted, want *Value
	// shape is nil where it is unknown.
	shape *Shape
}

func (c comparison) diff() *patch {
	got, want := c.got, c.want
	switch {
	case got == want:
		return nil
	case got.Type() != want.Type():
	case got.Type() == Object:
		return c.diffFields()
	case got.Type() == List:
		return c.diffList()
	case got.Type() == Null, bytes.Equal(got.text, want.text), digest(got) == digest(want):
		return nil
	}
	return c.replacement()
}

func (c comparison) replacement() *patch {
	p := &patch{Was: digest(c.got), Value: c.want}
	if c.defaulted != c.got && digest(c.defaulted) != p.Was {
		p.Defaulted = comparison{c.defaulted, c.defaulted, c.want, c.shape}.diff()
	}
	return p
}

func (c comparison) diffFields() *patch {
	var p *patch
	compare := func(key []byte, i int, got, want *Value) {
		if got == want {
			return
		}
		field := comparison{got, got, want, nil}
		if c.defaulted != c.got {
			field.defaulted = c.defaulted.memberValue(key, i)
		}
		if want != nil && want.text == nil {
			field.shape = c.shape.at(key)
		}
		if changed := field.diff(); changed != nil {
			if p == nil {
				p = &patch{Implied: c.got.implied}
			}
			p.Fields = append(p.Fields, keyedPatch{key, changed})
		}
	}
	matched := 0
	for i, m := range c.want.members {
		got := c.got.memberValue(m.key, i)
		if got != nil {
			matched++
		}
		compare(m.key, i, got, m.value)
	}
	for i := 0; matched < len(c.got.members) && i < len(c.got.members); i++ {
		if m := c.got.members[i]; c.want.memberValue(m.key, i) == nil {
			compare(m.key, i, m.value, nil)
		}
	}
	if p != nil {
		// The annotation must not depend on the order of an object's keys.
		slices.SortFunc(p.Fields, func(a, b keyedPatch) int { return bytes.Compare(a.key, b.key) })
	}
	return p
}

// memberValue looks at the likely index first, as conversions keep the order of keys.
func (v *Value) memberValue(key []byte, likely int) *Value {
	if v.Type() != Object {
		return nil
	}
	if likely < len(v.members) && bytes.Equal(v.members[likely].key, key) {
		return v.members[likely].value
	}
	if i := slices.IndexFunc(v.members, func(m member) bool { return bytes.Equal(m.key, key) }); i >= 0 {
		return v.members[i].value
	}
	return nil
}

// diffList patches each item on its own, unless it cannot tell which item of want one of got stands for.
func (c comparison) diffList() *patch {
	got, want := c.got.Items(), c.want.Items()
	inPlace := len(got) == len(want)
	p := &patch{}
	if inPlace {
		if p.Items = c.diffItems(sequence(len(got))); p.Items == nil {
			return nil
		}
	}
	order := c.identifyItems(p)
	if inPlace && isInPlace(order) {
		return p
	}
	for i := range got {
		if !slices.Contains(order, i) {
			return c.replacement()
		}
	}
	if len(got) == 0 {
		return c.replacement()
	}
	p.Items, p.Order = c.diffItems(order), order
	for i, from := range order {
		if from < 0 {
			p.Extra = append(p.Extra, want[i])
		}
	}
	return p
}

// identifyItems notes in p how to find got's items again. For each item of want, it returns its index in got, or -1.
func (c comparison) identifyItems(p *patch) []int {
	got, want := c.got.Items(), c.want.Items()
	var shape Shape
	if c.shape != nil {
		shape = *c.shape
	}
	if len(got) == 1 && len(want) > 0 && (c.got.implied || shape.Single && len(want) == 1) {
		p.Single, p.Keys = true, shape.Keys
		if len(p.Keys) > 0 {
			p.IDs, p.Untouched = fingerprints(got, p.Keys), c.untouched()
		}
		return append([]int{0}, unmatched(len(want)-1)...)
	}
	p.identity, p.Untouched = identify(got, shape.Keys), c.untouched()
	return p.match(want)
}

// untouched returns the digest of the list with the other version's defaults, if they add anything to its items.
func (c comparison) untouched() string {
	if c.defaulted == c.got || len(c.defaulted.Items()) != len(c.got.members) {
		return ""
	}
	return digest(c.defaulted)
}

// diffItems takes the index in got of each item of want, and gives its patches that index.
func (c comparison) diffItems(order []int) (patches map[int]*patch) {
	for i, from := range order {
		if from < 0 {
			continue
		}
		got := c.got.members[from].value
		item := comparison{got, got, c.want.members[i].value, c.shape.at(nil)}
		if c.defaulted.Type() == List && len(c.defaulted.members) == len(c.got.members) {
			item.defaulted = c.defaulted.members[from].value
		}
		if changed := item.diff(); changed != nil {
			if patches == nil {
				patches = map[int]*patch{}
			}
			patches[from] = changed
		}
	}
	return patches
}

func isInPlace(order []int) bool {
	for i, from := range order {
		if from >= 0 && from != i {
			return false
		}
	}
	return true
}

func sequence(n int) []int {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}
