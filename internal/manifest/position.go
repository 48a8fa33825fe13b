package manifest

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/graft-k8s/graft/internal/diag"
)

// Pos returns the line of a field, such as "spec.versions[0].name" or "metadata.labels[a.b/c]".
// For a field that is not there it returns that of the nearest one above.
func (d *Document) Pos(path string) diag.Pos {
	return d.Locator()(path)
}

// Locator returns a function that does what Pos does, and parses the document only once.
func (d *Document) Locator() func(path string) diag.Pos {
	var root yaml.Node
	if yaml.Unmarshal(d.source, &root) != nil || len(root.Content) == 0 {
		return func(string) diag.Pos { return d.start }
	}
	return func(path string) diag.Pos {
		node, line := root.Content[0], root.Content[0].Line
		for path = d.prefix + path; path != ""; {
			var step string
			step, path = nextStep(path)
			key, value := child(node, step)
			if value == nil {
				break
			}
			node, line = value, key.Line
		}
		return diag.Pos{File: d.start.File, Line: d.start.Line + line - 1}
	}
}

func nextStep(path string) (step, rest string) {
	if inner, ok := strings.CutPrefix(path, "["); ok {
		step, rest, _ = strings.Cut(inner, "]")
	} else if i := strings.IndexAny(path, ".["); i >= 0 {
		step, rest = path[:i], path[i:]
	} else {
		step = path
	}
	return step, strings.TrimPrefix(rest, ".")
}

func child(node *yaml.Node, step string) (key, value *yaml.Node) {
	switch node.Kind {
	case yaml.AliasNode:
		return child(node.Alias, step)
	case yaml.SequenceNode:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i]
		}
	case yaml.MappingNode:
		for i := 0; i+1 < len(node.Content); i += 2 {
			if node.Content[i].Value == step {
				return node.Content[i], node.Content[i+1]
			}
		}
	}
	return nil, nil
}
