package inputs

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// reader reads the inputs of one object or configuration. What is missing is noted and comes back unknown,
// so that one pass finds it all.
type reader struct {
	ctx      context.Context
	resolver *Resolver
	track    Track
	// namespace confines the reader; it is empty for a cluster-scoped object.
	namespace string
	// forConfig is set for a provider configuration, whose author names the namespaces to read.
	forConfig bool
	config    record.Ref
	// self is the object whose spec is read, if any.
	self record.Ref
	// inUse is set if a resource may rely on the values, so an optional one stays while its referent is replaced.
	inUse bool
	// isNew is the Request's New.
	isNew bool
	// unstored is set if none of the values is ever stored, so any of them may be ephemeral.
	unstored bool
	planned  Planned

	missing Unavailable
	// faults are what is wrong with the spec, whatever the cluster holds.
	faults diag.List
	// failure is the first read that got no answer.
	failure error
	// pending is set once it has read the result of a planned change.
	pending bool

	secrets redact.Set
	// secretValues are the secret values that were taken from other objects, or made from secrets.
	secretValues []cty.Value
	// fromConnection are the values that were read from other objects' connection Secrets.
	fromConnection []cty.Value
	read           map[types.NamespacedName]*corev1.Secret
	configMaps     []*corev1.ConfigMap
	dependsOn      []record.Ref
	seen           []record.Seen
	fieldReferents record.FieldReferents
	ephemerals     ephemerals
}

// fail notes a read that got no answer.
func (r *reader) fail(err error) cty.Value {
	r.failure = cmp.Or(r.failure, err)
	return cty.DynamicVal
}

func (r *reader) fault(path string, err error) cty.Value {
	r.faults.Add(diag.Diagnostic{Path: path, Message: err.Error()})
	return cty.DynamicVal
}

// dependencies returns the objects that were read, in a stable order and without self.
func (r *reader) dependencies(self record.Ref) []record.Ref {
	return record.SortRefs(slices.DeleteFunc(slices.Clone(r.dependsOn), func(ref record.Ref) bool { return ref == self }))
}

// IsFault says whether an error is about the spec itself, and so lasts until that or an input changes.
func IsFault(err error) bool {
	_, ok := errors.AsType[diag.List](err)
	return ok
}

// err returns a failed read, the faults of the spec, what was missing, or else the error of decoding.
func (r *reader) err(decoding error) error {
	switch {
	case r.failure != nil:
		return r.failure
	case len(r.faults) > 0:
		return r.faults
	case len(r.missing.Problems) > 0:
		r.missing.Problems = slices.Compact(slices.Sorted(slices.Values(r.missing.Problems)))
		return &r.missing
	}
	return decoding
}
