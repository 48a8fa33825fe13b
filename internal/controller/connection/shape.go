package connection

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// annotationShape holds a written, so that what the spec no longer asks for can be told from what others have added.
const annotationShape = "graft.dev/shape"

// written is what spec.connectionSecret has put on a Secret.
type written struct {
	Format      int      `json:"format"`
	Keys        []string `json:"keys,omitempty"`
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
}

// fill returns the Secret as it is to be. Unless the data is exact, keys that graft did not write are kept:
// after a takeover they may hold the only copy of a value.
func (r Request) fill(old *corev1.Secret, data Data) *corev1.Secret {
	secret := old.DeepCopy()
	var before written
	shaped := json.Unmarshal([]byte(old.Annotations[annotationShape]), &before) == nil
	if data.Exact || secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	remove(secret.Data, slices.Concat(before.Keys, data.withheld))
	remove(secret.Labels, before.Labels)
	remove(secret.Annotations, append(before.Annotations, annotationShape, annotationOwnerless))
	for key, value := range data.Values {
		secret.Data[key] = []byte(value.AsString())
	}
	if shaped || secret.Type == "" {
		secret.Type = defaultType
	}
	if shape := r.Object.Spec.ConnectionSecret; shape != nil {
		applyShape(secret, shape, data)
	}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, managed.AnnotationWrittenFor, r.RecordName)
	if !metav1.IsControlledBy(secret, r.Object) {
		secret.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: r.Kind.Group + "/" + r.Kind.Reconcile.Name, Kind: r.Kind.Kind,
			Name: r.Object.Name, UID: r.Object.UID, Controller: new(true),
		}}
	}
	return secret
}

func applyShape(secret *corev1.Secret, shape *managed.ConnectionSecret, data Data) {
	secret.Type = cmp.Or(shape.Type, secret.Type)
	for key, value := range shape.Labels {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, key, value)
	}
	for key, value := range shape.Annotations {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, key, value)
	}
	now := written{Format: 1, Labels: sortedKeys(shape.Labels), Annotations: sortedKeys(shape.Annotations)}
	if data.Exact {
		now.Keys = sortedKeys(data.Values)
	}
	text, _ := json.Marshal(now) // strings always encode
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationShape, string(text))
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func remove[V any](m map[string]V, keys []string) {
	for _, key := range keys {
		delete(m, key)
	}
}
