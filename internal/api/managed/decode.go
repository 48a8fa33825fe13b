package managed

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// plain is Of without its own decoding.
type plain[S any] Of[S]

// UnmarshalJSON takes any object that the API server can hold, so that one which was stored under another schema
// stops neither a listing nor a watch. A status that does not fit is left out; for such a spec, see SpecErr.
func (o *Of[S]) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*plain[S])(o)) == nil {
		return nil
	}
	var parts struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Spec            json.RawMessage   `json:"spec"`
		Status          json.RawMessage   `json:"status"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	*o = Of[S]{TypeMeta: parts.TypeMeta, ObjectMeta: parts.Metadata}
	o.Status, _ = decodePart[Status]("status", parts.Status) // the next reconcile writes it anew
	o.Spec, o.SpecErr = decodePart[S]("spec", parts.Spec)
	if spec, ok := any(&o.Spec).(*Spec); ok && o.SpecErr != nil {
		// The zero policies would allow everything.
		spec.ManagementPolicies = xpv2.ManagementPolicies{}
	}
	return nil
}

// decodePart returns the zero value with an error. That names the field and not its value, which may be a secret.
func decodePart[T any](name string, data json.RawMessage) (T, error) {
	var part, zero T
	if len(data) == 0 {
		return zero, nil
	}
	err := json.Unmarshal(data, &part)
	if err == nil {
		return part, nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		// The JSON package also names the structs that Spec embeds.
		name += "." + strings.TrimPrefix(strings.TrimPrefix(mismatch.Field, "Policies."), "ModuleSpec.")
	}
	return zero, fmt.Errorf("%s does not have the type that the CRD gives it; "+
		"apply the object again with a valid value", name)
}
