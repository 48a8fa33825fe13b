// Package graph answers questions about a directed graph whose edges a function gives.
//
// Every answer depends only on the order of the nodes and edges that are given. It takes time in proportion to the
// part of the graph that is reached, asks for the edges of each node at most once, and uses no recursion.
package graph

import "slices"

// Edges returns the nodes that a node leads to. They may repeat, and may include the node. The slice is only read.
type Edges[N comparable] func(N) []N

// Reachable returns the nodes that the start nodes lead to, nearest first. It leaves out the start nodes themselves.
func Reachable[N comparable](edges Edges[N], start ...N) []N {
	return ReachableUntil(edges, func(N) bool { return false }, start...)
}

// ReachableUntil is Reachable, except that it does not go on past a node at which stop is true. Such a node is still
// in the result. It never stops at a start node.
func ReachableUntil[N comparable](edges Edges[N], stop func(N) bool, start ...N) []N {
	var seen numbering[N]
	for _, n := range start {
		seen.add(n)
	}
	starts := len(seen.nodes)
	for i := 0; i < len(seen.nodes); i++ {
		if n := seen.nodes[i]; i < starts || !stop(n) {
			for _, next := range edges(n) {
				seen.add(next)
			}
		}
	}
	return seen.nodes[starts:]
}

// Path returns a shortest path of at least one edge, or nil if there is none. It lists the node at the end of each
// edge, so it ends with to.
func Path[N comparable](edges Edges[N], from, to N) []N {
	previous := map[N]N{from: from}
	for queue := []N{from}; len(queue) > 0; queue = queue[1:] {
		for _, next := range edges(queue[0]) {
			if next == to {
				path := []N{to}
				for n := queue[0]; n != from; n = previous[n] {
					path = append(path, n)
				}
				slices.Reverse(path)
				return path
			}
			if _, seen := previous[next]; !seen {
				previous[next], queue = queue[0], append(queue, next)
			}
		}
	}
	return nil
}

// Cycle returns a shortest cycle through a node, or nil if there is none. The node comes last.
func Cycle[N comparable](edges Edges[N], n N) []N { return Path(edges, n, n) }

// numbering counts nodes in the order in which they are first seen.
type numbering[N comparable] struct {
	nodes   []N
	numbers map[N]int
}

func (s *numbering[N]) add(n N) int {
	number, seen := s.numbers[n]
	if !seen {
		if s.numbers == nil {
			s.numbers = map[N]int{}
		}
		number = len(s.nodes)
		s.numbers[n], s.nodes = number, append(s.nodes, n)
	}
	return number
}
