package importing

import (
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/terraform/redact"
	"github.com/graft-k8s/graft/internal/terraform/statefile"
)

// block is all the instances of one resource block. A state records dependencies on blocks, not on instances.
type block struct {
	items []*item
	names map[string]bool
	// upstream is all that the block's instances depend on.
	upstream map[string]bool
	// byScope finds the instances in a module instance, and those among them that have a key.
	byScope map[scope][]*item
	// byOutput returns, for each value, the instance that has it, or nil if several do.
	byOutput func() map[string]*item
}

type scope struct {
	module string
	key    string
	keyed  bool
}

// dependencies are those of one instance.
type dependencies struct {
	address statefile.Address
	// blocks are in order, from those that depend on most.
	blocks []namedBlock
}

type namedBlock struct {
	name string
	*block
}

// link gives each item its dependencies among those that have a state. A tainted one has no outputs, as graft
// resolves no reference to it.
func link(items []*item) {
	blocks := map[string]*block{}
	for _, it := range taken(items) {
		if name := it.instance.Address.Resource(); !it.tainted {
			if blocks[name] == nil {
				blocks[name] = newBlock()
			}
			blocks[name].add(it)
		}
	}
	for _, it := range taken(items) {
		d := dependencies{address: it.instance.Address}
		current, _ := objects(it.instance)
		for _, name := range current.Dependencies {
			if b := blocks[name]; b != nil && name != d.address.Resource() {
				d.blocks = append(d.blocks, namedBlock{name, b})
			}
		}
		slices.SortStableFunc(d.blocks, func(a, b namedBlock) int { return len(b.upstream) - len(a.upstream) })
		it.dependencies = d
	}
}

func newBlock() *block {
	b := &block{names: map[string]bool{}, upstream: map[string]bool{}, byScope: map[scope][]*item{}}
	b.byOutput = sync.OnceValue(func() map[string]*item {
		byValue := map[string]*item{}
		for _, it := range b.items {
			for _, o := range b.outputs(it) {
				if other, seen := byValue[o.Value]; seen && other != it {
					byValue[o.Value] = nil
				} else {
					byValue[o.Value] = it
				}
			}
		}
		return byValue
	})
	return b
}

func (b *block) outputs(it *item) []transfer.Output {
	return transfer.Outputs(it.Kind, it.name, it.state.Value, len(b.upstream))
}

func (b *block) makes(o transfer.Output) bool { return o.Kind == b.items[0].Kind && b.names[o.Name] }

func (b *block) add(it *item) {
	b.items, b.names[it.name] = append(b.items, it), true
	current, _ := objects(it.instance)
	for _, name := range current.Dependencies {
		b.upstream[name] = true
	}
	for whole, keyed := range scopes(it.instance.Address) {
		b.byScope[whole] = append(b.byScope[whole], it)
		if keyed.keyed {
			b.byScope[keyed] = append(b.byScope[keyed], it)
		}
	}
}

// scopes yields the module instances around an address, from the innermost: each whole, and with the next key
// that the address has below it.
func scopes(a statefile.Address) iter.Seq2[scope, scope] {
	return func(yield func(whole, keyed scope) bool) {
		steps := append(slices.Clip(a.Module), a.Step)
		var keyed scope
		for depth, step := range slices.Backward(steps) {
			keyed.module = strings.Join(wordsOf(steps[:depth]...), "\x00")
			if !step.Key.IsNull() {
				keyed.key, keyed.keyed = step.KeyText(), true
			}
			if !yield(scope{module: keyed.module}, keyed) {
				return
			}
		}
	}
}

// near returns the block's instances in the innermost module instance that it shares with the address, and
// those of them that also share its key.
func (b *block) near(a statefile.Address) (all, sameKey []*item) {
	for whole, keyed := range scopes(a) {
		if all = b.byScope[whole]; len(all) > 0 {
			if keyed.keyed {
				sameKey = b.byScope[keyed]
			}
			break
		}
	}
	return all, sameKey
}

// outputsWith returns the attributes of dependencies that have a value. Where several instances of a block
// have it, only one that is nearer than the others counts.
func (d *dependencies) outputsWith(value string) (found []transfer.Output) {
	for _, b := range d.blocks {
		source, offered := b.byOutput()[value]
		if offered && source == nil {
			source = b.nearest(d.address)
		}
		if source != nil && source.err == nil {
			found = append(found, slices.DeleteFunc(b.outputs(source), func(o transfer.Output) bool {
				return o.Value != value
			})...)
		}
	}
	return found
}

func (b *block) nearest(a statefile.Address) *item {
	switch all, sameKey := b.near(a); {
	case len(sameKey) == 1:
		return sameKey[0]
	case len(all) == 1:
		return all[0]
	}
	return nil
}

// fewInstances is how many instances of a block an object depends on, before it keeps to those with its own key.
const fewInstances = 16

// likely returns the instances that an address is taken to depend on.
func (b *block) likely(a statefile.Address) []*item {
	all, sameKey := b.near(a)
	if len(all) > fewInstances && len(sameKey) > 0 {
		return sameKey
	}
	return all
}

// addSecretsTo adds the secrets that dependencies generated. A state does not mark where they went if Terraform
// was older than 0.15, or was told they are not sensitive.
func (d *dependencies) addSecretsTo(screen *redact.Screen) {
	for _, b := range d.blocks {
		for _, a := range b.items[0].Kind.Schema.Block.Attributes {
			if a.Sensitive && a.Computed {
				for _, it := range b.likely(d.address) {
					screen.Secrets.AddValue(it.state.Value.GetAttr(a.Name))
				}
			}
		}
	}
}

// unexplained returns the dependencies that neither a reference nor another dependency accounts for.
func (d *dependencies) unexplained(referents []transfer.Output) (rest []*item) {
	implied := map[string]bool{}
	for _, b := range d.blocks {
		if implied[b.name] {
			continue
		}
		var direct []*item
		if !slices.ContainsFunc(referents, b.makes) {
			if direct = taken(b.likely(d.address)); len(direct) == 0 {
				continue
			}
		}
		rest = append(rest, direct...)
		for name := range b.upstream {
			implied[name] = true
		}
	}
	return rest
}
