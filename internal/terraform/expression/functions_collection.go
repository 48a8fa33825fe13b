package expression

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

var (
	listsByName = cty.Map(cty.List(cty.String))
	anyArgument = function.Parameter{Type: anyType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true}

	coalesceFunc = variadic(specOf(coalesce, anyType), anyArgument)
	lookupFunc   = variadic(specOf(lookup, anyType, anyType, cty.String), anyArgument)

	errSequence = function.NewArgErrorf(0, "a list, a set or a tuple is required")
)

func isSequence(t cty.Type) bool { return t.IsListType() || t.IsSetType() || t.IsTupleType() }

func listOf(t cty.Type, items []cty.Value) cty.Value {
	if len(items) == 0 {
		return cty.ListValEmpty(t)
	}
	return cty.ListVal(items)
}

func isTrue(v cty.Value) bool { return !v.IsNull() && v.True() }

func allTrue(args []cty.Value) (cty.Value, error) {
	return cty.BoolVal(!slices.ContainsFunc(args[0].AsValueSlice(), func(v cty.Value) bool { return !isTrue(v) })), nil
}

func anyTrue(args []cty.Value) (cty.Value, error) {
	return cty.BoolVal(slices.ContainsFunc(args[0].AsValueSlice(), isTrue)), nil
}

// coalesce returns the first argument that is neither null nor "", in a type that fits them all.
func coalesce(args []cty.Value) (cty.Value, error) {
	var types []cty.Type
	for _, arg := range args {
		types = append(types, arg.Type())
	}
	common, _ := convert.UnifyUnsafe(types)
	if common == cty.NilType {
		return cty.NilVal, errors.New("the arguments have no type in common")
	}
	for _, arg := range args {
		v, err := convert.Convert(arg, common)
		switch {
		case err != nil:
			return cty.NilVal, err
		case !v.IsKnown():
			return cty.UnknownVal(common), nil
		case !v.IsNull() && (common != cty.String || v.AsString() != ""):
			return v, nil
		}
	}
	return cty.NilVal, errors.New("every argument is null or empty")
}

// distinct keeps the first of equal items. cty's own compares every pair.
func distinct(args []cty.Value) (cty.Value, error) {
	t := args[0].Type().ElementType()
	seen := cty.NewValueSet(t)
	var kept []cty.Value
	for _, item := range args[0].Elements() {
		if !seen.Has(item) {
			seen.Add(item)
			kept = append(kept, item)
		}
	}
	return listOf(t, kept), nil
}

func indexOf(args []cty.Value) (cty.Value, error) {
	if t := args[0].Type(); !t.IsListType() && !t.IsTupleType() {
		return cty.NilVal, function.NewArgErrorf(0, "a list or a tuple is required")
	}
	for i, item := range args[0].Elements() {
		if item.Equals(args[1]).True() {
			return i, nil
		}
	}
	return cty.NilVal, errors.New("the list has no such item")
}

func length(args []cty.Value) (cty.Value, error) {
	switch v := args[0]; {
	case v.Type() == cty.String:
		return stdlib.Strlen(v)
	case v.Type().IsObjectType():
		return cty.NumberIntVal(int64(v.LengthInt())), nil
	case v.CanIterateElements():
		return v.Length(), nil
	}
	return cty.NilVal, function.NewArgErrorf(0, "a string or a collection is required")
}

func lookup(args []cty.Value) (cty.Value, error) {
	from, key, fallback := args[0], args[1], args[2:]
	t := from.Type()
	switch {
	case len(fallback) > 1:
		return cty.NilVal, errors.New("it takes at most three arguments")
	case !t.IsMapType() && !t.IsObjectType():
		return cty.NilVal, function.NewArgErrorf(0, "a map is required")
	case t.IsObjectType() && t.HasAttribute(key.AsString()):
		return from.GetAttr(key.AsString()), nil
	}
	if t.IsMapType() {
		if len(fallback) > 0 {
			fitted, err := convert.Convert(fallback[0], t.ElementType())
			if err != nil {
				return cty.NilVal, function.NewArgErrorf(2, "the default must be of the same type as the map's values")
			}
			fallback = []cty.Value{fitted}
		}
		if from.HasIndex(key).True() {
			return from.Index(key), nil
		}
	}
	if len(fallback) == 0 {
		return cty.NilVal, function.NewArgErrorf(1, "the map has no key %q", key.AsString())
	}
	return fallback[0], nil
}

// matchKeys returns the values whose keys, at the same index, are among those sought.
func matchKeys(args []cty.Value) (cty.Value, error) {
	values := args[0].AsValueSlice()
	common, _ := convert.UnifyUnsafe([]cty.Type{args[1].Type(), args[2].Type()})
	if common == cty.NilType {
		return cty.NilVal, errors.New("the keys and those sought have no type in common")
	}
	keys, keysErr := convert.Convert(args[1], common)
	sought, soughtErr := convert.Convert(args[2], common)
	if err := errors.Join(keysErr, soughtErr); err != nil {
		return cty.NilVal, err
	}
	if keys.LengthInt() != len(values) {
		return cty.NilVal, errors.New("there must be as many keys as values")
	}
	wanted := cty.NewValueSet(sought.Type().ElementType())
	for _, key := range sought.Elements() {
		wanted.Add(key)
	}
	var matched []cty.Value
	for i, key := range keys.AsValueSlice() {
		if wanted.Length() > 0 && wanted.Has(key) {
			matched = append(matched, values[i])
		}
	}
	return listOf(args[0].Type().ElementType(), matched), nil
}

func one(args []cty.Value) (cty.Value, error) {
	switch v := args[0]; {
	case !isSequence(v.Type()):
		return cty.NilVal, errSequence
	case !v.Length().IsKnown():
		return cty.DynamicVal, nil
	case v.LengthInt() > 1:
		return cty.NilVal, function.NewArgErrorf(0, "it has more than one item")
	case v.LengthInt() == 1:
		return v.AsValueSlice()[0], nil
	case v.Type().IsTupleType():
		return cty.NullVal(anyType), nil
	default:
		return cty.NullVal(v.Type().ElementType()), nil
	}
}

func sum(args []cty.Value) (cty.Value, error) {
	if !isSequence(args[0].Type()) {
		return cty.NilVal, errSequence
	}
	if args[0].LengthInt() == 0 {
		return cty.NilVal, function.NewArgErrorf(0, "it is empty")
	}
	var total cty.Value
	for i, item := range args[0].AsValueSlice() {
		n, err := convert.Convert(item, cty.Number)
		switch {
		case err != nil || n.IsNull():
			return cty.NilVal, function.NewArgErrorf(0, "every item must be a number")
		case i == 0:
			total = n
		default:
			total = total.Add(n)
		}
	}
	return total, nil
}

func transpose(args []cty.Value) (cty.Value, error) {
	keysByItem := map[string][]cty.Value{}
	for key, list := range args[0].Elements() {
		if list.IsNull() || slices.ContainsFunc(list.AsValueSlice(), cty.Value.IsNull) {
			return cty.NilVal, function.NewArgErrorf(0, "no list or item may be null")
		}
		for _, item := range list.Elements() {
			keysByItem[item.AsString()] = append(keysByItem[item.AsString()], key)
		}
	}
	if len(keysByItem) == 0 {
		return cty.MapValEmpty(listsByName.ElementType()), nil
	}
	lists := make(map[string]cty.Value, len(keysByItem))
	for item, keys := range keysByItem {
		lists[item] = cty.ListVal(keys)
	}
	return cty.MapVal(lists), nil
}
