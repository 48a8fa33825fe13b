package modules

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/graph"
	"github.com/graft-k8s/graft/internal/terraform/evaluate"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// list is a record.Module that can be changed in place. Its Instances are in entries.
type list struct {
	record.Module
	entries map[string]*entry
}

type entry struct {
	record.ModuleInstance
	address module.Address
	// movedFrom is the address that the stored list has for it, if that is another.
	movedFrom string
}

// openList returns the list of an object's record, or a new one.
func openList(own *record.Record) (*list, error) {
	if own.Module == nil {
		return &list{entries: map[string]*entry{}, Module: record.Module{
			Format: record.ModuleFormat, ID: rand.Text(), Since: time.Now().UTC().Truncate(time.Second),
			Namespace: own.Object.Namespace, Name: own.Object.Name, Blocks: map[string]record.Block{},
		}}, nil
	}
	l := &list{Module: *own.Module, entries: make(map[string]*entry, len(own.Module.Instances))}
	for _, i := range l.Instances {
		address, err := module.ParseAddress(i.Address)
		if err != nil {
			return nil, fmt.Errorf("the record's list of instances is damaged: %w", err)
		}
		l.entries[i.Address] = &entry{ModuleInstance: i, address: address}
	}
	return l.clone(), nil
}

func (l *list) clone() *list {
	c := &list{Module: l.Module, entries: make(map[string]*entry, len(l.entries))}
	c.Instances, c.Blocks, c.Consent.Steps = nil, map[string]record.Block{}, maps.Clone(l.Consent.Steps)
	maps.Copy(c.Blocks, l.Blocks)
	for address, e := range l.entries {
		c.entries[address] = new(*e)
	}
	return c
}

func (l *list) sorted() []*entry {
	return slices.SortedFunc(maps.Values(l.entries), func(a, b *entry) int { return a.address.Compare(b.address) })
}

// stored returns a copy for a record.
func (l *list) stored() record.Module {
	m := l.Module
	m.Blocks, m.Consent.Steps = maps.Clone(l.Blocks), maps.Clone(l.Consent.Steps)
	for _, e := range l.sorted() {
		m.Instances = append(m.Instances, e.ModuleInstance)
	}
	return m
}

// setRevision notes a revision and what outputs it has.
func (l *list) setRevision(id string, tree *module.Tree) {
	outputs := record.Outputs{Declared: []string{}}
	for _, name := range slices.Sorted(maps.Keys(tree.Root.Outputs)) {
		if outputs.Declared = append(outputs.Declared, name); l.Outputs.Lacks(name) {
			outputs.Awaited = append(outputs.Awaited, name)
		}
	}
	l.Revision, l.Outputs = id, outputs
}

// move gives the entries the addresses that they have in another revision. One whose place is taken stays.
func (l *list) move(tree *module.Tree) {
	for _, e := range l.sorted() {
		to, _ := tree.Move(e.address)
		if to = tree.Rekey(to); l.entries[to.String()] != nil {
			continue
		}
		l.copyBlock(e.address.Block(), to.Block())
		delete(l.entries, e.Address)
		e.movedFrom, e.Address, e.address = e.Address, to.String(), to
		l.entries[e.Address] = e
	}
}

