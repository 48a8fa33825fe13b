package crd

import (
	"strconv"
	"unicode/utf8"
)

const (
	// foldColumn is the column after which a scalar breaks at its next space.
	foldColumn = 80
	// maxSimpleKey is the longest key that is written without "? ".
	maxSimpleKey = 128
	blanks       = "                                                                "
)

// yamlWriter writes block-style YAML, laid out as go.yaml.in/yaml/v2 does it.
type yamlWriter struct {
	b         []byte
	lineStart int
	// indents holds the indentation of each open object and list.
	indents []int
	// first is set until the open object or list has an entry.
	first bool
	// compact is set after "-", "?" or a lone ":", where a collection starts on the same line.
	compact bool
}

func newYAMLWriter(b []byte) *yamlWriter {
	return &yamlWriter{b: b, lineStart: len(b), indents: []int{-2}}
}

func (w *yamlWriter) finish() []byte {
	w.newline(0)
	return w.b
}

func (w *yamlWriter) indent() int { return w.indents[len(w.indents)-1] }

func (w *yamlWriter) column() int { return utf8.RuneCount(w.b[w.lineStart:]) }

func (w *yamlWriter) write(s string) { w.b = append(w.b, s...) }

// lineBreak writes one of YAML's line break characters.
func (w *yamlWriter) lineBreak(s string) {
	w.write(s)
	w.lineStart = len(w.b)
}

// newline ends the line, unless it is empty, and indents the next.
func (w *yamlWriter) newline(indent int) {
	if w.lineStart != len(w.b) {
		w.lineBreak("\n")
	}
	for ; indent > len(blanks); indent -= len(blanks) {
		w.write(blanks)
	}
	w.write(blanks[:indent])
}

func (w *yamlWriter) open(list bool) {
	indent := w.indent()
	if !list || w.compact {
		indent += 2
	}
	w.indents, w.first = append(w.indents, indent), true
}

func (w *yamlWriter) close(list bool) {
	if w.first {
		w.word(brackets(list))
	}
	w.indents, w.first = w.indents[:len(w.indents)-1], false
}

func (w *yamlWriter) entry() {
	if w.first && w.compact {
		w.write(" ")
	} else {
		w.newline(w.indent())
	}
	w.first = false
}

func (w *yamlWriter) item() {
	w.entry()
	w.write("-")
	w.compact = true
}

func (w *yamlWriter) key(name string) {
	w.entry()
	s := inspect(name)
	w.compact = s.has(hasBreak) || len(s.text) > maxSimpleKey
	if w.compact {
		w.write("? ")
		w.scalar(s, true)
		w.newline(w.indent())
	} else {
		w.scalar(s, false)
	}
	w.write(":")
}

func (w *yamlWriter) text(s string) {
	w.write(" ")
	w.scalar(inspect(s), true)
}

func (w *yamlWriter) number(s string) {
	if i, err := strconv.ParseInt(s, 10, 64); err == nil {
		s = strconv.FormatInt(i, 10)
	} else if _, err := strconv.ParseUint(s, 10, 64); err != nil {
		if f, err := strconv.ParseFloat(s, 64); err == nil {
			s = strconv.FormatFloat(f, 'g', -1, 64)
		}
	}
	w.word(s)
}

func (w *yamlWriter) word(s string) { w.b = append(append(w.b, ' '), s...) }
