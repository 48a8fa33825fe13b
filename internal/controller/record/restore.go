package record

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// annotationSecretUID holds the UID that the Secret had when graft last updated it. A restore keeps the annotation,
// and gives the Secret another UID.
const annotationSecretUID = "graft.dev/secret-uid"

// origin says how a record's Secret came to be.
type origin uint8

const (
	// unknownOrigin is that of a Secret that graft has only created, or that an earlier release has written.
	unknownOrigin origin = iota
	writtenHere
	restored
)

func originOf(secret *corev1.Secret) origin {
	switch secret.Annotations[annotationSecretUID] {
	case "":
		return unknownOrigin
	case string(secret.UID):
		return writtenHere
	}
	return restored
}

// Restored says whether the record has come from a backup, and has not been saved since.
func (e *Entry) Restored() bool { return e.packed.origin == restored }

// Restorable says whether a backup of the record would be known as one. Saving it again makes it so.
func (e *Entry) Restorable() bool { return e.packed.origin != unknownOrigin }

// CopyOf returns a new Secret with the content of one of graft's. Copying a record does not count as restoring it.
func CopyOf(secret *corev1.Secret, namespace, name string) *corev1.Secret {
	copied := &corev1.Secret{Type: secret.Type, Data: secret.Data, ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: name,
		Labels: secret.Labels, Annotations: maps.Clone(secret.Annotations), Finalizers: secret.Finalizers,
	}}
	if originOf(secret) == writtenHere {
		delete(copied.Annotations, annotationSecretUID)
	}
	return copied
}
