package conversion

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"
)

// Rule converts one place of an object between a version and the next, in both directions. graft-gen writes the
// rules of Go types with the functions that return one. A nil or zero Rule changes nothing.
//
// A rule need not be exact. It leaves out what the other version cannot hold, and the Converter keeps that.
// Its result shares all that is unchanged with its input, which makes that cheap to find.
type Rule struct {
	up, down rule
	// typed says that it replaces its value with the result of a function of the author's.
	typed bool
}

// forward and backward read the rule only when they run, so that the rule of a recursive type can refer to itself.
func (p *Rule) forward(v *Value, r *run) *Value {
	if p == nil {
		return v
	}
	return p.up.apply(v, r)
}

func (p *Rule) backward(v *Value, r *run) *Value {
	if p == nil {
		return v
	}
	return p.down.apply(v, r)
}

// Reverse swaps the roles of the two versions.
func Reverse(p *Rule) *Rule { return &Rule{up: p.backward, down: p.forward} }

// Each converts the items of a list or the values of a map.
func Each(item *Rule) *Rule { return &Rule{up: mapItems(item.forward), down: mapItems(item.backward)} }

func mapItems(item rule) rule {
	return func(v *Value, r *run) *Value {
		e := editor{original: v, run: r}
		for i, m := range v.members {
			e.keep(i, member{m.key, item(m.value, r)})
		}
		return e.result()
	}
}

// First converts a list to its first item.
func First(item *Rule) *Rule {
	return &Rule{up: unwrap(item.forward), down: wrap(item.backward, mapItems(item.backward))}
}

// Text converts a Bool, Number or Integer to a string.
func Text(from Type) *Rule {
	return &Rule{up: inexact((&Shape{Type: String}).fit), down: inexact((&Shape{Type: from}).fit)}
}

// Narrow converts an integer to one with a smaller range.
func Narrow(least, most int64) *Rule {
	return &Rule{up: func(v *Value, r *run) *Value {
		if n, err := strconv.ParseInt(string(v.text), 10, 64); err != nil || n < least || n > most {
			r.inexact = true
			return nil
		}
		return v
	}}
}

// Chain applies two rules in turn.
func Chain(first, second *Rule) *Rule {
	return &Rule{up: then(first.forward, second.forward), down: then(second.backward, first.backward)}
}

// Enum replaces values, each given in JSON. One that is replaced with "" has no counterpart.
func Enum(up, down map[string]string) *Rule { return &Rule{up: replacing(up), down: replacing(down)} }

func replacing(values map[string]string) rule {
	replacements := map[string]*Value{}
	for from, to := range values {
		if v, err := Parse([]byte(from)); err == nil {
			replacements[string(v.appendCanonical(nil))], _ = Parse([]byte(to))
		}
	}
	return inexact(func(v *Value, _ *run) *Value {
		if replacement, ok := replacements[string(v.appendCanonical(nil))]; ok {
			return replacement
		}
		return v
	})
}

// Seconds converts a duration such as "1m30s" to whole seconds. One beyond the range becomes the nearest within it.
func Seconds(least, most int64) *Rule {
	const longest = math.MaxInt64 / int64(time.Second)
	return &Rule{
		up: inexact(func(v *Value, _ *run) *Value {
			d, err := time.ParseDuration(v.Text())
			if err != nil {
				return nil
			}
			return &Value{typ: Number, text: strconv.AppendInt(nil, min(max(int64(d/time.Second), least), most), 10)}
		}),
		down: inexact(func(v *Value, _ *run) *Value {
			n, err := strconv.ParseInt(string(v.text), 10, 64)
			if err != nil {
				return nil
			}
			return NewString((time.Duration(min(max(n, -longest), longest)) * time.Second).String())
		}),
	}
}

// Keyed converts a map to a list that is sorted by the field key. Each item has the map's value in the field value,
// or, if that is "", the fields of the map's value beside its key.
func Keyed(key, value string, item *Rule) *Rule {
	k := keyed{key, value, item}
	return &Rule{up: inexact(k.toList), down: inexact(k.toMap)}
}

type keyed struct {
	key, value string
	item       *Rule
}

func (k keyed) toList(v *Value, r *run) *Value {
	var items []*Value
	for key, value := range v.Members() {
		item := NewObject()
		if value = k.item.forward(value, r); k.value != "" {
			item.Set(k.value, value)
		} else if value.Type() == Object {
			item = value.shallowClone()
		}
		item.Set(k.key, NewString(key))
		items = append(items, item)
	}
	slices.SortFunc(items, func(a, b *Value) int { return cmp.Compare(a.Get(k.key).Text(), b.Get(k.key).Text()) })
	return NewList(items...)
}

func (k keyed) toMap(v *Value, r *run) *Value {
	entries := NewObject()
	for _, item := range v.Items() {
		if item.typ != Object {
			continue
		}
		item = item.shallowClone()
		key := item.Delete(k.key).Text()
		if k.value != "" {
			item = item.Get(k.value)
		}
		if entries.Get(key) == nil {
			entries.Set(key, k.item.backward(item, r))
		}
	}
	return entries
}
