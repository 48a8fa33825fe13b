package tfschema

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// derived is what a block works out about itself on first use.
type derived struct {
	typ                  cty.Type
	sensitive, writeOnly bool
	// secrets selects the sensitive and write-only attributes.
	secrets ctypath.Pattern
}

func (b *Block) facts() *derived {
	b.derive.Do(func() {
		d := &b.derived
		types := make(map[string]cty.Type, len(b.Attributes)+len(b.Blocks))
		inherit := func(inner *Block) {
			d.sensitive = d.sensitive || inner.facts().sensitive
			d.writeOnly = d.writeOnly || inner.facts().writeOnly
		}
		for _, a := range b.Attributes {
			types[a.Name] = a.Type
			d.sensitive = d.sensitive || a.Sensitive
			d.writeOnly = d.writeOnly || a.WriteOnly
			if a.Nested != nil {
				inherit(a.Nested.Block)
			}
		}
		for _, nb := range b.Blocks {
			types[nb.Name] = nb.Type()
			inherit(nb.Block)
		}
		d.typ = cty.Object(types)
		d.secrets = b.secretPattern()
	})
	return &b.derived
}

func (b *Block) secretPattern() ctypath.Pattern {
	var pattern ctypath.Pattern
	descend := func(name string, inner *Block, nesting Nesting) {
		branch := ctypath.Branch{Name: name, Inside: inner.facts().secrets}
		if nesting.IsCollection() {
			branch.Collections = 1
		}
		if len(branch.Inside) > 0 {
			pattern = append(pattern, branch)
		}
	}
	for _, a := range b.Attributes {
		if a.Sensitive || a.WriteOnly {
			pattern = append(pattern, ctypath.Branch{Name: a.Name})
		} else if a.Nested != nil {
			descend(a.Name, a.Nested.Block, a.Nested.Nesting)
		}
	}
	for _, nb := range b.Blocks {
		descend(nb.Name, nb.Block, nb.Nesting)
	}
	return pattern
}

// Type returns the object type of the block's values.
func (b *Block) Type() cty.Type { return b.facts().typ }

// HasSensitive reports whether an attribute at any depth is sensitive.
func (b *Block) HasSensitive() bool { return b.facts().sensitive }

// HasWriteOnly reports whether an attribute at any depth is write-only.
func (b *Block) HasWriteOnly() bool { return b.facts().writeOnly }

// Empty returns the value of a block in which nothing is set.
func (b *Block) Empty() cty.Value {
	values := make(map[string]cty.Value, len(b.Attributes)+len(b.Blocks))
	for _, a := range b.Attributes {
		values[a.Name] = cty.NullVal(a.Type)
	}
	for _, nb := range b.Blocks {
		values[nb.Name] = nb.Empty()
	}
	return cty.ObjectVal(values)
}

// Attribute returns the attribute of that name, or nil.
func (b *Block) Attribute(name string) *Attribute {
	if i, ok := slices.BinarySearchFunc(b.Attributes, name, func(a *Attribute, n string) int { return cmp.Compare(a.Name, n) }); ok {
		return b.Attributes[i]
	}
	return nil
}

// NestedBlock returns the nested block of that name, or nil.
func (b *Block) NestedBlock(name string) *NestedBlock {
	if i, ok := slices.BinarySearchFunc(b.Blocks, name, func(nb *NestedBlock, n string) int { return cmp.Compare(nb.Name, n) }); ok {
		return b.Blocks[i]
	}
	return nil
}

// Inner returns the inside of the nested block or nested attribute of that name, or nil.
func (b *Block) Inner(name string) (*Block, Nesting) {
	if nb := b.NestedBlock(name); nb != nil {
		return nb.Block, nb.Nesting
	}
	if a := b.Attribute(name); a != nil && a.Nested != nil {
		return a.Nested.Block, a.Nested.Nesting
	}
	return nil, 0
}

// Sort puts the attributes and blocks in the order that look-ups rely on. Whoever builds a block calls it once.
func (b *Block) Sort() {
	slices.SortFunc(b.Attributes, func(x, y *Attribute) int { return cmp.Compare(x.Name, y.Name) })
	slices.SortFunc(b.Blocks, func(x, y *NestedBlock) int { return cmp.Compare(x.Name, y.Name) })
}

// Type returns the type of the nested block's value. A list or map of blocks that hold dynamic
// values is itself dynamic, as its elements may differ in type: its value is a tuple or an object.
func (nb *NestedBlock) Type() cty.Type {
	inner := nb.Block.Type()
	if (nb.Nesting == List || nb.Nesting == Map) && inner.HasDynamicTypes() {
		return cty.DynamicPseudoType
	}
	return nb.Nesting.Of(inner)
}

// Empty returns the value of a nested block that is absent.
func (nb *NestedBlock) Empty() cty.Value {
	inner := nb.Block.Type()
	switch {
	case nb.Nesting == Single:
		return cty.NullVal(inner)
	case nb.Nesting == Group:
		return nb.Block.Empty()
	case nb.Nesting == Set:
		return cty.SetValEmpty(inner)
	case nb.Nesting == List && inner.HasDynamicTypes():
		return cty.EmptyTupleVal
	case nb.Nesting == List:
		return cty.ListValEmpty(inner)
	case inner.HasDynamicTypes():
		return cty.EmptyObjectVal
	}
	return cty.MapValEmpty(inner)
}

// Of returns the type that holds objects of the given type in this nesting.
func (n Nesting) Of(object cty.Type) cty.Type {
	switch n {
	case List:
		return cty.List(object)
	case Set:
		return cty.Set(object)
	case Map:
		return cty.Map(object)
	}
	return object
}

// IsCollection reports whether the nesting holds any number of objects, not just one.
func (n Nesting) IsCollection() bool { return n == List || n == Set || n == Map }

// Type returns the object type of identity values.
func (i *Identity) Type() cty.Type {
	i.derive.Do(func() { i.typ = (&Block{Attributes: i.Attributes}).Type() })
	return i.typ
}

// SensitivePaths returns the paths in v, a value of the block, that hold a sensitive or write-only
// attribute that is not null. A step into a set has the element as its key, as in cty.Walk.
func (b *Block) SensitivePaths(v cty.Value) []cty.Path { return b.facts().secrets.Paths(v) }
