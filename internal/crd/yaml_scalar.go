package crd

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// words writes one line of text, breaking it at the first lone inner space past foldColumn.
func (w *yamlWriter) words(text string, unicode, fold bool) {
	for fold && len(w.b)-w.lineStart+len(text) > foldColumn+1 {
		i := max(foldColumn+1-w.column(), 1)
		if unicode {
			i = runeOffset(text, i)
		}
		for i < len(text)-1 && (text[i] != ' ' || text[i-1] == ' ' || text[i+1] == ' ') {
			i++
		}
		if i >= len(text)-1 {
			break
		}
		w.write(text[:i])
		w.newline(w.indent() + 2)
		text = text[i+1:]
	}
	w.write(text)
}

func runeOffset(text string, n int) int {
	for i := range text {
		if n == 0 {
			return i
		}
		n--
	}
	return len(text)
}

// lines calls write for each non-empty line of s, after indenting it if it follows a break.
func (w *yamlWriter) lines(s scalar, write func(line string)) {
	for text := s.text; text != ""; {
		end := strings.IndexByte(text, '\n')
		if s.has(hasUnicode) {
			end = strings.IndexFunc(text, isBreak)
		}
		if end < 0 {
			end = len(text)
		}
		if end > 0 {
			if w.lineStart == len(w.b) {
				w.newline(w.indent() + 2)
			}
			write(text[:end])
		}
		_, size := utf8.DecodeRuneInString(text[end:])
		if size > 0 {
			w.lineBreak(text[end : end+size])
		}
		text = text[end+size:]
	}
}

func (w *yamlWriter) singleQuoted(s scalar, fold bool) {
	w.write("'")
	s.text = strings.ReplaceAll(s.text, "'", "''")
	w.lines(s, func(line string) { w.words(line, s.has(hasUnicode), fold) })
	w.write("'")
}

func (w *yamlWriter) literal(s scalar) {
	w.write("|")
	if first, _ := utf8.DecodeRuneInString(s.text); first == ' ' || isBreak(first) {
		w.write("2")
	}
	switch end := s.text[len(strings.TrimRightFunc(s.text, isBreak)):]; {
	case end == "":
		w.write("-")
	case end == s.text || utf8.RuneCountInString(end) > 1:
		w.write("+")
	}
	w.lineBreak("\n")
	w.lines(s, w.write)
}

func (w *yamlWriter) doubleQuoted(text string, fold bool) {
	w.write(`"`)
	// The library escapes all of a string that starts with a byte order mark.
	escapeAll := strings.HasPrefix(text, "\uFEFF")
	for i, r := range text {
		switch {
		case escapeAll || !printable(r) || isBreak(r) || r == '"' || r == '\\':
			w.escape(r)
		case r == ' ' && fold && i > 0 && i < len(text)-1 && text[i-1] != ' ' && w.column() > foldColumn:
			w.newline(w.indent() + 2)
			if text[i+1] == ' ' {
				w.write(`\`)
			}
		default:
			w.b = utf8.AppendRune(w.b, r)
		}
	}
	w.write(`"`)
}

var shortEscapes = map[rune]byte{
	0: '0', '\a': 'a', '\b': 'b', '\t': 't', '\n': 'n', '\v': 'v', '\f': 'f', '\r': 'r', 0x1B: 'e',
	'"': '"', '\\': '\\', 0x85: 'N', 0xA0: '_', 0x2028: 'L', 0x2029: 'P',
}

func (w *yamlWriter) escape(r rune) {
	switch c, short := shortEscapes[r]; {
	case short:
		w.b = append(w.b, '\\', c)
	case r <= 0xFF:
		w.b = fmt.Appendf(w.b, `\x%02X`, r)
	case r <= 0xFFFF:
		w.b = fmt.Appendf(w.b, `\u%04X`, r)
	default:
		w.b = fmt.Appendf(w.b, `\U%08X`, r)
	}
}
