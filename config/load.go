package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"

	"go.yaml.in/yaml/v3"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/textfile"
)

// MaxFileSize is the largest graft.yaml that Load reads.
const MaxFileSize = 16 << 20

// Load reads and checks a graft.yaml. The error lists every fault, each with its line.
func Load(path string) (*Config, error) {
	data, err := textfile.Read(path, MaxFileSize)
	if err != nil {
		return nil, fmt.Errorf("reading the configuration: %w", err)
	}
	return Parse(path, data)
}

// Parse is Load for content in memory. Errors name file, and relative paths start at its folder.
func Parse(file string, data []byte) (*Config, error) {
	root, err := document(file, textfile.Decode(data))
	if err != nil {
		return nil, err
	}
	c := &Config{File: file, positions: positions{}}
	if err := c.checkFormat(root); err != nil {
		return nil, err
	}
	s := shapeChecker{config: c, fields: map[reflect.Type]map[string]reflect.Type{}}
	s.check(nil, root, reflect.TypeFor[Config]())
	if err := s.faults.Err(); err != nil {
		return nil, err
	}
	if err := root.Decode(c); err != nil {
		return nil, diag.YAMLError(diag.Pos{File: file}, nil, err)
	}
	if _, written := c.positions["expose"]; written && c.Expose == nil {
		// With each of its items commented out, the list must not come to stand for all variables.
		c.Expose = []string{}
	}
	if err := c.Check(); err != nil {
		return nil, err
	}
	return c, nil
}

// Marshal writes the configuration as graft.yaml, without the settings that are at their zero value.
func (c *Config) Marshal() ([]byte, error) {
	var b bytes.Buffer
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(c), encoder.Close()); err != nil {
		return nil, fmt.Errorf("writing the configuration: %w", err)
	}
	return b.Bytes(), nil
}

// document returns the root of the only YAML document in data that is not empty.
func document(file string, data []byte) (*yaml.Node, error) {
	if len(data) > MaxFileSize {
		return nil, diag.Diagnostic{
			Pos:     diag.Pos{File: file},
			Message: fmt.Sprintf("the file is larger than %d MiB", MaxFileSize>>20),
		}
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, diag.Diagnostic{
				Pos:        diag.Pos{File: file},
				Message:    "the file is empty",
				Suggestion: "graft init writes one to start from",
			}
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, diag.YAMLError(diag.Pos{File: file}, data, err)
		case isNull(doc.Content[0]):
		case root != nil:
			return nil, diag.Diagnostic{
				Pos:        diag.Pos{File: file, Line: doc.Line},
				Message:    "a second YAML document",
				Suggestion: "a configuration is one document, for one provider or module",
			}
		default:
			root = doc.Content[0]
		}
	}
}

// checkFormat runs before all other checks, since a newer file's keys would look misspelt.
func (c *Config) checkFormat(root *yaml.Node) error {
	var head struct{ Format int }
	if root.Decode(&head) == nil && head.Format > Format {
		d := diag.Setting(c, []string{"format"}, "the file has format %d, and this graft reads up to %d",
			head.Format, Format)
		d.Suggestion = "use a newer graft"
		return d
	}
	return nil
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }
