package trace

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// Config returns the term of a resource instance's configuration, which an evaluation has given that value. It also
// names the arguments and blocks that could not be traced, and so are constant although they may read a resource.
func (t *Tracer) Config(a module.Address, config cty.Value) (_ *Term, lost []string) {
	r := t.find(a)
	if r == nil {
		return Constant(config), nil
	}
	return checkedAgainst(r.body(r.node.Resource.Body), config)
}

// Arguments returns the terms of the variables that an instance of a call is given.
func (t *Tracer) Arguments(a module.Address) map[string]*Term {
	terms := map[string]*Term{}
	if r := t.find(a); r != nil {
		for name, argument := range r.node.Call.Arguments {
			terms[name] = r.expression(argument)
		}
	}
	return terms
}

// Outputs returns the values of the outputs of an instance of a call, with their marks.
func (t *Tracer) Outputs(a module.Address) cty.Value {
	if r := t.find(a); r != nil {
		return r.child().outputs("").Value
	}
	return cty.EmptyObjectVal
}

// Object returns a term with these fields that has been converted to v.
func Object(fields map[string]*Term, v cty.Value) *Term { return align(object(fields), v) }

// checkedAgainst makes a term of those fields that have the values which the evaluation has given them.
func checkedAgainst(fields map[string]*Term, config cty.Value) (_ *Term, lost []string) {
	values := plain(config)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		traced, given := plain(fields[name].Value), ctypath.ValueAt(values, cty.GetAttrPath(name))
		if !traced.IsWhollyKnown() && given.IsWhollyKnown() || !fields[name].IsConstant() && !Equivalent(traced, given) {
			delete(fields, name)
			lost = append(lost, name)
		}
	}
	return align(object(fields), config), lost
}

func (e *env) body(b *module.Body) map[string]*Term {
	fields, blocks := map[string]*Term{}, map[string][]*module.Block{}
	for _, a := range b.Arguments {
		fields[a.Name] = e.expression(a.Value)
	}
	for _, block := range b.Blocks {
		blocks[block.Type] = append(blocks[block.Type], block)
	}
	for name, all := range blocks {
		var err error
		if fields[name], err = e.blocks(all); err != nil {
			fields[name] = Constant(cty.DynamicVal)
		}
	}
	return fields
}

// blocks joins those of one type.
func (e *env) blocks(all []*module.Block) (*Term, error) {
	lists, labelled := make([]*Term, len(all)), map[string]*Term{}
	for i, b := range all {
		var err error
		if b.ForEach != nil {
			lists[i], err = e.dynamic(b)
		} else if lists[i] = tuple([]*Term{object(e.body(b.Body))}); len(b.Labels) > 0 {
			labelled[b.Labels[0]] = object(e.body(b.Body))
		}
		if err != nil {
			return nil, err
		}
	}
	if len(labelled) > 0 {
		return object(labelled), nil
	}
	if slices.ContainsFunc(lists, func(t *Term) bool { return t.IsFormula() || !t.Value.IsKnown() }) {
		if len(lists) == 1 {
			return lists[0], nil
		}
		return e.apply("concat", lists...)
	}
	var items []*Term
	for _, list := range lists {
		more, _ := list.parts()
		items = append(items, more...)
	}
	return tuple(items), nil
}

func (e *env) dynamic(b *module.Block) (*Term, error) {
	return e.run(loop{over: e.expression(b.ForEach), body: func(e *env, each element) (round, error) {
		return round{value: object(e.with(b.Iterator, each.object()).body(b.Body))}, nil
	}})
}
