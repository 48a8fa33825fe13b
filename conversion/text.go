package conversion

import (
	"bytes"
	"encoding/json"
)

// canonicalKey gives the one spelling that keys are compared in: that of encoding/json.
func canonicalKey(key string) string {
	for i := range len(key) {
		if !plain[key[i]] {
			quoted := quote(key)
			return string(quoted[1 : len(quoted)-1])
		}
	}
	return key
}

func quote(s string) []byte { return appendQuoted(make([]byte, 0, len(s)+len(s)/4+2), s) }

// appendQuoted spells a string as encoding/json does, which it asks unless the only escapes are those of JSON in JSON.
func appendQuoted(b []byte, s string) []byte {
	start := len(b)
	b = append(b, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case plain[c]:
			b = append(b, c)
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		default:
			quoted, _ := json.Marshal(s) // a string always encodes
			return append(b[:start], quoted...)
		}
	}
	return append(b, '"')
}

// unquote takes a valid JSON string.
func unquote(quoted []byte) string { return string(unquoteBytes(quoted)) }

// unquoteBytes may return a part of its argument.
func unquoteBytes(quoted []byte) []byte {
	inner := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(inner, '\\') < 0 {
		return inner
	}
	text := make([]byte, 0, len(inner))
	for i := 0; i < len(inner); i++ {
		if inner[i] == '\\' {
			if i++; inner[i] != '"' && inner[i] != '\\' {
				var s string
				_ = json.Unmarshal(quoted, &s) // the parser has checked it
				return []byte(s)
			}
		}
		text = append(text, inner[i])
	}
	return text
}
