// Command jsonschema writes the JSON Schema of graft.yaml, and its page of the manual, from package config's types and
// comments. It runs in that package's folder, through go generate.
package main

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/graft-k8s/graft/config"
)

// copies are the published schema, and the one by which the Helm chart finds misspelt keys.
var copies = []string{"graft.schema.json", "../charts/graft/files/graft.schema.json"}

const pagePath = "../docs/reference/configuration.md"

func main() {
	files, err := generate(".")
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns the text of each file, by its path from dir, which is the folder of package config.
func generate(dir string) (map[string]string, error) {
	root, err := describe(dir)
	if err != nil {
		return nil, err
	}
	manual, err := page(root)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(root)
	files := map[string]string{pagePath: manual}
	for _, name := range copies {
		files[name] = text.String()
	}
	return files, err
}

type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	// AdditionalProperties is a schema or false.
	AdditionalProperties any `json:"additionalProperties,omitempty"`

	// goType names the struct that the schema is made from, if any, and keys are its properties in that order.
	goType string
	keys   []string
}

// source is what reflection cannot see.
type source struct {
	// comments holds those of fields, by Type.Field.
	comments map[string]string
	// constants holds the values of each named string type.
	constants map[string][]string
}

// describe returns the schema of graft.yaml, given the folder of package config.
func describe(dir string) (*schema, error) {
	files, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	src := source{comments: map[string]string{}, constants: map[string][]string{}}
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for node := range ast.Preorder(file) {
			src.note(node)
		}
	}
	root := src.schema(reflect.TypeFor[config.Config]())
	root.Dialect, root.Title = "http://json-schema.org/draft-07/schema#", config.DefaultFile
	return root, nil
}

func (s source) note(node ast.Node) {
	switch node := node.(type) {
	case *ast.TypeSpec:
		if structure, ok := node.Type.(*ast.StructType); ok {
			for _, field := range structure.Fields.List {
				for _, name := range field.Names {
					s.comments[node.Name.Name+"."+name.Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
				}
			}
		}
	case *ast.ValueSpec:
		typeName, named := node.Type.(*ast.Ident)
		if !named || len(node.Values) != 1 {
			return
		}
		if literal, ok := node.Values[0].(*ast.BasicLit); ok {
			if value, err := strconv.Unquote(literal.Value); err == nil {
				s.constants[typeName.Name] = append(s.constants[typeName.Name], value)
			}
		}
	}
}

// schema lets keys and lists be null, as they are when all that is under them is commented out.
func (s source) schema(t reflect.Type) *schema {
	if t == reflect.TypeFor[time.Duration]() {
		return &schema{Type: []string{"string"}, Pattern: `^([0-9]+(\.[0-9]+)?(ns|us|ms|s|m|h))+$`}
	}
	if t == reflect.TypeFor[yaml.Node]() {
		return &schema{Type: []string{"string", "number", "boolean", "array", "object", "null"}}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return s.schema(t.Elem())
	case reflect.Struct:
		return s.object(t)
	case reflect.Map:
		return &schema{Type: []string{"object", "null"}, AdditionalProperties: s.schema(t.Elem())}
	case reflect.Slice:
		return &schema{Type: []string{"array", "null"}, Items: s.schema(t.Elem())}
	case reflect.String:
		return &schema{Type: []string{"string"}, Enum: s.constants[t.Name()]}
	case reflect.Bool:
		return &schema{Type: []string{"boolean"}}
	}
	return &schema{Type: []string{"integer"}}
}

func (s source) object(t reflect.Type) *schema {
	object := &schema{Type: []string{"object", "null"}, Properties: map[string]*schema{}, AdditionalProperties: false}
	object.goType = t.Name()
	for field := range t.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if key == "" || key == "-" {
			continue
		}
		property := s.schema(field.Type)
		property.Description = strings.Replace(s.comments[t.Name()+"."+field.Name], field.Name, key, 1)
		if key == "version" {
			// YAML takes 5.10 for a number, and graft reads it as it is written.
			property.Type = append(property.Type, "number")
		}
		object.Properties[key], object.keys = property, append(object.keys, key)
		if options == "" && field.Type.Kind() == reflect.String {
			object.Required = append(object.Required, key)
		}
	}
	return object
}
