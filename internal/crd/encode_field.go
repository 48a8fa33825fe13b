package crd

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"
)

// Except for required and object, the functions here leave out a field that has its zero value.

func (e *encoder) required(key, s string) {
	e.key(key)
	e.text(s)
}

func (e *encoder) object(key string, fields func()) {
	e.key(key)
	e.open(false)
	fields()
	e.close(false)
}

func (e *encoder) optional(key, s string) {
	if s != "" {
		e.required(key, s)
	}
}

func (e *encoder) flag(key string, set bool) {
	if set {
		e.key(key)
		e.word("true")
	}
}

func (e *encoder) optionalBool(key string, v *bool) {
	if v != nil {
		e.key(key)
		e.word(strconv.FormatBool(*v))
	}
}

func (e *encoder) integer(key string, v *int64) {
	if v != nil {
		e.key(key)
		e.number(strconv.FormatInt(*v, 10))
	}
}

func (e *encoder) float(key string, v *float64) {
	if v != nil {
		e.key(key)
		e.number(strconv.FormatFloat(*v, 'f', -1, 64))
	}
}

func (e *encoder) optionalRaw(key string, data json.RawMessage) {
	if len(data) > 0 {
		e.key(key)
		e.raw(data)
	}
}

func (e *encoder) child(key string, s *Schema) {
	if s != nil {
		e.key(key)
		e.schema(s)
	}
}

func encodeList[T any](e *encoder, key string, list []T, each func(T)) {
	if len(list) > 0 {
		e.key(key)
		encodeItems(e, list, each)
	}
}

func encodeMap[T any](e *encoder, key string, m map[string]T, each func(T)) {
	if len(m) > 0 {
		e.key(key)
		encodeEntries(e, m, each)
	}
}

func encodeItems[T any](e *encoder, list []T, each func(T)) {
	e.open(true)
	for _, v := range list {
		e.item()
		each(v)
	}
	e.close(true)
}

func encodeEntries[T any](e *encoder, m map[string]T, each func(T)) {
	start := len(e.names)
	for name := range m {
		e.names = append(e.names, name)
	}
	// The natural order is not transitive for all keys, so it starts from a fixed one.
	slices.Sort(e.names[start:])
	slices.SortStableFunc(e.names[start:], compareKeys)
	e.open(false)
	for i := range len(m) {
		name := e.names[start+i]
		e.key(name)
		each(m[name])
	}
	e.close(false)
	e.names = e.names[:start]
}

// compareKeys is the YAML library's natural order: letters come last, and runs of digits compare as numbers.
func compareKeys(a, b string) int {
	significant := false // whether the shared prefix ends in digits that are not all zero
	for i, x := range a {
		if i >= len(b) {
			break
		}
		y, _ := utf8.DecodeRuneInString(b[i:])
		switch {
		case x == y:
			significant = unicode.IsDigit(x) && (significant || x != '0')
			continue
		case unicode.IsLetter(x) && unicode.IsLetter(y):
			return cmp.Compare(x, y)
		case unicode.IsLetter(x):
			return 1
		case unicode.IsLetter(y):
			return -1
		}
		var lead int64
		if significant && (x == '0' || y == '0') {
			lead = 1
		}
		m, mDigits := leadingNumber(lead, a[i:])
		n, nDigits := leadingNumber(lead, b[i:])
		return cmp.Or(cmp.Compare(m, n), cmp.Compare(mDigits, nDigits), cmp.Compare(x, y))
	}
	return cmp.Compare(len(a), len(b))
}

func leadingNumber(n int64, s string) (value int64, digits int) {
	for _, r := range s {
		if !unicode.IsDigit(r) {
			break
		}
		n = n*10 + int64(r-'0')
		digits++
	}
	return n, digits
}
