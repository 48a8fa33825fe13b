package crd

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v2"
)

// trait is something in a string that limits how YAML can spell it.
type trait uint8

const (
	hasNewline   trait = 1 << iota // "\n"
	hasBreak                       // any of YAML's line breaks
	hasUnicode                     // a character of more than one byte
	hasIndicator                   // ": " or " #"
	needsEscape                    // a character that cannot be printed, or a space before a break
	indentsLine                    // a space after a break
)

// scalar is a string with its traits.
type scalar struct {
	text   string
	traits trait
}

func (s scalar) has(t trait) bool { return s.traits&t != 0 }

// ordinary marks the bytes that give a string no trait.
var ordinary = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != ':' && c != '#'
	}
	return table
}()

func inspect(text string) scalar {
	var traits trait
	for i := 0; i < len(text); i++ {
		if ordinary[text[i]] {
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == utf8.RuneError && size == 1 {
			return inspect(string([]rune(text)))
		}
		spaceBefore, spaceAfter := i > 0 && text[i-1] == ' ', strings.HasPrefix(text[i+size:], " ")
		if size > 1 {
			traits |= hasUnicode
		}
		if r == '#' && spaceBefore || r == ':' && (spaceAfter || i == len(text)-1) {
			traits |= hasIndicator
		}
		if !printable(r) || isBreak(r) && spaceBefore {
			traits |= needsEscape
		}
		if r == '\n' {
			traits |= hasNewline
		}
		if isBreak(r) {
			traits |= hasBreak
			if spaceAfter {
				traits |= indentsLine
			}
		}
		i += size - 1
	}
	return scalar{text, traits}
}

func isBreak(r rune) bool { return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029 }

func printable(r rune) bool {
	return r == '\n' || ' ' <= r && r <= '~' || 0xA0 <= r && r <= 0xFFFD && r != 0xFEFF
}

// scalar writes s in the plainest style that keeps its value. With fold, long lines may break.
func (w *yamlWriter) scalar(s scalar, fold bool) {
	switch {
	case s.has(needsEscape):
		w.doubleQuoted(s.text, fold)
	case s.has(hasNewline) && !strings.HasSuffix(s.text, " "):
		w.literal(s)
	case s.has(hasNewline|indentsLine) || readsAsOtherType(s.text):
		w.doubleQuoted(s.text, fold)
	case s.has(hasBreak|hasIndicator) || edgesNeedQuotes(s.text):
		w.singleQuoted(s, fold)
	default:
		w.words(s.text, s.has(hasUnicode), fold)
	}
}

// readsAsOtherType reports whether the unquoted text would be a null, boolean, number or time.
func readsAsOtherType(text string) bool {
	switch text {
	case "", "~", "null", "Null", "NULL",
		"y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON",
		"n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return true
	}
	c := text[0]
	if c != '+' && c != '-' && c != '.' && (c < '0' || c > '9') || len(text) > len(".nan") && c == '.' && text[1] > '_' {
		return false
	}
	// Such strings are rare and the rules for numbers many, so the library decides.
	out, err := yaml.Marshal(text)
	return err != nil || out[0] == '"'
}

// edgesNeedQuotes reports whether the start or end of a non-empty text has a meaning in YAML.
func edgesNeedQuotes(text string) bool {
	switch text[0] {
	case ' ', '#', ',', '[', ']', '{', '}', '&', '*', '!', '|', '>', '\'', '"', '%', '@', '`':
		return true
	case '-', '?', '.':
		if text[0] != '.' && (len(text) == 1 || text[1] == ' ') || strings.HasPrefix(text, "---") || strings.HasPrefix(text, "...") {
			return true
		}
	}
	return text[len(text)-1] == ' '
}
