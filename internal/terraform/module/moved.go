package module

import (
	"slices"
	"strings"
)

// Move returns where the moved blocks lead a resource instance, and the first of them. That is nil if there is none.
func (t *Tree) Move(a Address) (to Address, first *Moved) {
	var used []*Moved
	for {
		next, by := t.moveOnce(a, used)
		if by == nil {
			break
		}
		a, used = next, append(used, by)
	}
	return a, append(used, nil)[0]
}

// moveOnce tries the innermost module first, as its callers know its resources by their new names.
func (t *Tree) moveOnce(a Address, used []*Moved) (Address, *Moved) {
	for depth, s := range slices.Backward(t.scopesOf(a)) {
		var best *Moved
		for _, m := range s.Module.Moved {
			if m.matches(a[depth:]) && !slices.Contains(used, m) && (best == nil || best.From.Contains(m.From)) {
				best = m
			}
		}
		if best == nil {
			continue
		}
		moved := slices.Concat(a[:depth], best.To, a[depth+len(best.From):])
		if best.movesAllInstances() {
			moved[depth+len(best.To)-1].Key = a[depth+len(best.From)-1].Key
		}
		return moved, best
	}
	return a, nil
}

func (m *Moved) movesAllInstances() bool { return m.From.Last().Key == "" && m.To.Last().Key == "" }

func (m *Moved) matches(a Address) bool {
	return m.From.Contains(a) && (m.movesAllInstances() || a[len(m.From)-1].Key == m.From.Last().Key)
}

// scopesOf returns the root, and each call of an address for as long as the tree has it.
func (t *Tree) scopesOf(a Address) (scopes []*Scope) {
	for s := t.Scopes[0]; s != nil && len(scopes) < len(a); {
		scopes, s = append(scopes, s), s.Children[strings.TrimPrefix(a[len(scopes)].Name, callPrefix)]
	}
	return scopes
}

// Node returns the resource block that an instance would come from, or nil.
func (t *Tree) Node(a Address) *Node {
	if scopes := t.scopesOf(a); len(scopes) == len(a) {
		return scopes[len(a)-1].Nodes[a.Last().Name]
	}
	return nil
}

// Rekey returns the address that an instance has once its resource, or a call that it lies in, has gained or lost count.
// It leaves alone what a moved block names.
func (t *Tree) Rekey(a Address) Address {
	a = slices.Clone(a)
	scopes := t.scopesOf(a)
	for depth, s := range scopes {
		n, step := s.Nodes[a[depth].Name], &a[depth]
		if n == nil || namedByMoved(scopes[:depth+1], a[:depth+1]) {
			continue
		}
		switch r := n.Repetition(); {
		case r.Count != nil && step.Key == "":
			step.Key = IndexKey(0)
		case r.Count == nil && r.ForEach == nil && step.Key == IndexKey(0):
			step.Key = ""
		}
	}
	return a
}

func namedByMoved(scopes []*Scope, a Address) bool {
	for depth, s := range scopes {
		block := a[depth:].Block()
		if slices.ContainsFunc(s.Module.Moved, func(m *Moved) bool {
			return m.From.Block() == block || m.To.Block() == block
		}) {
			return true
		}
	}
	return false
}

// Repetition returns that of a resource or a call.
func (n *Node) Repetition() Repetition {
	if n.Call != nil {
		return n.Call.Repetition
	}
	return n.Resource.Repetition
}

// Removal returns the removed block that names an instance, or nil.
func (t *Tree) Removal(a Address) *Removed {
	for depth, s := range slices.Backward(t.scopesOf(a)) {
		for _, r := range s.Module.Removed {
			if strings.HasPrefix(a[depth:].Block()+".", r.From.Block()+".") {
				return r
			}
		}
	}
	return nil
}
