//go:build e2e

// Suite: graphs

package simulation

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/graph"
	workspace "github.com/graft-k8s/graft/internal/testing/testenv/session"
)

var (
	firstGraph = flag.Uint64("first-graph", 1, "the seed of the first graph that is compared with OpenTofu")
	graphs     = flag.Uint64("graphs", 500, "how many graphs are compared with OpenTofu")
)

// graphsAtOnce share a working directory, as most of a small run of tofu is its start.
const graphsAtOnce = 10

// Each graph and each edit goes to both. graft has to take the same steps, in an order that tofu's graph allows.
func TestGraphsBesideOpenTofu(t *testing.T) {
	counts := map[string]int{}
	for first, end := *firstGraph, *firstGraph+*graphs; first < end; first += graphsAtOnce {
		drawn := map[uint64][]configuration{}
		for seed := first; seed < min(first+graphsAtOnce, end); seed++ {
			drawn[seed] = drawConfigurations(seed)
		}
		plans := planWithTofu(t, drawn)
		for _, seed := range slices.Sorted(maps.Keys(drawn)) {
			var steps [][]timedStep
			result := simulate(t, seed, func(w *world) { steps = w.playConfigurations(drawn[seed]) })
			if *graphs == 1 {
				t.Logf("the trace of seed %d:\n%s", seed, strings.Join(result.lines(), "\n"))
			}
			if v := result.broken; v != nil {
				t.Errorf("seed %d breaks the rule %s: %s", seed, v.rule, v.text)
				continue
			}
			for i, plan := range plans {
				if err := plan.of(seed).allows(steps[i], counts); err != nil {
					t.Errorf("seed %d, configuration %d: %v", seed, i, err)
				}
			}
		}
	}
	t.Logf("compared: %v", counts)
}

// tofuPlan is the graph of one apply.
type tofuPlan struct {
	// steps has the vertices that change a resource, and waitsFor all edges.
	steps    map[string]step
	waitsFor map[string][]string
}

// planWithTofu applies the configurations of all graphs in turn, and returns the plan of each turn.
func planWithTofu(t *testing.T, drawn map[uint64][]configuration) (plans []tofuPlan) {
	tf := workspace.NewTofu(t, nil)
	for i := range editsToAGraph + 1 {
		var text strings.Builder
		for seed, all := range drawn {
			all[i].writeHCL(&text, prefixOf(seed))
		}
		tf.Write("main.tf", []byte(text.String()))
		tf.Run("plan", "-out", "plan", "-refresh=false")
		plans = append(plans, readPlan(tf.Run("show", "-json", "plan"), tf.Run("graph", "-plan", "plan")))
		if i < editsToAGraph {
			tf.Run("apply", "plan")
		}
	}
	return plans
}

func prefixOf(seed uint64) string { return fmt.Sprintf("s%d_", seed) }

// writeHCL gives each node as a terraform_data, whose input changes in place and whose ID changes with its trigger.
func (c configuration) writeHCL(to *strings.Builder, prefix string) {
	address := func(name string) string { return "terraform_data." + prefix + name }
	spell := func(t term) string {
		switch t.attribute {
		case setting.attribute:
			return fmt.Sprintf("%q", c.setting)
		case "id":
			return address(t.node) + ".id"
		case "zone":
			return address(t.node) + ".triggers_replace"
		}
		return address(t.node) + ".input." + t.attribute
	}
	for _, n := range c.nodes {
		parent, after := "null", ""
		if n.parent != "" {
			parent = address(n.parent) + ".id"
		}
		if n.after != "" {
			after = address(n.after)
		}
		lifecycle := ""
		if n.createsFirst {
			lifecycle = "lifecycle { create_before_destroy = true }"
		}
		fmt.Fprintf(to, "resource \"terraform_data\" %q {\ntriggers_replace = %s\ninput = {value = %q, note = %s, parent = %s}\n"+
			"depends_on = [%s]\n%s\n}\n", prefix+n.name, template(n.zone, spell), n.value, template(n.note, spell), parent, after, lifecycle)
	}
}

var (
	dotEdge   = regexp.MustCompile(`"\[root\] (.*)" -> "\[root\] (.*)"`)
	dotVertex = regexp.MustCompile(`^terraform_data\.(\w+)( \(destroy.*\))?$`)
)

func readPlan(shown, dot []byte) tofuPlan {
	var plan struct {
		ResourceChanges []struct {
			Name   string
			Change struct{ Actions []operation }
		} `json:"resource_changes"`
	}
	check(json.Unmarshal(shown, &plan))
	made := map[string]operation{}
	for _, c := range plan.ResourceChanges {
		for _, op := range c.Change.Actions {
			if op == create || op == update {
				made[c.Name] = op
			}
		}
	}
	p := tofuPlan{map[string]step{}, map[string][]string{}}
	for _, edge := range dotEdge.FindAllStringSubmatch(string(dot), -1) {
		p.waitsFor[edge[1]] = append(p.waitsFor[edge[1]], edge[2])
		switch vertex := dotVertex.FindStringSubmatch(edge[2]); {
		case vertex == nil:
		case vertex[2] != "":
			p.steps[edge[2]] = step{vertex[1], destroy}
		case made[vertex[1]] != "":
			p.steps[edge[2]] = step{vertex[1], made[vertex[1]]}
		}
	}
	return p
}

// of returns the part of the plan that is about one graph.
func (p tofuPlan) of(seed uint64) tofuPlan {
	own := tofuPlan{map[string]step{}, p.waitsFor}
	for vertex, s := range p.steps {
		if name, found := strings.CutPrefix(s.node, prefixOf(seed)); found {
			own.steps[vertex] = step{name, s.op}
		}
	}
	return own
}

// allows returns an error unless graft's steps are the plan's, and each has begun after all that it waits for.
func (p tofuPlan) allows(taken []timedStep, counts map[string]int) error {
	times, got := map[step]timedStep{}, []step{}
	for _, s := range taken {
		times[s.step], got = s, append(got, s.step)
		counts[string(s.op)]++
	}
	byName := func(a, b step) int { return cmp.Or(cmp.Compare(a.node, b.node), cmp.Compare(a.op, b.op)) }
	slices.SortFunc(got, byName)
	if want := slices.SortedFunc(maps.Values(p.steps), byName); !slices.Equal(got, want) {
		return fmt.Errorf("graft takes the steps %v, and tofu %v", got, want)
	}
	isStep := func(vertex string) bool { return p.steps[vertex] != step{} }
	for _, vertex := range slices.Sorted(maps.Keys(p.steps)) {
		later := p.steps[vertex]
		for _, other := range graph.ReachableUntil(func(v string) []string { return p.waitsFor[v] }, isStep, vertex) {
			switch earlier := p.steps[other]; {
			case !isStep(other):
			case earlier.op == destroy && later.op != destroy && earlier.node != later.node:
				// The one deliberate difference: graft destroys a dependant ahead only for the sake of another destroy.
				counts["edges left out"]++
			case times[later].sent.Before(times[earlier].ended):
				return fmt.Errorf("graft begins %v before %v has ended", later, earlier)
			default:
				counts["edges"]++
			}
		}
	}
	return nil
}
