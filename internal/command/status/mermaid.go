package status

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var fills = map[State]string{
	Ready: "#d3f2d9", Waiting: "#d6ecfb", Pending: "#fdf1c4", Paused: "#e4e4e4", Failing: "#fbd5d5", Stopped: "#f5a9a9",
}

// Mermaid renders the report as a flowchart, with an arrow from each object to those that depend on it.
func (r *Report) Mermaid() string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	nodes, byNamespace := newNodes(r.Objects), map[string][]*node{}
	for i, n := range nodes {
		n.position, byNamespace[n.Namespace] = i+1, append(byNamespace[n.Namespace], n)
	}
	for i, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		fmt.Fprintf(&b, "  subgraph ns%d[\"%s\"]\n", i+1, mermaidText(cmp.Or(namespace, "cluster-scoped")))
		for _, n := range byNamespace[namespace] {
			state := strings.TrimSuffix(string(n.State)+": "+n.Reason, ": ")
			fmt.Fprintf(&b, "    n%d[\"%s<br>%s\"]:::%s\n",
				n.position, mermaidText(n.label()), mermaidText(state), n.State)
		}
		b.WriteString("  end\n")
	}
	for _, n := range nodes {
		for _, referent := range n.referents {
			fmt.Fprintf(&b, "  n%d --> n%d\n", referent.position, n.position)
		}
	}
	for _, state := range states {
		if slices.ContainsFunc(r.Objects, func(o Object) bool { return o.State == state }) {
			fmt.Fprintf(&b, "  classDef %s fill:%s,color:#000\n", state, fills[state])
		}
	}
	return b.String()
}

var markup = regexp.MustCompile(`[^\w ./:-]`)

// mermaidText writes all that could end a label, or be taken for HTML or Markdown, as an entity.
func mermaidText(text string) string {
	return markup.ReplaceAllStringFunc(text, func(s string) string { return fmt.Sprintf("#%d;", []rune(s)[0]) })
}
