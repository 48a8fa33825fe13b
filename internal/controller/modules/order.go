package modules

import (
	"maps"
	"slices"

	"github.com/graft-k8s/graft/internal/graph"
	"github.com/graft-k8s/graft/internal/parallel"
)

func (l *list) dependencies(block string) []string { return l.Blocks[block].DependsOn }

// waves returns the blocks in groups, each of which has no dependant in a later one. Blocks depend on each other in a
// cycle only where a revision has turned their order round, and those share a group.
func (l *list) waves() (waves [][]string) {
	depth := map[string]int{}
	for _, component := range slices.Backward(graph.Sort(l.dependencies, slices.Sorted(maps.Keys(l.Blocks))...)) {
		deepest := 0
		for _, block := range component {
			deepest = max(deepest, depth[block])
		}
		if deepest == len(waves) {
			waves = append(waves, nil)
		}
		waves[deepest] = append(waves[deepest], component...)
		for _, block := range component {
			for _, dependency := range l.dependencies(block) {
				depth[dependency] = max(depth[dependency], deepest+1)
			}
		}
	}
	return waves
}

// inReverse calls destroy for members, dependants first. It passes over all that an unsettled block depends on, and a
// block in which destroy has not succeeded is unsettled too.
func (r *run) inReverse(members []*member, unsettled map[string]bool, destroy func(*member) (done bool)) {
	byBlock, kept := map[string][]*member{}, map[string]bool{}
	for _, m := range members {
		byBlock[m.address.Block()] = append(byBlock[m.address.Block()], m)
	}
	keepUnder := func(block string) {
		for _, dependency := range graph.Reachable(r.list.dependencies, block) {
			kept[dependency] = true
		}
	}
	for block := range unsettled {
		keepUnder(block)
	}
	for _, wave := range r.list.waves() {
		var due []*member
		for _, block := range wave {
			if !kept[block] {
				due = append(due, byBlock[block]...)
			}
		}
		done := make([]bool, len(due))
		parallel.Do(len(due), func(i int) { done[i] = r.interrupted() == nil && destroy(due[i]) }, parallel.Workers(r.Parallelism))
		for i, m := range due {
			if !done[i] {
				keepUnder(m.address.Block())
			}
		}
	}
}
