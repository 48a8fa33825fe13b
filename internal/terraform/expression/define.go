package expression

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// implementation gets arguments of the parameters' types, of which none is null or marked.
type implementation func(args []cty.Value) (cty.Value, error)

// define makes a function whose result is unknown while any part of an argument is.
func define(impl implementation, returns cty.Type, params ...cty.Type) function.Function {
	return definePartial(func(args []cty.Value) (cty.Value, error) {
		if slices.ContainsFunc(args, func(v cty.Value) bool { return !v.IsWhollyKnown() }) {
			return cty.UnknownVal(returns), nil
		}
		return impl(args)
	}, returns, params...)
}

// definePartial makes a function that takes collections with unknown items.
func definePartial(impl implementation, returns cty.Type, params ...cty.Type) function.Function {
	return function.New(specOf(impl, returns, params...))
}

func specOf(impl implementation, returns cty.Type, params ...cty.Type) *function.Spec {
	spec := &function.Spec{
		Type: function.StaticReturnType(returns),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return impl(args) },
	}
	for _, t := range params {
		spec.Params = append(spec.Params, function.Parameter{Type: t})
	}
	return spec
}

// variadic makes a function that takes any number of further arguments.
func variadic(spec *function.Spec, rest function.Parameter) function.Function {
	spec.VarParam = &rest
	return function.New(spec)
}

func ofText(f func(string) (string, error)) function.Function {
	return define(func(args []cty.Value) (cty.Value, error) {
		text, err := f(args[0].AsString())
		return cty.StringVal(text), err
	}, cty.String, cty.String)
}

func ofTwoTexts(f func(a, b string) (string, error)) function.Function {
	return define(func(args []cty.Value) (cty.Value, error) {
		text, err := f(args[0].AsString(), args[1].AsString())
		return cty.StringVal(text), err
	}, cty.String, cty.String, cty.String)
}

func textTest(f func(a, b string) bool) function.Function {
	return define(func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(f(args[0].AsString(), args[1].AsString())), nil
	}, cty.Bool, cty.String, cty.String)
}

func infallible(f func(string) string) func(string) (string, error) {
	return func(text string) (string, error) { return f(text), nil }
}
