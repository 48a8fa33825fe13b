package trace

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// element is one round of a loop.
type element struct{ key, value *Term }

// object is the element as each, or the iterator of a dynamic block.
func (e element) object() *Term { return object(map[string]*Term{"key": e.key, "value": e.value}) }

var errNoCollection = errors.New("the value is not a known collection")

// elementsOf takes a collection apart. What a formula has in a set does not follow it, as a set has no keys.
func elementsOf(t *Term) (all []element, err error) {
	whole, marks := t.Value.Unmark()
	if !whole.IsKnown() || whole.IsNull() || !whole.CanIterateElements() {
		return nil, errNoCollection
	}
	for key, v := range whole.Elements() {
		next := element{Constant(key), Constant(v.WithMarks(marks))}
		switch isSet := whole.Type().IsSetType(); {
		case t.items != nil:
			next.value = t.items[len(all)]
		case !t.IsConstant() && !isSet:
			if next.value, err = index(t, next.key); err != nil {
				return nil, err
			}
		}
		if whole.Type().IsSetType() {
			next.key = next.value
		}
		all = append(all, next)
	}
	return all, nil
}

// round is what a loop makes of one element. Only value must be set.
type round struct{ key, value, condition *Term }

// loop is a for expression, a splat or a dynamic block.
type loop struct {
	over *Term
	// body traces one round. It may leave out the rest if the condition is false.
	body          func(*env, element) (round, error)
	keyed, groups bool
}

// run unrolls a loop. It stays a loop if a resource decides which rounds it has.
func (e *env) run(l loop) (*Term, error) {
	unrolled, fixed, err := e.unroll(l)
	unknown := errors.Is(err, errNoCollection) && !l.over.Value.IsKnown()
	switch {
	case unknown:
		unrolled = Constant(cty.DynamicVal)
	case err != nil:
		return nil, err
	}
	if fixed && !l.over.IsFormula() || unknown && l.over.IsConstant() {
		return unrolled, nil
	}
	if kept, err := e.keep(l, unrolled.Value); err == nil || unknown {
		return kept, err
	}
	return unrolled, nil
}

// unroll also says whether all conditions are constant.
func (e *env) unroll(l loop) (_ *Term, fixed bool, _ error) {
	elements, err := elementsOf(l.over)
	if err != nil {
		return nil, false, err
	}
	var made []*Term
	fixed, open := true, false
	for _, each := range elements {
		r, err := l.body(e, each)
		if err != nil {
			return nil, false, err
		}
		fixed, open = fixed && r.condition.IsConstant(), open || r.condition != nil && !r.condition.Value.IsKnown()
		if r.skipped() {
			continue
		}
		if l.keyed {
			made = append(made, r.key)
		}
		made = append(made, r.value)
	}
	switch {
	case open:
		return Constant(cty.DynamicVal), fixed, nil
	case !l.keyed:
		return tuple(made), fixed, nil
	case l.groups:
		made = grouped(made)
	}
	t, err := objectOf(made)
	return t, fixed, err
}

func (r round) skipped() bool {
	if r.condition == nil {
		return false
	}
	v, err := convert.Convert(plain(r.condition.Value), cty.Bool)
	return err == nil && v.RawEquals(cty.False)
}

// grouped joins the values of equal keys.
func grouped(pairs []*Term) (joined []*Term) {
	var keys []*Term
	values := map[string][]*Term{}
	for pair := range slices.Chunk(pairs, 2) {
		key := plain(pair[0].Value).GoString()
		if values[key] = append(values[key], pair[1]); len(values[key]) == 1 {
			keys = append(keys, pair[0])
		}
	}
	for _, key := range keys {
		joined = append(joined, key, tuple(values[plain(key.Value).GoString()]))
	}
	return joined
}

// keep writes a loop as a for expression with the value v.
func (e *env) keep(l loop, v cty.Value) (*Term, error) {
	inner := *e
	inner.loops++
	key, value := "key", "item"
	if e.loops > 0 {
		key, value = fmt.Sprint(key, inner.loops), fmt.Sprint(value, inner.loops)
	}
	name := func(text string) *Term { return &Term{Value: cty.DynamicVal, pieces: []piece{{text: text}}} }
	r, err := l.body(&inner, element{name(key), name(value)})
	switch {
	case err != nil:
		return nil, err
	case r.value == nil:
		return Constant(v), nil
	}
	pattern, terms := "[for "+key+", "+value+" in %s : %s", []*Term{l.over, r.value}
	if l.keyed {
		pattern, terms = "{"+pattern[1:]+" => %s", []*Term{l.over, r.key, r.value}
	}
	if l.groups {
		pattern += "..."
	}
	if r.condition != nil {
		pattern, terms = pattern+" if %s", append(terms, r.condition)
	}
	return formula(v, pattern+map[bool]string{false: "]", true: "}"}[l.keyed], terms...), nil
}

func (e *env) forExpression(x *hclsyntax.ForExpr) (*Term, error) {
	over, err := e.trace(x.CollExpr)
	if err != nil {
		return nil, err
	}
	body := func(e *env, each element) (r round, err error) {
		if e = e.with(x.ValVar, each.value); x.KeyVar != "" {
			e = e.with(x.KeyVar, each.key)
		}
		if x.CondExpr != nil {
			if r.condition, err = e.trace(x.CondExpr); err != nil || r.skipped() {
				return r, err
			}
		}
		if x.KeyExpr != nil {
			if r.key, err = e.trace(x.KeyExpr); err != nil {
				return r, err
			}
		}
		r.value, err = e.trace(x.ValExpr)
		return r, err
	}
	return e.run(loop{over: over, body: body, keyed: x.KeyExpr != nil, groups: x.Group})
}

func (e *env) splat(x *hclsyntax.SplatExpr) (*Term, error) {
	over, err := e.trace(x.Source)
	switch {
	case err != nil:
		return nil, err
	case over.Value.IsNull():
		return tuple(nil), nil
	case over.Value.IsKnown() && !ctypath.IsSequenceType(over.Value.Type()):
		over = tuple([]*Term{over})
	}
	return e.run(loop{over: over, body: func(e *env, each element) (r round, err error) {
		inner := e.with("", each.value)
		inner.symbol = x.Item
		r.value, err = inner.trace(x.Each)
		return r, err
	}})
}
