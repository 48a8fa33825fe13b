package crd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/diag"
)

// Settings holds what one place says about the things that a CRD has only once. Empty fields say nothing.
type Settings struct {
	// Where finds the place, for a message.
	Where func() diag.Pos
	// Storage is set if the place belongs to the storage version.
	Storage bool

	Plural, Singular, Scope string
	ShortNames, Categories  []string
	Labels, Annotations     map[string]string
}

// Merge applies the settings of all versions. A value given in any version is used. Where versions disagree the
// storage version wins, with a warning. A disagreement on scope or plural, or one that the storage version does not
// settle, is an error. The order of the settings decides only between lists that hold the same items.
func (c *CRD) Merge(settings []Settings) diag.List {
	m := merger{kind: c.Names.Kind, settings: settings}
	if s := m.choose("scope", true, func(s *Settings) string { return s.Scope }); s != nil {
		c.Scope = s.Scope
	}
	if s := m.choose("plural", true, func(s *Settings) string { return s.Plural }); s != nil {
		c.Names.Plural = s.Plural
	}
	if s := m.choose("singular", false, func(s *Settings) string { return s.Singular }); s != nil {
		c.Names.Singular = s.Singular
	}
	if s := m.choose("list of short names", false, func(s *Settings) string { return asSet(s.ShortNames) }); s != nil {
		c.Names.ShortNames = s.ShortNames
	}
	if s := m.choose("list of categories", false, func(s *Settings) string { return asSet(s.Categories) }); s != nil {
		c.Names.Categories = s.Categories
	}
	c.Labels = m.entries(c.Labels, "label", func(s *Settings) map[string]string { return s.Labels })
	c.Annotations = m.entries(c.Annotations, "annotation", func(s *Settings) map[string]string { return s.Annotations })
	return m.problems
}

func asSet(items []string) string { return strings.Join(slices.Sorted(slices.Values(items)), ";") }

type merger struct {
	kind     string
	settings []Settings
	problems diag.List
}

// choose returns the settings whose value is used, or nil if none has one.
func (m *merger) choose(what string, mustAgree bool, value func(*Settings) string) *Settings {
	var chosen *Settings
	for i := range m.settings {
		if s := &m.settings[i]; value(s) != "" && (chosen == nil || s.Storage && !chosen.Storage) {
			chosen = s
		}
	}
	for i := range m.settings {
		s := &m.settings[i]
		if value(s) == "" || value(s) == value(chosen) {
			continue
		}
		d := diag.Diagnostic{
			Pos:        s.Where(),
			Message:    fmt.Sprintf("the %s of %s is %s here, but %s at %s", what, m.kind, value(s), value(chosen), chosen.Where()),
			Suggestion: "a CRD has only one, so make them agree",
		}
		if d.Warning = !mustAgree && chosen.Storage && !s.Storage; d.Warning {
			d.Suggestion = "the storage version's is used"
		}
		m.problems.Add(d)
	}
	return chosen
}

func (m *merger) entries(base map[string]string, what string, get func(*Settings) map[string]string) map[string]string {
	given := map[string]string{}
	for i := range m.settings {
		maps.Copy(given, get(&m.settings[i]))
	}
	if len(given) == 0 {
		return base
	}
	merged := map[string]string{}
	maps.Copy(merged, base)
	for key := range given {
		merged[key] = get(m.choose(what+" "+key, false, func(s *Settings) string {
			if v, ok := get(s)[key]; ok {
				return cmp.Or(v, `""`)
			}
			return ""
		}))[key]
	}
	return merged
}
