// Package connection writes an object's connection Secret.
package connection

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/managed"
)

const defaultType corev1.SecretType = "connection.crossplane.io/v1alpha1"

// Key names the object's connection Secret, if it wants one.
func Key(obj *managed.Object) (key types.NamespacedName, wanted bool) {
	ref := obj.Spec.WriteConnectionSecretToRef
	return types.NamespacedName{Namespace: cmp.Or(obj.Namespace, ref.Namespace), Name: ref.Name}, ref.Name != ""
}

// Owns says whether a Secret is the connection Secret of the object, whose record has that name.
func Owns(obj *managed.Object, recordName string, secret *corev1.Secret) bool {
	written := secret.Type == defaultType || secret.Annotations[annotationShape] != ""
	return written && secret.Annotations[managed.AnnotationWrittenFor] == recordName || metav1.IsControlledBy(secret, obj)
}
