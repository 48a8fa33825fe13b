package evaluate

import "github.com/graft-k8s/graft/internal/terraform/module"

// moduleSet holds module instances. Its zero value is empty.
type moduleSet map[*moduleInstance]bool

func (s *moduleSet) add(in *moduleInstance) {
	if *s == nil {
		*s = moduleSet{}
	}
	(*s)[in] = true
}

// covers says whether the set has the instance, or one that it is called from.
func (s *moduleSet) covers(in *moduleInstance) bool {
	return in != nil && ((*s)[in] || s.covers(in.parent))
}

// blockBy passes the failures of a dependency on to the node. One that stays inside an instance of a call does not
// hold up the call's other instances.
func (n *node) blockBy(failed moduleSet) {
	reader := n.Scope
	if n.Variable != nil && reader.Parent != nil {
		// Its argument is evaluated by the caller, which can read any instance.
		reader = reader.Parent
	}
	for in := range failed {
		for !encloses(in.scope, reader) {
			in = in.parent
		}
		n.blocked.add(in)
	}
}

func encloses(outer, inner *module.Scope) bool {
	return inner != nil && (inner == outer || encloses(outer, inner.Parent))
}
