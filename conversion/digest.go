package conversion

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strconv"
)

func digests(list *Value) []string {
	all := make([]string, len(list.members))
	for i, m := range list.members {
		all[i] = digest(m.value)
	}
	return all
}

// digest identifies a value, however the API server orders its keys and spells its strings and numbers.
func digest(v *Value) string {
	if v.Type() == Null {
		return ""
	}
	hash := sha256.Sum256(v.appendCanonical(make([]byte, 0, 128)))
	return base64.RawURLEncoding.EncodeToString(hash[:6])
}

func (v *Value) appendCanonical(b []byte) []byte {
	switch v.typ {
	case String:
		return strconv.AppendQuoteToASCII(b, v.Text())
	case Number:
		return append(b, storedNumber(string(v.text))...)
	case Bool, Null:
		return append(b, v.text...)
	}
	members := v.members
	if v.typ == Object {
		members = slices.DeleteFunc(slices.Clone(members), func(m member) bool { return m.value.Type() == Null })
		slices.SortFunc(members, func(a, b member) int { return bytes.Compare(a.key, b.key) })
	}
	b = append(b, v.typ.String()...)
	for _, m := range members {
		b = append(append(append(b, '"'), m.key...), '"')
		b = m.value.appendCanonical(b)
	}
	return append(b, ';')
}
