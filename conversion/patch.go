package conversion

import (
	"maps"
	"slices"
	"strconv"
)

// patch restores what a round trip through another version loses. The object may be edited in between, so
// each part applies only where its value is still the same: an edit always wins.
type patch struct {
	// Fields patches an object. Implied says that the other version has no such object, so that nobody can have
	// meant to delete it.
	Fields  patchList
	Implied bool

	// Items patches a list, by the index that each item had. The next four fields find those items again.
	Items map[int]*patch
	identity
	// Single says that the list has room for one item in the other version. Unless the list has keys, that item
	// is the same after any edit.
	Single bool
	// Untouched is the digest of the list with only the other version's defaults added.
	Untouched string
	// Sums are the digests of whole items, by which format 1 knew them.
	Sums []string
	// Order is set if the round trip moves or drops items. It lists their indexes, with -1 for the next of Extra.
	Order []int
	Extra []*Value

	// Otherwise Value replaces the value whose digest is Was. Each is empty for an absent value.
	Was   string
	Value *Value
	// Defaulted applies instead if the value has changed, which the other version's defaults may have done.
	Defaulted *patch
}

// patchList holds patches by their keys, which are in canonical form.
type patchList []keyedPatch

type keyedPatch struct {
	key []byte
	*patch
}

func (l patchList) get(key string) *patch {
	for _, p := range l {
		if string(p.key) == key {
			return p.patch
		}
	}
	return nil
}

func (l patchList) without(drop func(key string) bool) patchList {
	return slices.DeleteFunc(l, func(p keyedPatch) bool { return drop(string(p.key)) })
}

// restorer applies patches, to a copy of what they change. Any user can write them, so it puts back no value that has
// the wrong type for its shape.
type restorer struct {
	// lost holds the paths of kept values whose list item could not be told from the others.
	lost []string
	// path leads to the value at hand.
	path []byte
}

func (r *restorer) apply(p *patch, v *Value, s *Shape) *Value {
	switch {
	case p == nil:
	case p.Fields != nil:
		return r.applyFields(p, v, s)
	case p.Items != nil || p.Order != nil:
		if v.Type() == List {
			v = v.shallowClone()
			r.applyItems(p, v, s.at(nil))
		}
	case !s.holds(p.Value):
	case digest(v) == p.Was:
		return p.Value
	case p.Defaulted != nil:
		v = r.apply(p.Defaulted, v, s)
	case p.Was == "":
		v = fillAbsent(v, p.Value)
	}
	return v
}

func (r *restorer) applyFields(p *patch, v *Value, s *Shape) *Value {
	object := v
	if v.Type() == Null && p.Implied && s.holds(NewObject()) {
		object = NewObject()
	}
	if object.Type() != Object {
		return v
	}
	object = object.shallowClone()
	here := len(r.path)
	for _, f := range p.Fields {
		key := member{key: f.key}.name()
		r.path = append(append(r.path[:here], '.'), key...)
		object.Set(key, r.apply(f.patch, object.Get(key), s.at(f.key)))
	}
	if len(object.members) == 0 && v.Type() == Null {
		return v
	}
	return object
}

// fillAbsent adds the kept fields to an object that has appeared in the meantime, as when a defaulter has made it.
func fillAbsent(v, kept *Value) *Value {
	if v.Type() == Null {
		return kept
	}
	if v.Type() == Object {
		v = v.shallowClone()
		for key, value := range kept.Members() {
			v.Set(key, fillAbsent(v.Get(key), value))
		}
	}
	return v
}

func (r *restorer) applyItems(p *patch, list *Value, elem *Shape) {
	origins, here := p.origins(list), len(r.path)
	for i, before := range origins {
		r.path = append(r.path[:here], itemPath("", i)...)
		list.members[i].value = r.apply(p.Items[before], list.members[i].value, elem)
	}
	// If every item is accounted for, the others were removed, and their values go with them.
	if slices.Contains(origins, -1) {
		for _, before := range slices.Sorted(maps.Keys(p.Items)) {
			if !slices.Contains(origins, before) {
				r.lost = p.Items[before].appendPaths(r.lost, itemPath(string(r.path[:here]), before))
			}
		}
	}
	if p.Single && len(origins) == 1 {
		origins[0] = 0 // an item that has replaced the first takes its place
	}
	if p.Order != nil {
		p.arrange(list, origins, elem)
	}
	list.dropAbsent()
}

// origins returns the index that each item had when the patch was made, or -1.
func (p *patch) origins(list *Value) []int {
	switch n := len(list.members); {
	case p.Single && n == 1 && p.IDs == nil, p.Untouched != "" && p.Untouched == digest(list):
		return sequence(n)
	case p.Sums != nil:
		sums := digests(list)
		if slices.Equal(sums, p.Sums) {
			return sequence(n)
		}
		return matchUnique(p.Sums, sums)
	}
	return p.match(list.Items())
}

// arrange puts back the items that the other version had no room for, and the order unless it has been edited.
func (p *patch) arrange(list *Value, origins []int, elem *Shape) {
	items, extra := list.Items(), p.Extra
	known := slices.DeleteFunc(slices.Clone(origins), func(i int) bool { return i < 0 })
	reordered := !slices.IsSorted(known)
	var arranged []*Value
	for _, before := range p.Order {
		if before < 0 && len(extra) > 0 {
			if elem.holds(extra[0]) && !hasKeysOf(list, extra[0], p.Keys) {
				arranged = append(arranged, extra[0])
			}
			extra = extra[1:]
		} else if i := slices.Index(origins, before); before >= 0 && i >= 0 && !reordered {
			arranged, items[i] = append(arranged, items[i]), nil
		}
	}
	if reordered {
		items, arranged = arranged, items
	}
	list.members = NewList(append(arranged, items...)...).members
}

func hasKeysOf(list, item *Value, keys []string) bool {
	return len(keys) > 0 && slices.ContainsFunc(list.members, func(m member) bool {
		return fingerprint(m.value, keys) == fingerprint(item, keys)
	})
}

func itemPath(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

// appendPaths appends where the patch adds a value that is not empty.
func (p *patch) appendPaths(paths []string, path string) []string {
	p.walk(path, func(at string, leaf *patch) {
		v := leaf.Value
		if len(leaf.Extra) > 0 || leaf.Was == "" && v != nil && (v.text != nil || len(v.members) > 0) {
			paths = append(paths, at)
		}
	})
	return paths
}

// walk visits each part of the patch that replaces a value or arranges a list, in a stable order.
func (p *patch) walk(path string, visit func(path string, leaf *patch)) {
	if p == nil {
		return
	}
	if p.Fields == nil && p.Items == nil || p.Order != nil {
		visit(path, p)
	}
	for _, f := range p.Fields {
		f.walk(path+"."+member{key: f.key}.name(), visit)
	}
	for _, i := range slices.Sorted(maps.Keys(p.Items)) {
		p.Items[i].walk(itemPath(path, i), visit)
	}
}
