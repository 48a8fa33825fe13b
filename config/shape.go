package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/graft-k8s/graft/internal/diag"
)

// maxValues bounds a walk through the file, which aliases can make far longer than the file.
const maxValues = 1_000_000

// shapeChecker walks the YAML beside the Go types. It notes where each setting stands, and finds
// all unknown keys and ill-typed values in one pass, which the YAML library cannot.
type shapeChecker struct {
	config *Config
	faults diag.List
	values int
	// merging holds the mappings whose << key is being followed.
	merging []*yaml.Node
	// fields holds the yamlFields of each type met so far.
	fields map[reflect.Type]map[string]reflect.Type
}

func (s *shapeChecker) check(at keyPath, n *yaml.Node, t reflect.Type) {
	s.values++
	if s.values >= maxValues {
		if s.values == maxValues {
			s.fault(nil, "", "the file expands to more than %d values", maxValues)
		}
		return
	}
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	switch {
	case isNull(n):
	case t == reflect.TypeFor[yaml.Node]():
		s.anyValue(at, n)
	case reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]()):
		if err := n.Decode(reflect.New(t).Interface()); err != nil {
			s.fault(at, "", "%v", err)
		}
	case t.Kind() == reflect.Pointer:
		s.check(at, n, t.Elem())
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		s.mapping(at, n, t)
	case t.Kind() == reflect.Slice:
		s.sequence(at, n, t)
	case n.Decode(reflect.New(t).Interface()) != nil:
		s.mismatch(at, n, t)
	}
}

// maxValueDepth bounds the nesting of a variable's value, which an alias can make endless.
const maxValueDepth = 100

// anyValue walks a value that may have any shape.
func (s *shapeChecker) anyValue(at keyPath, n *yaml.Node) {
	switch {
	case len(at) > maxValueDepth:
		s.fault(at[:3], "", "the value is nested more than %d deep", maxValueDepth)
		s.values = maxValues
	case n.Kind == yaml.MappingNode:
		s.mapping(at, n, reflect.TypeFor[map[string]yaml.Node]())
	case n.Kind == yaml.SequenceNode:
		for i, item := range n.Content {
			s.note(at.index(i), item)
			s.check(at.index(i), item, reflect.TypeFor[yaml.Node]())
		}
	}
}

func (s *shapeChecker) sequence(at keyPath, n *yaml.Node, t reflect.Type) {
	if n.Kind != yaml.SequenceNode {
		s.mismatch(at, n, t)
		return
	}
	for i, item := range n.Content {
		s.note(at.index(i), item)
		if isNull(item) {
			s.fault(at.index(i), "", "the item is empty")
		}
		s.check(at.index(i), item, t.Elem())
	}
}

func (s *shapeChecker) mapping(at keyPath, n *yaml.Node, t reflect.Type) {
	if n.Kind != yaml.MappingNode {
		s.mismatch(at, n, t)
		return
	}
	if s.fields[t] == nil {
		s.fields[t] = yamlFields(t)
	}
	fields := s.fields[t]
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		if key.ShortTag() == "!!merge" {
			s.merge(at, n, value, t)
			continue
		}
		here := at.key(key.Value)
		s.note(here, key)
		if line, ok := lines[key.Value]; ok {
			s.fault(here, "", "the key is already set on line %d", line)
		}
		lines[key.Value] = key.Line
		if t.Kind() == reflect.Map {
			s.check(here, value, t.Elem())
		} else if field, ok := fields[key.Value]; ok {
			s.check(here, value, field)
		} else {
			s.fault(here, suggest(key.Value, slices.Sorted(maps.Keys(fields))), "unknown key")
		}
	}
}

// merge checks what a << key brings into the mapping n.
func (s *shapeChecker) merge(at keyPath, n, from *yaml.Node, t reflect.Type) {
	if slices.Contains(s.merging, n) {
		s.fault(at, "", "the mapping is merged into itself")
		return
	}
	s.merging = append(s.merging, n)
	sources := []*yaml.Node{from}
	if from.Kind == yaml.SequenceNode {
		sources = from.Content
	}
	for _, source := range sources {
		s.check(at, source, t)
	}
	s.merging = s.merging[:len(s.merging)-1]
}

func (s *shapeChecker) note(at keyPath, n *yaml.Node) {
	s.config.positions[at.id()] = diag.Pos{File: s.config.File, Line: n.Line, Column: n.Column}
}

func (s *shapeChecker) fault(at keyPath, suggestion, format string, args ...any) {
	d := diag.Setting(s.config, at, format, args...)
	d.Suggestion = suggestion
	s.faults.Add(d)
}

func (s *shapeChecker) mismatch(at keyPath, n *yaml.Node, t reflect.Type) {
	found, suggestion := `"`+n.Value+`"`, ""
	switch n.Kind {
	case yaml.MappingNode:
		found = "keys and values"
		if t.Kind() == reflect.String && n.Style == yaml.FlowStyle {
			suggestion = "put text that starts with { in quotes"
		}
	case yaml.SequenceNode:
		found = "a list"
	}
	s.fault(at, suggestion, "expected %s, found %s", describe(t), found)
}

func describe(t reflect.Type) string {
	if t == reflect.TypeFor[time.Duration]() {
		return "a duration with its unit, such as 30s, 10m or 1h"
	}
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "keys and values"
	case reflect.Slice:
		return "a list"
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "text"
	default:
		return "a whole number"
	}
}

// yamlFields returns the types of a struct's fields by their keys.
func yamlFields(t reflect.Type) map[string]reflect.Type {
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := map[string]reflect.Type{}
	for f := range t.Fields() {
		switch name, options, _ := strings.Cut(f.Tag.Get("yaml"), ","); {
		case options == "inline":
			maps.Copy(fields, yamlFields(f.Type))
		case name != "" && name != "-":
			fields[name] = f.Type
		}
	}
	return fields
}

// suggest names the choice that word is nearest to, or else all of them.
func suggest(word string, choices []string) string {
	if nearest := diag.DidYouMean(word, choices); nearest != "" {
		return nearest
	}
	return "the choices are " + strings.Join(choices, ", ")
}
