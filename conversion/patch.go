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
	Fields  map[string]*patch `json:"fields,omitempty"`
	Implied bool              `json:"implied,omitempty"`

	// Items patches a list, by the index that each item had. The next four fields find those items again.
	Items map[int]*patch `json:"items,omitempty"`
	identity
	// Single says that the list has room for one item in the other version.
	Single bool `json:"single,omitempty"`
	// Untouched is the digest of the list with only the other version's defaults added.
	Untouched string `json:"untouched,omitempty"`
	// Sums are the digests of whole items, by which format 1 knew them.
	Sums []string `json:"sums,omitempty"`
	// Order is set if the round trip moves or drops items. It lists their indexes, with -1 for the next of Extra.
	Order []int    `json:"order,omitempty"`
	Extra []*Value `json:"extra,omitempty"`

	// Otherwise Value replaces the value whose digest is Was. Each is empty for an absent value.
	Was   string `json:"was,omitempty"`
	Value *Value `json:"value,omitempty"`
	// Defaulted applies instead if the value has changed, which the other version's defaults may have done.
	Defaulted *patch `json:"defaulted,omitempty"`
}

// restorer applies patches. Any user can write them, so it puts back no value that has the wrong type for its shape.
type restorer struct {
	// lost holds the paths of kept values whose list item could not be told from the others.
	lost []string
}

func (r *restorer) apply(p *patch, v *Value, s *Shape, path string) *Value {
	switch {
	case p == nil:
	case p.Fields != nil:
		return r.applyFields(p, v, s, path)
	case p.Items != nil || p.Order != nil:
		if v.Type() == List {
			r.applyItems(p, v, s.at(nil), path)
		}
	case !s.holds(p.Value):
	case digest(v) == p.Was:
		return p.Value
	case p.Defaulted != nil:
		v = r.apply(p.Defaulted, v, s, path)
	case p.Was == "":
		fillAbsent(v, p.Value)
	}
	return v
}

func (r *restorer) applyFields(p *patch, v *Value, s *Shape, path string) *Value {
	object := v
	if v.Type() == Null && p.Implied && s.holds(NewObject()) {
		object = NewObject()
	}
	if object.Type() != Object {
		return v
	}
	for _, key := range slices.Sorted(maps.Keys(p.Fields)) {
		object.Set(key, r.apply(p.Fields[key], object.Get(key), s.at([]byte(key)), path+"."+key))
	}
	if len(object.members) == 0 {
		return v
	}
	return object
}

// fillAbsent adds the kept fields to an object that has appeared in the meantime, as when a defaulter has made it.
func fillAbsent(v, kept *Value) {
	if v.Type() != Object {
		return
	}
	for key, value := range kept.Members() {
		if present := v.Get(key); present.Type() == Null {
			v.Set(key, value)
		} else {
			fillAbsent(present, value)
		}
	}
}

func (r *restorer) applyItems(p *patch, list *Value, elem *Shape, path string) {
	origins := p.origins(list)
	for i, before := range origins {
		list.members[i].value = r.apply(p.Items[before], list.members[i].value, elem, itemPath(path, i))
	}
	// If every item is accounted for, the others were removed, and their values go with them.
	if slices.Contains(origins, -1) {
		for _, before := range slices.Sorted(maps.Keys(p.Items)) {
			if !slices.Contains(origins, before) {
				r.lost = p.Items[before].appendPaths(r.lost, itemPath(path, before))
			}
		}
	}
	if p.Order != nil {
		p.arrange(list, origins, elem)
	}
	list.dropAbsent()
}

// origins returns the index that each item had when the patch was made, or -1.
func (p *patch) origins(list *Value) []int {
	switch n := len(list.members); {
	case p.Single && n == 1, p.Untouched != "" && p.Untouched == digest(list):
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
	for _, key := range slices.Sorted(maps.Keys(p.Fields)) {
		p.Fields[key].walk(path+"."+key, visit)
	}
	for _, i := range slices.Sorted(maps.Keys(p.Items)) {
		p.Items[i].walk(itemPath(path, i), visit)
	}
}
