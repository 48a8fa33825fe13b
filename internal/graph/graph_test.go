package graph_test

import (
	"fmt"
	"runtime/debug"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/graft-k8s/graft/internal/graph"
)

const unreachable = 1000

// sample is a random graph, with the length of the shortest path of at least one edge between any two nodes.
type sample struct {
	nodes    []int
	edges    [][]int
	distance [][]int
}

// draw works out the distances with the Floyd-Warshall algorithm. No path goes on past a node in stops.
func draw(t *rapid.T, stops ...int) sample {
	size := rapid.IntRange(1, 12).Draw(t, "size")
	var s sample
	for n := range size {
		edges := rapid.SliceOfN(rapid.IntRange(0, size-1), 0, 3).Draw(t, "edges")
		distances := slices.Repeat([]int{unreachable}, size)
		for _, next := range edges {
			distances[next] = 1
		}
		s.nodes, s.edges, s.distance = append(s.nodes, n), append(s.edges, edges), append(s.distance, distances)
	}
	for via := range size {
		if slices.Contains(stops, via) {
			continue
		}
		for _, from := range s.distance {
			for to := range size {
				from[to] = min(from[to], from[via]+s.distance[via][to])
			}
		}
	}
	return s
}

// once returns the edges, and fails the test if it is asked twice about a node.
func (s sample) once(t *rapid.T) graph.Edges[int] {
	asked := map[int]bool{}
	return func(n int) []int {
		if asked[n] {
			t.Fatalf("asked twice for the edges of %d", n)
		}
		asked[n] = true
		return s.edges[n]
	}
}

func (s sample) leads(from, to int) bool { return s.distance[from][to] < unreachable }

func TestReachableFindsEachNodeOnceNearestFirst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stops := rapid.SliceOfN(rapid.IntRange(0, 11), 0, 3).Draw(t, "stops")
		s := draw(t, stops...)
		got := graph.ReachableUntil(s.once(t), func(n int) bool { return slices.Contains(stops, n) }, 0, 0)
		want := slices.DeleteFunc(s.nodes, func(n int) bool { return n == 0 || !s.leads(0, n) })
		nearestFirst := slices.IsSortedFunc(got, func(a, b int) int { return s.distance[0][a] - s.distance[0][b] })
		if !nearestFirst || !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			t.Fatalf("got %v, want %v by distance", got, want)
		}
	})
}

func TestPathIsAShortestOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := draw(t)
		for _, to := range s.nodes {
			path, at := graph.Path(s.once(t), 0, to), 0
			for _, next := range path {
				if !slices.Contains(s.edges[at], next) {
					t.Fatalf("the path %v has no edge from %d to %d", path, at, next)
				}
				at = next
			}
			if len(path) != s.distance[0][to]%unreachable || path != nil && at != to {
				t.Fatalf("the path to %d is %v, but the distance is %d", to, path, s.distance[0][to])
			}
		}
	})
}

func TestSortGroupsCyclesAndPutsDependenciesFirst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := draw(t)
		sorted, position := graph.Sort(s.once(t), s.nodes...), map[int]int{}
		if !slices.Equal(slices.Sorted(slices.Values(slices.Concat(sorted...))), s.nodes) {
			t.Fatalf("%v does not have each node once", sorted)
		}
		for i, component := range sorted {
			if !slices.IsSorted(component) {
				t.Fatalf("%v is not in the given order", component)
			}
			for _, n := range component {
				position[n] = i
			}
		}
		for _, a := range s.nodes {
			for _, b := range s.nodes {
				together := a == b || s.leads(a, b) && s.leads(b, a)
				if together != (position[a] == position[b]) || s.leads(a, b) && position[a] < position[b] {
					t.Fatalf("%d and %d are misplaced in %v", a, b, sorted)
				}
			}
		}
	})
}

func TestALongCycleNeedsNoDeepStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	const size = 100_000
	next := func(n int) []int { return []int{(n + 1) % size} }
	got := []int{len(graph.Reachable(next, 0)), len(graph.Cycle(next, 0)), len(graph.Sort(next, 0)[0])}
	if want := []int{size - 1, size, size}; !slices.Equal(got, want) {
		t.Errorf("got %v nodes, want %v", got, want)
	}
}

func ExampleSort() {
	dependsOn := map[string][]string{"subnet": {"vpc"}, "web": {"subnet", "db"}, "db": {"web"}}
	fmt.Println(graph.Sort(func(name string) []string { return dependsOn[name] }, "web", "vpc", "bucket", "db"))
	// Output: [[vpc] [subnet] [web db] [bucket]]
}
