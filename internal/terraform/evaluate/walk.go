package evaluate

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// evaluation is one Run. Only Host.Resolve is called on other goroutines.
type evaluation struct {
	Options
	tree   *module.Tree
	host   Host
	env    expression.Environment
	result Result
	turn   throttled

	root *moduleInstance
	// modules holds the known instances of each call.
	modules map[*module.Scope][]*moduleInstance
	nodes   map[*module.Node]*node
	// ready are the nodes whose dependencies are done, and queued the instances that the host has yet to get.
	ready  []*node
	queued []*Instance
	// instances and calls count towards MaxInstances.
	instances, calls int
	// exceeded is set once a limit is passed. All that is left is then deferred.
	exceeded bool
}

// node is how far a declaration has come.
type node struct {
	*module.Node
	dependants []*node
	// awaited counts the dependencies that are not done, and unresolved the instances that are not.
	awaited, unresolved int
	// blocked has the module instances, with all that they call, in which a dependency has failed or is blocked.
	// failed has those in which the node itself has failed.
	blocked, failed moduleSet
	// changes says that an instance has a change to come, and follows that a node which it depends on has.
	changes, follows bool
	expansions       []*expansion
}

func newEvaluation(tree *module.Tree, host Host, o Options) *evaluation {
	e := &evaluation{Options: o, tree: tree, host: host}
	e.env = expression.Environment{Limit: MaxSteps * max(o.Scale, 1), Files: tree, Time: o.Time, Seed: o.Seed}
	if o.Throttle != nil {
		e.turn.Throttle, e.env.Costly = o.Throttle, e.turn.compute
	}
	e.root = newModuleInstance(tree.Scopes[0], nil)
	e.modules = map[*module.Scope][]*moduleInstance{e.root.scope: {e.root}}
	return e
}

func (e *evaluation) walk() {
	e.nodes = make(map[*module.Node]*node, len(e.tree.Nodes))
	for _, declared := range e.tree.Nodes {
		n := &node{Node: declared, awaited: len(declared.Dependencies)}
		for _, dependency := range declared.Dependencies {
			e.nodes[dependency].dependants = append(e.nodes[dependency].dependants, n)
		}
		if e.nodes[declared] = n; n.awaited == 0 {
			e.ready = append(e.ready, n)
		}
	}
	resolved, running := make(chan *Instance, max(e.Parallelism, 1)), 0
	// A panic must not leave the host at work.
	defer func() {
		e.turn.rest()
		for range running {
			<-resolved
		}
	}()
	for len(e.ready)+len(e.queued)+running > 0 {
		switch {
		case len(e.ready) > 0:
			n := e.ready[0]
			e.ready = e.ready[1:]
			e.begin(n)
		case len(e.queued) > 0 && running < cap(resolved):
			in := e.queued[0]
			e.queued, running = e.queued[1:], running+1
			go func(exceeded bool) {
				defer func() { resolved <- in }()
				if in.Outcome.Failed = true; !exceeded {
					in.Outcome = e.host.Resolve(in)
				}
			}(e.exceeded)
		default:
			e.turn.rest()
			in, n := <-resolved, (*node)(nil)
			running, n = running-1, e.nodes[in.Node]
			if n.unresolved--; n.unresolved == 0 {
				e.end(n)
			}
		}
	}
}

// begin evaluates a node in each instance of its module.
func (e *evaluation) begin(n *node) {
	for _, in := range e.modules[n.Scope] {
		switch {
		case n.Call != nil:
			e.call(n, in)
		case n.Resource != nil:
			e.resource(n, in)
		case e.exceeded:
		case n.Variable != nil:
			e.variable(n, in)
		case n.Local != nil:
			in.values[n.Name] = e.evaluate(n, in, e.frame(in, n.Name, n.Local), n.Local)
		case n.Output != nil:
			e.output(n, in)
		case n.Check != nil:
			e.check(n, in)
		}
	}
	if n.unresolved == 0 {
		e.end(n)
	}
}

func (e *evaluation) end(n *node) {
	for _, x := range n.expansions {
		e.gather(n, x)
	}
	for _, dependant := range n.dependants {
		dependant.blockBy(n.blocked)
		dependant.blockBy(n.failed)
		dependant.follows = dependant.follows || n.follows || n.changes
		if dependant.awaited--; dependant.awaited == 0 {
			e.ready = append(e.ready, dependant)
		}
	}
}

// evaluate returns an unknown value after an error.
func (e *evaluation) evaluate(n *node, in *moduleInstance, f *expression.Frame, x *module.Expression) cty.Value {
	v, err := f.Evaluate(x.Compiled)
	if err != nil {
		e.fail(n, in.address.Child(n.Name, ""), x.Pos, err)
	}
	return v
}

// fail notes an error of the node at an address. pos is for an error that has no position of its own.
func (e *evaluation) fail(n *node, at module.Address, pos diag.Pos, err error) {
	d, ok := errors.AsType[diag.Diagnostic](err)
	if !ok {
		d = diag.Diagnostic{Pos: pos, Message: err.Error()}
	}
	d.Path = at.String()
	n.failed.add(e.root)
	switch spent := e.env.Steps() > e.env.Limit; {
	case e.exceeded:
	case spent || errors.Is(err, e.limit()):
		e.exceeded = true
		e.result.Errors.Add(d)
	case n.Check != nil || n.Resource != nil && n.Resource.Check != "":
		d.Warning = true
		e.result.Warnings = appendFew(e.result.Warnings, d)
	default:
		e.result.Errors = appendFew(e.result.Errors, d)
	}
}

// appendFew keeps one diagnostic for each position, as all instances of a block tend to have the same fault.
func appendFew(list diag.List, d diag.Diagnostic) diag.List {
	if slices.ContainsFunc(list, func(other diag.Diagnostic) bool { return other.Pos == d.Pos && other.Path != d.Path }) {
		return list
	}
	return append(list, d)
}
