// Package redact keeps secret values out of text that others can read.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/zclconf/go-cty/cty"
)

// Mask stands in for a secret.
const Mask = "(sensitive)"

// distinct is the length from which a string inside another is no longer a matter of chance.
const distinct = 8

// Set holds secret values. Its zero value is empty. It is not safe for concurrent change.
type Set struct{ values map[string]struct{} }

// Add takes a secret. The strings inside a JSON document, and the lines of a text, are secrets too.
// A switch that is written as text is no secret: all other switches would then be hidden, which would give it away.
func (s *Set) Add(secret string) {
	trimmed := strings.TrimSpace(secret)
	if _, known := s.values[trimmed]; known || trimmed == "" || trimmed == "true" || trimmed == "false" {
		return
	}
	if s.values == nil {
		s.values = map[string]struct{}{}
	}
	s.values[trimmed] = struct{}{}
	var document any
	if strings.ContainsAny(trimmed[:1], "{[") && json.Unmarshal([]byte(trimmed), &document) == nil {
		s.addJSON(document)
		return
	}
	for line := range strings.Lines(trimmed) {
		if len(line) > distinct && !isPEM(trimmed) && !isPEM(line) {
			s.Add(line)
		}
	}
}

func isPEM(text string) bool { return strings.HasPrefix(text, "-----") }

// pemBodies returns the lines of each PEM block in a secret. Neither the armour nor any one line is a
// secret in itself: a private key holds its public key, so the two can have whole lines in common.
func pemBodies(secret string) (bodies [][]string) {
	if !isPEM(secret) {
		return nil
	}
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); isPEM(line) {
			bodies = append(bodies, nil)
		} else if len(line) >= distinct {
			bodies[len(bodies)-1] = append(bodies[len(bodies)-1], line)
		}
	}
	return slices.DeleteFunc(bodies, func(lines []string) bool { return len(lines) == 0 })
}

func (s *Set) addJSON(v any) {
	switch v := v.(type) {
	case string:
		s.Add(v)
	case []any:
		for _, item := range v {
			s.addJSON(item)
		}
	case map[string]any:
		for _, item := range v {
			s.addJSON(item)
		}
	}
}

// AddValue takes every string and number in v.
func (s *Set) AddValue(v cty.Value) {
	for _, leaf := range cty.DeepValues(v) {
		if text, ok := Leaf(leaf); ok {
			s.Add(text)
		}
	}
}

// Merge takes all of other's secrets.
func (s *Set) Merge(other *Set) {
	if s.values == nil && len(other.values) > 0 {
		s.values = map[string]struct{}{}
	}
	maps.Copy(s.values, other.values)
}

// Empty says whether the set holds no secret.
func (s *Set) Empty() bool { return len(s.values) == 0 }

// Reveals says whether a value repeats a secret: it contains a long one, or equals a shorter one.
// Secrets of up to three characters are equal to other values by chance, and hiding those would give them away.
func (s *Set) Reveals(value string) bool { return s.detector()(value) }

// detector returns Reveals for many values: each secret is spelt out once, and only if a value is long enough for it.
func (s *Set) detector() func(value string) bool {
	// A value reveals a secret if it has all the parts of any one group.
	var groups [][]func(value string) bool
	for secret := range s.values {
		for _, parts := range append(pemBodies(secret), []string{secret}) {
			var group []func(string) bool
			for _, part := range parts {
				group = append(group, finder(part))
			}
			groups = append(groups, group)
		}
	}
	return func(value string) bool {
		if _, equal := s.values[strings.TrimSpace(value)]; equal && len(value) > 3 {
			return true
		}
		lacks := func(has func(string) bool) bool { return !has(value) }
		return slices.ContainsFunc(groups, func(group []func(string) bool) bool { return !slices.ContainsFunc(group, lacks) })
	}
}

func finder(secret string) func(value string) bool {
	forms := sync.OnceValue(func() []string { return spellings(secret) })
	return func(value string) bool {
		return len(secret) >= distinct && len(value) >= len(secret) &&
			slices.ContainsFunc(forms(), func(form string) bool { return strings.Contains(value, form) })
	}
}

// Text masks every secret in a message, also where it is quoted, escaped or in base64, and the values in
// one that is a document.
func (s *Set) Text(message string) string {
	masked := make([]bool, len(message))
	for secret := range s.values {
		for _, part := range slices.Concat(slices.Concat(pemBodies(secret)...), valuesIn(secret), []string{secret}) {
			for _, form := range spellings(part) {
				mark(masked, message, form)
			}
		}
	}
	var b strings.Builder
	for i := range len(message) {
		switch {
		case !masked[i]:
			b.WriteByte(message[i])
		case i == 0 || !masked[i-1]:
			b.WriteString(Mask)
		}
	}
	return b.String()
}

// mark flags each occurrence of form; a very short one counts only as a word of its own.
func mark(masked []bool, message, form string) {
	for from := 0; ; from++ {
		i := strings.Index(message[from:], form)
		if i < 0 {
			return
		}
		from += i
		if end := from + len(form); len(form) > 3 || !inWord(message, from-1) && !inWord(message, end) {
			for j := from; j < end; j++ {
				masked[j] = true
			}
		}
	}
}

func inWord(text string, i int) bool {
	return i >= 0 && i < len(text) && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
}

func spellings(secret string) []string {
	quoted := strconv.Quote(secret)
	inJSON, _ := json.Marshal(secret) // a string always marshals
	forms := []string{
		secret, strings.Join(strings.Fields(secret), " "), quoted[1 : len(quoted)-1], string(inJSON[1 : len(inJSON)-1]),
		url.QueryEscape(secret), url.PathEscape(secret),
	}
	if len(secret) > 3 {
		forms = append(forms, base64.RawStdEncoding.EncodeToString([]byte(secret)))
	}
	if len(secret) >= distinct {
		forms = append(forms, insideBase64(secret)...)
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// Leaf returns a known string, number or bool as text.
func Leaf(v cty.Value) (string, bool) {
	if !v.IsKnown() || v.IsNull() {
		return "", false
	}
	switch v.Type() {
	case cty.String:
		return v.AsString(), true
	case cty.Number:
		return v.AsBigFloat().Text('f', -1), true
	case cty.Bool:
		return strconv.FormatBool(v.True()), true
	}
	return "", false
}
