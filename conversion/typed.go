package conversion

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
)

// TypedFunc converts a value of one Go type into out, which starts as the zero value. It may be called more than once
// for one conversion, as it is also run to learn what a round trip would lose. An error fails the conversion.
type TypedFunc[In, Out any] = func(ctx context.Context, in *In, out *Out) error

// Funcs converts with two functions of the author's. Within Together, one of them may be nil.
func Funcs[Old, New any](up TypedFunc[Old, New], down TypedFunc[New, Old]) *Rule {
	return &Rule{up: typedRule(up), down: typedRule(down), typed: true}
}

// WithoutScope adapts a function in conversion-gen's form. It gets a nil scope.
func WithoutScope[In, Out, Scope any](f func(*In, *Out, Scope) error) TypedFunc[In, Out] {
	return func(_ context.Context, in *In, out *Out) error {
		var none Scope
		return f(in, out, none)
	}
}

func typedRule[In, Out any](f TypedFunc[In, Out]) rule {
	if f == nil {
		return nil
	}
	return func(v *Value, r *run) (result *Value) {
		r.inexact = true
		err := guarded(func() (err error) {
			if r.funcContext == nil {
				r.funcContext = context.WithValue(r.ctx, metadataKey{}, r.metadata)
			}
			in, out := new(In), new(Out)
			r.scratch = v.AppendJSON(r.scratch[:0])
			if err = json.Unmarshal(r.scratch, in); err == nil {
				err = f(r.funcContext, in, out)
			}
			var written []byte
			if err == nil {
				written, err = json.Marshal(out)
			}
			if err == nil {
				result, err = r.parseMore(written)
			}
			return err
		})
		if err != nil && r.err == nil {
			r.err = fmt.Errorf("%s to %s: %w", reflect.TypeFor[In](), reflect.TypeFor[Out](), err)
		}
		return result
	}
}

type metadataKey struct{}

// ObjectName returns the namespace and name of the object that a TypedFunc with this context is converting a part of.
func ObjectName(ctx context.Context) (namespace, name string) {
	metadata, _ := ctx.Value(metadataKey{}).(*Value)
	return metadata.Get("namespace").Text(), metadata.Get("name").Text()
}
