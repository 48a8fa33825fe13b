package inputs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/api/managed"
)

// ConnectionData evaluates spec.connectionSecret.data for a state of the object's resource, whose secrets req.Screen
// knows. The values are strings, which are unknown where the state is. A key whose value is null is left out.
func (r *Resolver) ConnectionData(ctx context.Context, req Request, state cty.Value) (map[string]cty.Value, error) {
	in := r.newEvaluator(ctx, req.Object.Namespace, req.Track)
	data := in.connectionData(&req.Object.Spec, in.marked(state, req.Screen, objectUse{keys: []string{""}}))
	err := in.err(nil)
	if in.failure != nil {
		// A provider that fails to answer may still have quoted an argument.
		err = errors.New(in.secrets.Text(err.Error()))
	}
	return data, err
}

func (r *evaluator) connectionData(spec *managed.Spec, self cty.Value) map[string]cty.Value {
	if spec.ConnectionSecret == nil {
		return nil
	}
	at := location{namespace: spec.WriteConnectionSecretToRef.Namespace, self: self}
	data := map[string]cty.Value{}
	for _, key := range slices.Sorted(maps.Keys(spec.ConnectionSecret.Data)) {
		at.path = string(fieldtree.AppendKey([]byte("spec.connectionSecret.data"), key))
		if faults := validation.IsConfigMapKey(key); len(faults) > 0 {
			r.fault(at.path, errors.New(strings.Join(faults, "; ")))
			continue
		}
		source := spec.ConnectionSecret.Data[key]
		value := r.unmark(r.evaluate(at, source), source)
		text, err := convert.Convert(value, cty.String)
		if err != nil {
			r.fault(at.path, fmt.Errorf("the value is of type %s, and a Secret holds text; use jsonencode", value.Type().FriendlyName()))
		} else if !text.IsNull() {
			data[key] = text
		}
	}
	return data
}
