package graph

import "slices"

// Sort returns the strongly connected components of the nodes and of all that they lead to, in topological order:
// each comes after those that it leads to. A component is one node, or all the nodes that are on cycles with each other.
//
// The order is depth first: the components that were waiting only for the one just listed come before any others.
// Beyond that, and within a component, nodes keep the order in which they are given.
func Sort[N comparable](dependencies Edges[N], nodes ...N) [][]N {
	var seen numbering[N]
	for _, n := range nodes {
		seen.add(n)
	}
	var forward adjacency
	for i := 0; i < len(seen.nodes); i++ {
		forward = append(forward, nil)
		for _, next := range dependencies(seen.nodes[i]) {
			forward[i] = append(forward[i], seen.add(next))
		}
	}
	var sorted [][]N
	for _, numbers := range forward.sortedComponents() {
		component := make([]N, len(numbers))
		for i, number := range numbers {
			component[i] = seen.nodes[number]
		}
		sorted = append(sorted, component)
	}
	return sorted
}

// adjacency holds the edges of each numbered node.
type adjacency [][]int

// sortedComponents is Kahn's algorithm over the components, with a stack for those that are ready.
func (forward adjacency) sortedComponents() (sorted [][]int) {
	backward := forward.reversed()
	root := roots(forward, backward)
	members, unlisted := make([][]int, len(forward)), make([]int, len(forward))
	for n, dependencies := range forward {
		members[root[n]] = append(members[root[n]], n)
		for _, dependency := range dependencies {
			if root[dependency] != root[n] {
				unlisted[root[n]]++
			}
		}
	}
	var ready []int
	for n, r := range slices.Backward(root) {
		if members[r][0] == n && unlisted[r] == 0 {
			ready = append(ready, r)
		}
	}
	for len(ready) > 0 {
		r := ready[len(ready)-1]
		ready, sorted = ready[:len(ready)-1], append(sorted, members[r])
		earlier := len(ready)
		for _, member := range members[r] {
			for _, dependent := range backward[member] {
				if other := root[dependent]; other != r {
					if unlisted[other]--; unlisted[other] == 0 {
						ready = append(ready, other)
					}
				}
			}
		}
		slices.Reverse(ready[earlier:])
	}
	return sorted
}

// roots returns, for each node, the one node that stands for its component. It is Kosaraju's algorithm.
func roots(forward, backward adjacency) []int {
	root, seen := make([]int, len(forward)), make([]bool, len(forward))
	var finished []int
	for n := range forward {
		forward.postorder(n, seen, func(n int) { finished = append(finished, n) })
	}
	clear(seen)
	for _, r := range slices.Backward(finished) {
		backward.postorder(r, seen, func(n int) { root[n] = r })
	}
	return root
}

func (a adjacency) reversed() adjacency {
	reversed := make(adjacency, len(a))
	for n, edges := range a {
		for _, next := range edges {
			reversed[next] = append(reversed[next], n)
		}
	}
	return reversed
}

// postorder searches depth first among the nodes that are not yet seen, and visits each as it leaves it.
func (a adjacency) postorder(start int, seen []bool, visit func(int)) {
	if seen[start] {
		return
	}
	type frame struct{ node, edge int }
	seen[start] = true
	for stack := []frame{{node: start}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if top.edge == len(a[top.node]) {
			visit(top.node)
			stack = stack[:len(stack)-1]
			continue
		}
		next := a[top.node][top.edge]
		if top.edge++; !seen[next] {
			seen[next], stack = true, append(stack, frame{node: next})
		}
	}
}
