package record

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/mirror"
)

const (
	// SecretType is the type of every record's Secret.
	SecretType corev1.SecretType = "graft.dev/record"
	// LabelProvider holds the provider's name on each of its records.
	LabelProvider = "graft.dev/record"

	// Finalizer keeps a record that holds anything from being deleted along with its namespace.
	Finalizer = "graft.dev/record"

	labelClaim       = "graft.dev/claim"
	labelAddress     = "graft.dev/address"
	annotationObject = "graft.dev/object"
	dataKey          = "record.json.gz"
)

// Entry is one stored version of a record. It is immutable.
type Entry struct {
	mirror.Stub
	// Provider is the provider's name in API groups.
	Provider string
	// Deleted is set where the Secret is only kept by a finalizer.
	Deleted bool
	Record  Record
	// Err says why the Secret could not be read as a record; Record is then empty.
	Err error

	packed *packed
}

// Version returns the Secret's resource version, or "" for nil.
func (e *Entry) Version() string {
	if e == nil {
		return ""
	}
	return e.ResourceVersion
}

// Unprotected says whether the record lacks a finalizer that it should and can have.
func (e *Entry) Unprotected() bool {
	return e.Record.Holds() && !e.Deleted && !slices.Contains(e.Finalizers, Finalizer)
}

// secretOf returns the Secret that takes the place of prior, which may be nil.
func secretOf(name, provider string, prior *Entry, r *Record) (*corev1.Secret, error) {
	packed, err := encode(r)
	if err != nil {
		return nil, err
	}
	labels := map[string]string{LabelProvider: provider}
	if claim := r.knownClaim(); claim != "" {
		labels[labelClaim] = claim
	}
	if len(r.Echoes) > 0 {
		labels[labelEchoes] = ""
	}
	if r.Standing == Live {
		labels[labelAddress] = r.Address().label()
	}
	annotations := map[string]string{annotationObject: r.Object.String()}
	if others := otherNamespaces(r); others != "" {
		annotations[annotationReads] = others
	}
	if prior != nil {
		annotations[annotationSecretUID] = string(prior.packed.uid)
	}
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, ResourceVersion: prior.Version(), Labels: labels, Finalizers: finalizersAfter(prior, r),
			Annotations: annotations,
		},
		Type: SecretType,
		Data: map[string][]byte{dataKey: packed},
	}, nil
}

func finalizersAfter(prior *Entry, r *Record) []string {
	var finalizers []string
	wanted := r.Holds()
	if prior != nil {
		finalizers = withoutFinalizer(prior.Finalizers)
	}
	if prior != nil && prior.Deleted {
		// It would vanish in the middle of a replacement, and could not be made again in a namespace that is being deleted.
		// Once it is finished, it has to outlast its object's finalizer, or the object would take it to be lost.
		wanted = !r.MovedAway() && len(finalizers) < len(prior.Finalizers)
	}
	if wanted {
		return append(finalizers, Finalizer)
	}
	return finalizers
}

func withoutFinalizer(finalizers []string) []string {
	return slices.DeleteFunc(append([]string{}, finalizers...), func(f string) bool { return f == Finalizer })
}

// OwnedClaim returns the claim if the record keeps other objects from it, and else "".
func (r *Record) OwnedClaim() string {
	if r.Standing == Live {
		return r.knownClaim()
	}
	return ""
}

// knownClaim is also that of a released record, which still knows what of its resource is secret.
func (r *Record) knownClaim() string {
	if r.Owner && r.Holds() && r.Standing != SetAside {
		return r.Claim
	}
	return ""
}
