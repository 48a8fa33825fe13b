package redact

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// Screen decides what of one resource may be shown. A schema's marks are not enough for that:
// a secret may be given to any attribute, and a provider may repeat it in others.
type Screen struct {
	// Secrets are looked for in attributes and masked in messages.
	Secrets Set
	// Hidden are the attributes, by ctypath.Attribute name, that have held a secret. It is sorted, and replaced as it
	// grows.
	Hidden []string

	sensitivePaths func(cty.Value) []cty.Path
	sensitive      map[string]struct{}
	// masks are masked in messages only: a hidden attribute's other values must not spread the hiding.
	masks Set
	// keys are those of the maps that are not shown. Most are common words, so only a Snapshot masks them.
	keys Set
	// given is nil unless NoteConfig has seen a secret.
	given *given
}

// NewScreen returns a screen for a resource whose marked values sensitivePaths finds.
func NewScreen(sensitivePaths func(cty.Value) []cty.Path, hidden []string) *Screen {
	return &Screen{Hidden: hidden, sensitivePaths: sensitivePaths, sensitive: map[string]struct{}{}}
}

// Learn takes the secrets in a configuration or state.
func (s *Screen) Learn(v cty.Value) {
	if v == cty.NilVal || v.IsNull() {
		return
	}
	marked := s.sensitivePaths(v)
	for _, path := range marked {
		s.sensitive[ctypath.Attribute(path)] = struct{}{}
	}
	if len(marked) == 0 && len(s.Hidden) == 0 {
		return
	}
	for path, leaf := range cty.DeepValues(v) {
		if !leaf.Type().IsPrimitiveType() {
			continue
		}
		if name := ctypath.Attribute(path); s.marks(name) {
			s.Secrets.AddValue(leaf)
			s.learnKeys(path)
		} else if slices.Contains(s.Hidden, name) {
			s.masks.AddValue(leaf)
			s.learnKeys(path)
		}
	}
}

// learnKeys takes the map keys in a path, which an expression may have made from a secret.
func (s *Screen) learnKeys(path cty.Path) {
	for _, step := range path {
		if step, ok := step.(cty.IndexStep); ok && step.Key.Type() == cty.String {
			if key, _ := Leaf(step.Key); len(key) >= distinct {
				s.keys.Add(key)
			}
		}
	}
}

// HideEchoes hides the attributes of v that repeat a secret, or may be made from one. A secret that stands in the
// public text, such as the object's own spec, is not looked for: it is there for all to read.
func (s *Screen) HideEchoes(v cty.Value, public string) {
	if s.Secrets.Empty() || v == cty.NilVal {
		return
	}
	s.hide(v, s.echoTest(v, public))
}

// echoTest returns a test for the values of v that HideEchoes hides.
func (s *Screen) echoTest(v cty.Value, public string) func(path cty.Path, text string) bool {
	reveals, derived := s.private(public).detector(), s.derivedTest(v, public)
	return func(path cty.Path, text string) bool { return reveals(text) || derived(path, text) }
}

// private returns the secrets that do not stand in the public text.
func (s *Screen) private(public string) *Set {
	private := &Set{values: maps.Clone(s.Secrets.values)}
	maps.DeleteFunc(private.values, func(secret string, _ struct{}) bool { return strings.Contains(public, secret) })
	return private
}

// HideCopies hides the attributes of v that hold any part of secret, however short.
func (s *Screen) HideCopies(v, secret cty.Value) {
	s.Secrets.AddValue(secret)
	parts := map[string]bool{}
	for _, part := range cty.DeepValues(secret) {
		if text, ok := Leaf(part); ok {
			parts[text] = true
		}
	}
	s.hide(v, func(_ cty.Path, value string) bool { return parts[value] })
}

func (s *Screen) hide(v cty.Value, reveals func(cty.Path, string) bool) {
	for path, leaf := range cty.DeepValues(v) {
		if text, ok := Leaf(leaf); ok && !s.Covers(path) && reveals(path, text) {
			s.Hide(ctypath.Attribute(path))
		}
	}
}

// Hide adds attributes, by ctypath.Attribute name, to Hidden.
func (s *Screen) Hide(names ...string) {
	s.Hidden = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Hidden, names))))
}

func (s *Screen) marks(name string) bool {
	for marked := range s.sensitive {
		if within(name, marked) {
			return true
		}
	}
	return false
}

// Covers says whether the value at path is, or is part of, one that must not be shown.
func (s *Screen) Covers(path cty.Path) bool {
	if len(s.sensitive) == 0 && len(s.Hidden) == 0 {
		return false
	}
	name := ctypath.Attribute(path)
	return s.marks(name) || slices.ContainsFunc(s.Hidden, func(hidden string) bool { return within(name, hidden) })
}

// Touches is Covers, and also true of a value that contains one that must not be shown.
func (s *Screen) Touches(path cty.Path) bool {
	name := ctypath.Attribute(path)
	inside := func(other string) bool { return within(other, name) }
	return s.Covers(path) || slices.ContainsFunc(s.Hidden, inside) || slices.ContainsFunc(slices.Collect(maps.Keys(s.sensitive)), inside)
}

// Text masks every secret in a message.
func (s *Screen) Text(message string) string {
	s.masks.Merge(&s.Secrets)
	return s.masks.Text(message)
}

func within(name, outer string) bool {
	rest, ok := strings.CutPrefix(name, outer)
	return ok && (outer == "" || rest == "" || rest[0] == '.')
}

// Exposes says whether text, which was cut from an attribute of v, gives away what must not be shown.
func (s *Screen) Exposes(v cty.Value, text string) bool {
	if len(s.sensitive) == 0 && len(s.Hidden) == 0 {
		return false
	}
	hidden := false
	for path, leaf := range cty.DeepValues(v) {
		if value, ok := Leaf(leaf); ok && strings.Contains(value, text) {
			if !s.Covers(path) {
				return false
			}
			hidden = true
		}
	}
	return hidden || s.Secrets.Reveals(text)
}
