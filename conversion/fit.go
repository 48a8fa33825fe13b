package conversion

import (
	"encoding/json"
	"slices"
	"strconv"
)

// fit makes any value one of shape s, changing the types of scalars as Terraform does and leaving out
// what has no place.
func (s *Shape) fit(v *Value, r *run) *Value {
	switch s.Type {
	case Any:
		return v
	case List:
		if v.typ != List {
			v = NewList(v)
		}
		return eachItem(s.Elem.fit)(v, r)
	case Map:
		if v.typ != Object {
			return nil
		}
		return eachItem(s.Elem.fit)(v, r)
	case Object:
		return s.fitObject(v, r)
	}
	return fitScalar(v, s.Type)
}

func (s *Shape) fitObject(v *Value, r *run) *Value {
	if v.typ != Object {
		return nil
	}
	for i, m := range v.members {
		v.members[i].value = nil
		if j := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == string(m.key) }); j >= 0 {
			v.members[i].value = rule(s.Fields[j].Shape.fit).apply(m.value, r)
		}
	}
	v.dropAbsent()
	return v
}

func fitScalar(v *Value, to Type) *Value {
	if v.typ == to {
		return v
	}
	text := string(v.text)
	if v.typ == String {
		text = v.Text()
	}
	switch {
	case v.text == nil:
		return nil
	case to == String:
		return NewString(text)
	case to == Bool && (text == "true" || text == "false"):
		return &Value{typ: Bool, text: []byte(text)}
	case to == Bool || !isNumber([]byte(text)):
		return nil
	}
	number := storedNumber(text)
	if _, err := strconv.ParseInt(string(number), 10, 64); number == nil || to == Integer && err != nil {
		return nil
	}
	return &Value{typ: Number, text: number}
}

// storedNumber spells a number as the API server does once it has read it, which is as an int64 or
// else a float64. It returns nil for one that is out of range.
func storedNumber(text string) []byte {
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		return strconv.AppendInt(nil, i, 10)
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil
	}
	if f == 0 {
		return []byte("0")
	}
	spelt, _ := json.Marshal(f) // it is finite
	return spelt
}
