package simulation

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// This file draws graphs of resources and edits to them, and gives them to graft. tofu_e2e_test.go compares what that
// does with what OpenTofu does.

// node is one resource of a drawn graph.
type node struct {
	name         string
	createsFirst bool
	value        string
	// zone forces a replacement. It and note are each the sum of their terms.
	zone, note []term
	// parent and after name earlier nodes, or are empty. The first gives its ID, and the second only has to exist.
	parent, after string
}

// term is a literal, an attribute of an earlier node, or the setting that all nodes share.
type term struct{ literal, node, attribute string }

var setting = term{attribute: "setting"}

// configuration is a graph as it stands after an edit.
type configuration struct {
	nodes   []node
	setting string
}

const (
	maxNodes      = 20
	editsToAGraph = 4
)

// drawConfigurations returns a graph, and what each of some edits makes of it. Each edit is to one object.
func drawConfigurations(seed uint64) []configuration {
	d := drawing{Rand: rand.New(rand.NewPCG(seed, 1))}
	d.creatingFirst, d.sharing = oneOf(d.Rand, 1, 3, 8, 1000), oneOf(d.Rand, 3, 1000)
	c := configuration{setting: d.unique()}
	for range 2 + d.IntN(maxNodes-1-editsToAGraph) {
		c.nodes = append(c.nodes, d.node(c.nodes))
	}
	all := []configuration{c}
	for range editsToAGraph {
		c = d.edit(c)
		all = append(all, c)
	}
	return all
}

type drawing struct {
	*rand.Rand
	// One in so many nodes creates first, and one in so many terms is the setting.
	creatingFirst, sharing int
	serial                 int
}

func (d *drawing) unique() string {
	d.serial++
	return fmt.Sprint("x", d.serial)
}

func (d *drawing) node(earlier []node) node {
	n := node{name: "n" + d.unique(), createsFirst: d.IntN(d.creatingFirst) == 0, value: d.unique()}
	d.wire(&n, earlier)
	return n
}

func (d *drawing) wire(n *node, earlier []node) {
	someName := func(oneIn int) string {
		if len(earlier) == 0 || d.IntN(oneIn) > 0 {
			return ""
		}
		return oneOf(d.Rand, earlier...).name
	}
	terms := func(attributes ...string) []term {
		terms := []term{{literal: d.unique()}}
		for range 2 {
			if d.IntN(d.sharing) == 0 {
				terms = append(terms, setting)
			} else if name := someName(3); name != "" {
				terms = append(terms, term{node: name, attribute: oneOf(d.Rand, attributes...)})
			}
		}
		return terms
	}
	n.zone, n.note = terms("id", "id", "id", "zone", "value", "note"), terms("id", "zone", "value", "note")
	n.parent, n.after = someName(3), someName(6)
}

func (d *drawing) edit(before configuration) configuration {
	c := configuration{slices.Clone(before.nodes), before.setting}
	// Early nodes have the most dependants.
	i := min(d.IntN(len(c.nodes)), d.IntN(len(c.nodes)))
	switch n, last := &c.nodes[i], len(c.nodes)-1; d.IntN(12) {
	case 0, 1:
		n.value = d.unique()
	case 2, 3, 4:
		c.setting = d.unique()
	case 5:
		d.wire(&c.nodes[last-i], c.nodes[:last-i])
	case 6:
		c.nodes = append(c.nodes, d.node(c.nodes))
	case 7:
		c.nodes = c.nodes[:max(last, 1)]
	default:
		n.zone = slices.Concat([]term{{literal: d.unique()}}, n.zone[1:])
	}
	return c
}

// template writes terms as a template of HCL. spell gives the expression for one that is no literal.
func template(terms []term, spell func(term) string) string {
	var parts []string
	for _, t := range terms {
		parts = append(parts, cmp.Or(t.literal, "${"+spell(t)+"}"))
	}
	return `"` + strings.Join(parts, "-") + `"`
}

