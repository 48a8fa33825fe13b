package upgrade

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/textfile"
)

const byteOrderMark = "\ufeff"

var (
	newline = regexp.MustCompile(`\r\n|\r|\n`)
	// line ends wherever the YAML library counts a new one.
	line = regexp.MustCompile(`(?s).*?(?:\r\n|[\r\n\x{85}\x{2028}\x{2029}])`)
)

// rewrite edits the text of a graft.yaml until it says what want says. It touches only the lines of
// the settings that differ, so comments, order and spacing stay.
func rewrite(data []byte, want *config.Config) ([]byte, error) {
	have, err := config.Parse(want.File, data)
	if err != nil {
		return nil, err
	}
	var file, before, after yaml.Node
	if err := errors.Join(yaml.Unmarshal(data, &file), before.Encode(have), after.Encode(want)); err != nil {
		return nil, err
	}
	if !isBlock(file.Content[0], yaml.MappingNode) {
		return want.Marshal()
	}
	// A file that had a byte order mark keeps one, and is written as UTF-8.
	text := string(textfile.Decode(data))
	hasMark := text != string(data)
	e := &editor{newline: cmp.Or(newline.FindString(text), "\n")}
	if !strings.HasSuffix(text, e.newline) {
		text += e.newline
	}
	e.lines = line.FindAllString(text, -1)
	e.mapping(file.Content[0], &before, &after)
	edited := e.result()
	if hasMark {
		edited = byteOrderMark + edited
	}
	return []byte(edited), verify([]byte(edited), want)
}

// verify catches an edit that reached further than meant, through an anchor.
func verify(edited []byte, want *config.Config) error {
	var got, wanted []byte
	parsed, err := config.Parse(want.File, edited)
	if err == nil {
		got, err = parsed.Marshal()
	}
	if err == nil {
		wanted, err = want.Marshal()
	}
	if err != nil || !bytes.Equal(got, wanted) {
		return fmt.Errorf("%s cannot be edited in place; write out the anchors and aliases in the settings that change",
			want.File)
	}
	return nil
}

type editor struct {
	// lines have their endings, and new ones get newline.
	lines   []string
	newline string
	splices []splice
}

// splice replaces the lines from start up to end, counted from 0.
type splice struct {
	start, end int
	lines      []string
}

func (e *editor) mapping(file, before, after *yaml.Node) {
	for pair := range slices.Chunk(before.Content, 2) {
		if key, _ := lookup(file, pair[0].Value); key != nil && !has(after, key.Value) {
			e.splices = append(e.splices, splice{key.Line - 1, e.end(key), nil})
		}
	}
	var added []string
	for pair := range slices.Chunk(after.Content, 2) {
		_, was := lookup(before, pair[0].Value)
		switch key, value := lookup(file, pair[0].Value); {
		case same(was, pair[1]):
		case key == nil:
			added = append(added, e.encode(file.Content[0].Column-1, yaml.MappingNode, pair...)...)
		default:
			e.entry(key, value, was, pair[1])
		}
	}
	end := e.end(file.Content[len(file.Content)-2])
	e.splices = append(e.splices, splice{end, end, added})
}

func (e *editor) entry(key, file, before, after *yaml.Node) {
	switch {
	case before != nil && isBlock(file, yaml.MappingNode):
		e.mapping(file, before, after)
	case before != nil && isBlock(file, yaml.SequenceNode) && len(before.Content) < len(after.Content) &&
		slices.EqualFunc(before.Content, after.Content[:len(before.Content)], same):
		indent := strings.IndexByte(e.lines[file.Content[0].Line-1], '-')
		added := e.encode(max(indent, 0), yaml.SequenceNode, after.Content[len(before.Content):]...)
		e.splices = append(e.splices, splice{e.end(key), e.end(key), added})
	default:
		if after.Kind == yaml.ScalarNode {
			after.LineComment = file.LineComment
			after.Style = cmp.Or(file.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle), after.Style)
		}
		name := &yaml.Node{Kind: yaml.ScalarNode, Value: key.Value}
		e.splices = append(e.splices, splice{
			key.Line - 1,
			e.end(key),
			e.encode(key.Column-1, yaml.MappingNode, name, after),
		})
	}
}

// end returns the number of the last line of a key's value, leaving out blank lines and comments after it.
func (e *editor) end(key *yaml.Node) int {
	end := key.Line
	for i := key.Line; i < len(e.lines); i++ {
		text := strings.TrimLeft(e.lines[i], " ")
		indent := len(e.lines[i]) - len(text)
		text = strings.TrimSpace(text)
		if text == "" || text[0] == '#' {
			continue
		}
		continuesValue := text == "-" || strings.HasPrefix(text, "- ") || text[0] == ']' || text[0] == '}'
		if indent < key.Column-1 || indent == key.Column-1 && !continuesValue {
			break
		}
		end = i + 1
	}
	return end
}

// result relies on inner splices having been made before outer ones at the same line.
func (e *editor) result() string {
	slices.SortStableFunc(e.splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var lines []string
	at := 0
	for _, s := range e.splices {
		lines = append(append(lines, e.lines[min(at, s.start):min(s.start, len(e.lines))]...), s.lines...)
		at = min(s.end, len(e.lines))
	}
	return strings.Join(append(lines, e.lines[at:]...), "")
}

func (e *editor) encode(indent int, kind yaml.Kind, content ...*yaml.Node) []string {
	var b strings.Builder
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	_ = encoder.Encode(&yaml.Node{Kind: kind, Content: content}) // verify reports whatever went wrong
	var lines []string
	for text := range strings.Lines(b.String()) {
		lines = append(lines, strings.Repeat(" ", indent)+strings.TrimSuffix(text, "\n")+e.newline)
	}
	return lines
}

func isBlock(n *yaml.Node, kind yaml.Kind) bool {
	return n.Kind == kind && n.Style&yaml.FlowStyle == 0
}

func lookup(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == name {
			return pair[0], pair[1]
		}
	}
	return nil, nil
}

func has(mapping *yaml.Node, name string) bool {
	key, _ := lookup(mapping, name)
	return key != nil
}

func same(a, b *yaml.Node) bool {
	return a != nil && a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, same)
}
