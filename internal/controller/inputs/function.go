package inputs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/msgpack"
	"k8s.io/utils/lru"

	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

const (
	// functionTimeout bounds one call, with the start of a process for it.
	functionTimeout = time.Minute
	// keptResults and maxKeptCall bound the results that are remembered, so that a poll needs no process.
	keptResults = 4096
	maxKeptCall = 4 << 10
)

// signature finds the provider of a function among the peers.
func (r *Resolver) signature(call expression.ProviderCall) (*Resolver, *tfschema.Function, error) {
	providers := r.providers()
	i := slices.IndexFunc(providers, func(p *Resolver) bool { return p.API.Name == call.Provider && p.Pool != nil })
	if i < 0 {
		return nil, nil, fmt.Errorf("provider %s does not run in this process, and functions work only within one; "+
			"give graft both providers", call.Provider)
	}
	f, err := providers[i].Pool.Schema().Function(call.Function)
	return providers[i], f, err
}

// function serves expression.Scope.Function.
func (r *evaluator) function(call expression.ProviderCall) (function.Function, error) {
	provider, f, err := r.resolver.signature(call)
	if err != nil {
		return function.Function{}, err
	}
	return define(f, func(args []cty.Value) (cty.Value, error) {
		if r.static || r.failure != nil {
			return cty.UnknownVal(f.Returns), nil
		}
		return provider.answer(r.ctx, r.namespace, call, f, args, func(err error) { r.failure = err })
	}), nil
}

// Function returns one of the provider's functions, for a module's object in a namespace. A call that gets no answer has
// an unknown result, and its error goes to failed.
func (r *Resolver) Function(ctx context.Context, namespace, name string, failed func(error)) (function.Function, error) {
	f, err := r.Pool.Schema().Function(name)
	if err != nil {
		return function.Function{}, err
	}
	call := expression.ProviderCall{Provider: r.API.Name, Function: name}
	return define(f, func(args []cty.Value) (cty.Value, error) { return r.answer(ctx, namespace, call, f, args, failed) }), nil
}

// define gives impl only arguments that are known.
func define(f *tfschema.Function, impl func([]cty.Value) (cty.Value, error)) function.Function {
	spec := &function.Spec{Type: function.StaticReturnType(f.Returns)}
	for _, p := range f.Parameters {
		spec.Params = append(spec.Params, parameter(p))
	}
	if f.Variadic != nil {
		spec.VarParam = new(parameter(*f.Variadic))
	}
	spec.Impl = func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		if !cty.TupleVal(args).IsWhollyKnown() {
			return cty.UnknownVal(f.Returns), nil
		}
		return impl(args)
	}
	return function.New(spec)
}

func (r *Resolver) answer(
	ctx context.Context, namespace string, call expression.ProviderCall, f *tfschema.Function, args []cty.Value,
	failed func(error),
) (cty.Value, error) {
	result, err := r.call(ctx, namespace, call.Function, f, args)
	if _, refused := errors.AsType[plugin.Diagnostics](err); err != nil && !refused {
		// This is no answer, so try() must not take it for one.
		failed(fmt.Errorf("calling provider::%s::%s: %w", call.Provider, call.Function, err))
		return cty.UnknownVal(f.Returns), nil
	}
	return result, err
}

func parameter(p tfschema.Parameter) function.Parameter {
	return function.Parameter{Name: p.Name, Type: p.Type, AllowNull: p.AllowNull, AllowDynamicType: true}
}

// call has the resolver's provider compute one of its functions, which the protocol demands to be pure.
func (r *Resolver) call(ctx context.Context, namespace, name string, f *tfschema.Function, args []cty.Value) (cty.Value, error) {
	encoded, err := msgpack.Marshal(cty.TupleVal(args), cty.DynamicPseudoType)
	if err != nil {
		return cty.NilVal, err
	}
	r.makeResults.Do(func() { r.results = lru.New(keptResults) })
	key := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", namespace, name, encoded))
	if result, ok := r.results.Get(key); ok {
		return result.(cty.Value), nil
	}
	ctx, cancel := context.WithTimeout(ctx, functionTimeout)
	defer cancel()
	lease, err := r.Pool.AcquireToValidate(ctx, "", plugin.User{Namespace: namespace})
	if err != nil {
		// What a provider says as it fails to start is not the function's answer.
		return cty.NilVal, errors.New("starting the provider: " + err.Error())
	}
	defer lease.Release()
	result, err := lease.Provider.Call(ctx, name, f, args)
	if err == nil && len(encoded) <= maxKeptCall {
		r.results.Add(key, result)
	}
	return result, err
}