func (n node) shape(obj *managed.Object, p *parameters) {
	spell := func(t term) string {
		if t == setting {
			return "configmap." + settingsConfigMap + "." + personsKey
		}
		return itemType + "." + t.node + "." + t.attribute
	}
	obj.Spec, *p = managed.Spec{}, parameters{Value: n.value}
	obj.Spec.ValuesFrom = []managed.ValueFrom{
		{Field: "zone", Expression: template(n.zone, spell)}, {Field: "note", Expression: template(n.note, spell)},
	}
	if obj.Spec.ReplacementPolicy = managed.DestroyFirst; n.createsFirst {
		obj.Spec.ReplacementPolicy = managed.CreateFirst
	}
	if n.parent != "" {
		p.ParentRef = &xpv2.Reference{Name: n.parent}
	}
	if n.after != "" {
		obj.Spec.DependsOn = []string{itemType + "." + n.after}
	}
}

// step is one create, update or destroy of a node's resource.
type step struct {
	node string
	op   operation
}

type timedStep struct {
	step
	sent, ended time.Time
}

// playConfigurations applies each configuration once graft is through with the one before, and returns the steps that
// graft has taken for each. Applies take any time, and nothing fails.
func (w *world) playConfigurations(all []configuration) (steps [][]timedStep) {
	w.endFaults()
	w.subjects, w.slowApplies = nil, true
	var before configuration
	for _, c := range all {
		w.change(before, c)
		steps, before = append(steps, w.stepsUntilRest()), c
		w.judge(ruleConverges, w.converged())
	}
	return steps
}

// stepsUntilRest waits until graft is at rest, and returns the steps that have ended since the last call, in that order.
func (w *world) stepsUntilRest() []timedStep {
	for w.lastChange = time.Now(); w.broken == nil && (time.Since(w.lastChange) < 5*stepTime || len(w.ledger.inFlight) > 0); {
		w.wait(stepTime)
	}
	steps := w.ledger.ended
	w.ledger.ended = nil
	return steps
}

func (w *world) change(before, after configuration) {
	w.tracef("* the next configuration")
	if after.setting != before.setting {
		modify(&w.store, key{configMaps, tenants[0], settingsConfigMap}, func(settings *corev1.ConfigMap) {
			settings.Data[personsKey] = after.setting
		})
		// Or the objects that follow would be a second edit.
		w.wait(stepTime)
	}
	for i, n := range after.nodes {
		if i >= len(before.nodes) {
			w.subjects = append(w.subjects, newSubject(kindOf(itemType), tenants[0], n.name))
			w.createObject(w.subjectNamed(n.name), n.shape)
		} else if fmt.Sprint(n) != fmt.Sprint(before.nodes[i]) {
			w.edit(w.subjectNamed(n.name), n.shape)
		}
	}
	for _, n := range before.nodes[min(len(before.nodes), len(after.nodes)):] {
		deleteObject(w, w.subjectNamed(n.name))
	}
}

// Without OpenTofu to say what is right, each edit still has to come to rest with at most one change to each resource.
func TestAnEditChangesAResourceOnce(t *testing.T) {
	// In graph 395, one edit of a ConfigMap begins two changes that meet in a dependant.
	seeds := []uint64{395}
	for seed := range uint64(scale * 4) {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		var steps [][]timedStep
		result := simulate(t, seed, func(w *world) { steps = w.playConfigurations(drawConfigurations(seed)) })
		if v := result.broken; v != nil {
			t.Fatalf("seed %d breaks the rule %s: %s\n%s", seed, v.rule, v.text, result.ending())
		}
		for i, taken := range steps {
			seen := map[step]bool{}
			for _, s := range taken {
				if seen[s.step] || s.op != update && seen[step{s.node, update}] || s.op == update && seen[step{s.node, create}] {
					t.Errorf("seed %d, configuration %d: %s is changed twice", seed, i, s.node)
				}
				seen[s.step] = true
			}
		}
	}
}
