package module

import (
	"maps"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/graph"
)

// Node is one declaration at one place in the tree. It stands for all of its instances.
type Node struct {
	Scope *Scope
	// Name is the node's key in Scope.Nodes.
	Name string
	// One of these is set. The node of a Call is its count or for_each.
	Variable *Variable
	Local    *Expression
	Output   *Output
	Resource *Resource
	Check    *Check
	Call     *Call
	// Expressions are those that are evaluated in Scope. The argument that gives a variable its value is not.
	Expressions []*Expression
	// Dependencies are the nodes that it directly depends on.
	Dependencies []*Node
	// DependsOn are those of them that depends_on names, or that lie in a module that it names.
	DependsOn []*Node
	// CreateFirst is set if the node, or a resource that depends on it, has create_before_destroy.
	CreateFirst bool
	Pos         diag.Pos
}

// Address returns the node's name after those of the calls that it lies in.
func (n *Node) Address() string { return n.Scope.Address.Child(n.Name, "").String() }

// order makes the nodes of all scopes, and sorts them.
func (l *loader) order(scopes []*Scope) (nodes []*Node) {
	for _, s := range scopes {
		s.declare()
		for _, name := range slices.Sorted(maps.Keys(s.Nodes)) {
			nodes = append(nodes, s.Nodes[name])
		}
	}
	for _, n := range nodes {
		n.link()
	}
	edges, sorted := func(n *Node) []*Node { return n.Dependencies }, make([]*Node, 0, len(nodes))
	for _, component := range graph.Sort(edges, nodes...) {
		first := component[0]
		if sorted = append(sorted, first); len(component) == 1 && !slices.Contains(first.Dependencies, first) {
			continue
		}
		names := []string{first.Address()}
		for _, n := range graph.Cycle(edges, first) {
			names = append(names, n.Address())
		}
		l.errs.Errorf(first.Pos, "these depend on each other in a cycle: %s", strings.Join(names, ", "))
	}
	for _, n := range slices.Backward(sorted) {
		n.CreateFirst = n.CreateFirst || n.Resource != nil && n.Resource.CreateBeforeDestroy
		for _, dependency := range n.Dependencies {
			dependency.CreateFirst = dependency.CreateFirst || n.CreateFirst
		}
	}
	return sorted
}

func (s *Scope) declare() {
	s.Nodes = map[string]*Node{}
	add := func(name string, pos diag.Pos, n Node, expressions ...*Expression) {
		n.Scope, n.Name, n.Pos = s, name, pos
		n.Expressions = slices.DeleteFunc(expressions, func(e *Expression) bool { return e == nil })
		s.Nodes[name] = &n
	}
	for name, v := range s.Module.Variables {
		add("var."+name, v.Pos, Node{Variable: v}, expressionsOf(v.Validations)...)
	}
	for name, e := range s.Module.Locals {
		add("local."+name, e.Pos, Node{Local: e}, e)
	}
	for name, o := range s.Module.Outputs {
		add("output."+name, o.Pos, Node{Output: o}, append(expressionsOf(o.Preconditions), o.Value)...)
	}
	for name, c := range s.Module.Checks {
		add("check."+name, c.Pos, Node{Check: c}, expressionsOf(c.Assertions)...)
	}
	for name, c := range s.Module.Calls {
		add(callPrefix+name, c.Pos, Node{Call: c}, c.Count, c.ForEach, c.Enabled)
	}
	for name, r := range s.Module.Resources {
		all := append(expressionsOf(slices.Concat(r.Preconditions, r.Postconditions)), r.Count, r.ForEach, r.Enabled)
		add(name, r.Pos, Node{Resource: r}, slices.AppendSeq(all, r.Body.Expressions())...)
	}
}

func expressionsOf(conditions []*Condition) (all []*Expression) {
	for _, c := range conditions {
		all = append(all, c.Condition, c.Message)
	}
	return all
}

func (n *Node) link() {
	s := n.Scope
	var all []*Node
	for _, e := range n.Expressions {
		all = append(all, s.targets(e.References, false)...)
	}
	switch {
	case n.Variable != nil:
		all = slices.DeleteFunc(all, func(other *Node) bool { return other == n }) // a validation reads its variable
		if s.Call != nil && s.Call.Arguments[n.Variable.Name] != nil {
			all = append(all, s.Parent.targets(s.Call.Arguments[n.Variable.Name].References, false)...)
		}
	case n.Output != nil:
		n.DependsOn = s.targets(n.Output.DependsOn, true)
	case n.Call != nil:
		n.DependsOn = s.targets(n.Call.DependsOn, true)
	case n.Resource != nil:
		n.DependsOn = s.targets(n.Resource.DependsOn, true)
		for _, trigger := range n.Resource.ReplaceTriggeredBy {
			all = append(all, s.Nodes[trigger.Resource.Name])
		}
	}
	if s.Parent != nil {
		all = append(all, s.Parent.Nodes[callPrefix+s.Call.Name])
	}
	seen := map[*Node]bool{}
	for _, other := range append(all, n.DependsOn...) {
		if !seen[other] {
			seen[other], n.Dependencies = true, append(n.Dependencies, other)
		}
	}
}

// Targets returns the nodes whose values an expression of the scope reads.
func (s *Scope) Targets(e *Expression) []*Node { return s.targets(e.References, false) }

// targets resolves references. One to a call leads to the output that it names, so that two calls can feed each other.
// Without an output it leads to all outputs, and in depends_on to all that the module has.
func (s *Scope) targets(refs []Reference, dependsOn bool) (nodes []*Node) {
	for _, ref := range refs {
		n := s.Nodes[ref.Name]
		if nodes = append(nodes, n); n.Call == nil {
			continue
		}
		child := s.Children[n.Call.Name]
		if output := child.Nodes["output."+ref.Output(n.Call)]; output != nil && !dependsOn {
			nodes = append(nodes, output)
		} else {
			nodes = child.appendAll(nodes, dependsOn)
		}
	}
	return nodes
}

// appendAll appends the scope's outputs, and if asked its resources at any depth.
func (s *Scope) appendAll(nodes []*Node, resources bool) []*Node {
	for _, name := range slices.Sorted(maps.Keys(s.Nodes)) {
		switch n := s.Nodes[name]; {
		case n.Output != nil, resources && n.Resource != nil && n.Resource.Check == "":
			nodes = append(nodes, n)
		case resources && n.Call != nil:
			nodes = s.Children[n.Call.Name].appendAll(nodes, true)
		}
	}
	return nodes
}
