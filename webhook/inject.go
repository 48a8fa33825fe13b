package webhook

import (
	"fmt"
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Injector gives a handler its dependencies before it serves. It is called with every handler, and with
// everything that a handler wraps, and picks those that it knows by type assertion. A pointer that is
// registered twice is injected once. It must not call the Server.
type Injector func(handler any) error

// Wrapper is a handler that passes requests on, such as middleware. The server injects what it wraps.
type Wrapper interface {
	Wrapped() []any
}

type injector struct {
	inject Injector
	done   map[any]bool
}

func (in *injector) apply(r registration) error {
	if in.inject == nil {
		return nil
	}
	if err := in.visit(r.handler); err != nil {
		return fmt.Errorf("injecting the webhook at %s: %w", r.path, err)
	}
	return nil
}

func (in *injector) visit(handler any) error {
	shared := reflect.ValueOf(handler).Kind() == reflect.Pointer
	if handler == nil || shared && in.done[handler] {
		return nil
	}
	if err := in.inject(handler); err != nil {
		return fmt.Errorf("%T: %w", handler, err)
	}
	for _, inner := range wrapped(handler) {
		if err := in.visit(inner); err != nil {
			return err
		}
	}
	if shared {
		if in.done == nil {
			in.done = map[any]bool{}
		}
		in.done[handler] = true
	}
	return nil
}

func wrapped(handler any) []any {
	switch h := handler.(type) {
	case Wrapper:
		return h.Wrapped()
	case *admission.Webhook:
		return []any{h.Handler}
	}
	// controller-runtime's MultiValidatingHandler and MultiMutatingHandler are slices of handlers.
	var inner []any
	if v, handlers := reflect.ValueOf(handler), reflect.TypeFor[[]admission.Handler](); v.CanConvert(handlers) {
		for _, h := range v.Convert(handlers).Interface().([]admission.Handler) {
			inner = append(inner, h)
		}
	}
	return inner
}