// copyBlock gives a block the place of another in the order.
func (l *list) copyBlock(from, to string) {
	if from == to {
		return
	}
	copied := l.Blocks[from]
	copied.DependsOn = union(copied.DependsOn, l.Blocks[to].DependsOn)
	l.Blocks[to] = copied
	for name, b := range l.Blocks {
		if slices.Contains(b.DependsOn, from) {
			b.DependsOn = union(b.DependsOn, []string{to})
			l.Blocks[name] = b
		}
	}
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// describeBlocks brings the blocks up to date with a tree and its instances. Until the resources are settled, they keep
// the dependencies that they have had.
func (l *list) describeBlocks(tree *module.Tree, found *evaluate.Result, settled bool) {
	earlier, used := l.Blocks, map[*module.Node]bool{}
	if settled {
		l.Blocks, earlier = map[string]record.Block{}, nil
	}
	for _, i := range found.Instances {
		used[i.Node] = isManaged(i.Node)
	}
	for _, e := range l.entries {
		if n := tree.Node(e.address); n != nil {
			used[n] = true
		} else {
			l.Blocks[e.address.Block()] = removed(earlier[e.address.Block()], tree.Removal(e.address))
		}
	}
	for _, deferred := range found.Deferred {
		for _, n := range tree.Nodes {
			used[n] = used[n] || isManaged(n) && withinBlock(n.Scope.Address.Child(n.Name, ""), deferred)
		}
	}
	dependencies := func(n *module.Node) []*module.Node { return n.Dependencies }
	for n, isUsed := range used {
		if !isUsed {
			continue
		}
		b := blockOf(n)
		for _, other := range graph.ReachableUntil(dependencies, func(n *module.Node) bool { return used[n] }, n) {
			if used[other] {
				b.DependsOn = append(b.DependsOn, other.Address())
			}
		}
		b.DependsOn = union(b.DependsOn, earlier[n.Address()].DependsOn)
		l.Blocks[n.Address()] = b
	}
}

func isManaged(n *module.Node) bool { return n.Resource != nil && n.Resource.Mode == tfschema.Managed }

// withinBlock says whether an address has the names of another at its start, whatever their keys.
func withinBlock(a, block module.Address) bool {
	return len(a) >= len(block) && a[:len(block)].Block() == block.Block()
}

func blockOf(n *module.Node) record.Block {
	r, provider := n.Resource, n.Scope.Provider(n.Resource.Provider)
	return record.Block{
		Provider: provider.Source, Config: provider.String(), CreateFirst: n.CreateFirst, PreventDestroy: r.PreventDestroy,
		Keep: r.Keep, Provisioner: provisioner(r.Provisioners, true), Position: n.Pos.String(),
	}
}

// removed returns a block that the module no longer has. As in Terraform, prevent_destroy goes with it.
func removed(b record.Block, by *module.Removed) record.Block {
	if b.PreventDestroy, b.Provisioner, b.Position = false, "", ""; by != nil {
		b.Keep, b.Provisioner = !by.Destroy, provisioner(by.Provisioners, true)
	}
	return b
}

// provisioner returns the position of one that runs at a destroy, or else at a create. It is empty if there is none.
func provisioner(all []module.Provisioner, onDestroy bool) string {
	if i := slices.IndexFunc(all, func(p module.Provisioner) bool { return p.OnDestroy == onDestroy }); i >= 0 {
		return all[i].Pos.String()
	}
	return ""
}

// newEntry names the record of an instance that is not listed. It passes over names that stand for other resources of
// the object, or of one that has been renamed since. A record that an earlier object has left is a conflict to report.
func (r *run) newEntry(l *list, address module.Address) (*entry, error) {
	e := &entry{ModuleInstance: record.ModuleInstance{Address: address.String()}, address: address}
	var listed []string
	r.locked(func() {
		for _, other := range l.entries {
			listed = append(listed, other.Name)
		}
	})
	for n := 1; ; n++ {
		if e.Name = r.own.Object.Name + "/" + e.Address; n > 1 {
			e.Name += fmt.Sprint("~", n)
		}
		if slices.Contains(listed, e.Name) {
			continue
		}
		stored, err := r.records().Get(r.ctx, e.Ref(r.own.Object).RecordName())
		if stored == nil || !stored.Record.Holds() {
			return e, err
		}
		forgotten := stored.Record.Standing == record.Released && string(stored.Record.UID) == l.ID
		if !forgotten && stored.Record.Declarer() == r.own.Object {
			return e, nil
		}
	}
}

// Stored is one of an object's instances, as the records have it.
type Stored struct {
	Address module.Address
	record.Block
	// Record is nil if the instance has none yet.
	Record *record.Record
}

// Instances returns those that the record of a module's object lists, sorted by address. It fails if a record is lost.
func Instances(ctx context.Context, records *record.Store, own *record.Record) (all []Stored, _ error) {
	l, err := openList(own)
	if err != nil {
		return nil, err
	}
	for _, e := range l.sorted() {
		s := Stored{Address: e.address, Block: l.Blocks[e.address.Block()]}
		name := e.Ref(own.Object).RecordName()
		switch stored, err := records.Get(ctx, name); {
		case err != nil:
			return nil, err
		case stored != nil && stored.Err != nil:
			return nil, fmt.Errorf("the record %s of %s cannot be read, as %w", name, e.Address, stored.Err)
		case stored != nil && string(stored.Record.UID) == l.ID:
			s.Record = &stored.Record
		case e.Recorded:
			return nil, fmt.Errorf("the record %s of %s is missing", name, e.Address)
		}
		all = append(all, s)
	}
	return all, nil
}
