package evaluate

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// madeBlock is a block with its value.
type madeBlock struct {
	labels []string
	value  cty.Value
}

// blocksOf returns the value of all blocks of one type in a body.
func (d *decoder) blocksOf(f *expression.Frame, blocks []*module.Block, outer *tfschema.Block) (cty.Value, error) {
	name, pos := blocks[0].Type, blocks[0].Body.Pos
	schema, attribute := outer.NestedBlock(name), outer.Attribute(name)
	if attribute != nil {
		schema = asBlocks(attribute)
	}
	if schema == nil {
		return cty.NilVal, unsupported(pos, "block", name, outer)
	}
	var made []madeBlock
	for _, b := range blocks {
		more, known, err := d.expandBlock(f.At(f.Address+"."+name), b, schema.Block)
		if err != nil || !known {
			return cty.UnknownVal(schema.Type()), err
		}
		made = append(made, more...)
	}
	values, byLabel := make([]cty.Value, len(made)), map[string]cty.Value{}
	for i, b := range made {
		if values[i] = b.value; (len(b.labels) == 1) != (schema.Nesting == tfschema.Map) || len(b.labels) > 1 {
			return cty.NilVal, errorAt(pos, "a %s block has the wrong number of labels", name)
		} else if len(b.labels) == 1 {
			byLabel[b.labels[0]] = b.value
		}
	}
	switch dynamic := schema.Type() == cty.DynamicPseudoType; {
	case len(made) == 0 && attribute != nil:
		return cty.NullVal(attribute.Type), nil
	case len(made) == 0:
		return schema.Empty(), nil
	case schema.Nesting == tfschema.Map && len(byLabel) < len(made), !schema.Nesting.IsCollection() && len(made) > 1:
		return cty.NilVal, errorAt(pos, "a %s block is given twice", name)
	case schema.Nesting == tfschema.Map && dynamic:
		return cty.ObjectVal(byLabel), nil
	case schema.Nesting == tfschema.Map:
		return cty.MapVal(byLabel), nil
	case !schema.Nesting.IsCollection():
		return values[0], nil
	case dynamic:
		return cty.TupleVal(values), nil
	case !cty.CanListVal(values):
		return cty.NilVal, errorAt(pos, "all %s blocks must have values of the same types", name)
	case schema.Nesting == tfschema.Set:
		return cty.SetVal(values), nil
	}
	return cty.ListVal(values), nil
}

// asBlocks describes an attribute that the SDK lets users write as blocks: a list or set of objects. Else it is nil.
func asBlocks(a *tfschema.Attribute) *tfschema.NestedBlock {
	t := a.Type
	if a.Nested != nil || !t.IsListType() && !t.IsSetType() || !t.ElementType().IsObjectType() {
		return nil
	}
	b := &tfschema.NestedBlock{Name: a.Name, Nesting: tfschema.List, Block: &tfschema.Block{}}
	if t.IsSetType() {
		b.Nesting = tfschema.Set
	}
	types := t.ElementType().AttributeTypes()
	for _, name := range slices.Sorted(maps.Keys(types)) {
		b.Block.Attributes = append(b.Block.Attributes, &tfschema.Attribute{Name: name, Type: types[name], Optional: true})
	}
	return b
}

// expandBlock returns the one block that is written, or those that a dynamic block makes.
func (d *decoder) expandBlock(
	f *expression.Frame, b *module.Block, schema *tfschema.Block,
) (made []madeBlock, known bool, _ error) {
	if b.ForEach == nil {
		v, err := d.body(f, b.Body, schema)
		return []madeBlock{{b.Labels, v}}, true, err
	}
	marked, err := f.Evaluate(b.ForEach.Compiled)
	items, marks := marked.Unmark()
	switch {
	case err != nil:
		return nil, false, err
	case marked.HasMark(expression.Ephemeral) && !d.keepsEphemeral:
		return nil, false, errorAt(b.ForEach.Pos, "the for_each of a dynamic block cannot be ephemeral")
	case items.IsNull() || items.Type() != cty.DynamicPseudoType && !items.CanIterateElements():
		return nil, false, errorAt(b.ForEach.Pos, "the for_each of a dynamic block must be a collection, and not null")
	case !items.IsKnown() || items.Type().IsSetType() && !items.Length().IsKnown():
		return nil, false, nil
	}
	d.marked = d.marked || len(marks) > 0
	for key, item := range items.Elements() {
		iterator := cty.ObjectVal(map[string]cty.Value{"key": key.WithMarks(marks), "value": item.WithMarks(marks)})
		inner := f.With(b.Iterator, iterator).At(f.Address + string(module.IndexKey(len(made))))
		labels, err := dynamicLabels(inner, b)
		if err != nil {
			return nil, false, err
		}
		v, err := d.body(inner, b.Body, schema)
		if err != nil {
			return nil, false, err
		}
		made = append(made, madeBlock{labels, v})
	}
	return made, true, nil
}

func dynamicLabels(f *expression.Frame, b *module.Block) (labels []string, _ error) {
	if b.DynamicLabels == nil {
		return nil, nil
	}
	v, err := f.Evaluate(b.DynamicLabels.Compiled)
	if err != nil {
		return nil, err
	}
	wrong := errorAt(b.DynamicLabels.Pos, "labels must be a list of strings that are known and not secret")
	if v.ContainsMarked() || !v.IsWhollyKnown() || v.IsNull() || !v.CanIterateElements() {
		return nil, wrong
	}
	for _, label := range v.Elements() {
		if label.IsNull() || label.Type() != cty.String {
			return nil, wrong
		}
		labels = append(labels, label.AsString())
	}
	return labels, nil
}
