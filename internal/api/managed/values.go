package managed

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// ValueFrom gives one field the value of an expression, or of another object's attribute.
type ValueFrom struct {
	Field string `json:"field"`
	// Expression excludes all that follows but Namespace.
	Expression    string `json:"expression,omitempty"`
	TerraformName string `json:"terraformName,omitempty"`
	Name          string `json:"name,omitempty"`
	Namespace     string `json:"namespace,omitempty"`
	Attribute     string `json:"attribute,omitempty"`
	Optional      bool   `json:"optional,omitempty"`
}

// ConnectionSecret gives the Secret that writeConnectionSecretToRef names a shape of the user's choice.
type ConnectionSecret struct {
	Type        corev1.SecretType `json:"type,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	// Data holds an expression for each key. Without it, the Secret has the usual keys.
	Data map[string]string `json:"data,omitempty"`
}

// RefusedSecretTypes are the types that a connection Secret cannot have. Kubernetes fills the first with a
// credential and takes the second for one, and the third is that of graft's records.
var RefusedSecretTypes = []corev1.SecretType{
	corev1.SecretTypeServiceAccountToken, corev1.SecretTypeBootstrapToken, "graft.dev/record",
}

// RefusedSecretType is the message for those types.
const RefusedSecretType = "Kubernetes or graft gives Secrets of this type a meaning of its own"

// AnnotationWrittenFor holds, on a connection Secret, the name of its object's record.
// Unlike a UID it survives a restore.
const AnnotationWrittenFor = "graft.dev/written-for"

// Check returns the faults of the type, the labels and the annotations. A nil one has none.
func (c *ConnectionSecret) Check() (faults field.ErrorList) {
	if c == nil {
		return nil
	}
	path := field.NewPath("spec", "connectionSecret")
	if slices.Contains(RefusedSecretTypes, c.Type) {
		faults = append(faults, field.Forbidden(path.Child("type"), RefusedSecretType))
	}
	faults = append(faults, metavalidation.ValidateLabels(c.Labels, path.Child("labels"))...)
	faults = append(faults, validation.ValidateAnnotations(c.Annotations, path.Child("annotations"))...)
	for name, entries := range map[string]map[string]string{"labels": c.Labels, "annotations": c.Annotations} {
		for key := range entries {
			if strings.HasPrefix(key, "graft.dev/") {
				faults = append(faults, field.Forbidden(path.Child(name).Key(key), "keys under graft.dev/ are graft's own"))
			}
		}
	}
	slices.SortFunc(faults, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return faults
}
