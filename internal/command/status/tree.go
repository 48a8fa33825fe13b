package status

import (
	"slices"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/graph"
)

// row is an object's line in the tree.
type row struct {
	*Object
	// branch leads to the object's name, and stem to the lines below it.
	branch, stem string
	// others are what else it depends on, besides the object above it.
	others []*Object
}

// maxDepth bounds the indent, so that a long chain takes room in proportion to its length.
const maxDepth = 16

// node is an object in the tree, which has each object once, below the last of those that it depends on.
type node struct {
	*Object
	referents         []*node
	parent, lastChild *node
	// position counts from 1 in topological order. It is 0 until the node's parent has been chosen.
	position, depth int
	// indent begins the branches of its children.
	indent string
}

func arrange(objects []Object) []row {
	nodes := slices.Concat(graph.Sort(func(n *node) []*node { return n.referents }, newNodes(objects)...)...)
	for i, n := range nodes {
		n.chooseParent()
		n.position = i + 1
	}
	// Only in a cycle does the order of the tree differ from the order above.
	rows := make([]row, len(nodes))
	for i, component := range graph.Sort((*node).parents, nodes...) {
		rows[i] = component[0].row()
	}
	return rows
}

func newNodes(objects []Object) []*node {
	nodes, index := make([]*node, len(objects)), make(map[managed.Dependency]*node, len(objects))
	for i := range objects {
		nodes[i] = &node{Object: &objects[i]}
		index[objects[i].Dependency] = nodes[i]
	}
	for _, n := range nodes {
		for _, dependency := range n.DependsOn {
			if referent := index[dependency]; referent != nil && referent != n {
				n.referents = append(n.referents, referent)
			}
		}
	}
	return nodes
}

// chooseParent takes the last of the referents that come before the node.
func (n *node) chooseParent() {
	last := 0
	for _, referent := range n.referents {
		if referent.position > last {
			n.parent, last = referent, referent.position
		}
	}
	if n.parent != nil {
		n.parent.lastChild, n.depth = n, n.parent.depth+1
	}
}

func (n *node) parents() []*node {
	if n.parent == nil {
		return nil
	}
	return []*node{n.parent}
}

// row must be called for a parent before its children.
func (n *node) row() row {
	r := row{Object: n.Object}
	if n.parent != nil {
		fork, below := "├─ ", "│  "
		if n.parent.lastChild == n {
			fork, below = "└─ ", "   "
		}
		if n.depth > maxDepth {
			below = ""
		}
		r.branch, n.indent = n.parent.indent+fork, n.parent.indent+below
	}
	if r.stem = n.indent + "  "; n.lastChild != nil {
		r.stem = n.indent + "│ "
	}
	for _, referent := range n.referents {
		if referent != n.parent || n.depth > maxDepth {
			r.others = append(r.others, referent.Object)
		}
	}
	return r
}
