package expression

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"
)

// payForDocument pays for decoding JSON or YAML, where cty reads a part once for each level above it.
func (r *evaluation) payForDocument(text string) {
	longest := longestDigits(text)
	r.payProduct(maxDigits*bytesPerStep, longest, len(text))
	deepest, items := measureJSON(text)
	if deepest > MaxDepth {
		panic(errDepth)
	}
	r.payProduct(2, items+len(text)/(4*bytesPerStep), 2+deepest)
}

// JSONDepth returns how deep the brackets of a JSON text are nested, whether or not it is valid.
func JSONDepth(text string) int {
	deepest, _ := measureJSON(text)
	return deepest
}

func measureJSON(text string) (deepest, items int) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth, items = depth+1, items+1
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth = max(0, depth-1)
		case c == ',' || c == '\n':
			items++
		}
	}
	return deepest, items
}

// estimateYAML pays for a document with its aliases written out.
func estimateYAML(r *evaluation, args []cty.Value) {
	text := textOf(args[0])
	// The parser's tree, which cannot be paid for until it is whole, takes up to 170 times the text's memory.
	if len(text) > MaxSize {
		panic(errYAML)
	}
	r.pay(codecSteps + len(text)/4)
	r.payProduct(maxDigits*bytesPerStep, longestDigits(text), len(text))
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		// The decoder will say what is wrong, but may first follow aliases, each of which can double the size.
		r.pay(1 << min(strings.Count(text, "*"), 30))
		r.payForDocument(text)
	}
	r.payForNode(&document, 0)
}

func (r *evaluation) payForNode(n *yaml.Node, depth int) {
	if depth > MaxDepth {
		panic(errDepth)
	}
	r.pay(1 + len(n.Value)/bytesPerStep)
	if n.Alias != nil {
		r.payForNode(n.Alias, depth+1)
	}
	for _, child := range n.Content {
		r.payForNode(child, depth+1)
	}
}
