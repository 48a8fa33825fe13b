package modules

import (
	"fmt"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/graph"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// This file says what a plan means to other objects. The module's graph tells which instances are built on a referent,
// by way of the variables, and which of them dependants may be built on, by way of the outputs.

// Effect implements converge.PartsPlan.
func (p *pass) Effect() decide.Effect {
	changing, moves := p.changing(), !p.failed() && len(changedOutputs(p.recordedOutputs(), p.Outputs)) > 0
	e := decide.Effect{
		Applies: len(changing) > 0, Creates: len(p.Deferred) > 0, Harmless: !p.awaitsApproval(), Cleared: len(p.inTheWay()) == 0,
	}
	if e.Applies || e.Creates || moves {
		e.Action = decide.Update
	}
	exposed := p.exposed()
	for _, m := range changing {
		e.Creates = e.Creates || m.step.is(managed.PlanCreate) || m.step.replaces()
		e.Lacks = e.Lacks || m.step.is(managed.PlanCreate) && exposed(m)
		first := m.destroysFirst(p.list) || m.step.destroys() && !e.Cleared
		switch {
		case m.step.is(managed.PlanDestroyOld), m.declared == nil && !first && !moves && p.own.Record.Change.Is(record.Applied):
			e.HasOld, e.Harmless = true, false
		case m.step.renews:
			e.Harmless = e.Harmless && p.mayDestroy(m, m.step)
		case !m.step.destroys():
			e.Harmless = e.Harmless && !m.step.is(managed.PlanForget)
		case p.failed():
			// No destroy is made for now.
			e.Harmless = false
		default:
			if e.Harmless = false; first {
				e.Action = decide.DestroyThenCreate
			} else if e.Action != decide.DestroyThenCreate {
				e.Action = decide.CreateThenDestroy
			}
			if exposed(m) && !m.block(p.list).Keep {
				e.TakesAlong = e.TakesAlong || !p.isStateOnly(m.entry) && !p.mayAlwaysGo(m.address)
				e.Leads, e.DestroysFirst = e.Leads || moves || e.TakesAlong, e.DestroysFirst || first
			}
		}
	}
	if p.present != nil {
		inside := p.inside()
		e.MayGo = len(p.mayGo(inside)) > 0
		e.TakesAlong = e.TakesAlong || slices.ContainsFunc(p.outputNodes(), func(n *module.Node) bool { return inside[n] }) ||
			e.MayGo && p.neededWhole()
	}
	return e
}

// Planned implements converge.PartsPlan.
func (p *pass) Planned() (outputs cty.Value, digest string) {
	outputs = p.stateWith(p.Outputs, true)
	return outputs, record.Hash(p.fingerprint(), encode(outputs))
}

// fingerprint identifies the steps, and all that they rest on.
func (p *pass) fingerprint() string {
	parts := []string{p.inputs, fmt.Sprint(p.Deferred)}
	for _, m := range p.changing() {
		parts = append(parts, m.Address, fmt.Sprint(m.step.stored()))
	}
	return record.Hash(parts...)
}

func nodeDependencies(n *module.Node) []*module.Node { return n.Dependencies }

func (p *pass) outputNodes() []*module.Node {
	return slices.DeleteFunc(slices.Clone(p.tree.Nodes), func(n *module.Node) bool {
		return n.Output == nil || n.Scope.Parent != nil
	})
}

func (p *pass) neededWhole() bool { return p.turns != nil && p.turns.NeededWhole() }

// exposed returns a test of whether dependants may be built on a member: an output is made of it, or one of an earlier
// revision may have been, or a dependant needs the whole object.
func (p *pass) exposed() func(*member) bool {
	var sources []*module.Node
	neededWhole := sync.OnceValue(p.neededWhole)
	return func(m *member) bool {
		if sources == nil {
			sources = graph.Reachable(nodeDependencies, p.outputNodes()...)
		}
		n := p.tree.Node(m.address)
		return n == nil || slices.Contains(sources, n) || neededWhole()
	}
}

// fedBy returns the variables that take a value from a referent. It returns none for one that the whole object depends
// on, as by spec.dependsOn or a provider configuration.
func (p *pass) fedBy(referent record.Ref) (variables []*module.Node) {
	if slices.Contains(p.own.Record.ConfigReads, referent) {
		return nil
	}
	for field, referents := range p.own.Inputs.FieldReferents {
		if !slices.Contains(referents, referent) {
			continue
		}
		for _, n := range p.tree.Scopes[0].Nodes {
			if n.Variable != nil && (ctypath.Set{field}).HasUnder(cty.GetAttrPath(n.Variable.Name)) {
				variables = append(variables, n)
			}
		}
	}
	return variables
}

// builtOn returns the nodes that depend on the referents of some changes, by way of nodes that pass that on.
func (p *pass) builtOn(counts func(observe.ReferentChange) bool, passes func(*module.Node) bool) map[*module.Node]bool {
	built, all := map[*module.Node]bool{}, false
	for _, c := range p.changes {
		if counts(c) {
			variables := p.fedBy(c.Referent)
			all = all || len(variables) == 0
			for _, n := range variables {
				built[n] = true
			}
		}
	}
	for _, n := range p.tree.Nodes {
		built[n] = all || built[n] || slices.ContainsFunc(n.Dependencies, func(d *module.Node) bool { return built[d] && passes(d) })
	}
	return built
}

// createsFirstOn returns the referents that an instance with create_before_destroy is built on.
func (p *pass) createsFirstOn() []record.Ref {
	var nodes []*module.Node
	for _, i := range p.Instances {
		if isManaged(i.Node) && i.Node.CreateFirst {
			nodes = append(nodes, i.Node)
		}
	}
	referents := p.own.Dependencies()
	if len(nodes) == 0 || len(referents) == 0 {
		return nil
	}
	under := graph.Reachable(nodeDependencies, nodes...)
	return record.SortRefs(slices.DeleteFunc(referents, func(referent record.Ref) bool {
		variables := p.fedBy(referent)
		return len(variables) > 0 && !slices.ContainsFunc(variables, func(n *module.Node) bool { return slices.Contains(under, n) })
	}))
}

// configReads returns the objects that the instances' provider configurations take values from.
func (p *pass) configReads() (reads []record.Ref) {
	for _, m := range p.members {
		if m.stored != nil {
			reads = append(reads, m.stored.Record.ConfigReads...)
		}
	}
	return record.SortRefs(reads)
}
