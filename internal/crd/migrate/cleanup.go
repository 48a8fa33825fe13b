package migrate

import (
	"path"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/crd/crddiff"
)

type metadataPatch struct {
	Metadata *cleanup `json:"metadata,omitempty"`
}

// cleanup is the merge patch that takes the traces of retired versions out of an object's metadata.
type cleanup struct {
	ResourceVersion string                      `json:"resourceVersion"`
	ManagedFields   []metav1.ManagedFieldsEntry `json:"managedFields,omitempty"`
	// A nil value deletes its annotation.
	Annotations map[string]*string `json:"annotations,omitempty"`
}

// cleanup returns nil if there is nothing to do.
func (p *pass) cleanup(object *metav1.PartialObjectMetadata) *cleanup {
	c := &cleanup{ResourceVersion: object.ResourceVersion, ManagedFields: p.prunedManagedFields(object)}
	kept := object.Annotations[conversion.Annotation]
	switch left := conversion.WithoutVersions(kept, p.isOutOfReach); left {
	case kept:
	case "":
		c.Annotations = map[string]*string{conversion.Annotation: nil}
	default:
		c.Annotations = map[string]*string{conversion.Annotation: &left}
	}
	if c.ManagedFields == nil && c.Annotations == nil {
		return nil
	}
	return c
}

// isOutOfReach reports whether a version is older than all that are served or stored, so that no conversion leads to
// it or through it.
func (p *pass) isOutOfReach(version string) bool {
	return !slices.ContainsFunc(p.crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return (v.Served || v.Storage) && conversion.CompareVersions(v.Name, version) <= 0
	})
}

// prunedManagedFields returns the object's managed fields with no mention of a version that is going or gone,
// or nil if there is none. Once such a version is removed, the API server refuses every server-side apply of the object.
func (p *pass) prunedManagedFields(object *metav1.PartialObjectMetadata) []metav1.ManagedFieldsEntry {
	var owners []metav1.ManagedFieldsEntry
	for i, entry := range object.ManagedFields {
		name := path.Base(entry.APIVersion)
		v := crddiff.Version(p.crd, name)
		if name == p.version || v != nil && v.Served && !slices.Contains(p.retired, name) {
			continue
		}
		if owners == nil {
			owners = slices.Clone(object.ManagedFields)
		}
		owners[i].APIVersion = p.crd.Spec.Group + "/" + p.version
	}
	return owners
}
