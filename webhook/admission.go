package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Request is an admission request whose objects are decoded as T, which needs no scheme.
type Request[T any] struct {
	admission.Request
	// New is nil for a deletion, and Old for a creation.
	New, Old *T
}

// Validator decides on a request. An error refuses it, with the error's own status if it has one.
// Warnings reach the user either way.
type Validator[T any] interface {
	Validate(context.Context, Request[T]) (admission.Warnings, error)
}

// Mutator edits a request's New object. It is not called for a deletion. An error refuses the request.
type Mutator[T any] interface {
	Mutate(context.Context, Request[T]) (admission.Warnings, error)
}

// Admission serves a raw handler, which decodes the objects and writes any JSON patch itself.
func Admission(handler admission.Handler) http.Handler { return &admission.Webhook{Handler: handler} }

// Validating serves a Validator.
func Validating[T any](v Validator[T]) http.Handler { return Admission(validating[T]{v}) }

// Mutating serves a Mutator. The patch holds its edits only: fields that T does not know stay as they are.
// In a list they stay with their item, which conversion.MatchItems finds. If it cannot, they go, with a warning.
func Mutating[T any](m Mutator[T]) http.Handler { return Admission(mutating[T]{m}) }

type validating[T any] struct{ validator Validator[T] }

func (h validating[T]) Wrapped() []any { return []any{h.validator} }

func (h validating[T]) Handle(ctx context.Context, raw admission.Request) admission.Response {
	request, err := decode[T](raw)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	return respond(h.validator.Validate(ctx, request))
}

type mutating[T any] struct{ mutator Mutator[T] }

func (h mutating[T]) Wrapped() []any { return []any{h.mutator} }

func (h mutating[T]) Handle(ctx context.Context, raw admission.Request) admission.Response {
	request, err := decode[T](raw)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if request.New == nil {
		return admission.Allowed("")
	}
	before, beforeErr := json.Marshal(request.New)
	warnings, err := h.mutator.Mutate(ctx, request)
	if err != nil {
		return respond(warnings, err)
	}
	after, afterErr := json.Marshal(request.New)
	edited, dropped, err := replay(raw.Object.Raw, before, after)
	if err := errors.Join(beforeErr, afterErr, err); err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	for _, path := range dropped {
		warnings = append(warnings, path+" was replaced by a webhook that does not know all of its fields")
	}
	return admission.PatchResponseFromRaw(raw.Object.Raw, edited).WithWarnings(warnings...)
}

func decode[T any](raw admission.Request) (Request[T], error) {
	object, newErr := decodeObject[T](raw.Object)
	old, oldErr := decodeObject[T](raw.OldObject)
	return Request[T]{raw, object, old}, errors.Join(newErr, oldErr)
}

func decodeObject[T any](raw runtime.RawExtension) (object *T, err error) {
	if len(raw.Raw) > 0 {
		err = kjson.Unmarshal(raw.Raw, &object)
	}
	return object, err
}

func respond(warnings admission.Warnings, err error) admission.Response {
	if err == nil {
		return admission.Allowed("").WithWarnings(warnings...)
	}
	if withStatus, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: new(withStatus.Status()), Warnings: warnings}}
	}
	return admission.Denied(err.Error()).WithWarnings(warnings...)
}
