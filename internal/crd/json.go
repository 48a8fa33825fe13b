package crd

import (
	"encoding/json"
	"unicode/utf8"
)

// jsonWriter writes compact JSON.
type jsonWriter struct {
	b []byte
	// first is set until the open object or list has an entry.
	first bool
}

func (w *jsonWriter) open(list bool) {
	w.b, w.first = append(w.b, brackets(list)[0]), true
}

func (w *jsonWriter) close(list bool) {
	w.b, w.first = append(w.b, brackets(list)[1]), false
}

func (w *jsonWriter) item() {
	if !w.first {
		w.b = append(w.b, ',')
	}
	w.first = false
}

func (w *jsonWriter) key(name string) {
	w.item()
	w.text(name)
	w.b = append(w.b, ':')
}

func (w *jsonWriter) text(s string) {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf {
			quoted, _ := json.Marshal(s) // a string always marshals
			w.b = append(w.b, quoted...)
			return
		}
	}
	w.b = append(append(append(w.b, '"'), s...), '"')
}

func (w *jsonWriter) number(s string) { w.word(s) }

func (w *jsonWriter) word(s string) { w.b = append(w.b, s...) }

func brackets(list bool) string {
	if list {
		return "[]"
	}
	return "{}"
}
