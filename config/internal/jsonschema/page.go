package main

import (
	_ "embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/graft-k8s/graft/internal/docgen"
)

//go:embed page.md.tmpl
var pageTemplate string

// page returns the manual's page. It fails if a setting has no description, or is in none of the page's tables.
func page(root *schema) (string, error) {
	pending := map[string]*schema{}
	root.collectStructs(pending)
	table := func(goType string) (string, error) {
		object := pending[goType]
		if object == nil {
			return "", fmt.Errorf("graft.yaml has no %s, or its table is there twice", goType)
		}
		delete(pending, goType)
		return object.table()
	}
	// The page itself has text in double braces.
	t, err := template.New("page").Delims("[[", "]]").Funcs(template.FuncMap{"table": table}).Parse(pageTemplate)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	if err := t.Execute(&text, nil); err != nil {
		return "", err
	}
	if len(pending) > 0 {
		return "", fmt.Errorf("page.md.tmpl has no table for %v", slices.Sorted(maps.Keys(pending)))
	}
	return docgen.Header("the comments in config and from config/internal/jsonschema") + text.String(), nil
}

func (s *schema) collectStructs(byGoType map[string]*schema) {
	if s == nil {
		return
	}
	if s.goType != "" {
		byGoType[s.goType] = s
	}
	values, _ := s.AdditionalProperties.(*schema)
	for _, child := range append(slices.Collect(maps.Values(s.Properties)), values, s.Items) {
		child.collectStructs(byGoType)
	}
}

// leadingVerb matches the verb of a comment such as "Include lists globs", which a table's cell does not need.
var leadingVerb = regexp.MustCompile(`^(?:(?:is|are|lists|holds) |says (whether |how ))`)

func (s *schema) table() (string, error) {
	var rows [][]string
	for _, key := range s.keys {
		property := s.Properties[key]
		text, described := strings.CutPrefix(property.Description, key+" ")
		if !described {
			return "", fmt.Errorf("%s of config.%s needs a comment that starts with its field's name", key, s.goType)
		}
		text = docgen.Sentence(leadingVerb.ReplaceAllString(text, "$1"))
		if slices.Contains(s.Required, key) {
			text += " Required."
		}
		rows = append(rows, []string{"`" + key + "`", property.typeName(), text})
	}
	return docgen.Table([]string{"key", "type", "meaning"}, rows), nil
}

func (s *schema) typeName() string {
	switch {
	case len(s.Enum) > 0:
		return "`" + strings.Join(s.Enum, "`, `") + "`"
	case s.Pattern != "":
		return "duration"
	case s.Items != nil:
		return "list"
	case s.Type[0] == "object" && s.goType == "":
		return "map"
	case slices.Contains(s.Type, "array"):
		return "any"
	}
	return s.Type[0]
}
