package module

import (
	"iter"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/graft-k8s/graft/internal/diag"
)

// Body is the part of a resource's block, or of a block in it, that a provider's schema describes.
type Body struct {
	Arguments []*Argument
	Blocks    []*Block
	Pos       diag.Pos
}

// Argument is an argument of a Body.
type Argument struct {
	Name  string
	Value *Expression
	// AsBlocks is what a property of a JSON file means if the schema has blocks of that name. It is nil if the property
	// cannot be blocks.
	AsBlocks []*Block
	Pos      diag.Pos
}

// Block is a nested block, or a dynamic block that stands for any number of them.
type Block struct {
	Type   string
	Labels []string
	Body   *Body
	// ForEach is nil unless the block is dynamic.
	ForEach  *Expression
	Iterator string
	// DynamicLabels gives the labels of each block that a dynamic block makes. It may be nil.
	DynamicLabels *Expression
}

// Expressions yields the expressions at any depth.
func (b *Body) Expressions() iter.Seq[*Expression] {
	return func(yield func(*Expression) bool) { b.each(yield) }
}

func (b *Body) each(yield func(*Expression) bool) bool {
	for _, a := range b.Arguments {
		if !yield(a.Value) {
			return false
		}
	}
	for _, inner := range b.Blocks {
		for _, e := range []*Expression{inner.ForEach, inner.DynamicLabels} {
			if e != nil && !yield(e) {
				return false
			}
		}
		if !inner.Body.each(yield) {
			return false
		}
	}
	return true
}

// body takes all that is left of a block.
func (d *decoder) body(b *block, bound []string) *Body {
	result := &Body{Pos: b.pos}
	for _, a := range b.arguments {
		blocks, isBlocks := a.blocks()
		if isBlocks && slices.ContainsFunc(blocks, isOrHasDynamic) {
			result.Blocks = append(result.Blocks, d.blocks(blocks, bound)...)
			continue
		}
		argument := &Argument{Name: a.name, Value: d.expression(a, bound...), Pos: a.pos}
		if isBlocks {
			argument.AsBlocks = d.blocks(blocks, bound)
		}
		result.Arguments = append(result.Arguments, argument)
	}
	result.Blocks = append(result.Blocks, d.blocks(b.blocks, bound)...)
	b.body = &body{}
	return result
}

// blocks reads a property of a JSON file as blocks, if it has their form.
func (a *argument) blocks() ([]*block, bool) {
	if !a.inJSON {
		return nil, false
	}
	if a.name == "dynamic" {
		blocks, ok := jsonBlocks(a, 1)
		isContent := func(a *argument) bool { return a.name == "content" }
		if ok && len(blocks) > 0 && slices.ContainsFunc(blocks[0].arguments, isContent) {
			return blocks, true
		}
	}
	return jsonBlocks(a, 0)
}

func isOrHasDynamic(b *block) bool {
	return b.made() != b.kind || slices.ContainsFunc(b.arguments, func(a *argument) bool {
		blocks, _ := a.blocks()
		return slices.ContainsFunc(blocks, isOrHasDynamic)
	})
}

func (d *decoder) blocks(blocks []*block, bound []string) []*Block {
	result := make([]*Block, len(blocks))
	for i, b := range blocks {
		if b.made() != b.kind {
			result[i] = d.dynamic(b, bound)
		} else {
			result[i] = &Block{Type: b.kind, Labels: b.labels, Body: d.body(b, bound)}
		}
	}
	return result
}

func (d *decoder) dynamic(b *block, bound []string) *Block {
	d.shapeBlocks(b.body, shapes{"content": {}})
	result := &Block{Type: b.made(), Iterator: b.made(), ForEach: d.expression(d.required(b, "for_each"), bound...)}
	if a := b.take("iterator"); a != nil {
		if result.Iterator = hcl.ExprAsKeyword(a.expr); result.Iterator == "" {
			d.errs.Errorf(a.pos, "iterator must be a single name")
		}
	}
	if !slices.ContainsFunc(b.blocks, func(inner *block) bool { return inner.kind == "content" }) {
		d.errs.Errorf(b.pos, "a dynamic block needs a content block")
	}
	bound = append(slices.Clip(bound), result.Iterator)
	result.DynamicLabels = d.expression(b.take("labels"), bound...)
	result.Body = d.body(d.single(b, "content"), bound)
	d.finish(b)
	return result
}
