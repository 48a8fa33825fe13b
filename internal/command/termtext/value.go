package termtext

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxDepth bounds the nesting that is taken apart. A deeper value is shown as text.
const maxDepth = 32

// value is a JSON or YAML value. It is a scalar unless it has fields or items that are not nil.
type value struct {
	// short is the whole value on one line, with fields in order. It is equal for equal values.
	short  string
	fields map[string]*value
	items  []*value
	// text is the content of a string.
	text string
}

func (v *value) scalar() bool { return v.fields == nil && v.items == nil }

// empty is true of what a provider stores for an attribute that is not set.
func (v *value) empty() bool { return slices.Contains([]string{"null", `""`, "[]", "{}"}, v.short) }

func newObject(fields map[string]*value) *value {
	parts := make([]string, 0, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		parts = append(parts, strconv.Quote(key)+": "+fields[key].short)
	}
	return &value{short: "{" + strings.Join(parts, ", ") + "}", fields: fields}
}

func newList(items []*value) *value {
	return &value{short: "[" + strings.Join(shorts(items), ", ") + "]", items: append([]*value{}, items...)}
}

func newString(text string) *value { return &value{short: strconv.Quote(text), text: text} }

func shorts(values []*value) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.short
	}
	return texts
}

// parseJSON returns nil for anything but one JSON value without a repeated key.
func parseJSON(text string) *value {
	d := json.NewDecoder(strings.NewReader(text))
	d.UseNumber()
	v := decodeJSON(d, 0)
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return nil
	}
	return v
}

func decodeJSON(d *json.Decoder, depth int) *value {
	token, err := d.Token()
	if err != nil || depth > maxDepth {
		return nil
	}
	switch token := token.(type) {
	case string:
		return newString(token)
	case json.Number:
		return &value{short: token.String()}
	case bool:
		return &value{short: strconv.FormatBool(token)}
	case json.Delim:
		var parts []*value
		for d.More() {
			if parts = append(parts, decodeJSON(d, depth+1)); parts[len(parts)-1] == nil {
				return nil
			}
		}
		if _, err := d.Token(); err != nil {
			return nil
		}
		if token == '[' {
			return newList(parts)
		}
		return pairs(parts)
	}
	return &value{short: "null"}
}

// pairs makes an object of keys and values in turn. It returns nil unless the keys are distinct strings.
func pairs(parts []*value) *value {
	fields := map[string]*value{}
	for pair := range slices.Chunk(parts, 2) {
		if len(pair) < 2 || !pair[0].scalar() || fields[pair[0].text] != nil {
			return nil
		}
		fields[pair[0].text] = pair[1]
	}
	return newObject(fields)
}

// parseYAML returns a mapping or a sequence, or a list of several documents, and the comments. It returns nil for any
// other text, and for one with anchors or tags, as a diff of its structure would leave those out.
func parseYAML(text string) (_ *value, comments string) {
	var documents []*value
	var found strings.Builder
	for d := yaml.NewDecoder(strings.NewReader(text)); ; {
		var node yaml.Node
		err := d.Decode(&node)
		switch {
		case errors.Is(err, io.EOF) && len(documents) == 1:
			return documents[0], found.String()
		case errors.Is(err, io.EOF) && len(documents) > 1:
			return newList(documents), found.String()
		case err != nil:
			return nil, ""
		}
		v := fromYAML(&node, &found, 0)
		if v == nil || v.scalar() {
			return nil, ""
		}
		documents = append(documents, v)
	}
}

func fromYAML(n *yaml.Node, comments *strings.Builder, depth int) *value {
	if depth > maxDepth || n.Anchor != "" || n.Kind == yaml.AliasNode || n.Style&yaml.TaggedStyle != 0 {
		return nil
	}
	comments.WriteString(n.HeadComment + n.LineComment + n.FootComment)
	var parts []*value
	for _, child := range n.Content {
		if parts = append(parts, fromYAML(child, comments, depth+1)); parts[len(parts)-1] == nil {
			return nil
		}
	}
	switch {
	case n.Kind == yaml.MappingNode:
		return pairs(parts)
	case n.Kind == yaml.SequenceNode:
		return newList(parts)
	case len(parts) == 1:
		return parts[0]
	case n.Style != 0 || strings.ContainsAny(n.Value, "\n,") || n.Value == "":
		if n.Tag != "!!null" {
			return newString(n.Value)
		}
		return &value{short: "null"}
	}
	// Readers differ on what a plain scalar such as no or 010 means, so it stays as it is written.
	return &value{short: n.Value, text: n.Value}
}

// documents returns what two strings hold, and the name of the format. Either string may be empty. The name is empty
// unless the others are documents of one format, which differ in nothing that their structure lacks.
func documents(from, to string) (a, b *value, format string) {
	fits := func(text string, v *value) bool { return text == "" || v != nil && !v.scalar() }
	if a, b = parseJSON(from), parseJSON(to); fits(from, a) && fits(to, b) {
		return a, b, "JSON"
	}
	if !multiline(from) && !multiline(to) {
		return nil, nil, ""
	}
	a, aComments := parseYAML(from)
	b, bComments := parseYAML(to)
	if a != nil && b != nil && aComments == bComments && a.short != b.short {
		return a, b, "YAML"
	}
	return nil, nil, ""
}

func multiline(text string) bool { return strings.Contains(strings.TrimSuffix(text, "\n"), "\n") }
