package evaluate

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// expansion holds the instances of a resource or a call in one module instance.
type expansion struct {
	module.Repetition
	in      *moduleInstance
	repeats []repeat
	// One of these has an item for each of repeats.
	modules   []*moduleInstance
	instances []*Instance
}

// repeat is what count or for_each gives one instance.
type repeat struct {
	key module.Key
	// name is count or each, or empty.
	name  string
	value cty.Value
}

func (r repeat) bind(f *expression.Frame) *expression.Frame {
	if r.name == "" {
		return f
	}
	return f.With(r.name, r.value)
}

// combine returns the block's value from those of its instances.
func (x *expansion) combine(values []cty.Value) cty.Value {
	switch {
	case x.Count != nil:
		return cty.TupleVal(values)
	case x.ForEach != nil:
		byKey := make(map[string]cty.Value, len(values))
		for i, r := range x.repeats {
			byKey[r.value.GetAttr("key").AsString()] = values[i]
		}
		return cty.ObjectVal(byKey)
	case len(values) == 0:
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return values[0]
}

var errUnknown = errors.New("the instances are not known yet")

// instanceLimit is the most instances, and the error for more.
type instanceLimit int

func (l instanceLimit) Error() string {
	return fmt.Sprintf("the module has more than the limit of %d instances", int(l))
}

func (e *evaluation) limit() instanceLimit { return instanceLimit(MaxInstances * max(e.Scale, 1)) }

// expand works out a block's instances, and adds them to a count. It returns nil if they are not known.
func (e *evaluation) expand(n *node, in *moduleInstance, count *int) *expansion {
	x, at := &expansion{Repetition: n.Repetition(), in: in}, in.address.Child(n.Name, "")
	pos, err := n.Pos, errUnknown
	if !e.exceeded {
		x.repeats, err = []repeat{{}}, nil
	}
	for by, repeatsOf := range map[*module.Expression]func(cty.Value) ([]repeat, error){
		x.Count: e.limit().counted, x.ForEach: e.limit().keyed, x.Enabled: enabled,
	} {
		if by == nil || err != nil {
			continue
		}
		var v cty.Value
		if v, err = e.frame(in, n.Name, by).Evaluate(by.Compiled); err == nil {
			x.repeats, err = repeatsOf(v)
		}
		pos = by.Pos
	}
	if *count += len(x.repeats); err == nil && *count > int(e.limit()) {
		err = e.limit()
	}
	if err == nil {
		in.expansions[n.Name] = x
		return x
	}
	e.result.Deferred = append(e.result.Deferred, at)
	if e.Applying {
		n.failed.add(in)
	}
	if n.changes = true; !errors.Is(err, errUnknown) {
		e.fail(n, at, pos, err)
	}
	return nil
}

// scalar checks the value of count or enabled.
func scalar(argument string, v cty.Value, t cty.Type) (cty.Value, error) {
	v, marks := v.Unmark()
	_, ephemeral := marks[expression.Ephemeral]
	converted, err := convert.Convert(v, t)
	switch {
	case ephemeral:
		return v, fmt.Errorf("%s cannot be made from an ephemeral value", argument)
	case err != nil || v.IsNull():
		return v, fmt.Errorf("%s must be a %s, and not null", argument, t.FriendlyName())
	case !v.IsKnown():
		return v, errUnknown
	}
	return converted, nil
}

func enabled(v cty.Value) ([]repeat, error) {
	if v, err := scalar("enabled", v, cty.Bool); err != nil || v.False() {
		return nil, err
	}
	return []repeat{{}}, nil
}

func (l instanceLimit) counted(v cty.Value) ([]repeat, error) {
	v, err := scalar("count", v, cty.Number)
	if err != nil {
		return nil, err
	}
	count, accuracy := v.AsBigFloat().Int64()
	switch {
	case count > int64(l):
		return nil, l
	case count < 0 || accuracy != big.Exact:
		return nil, errors.New("count must be a whole number, and not below zero")
	}
	repeats := make([]repeat, count)
	for i := range repeats {
		index := cty.ObjectVal(map[string]cty.Value{"index": cty.NumberIntVal(int64(i))})
		repeats[i] = repeat{module.IndexKey(i), "count", index}
	}
	return repeats, nil
}

func (l instanceLimit) keyed(marked cty.Value) (repeats []repeat, _ error) {
	v, marks := marked.Unmark()
	switch t := v.Type(); {
	case marked.HasMark(expression.Sensitive), marked.HasMark(expression.Ephemeral):
		return nil, errors.New("for_each cannot be sensitive or ephemeral, as its keys are shown in addresses")
	case v.IsNull():
		return nil, errors.New("for_each cannot be null")
	case !t.IsMapType() && !t.IsObjectType() && !t.IsSetType() && t != cty.DynamicPseudoType:
		return nil, fmt.Errorf("for_each must be a map or a set of strings, and this is a %s", t.FriendlyName())
	case !v.IsKnown() || t.IsSetType() && !v.IsWhollyKnown():
		return nil, errUnknown
	case v.LengthInt() > int(l):
		return nil, l
	}
	for key, item := range v.Elements() {
		if key.Type() != cty.String || key.IsNull() {
			return nil, errors.New("a set in for_each can hold only strings, and no null")
		}
		each := cty.ObjectVal(map[string]cty.Value{"key": key, "value": item.WithMarks(marks)})
		repeats = append(repeats, repeat{module.StringKey(key.AsString()), "each", each})
	}
	return repeats, nil
}

func (e *evaluation) call(n *node, in *moduleInstance) {
	x := e.expand(n, in, &e.calls)
	if x == nil {
		return
	}
	scope := n.Scope.Children[n.Call.Name]
	for _, r := range x.repeats {
		child := newModuleInstance(scope, in.address.Child(n.Name, r.key))
		child.parent, child.repeat = in, r
		x.modules, e.result.Calls = append(x.modules, child), append(e.result.Calls, child.address)
	}
	e.modules[scope] = append(e.modules[scope], x.modules...)
}
