package conversion

import (
	"maps"
	"slices"
	"strconv"
)

// This file is the layout of the Annotation. With encoding/json, it would be a fifth of a conversion's cost.

// objectWriter appends the members of a JSON object, and leaves out those that are empty.
type objectWriter struct {
	b     []byte
	count int
}

func (w *objectWriter) key(name string) {
	w.b = append(append(append(append(w.b, "{,"[min(w.count, 1)]), '"'), name...), '"', ':')
	w.count++
}

func (w *objectWriter) end() []byte {
	if w.count == 0 {
		w.b = append(w.b, '{')
	}
	return append(w.b, '}')
}

func (w *objectWriter) flag(name string, set bool) {
	if set {
		w.key(name)
		w.b = append(w.b, "true"...)
	}
}

func (w *objectWriter) text(name, text string) {
	if text != "" {
		w.key(name)
		w.b = appendQuoted(w.b, text)
	}
}

func writeList[T any](w *objectWriter, name string, items []T, appendItem func([]byte, T) []byte) {
	if len(items) == 0 {
		return
	}
	w.key(name)
	for i, item := range items {
		w.b = appendItem(append(w.b, "[,"[min(i, 1)]), item)
	}
	w.b = append(w.b, ']')
}

func (w *objectWriter) patches(name string, patches patchList) {
	if len(patches) == 0 {
		return
	}
	w.key(name)
	inner := objectWriter{b: w.b}
	for _, p := range patches {
		inner.key(string(p.key))
		inner.b = p.appendJSON(inner.b)
	}
	w.b = inner.end()
}

func (k kept) appendJSON(b []byte) []byte {
	w := objectWriter{b: b}
	w.key("format")
	w.b = strconv.AppendInt(w.b, keptFormat, 10)
	w.patches("versions", k.versions)
	w.flag("overflow", k.overflow)
	return w.end()
}

func (p *patch) appendJSON(b []byte) []byte {
	w := objectWriter{b: b}
	w.patches("fields", p.Fields)
	w.flag("implied", p.Implied)
	if p.Items != nil {
		var items patchList
		for _, i := range slices.Sorted(maps.Keys(p.Items)) {
			items = append(items, keyedPatch{strconv.AppendInt(nil, int64(i), 10), p.Items[i]})
		}
		w.patches("items", items)
	}
	writeList(&w, "keys", p.Keys, appendQuoted)
	writeList(&w, "ids", p.IDs, appendQuoted)
	w.flag("single", p.Single)
	w.text("untouched", p.Untouched)
	writeList(&w, "sums", p.Sums, appendQuoted)
	writeList(&w, "order", p.Order, func(b []byte, i int) []byte { return strconv.AppendInt(b, int64(i), 10) })
	writeList(&w, "extra", p.Extra, func(b []byte, v *Value) []byte { return v.AppendJSON(b) })
	w.text("was", p.Was)
	if p.Value != nil {
		w.key("value")
		w.b = p.Value.AppendJSON(w.b)
	}
	if p.Defaulted != nil {
		w.key("defaulted")
		w.b = p.Defaulted.appendJSON(w.b)
	}
	return w.end()
}

// readPatch passes over what has the wrong type, as any user can write the annotation.
func readPatch(v *Value) *patch {
	if v.Type() != Object {
		return nil
	}
	p := new(patch)
	for _, m := range v.members {
		p.read(m.key, m.value)
	}
	return p
}

func (p *patch) read(key []byte, v *Value) {
	switch string(key) {
	case "fields":
		p.Fields = readPatches(v)
	case "implied":
		p.Implied = v.isTrue()
	case "items":
		p.Items = map[int]*patch{}
		for _, item := range readPatches(v) {
			if i, err := strconv.Atoi(string(item.key)); err == nil && i >= 0 {
				p.Items[i] = item.patch
			}
		}
	case "keys":
		p.Keys = readList(v, (*Value).Text)
	case "ids":
		p.IDs = readList(v, (*Value).Text)
	case "single":
		p.Single = v.isTrue()
	case "untouched":
		p.Untouched = v.Text()
	case "sums":
		p.Sums = readList(v, (*Value).Text)
	case "order":
		p.Order = readList(v, (*Value).integer)
	case "extra":
		p.Extra = v.Items()
	case "was":
		p.Was = v.Text()
	case "value":
		if v.typ != Null {
			p.Value = v
		}
	case "defaulted":
		p.Defaulted = readPatch(v)
	}
}

func readPatches(v *Value) patchList {
	if v.Type() != Object {
		return nil
	}
	patches := make(patchList, 0, len(v.members))
	for _, m := range v.members {
		if p := readPatch(m.value); p != nil {
			patches = append(patches, keyedPatch{m.key, p})
		}
	}
	return patches
}

func readList[T any](v *Value, read func(*Value) T) (items []T) {
	for _, item := range v.Items() {
		items = append(items, read(item))
	}
	return items
}

func (v *Value) isTrue() bool { return v.Type() == Bool && v.text[0] == 't' }

// integer returns 0 for any other value.
func (v *Value) integer() (n int) {
	if v.Type() == Number {
		n, _ = strconv.Atoi(string(v.text))
	}
	return n
}
