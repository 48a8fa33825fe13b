package managed

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/mirror"
)

// cachedObject is an object as a client's mirror keeps it: an *Of, or a *partialObject.
type cachedObject interface {
	GetNamespace() string
	GetName() string
	GetResourceVersion() string
}

// objectOf returns nil for nil.
func objectOf[S any](h cachedObject) *Of[S] {
	l, outlined := h.(*partialObject)
	if !outlined {
		whole, _ := h.(*Of[S])
		return whole
	}
	o := &Of[S]{}
	_ = o.ObjectMeta.Unmarshal(l.metadata) // partialOf has written it
	o.Namespace, o.Name, o.ResourceVersion = l.Namespace, l.Name, l.ResourceVersion
	if spec, ok := any(&o.Spec).(*Spec); ok {
		spec.MovedFrom = l.movedFrom
	}
	return o
}

// partialObject is what references and selectors need to know of an object that another shard reconciles.
type partialObject struct {
	mirror.Stub
	// metadata is the protobuf form of the rest of that, which is a tenth of the size of the Go form.
	metadata  []byte
	movedFrom string
}

// partialAnnotations say whose an object is, and whether it has had a resource.
var partialAnnotations = []string{AnnotationShard, AnnotationToken, AnnotationCreated, meta.AnnotationKeyExternalName}

func partialOf(o *metav1.ObjectMeta, movedFrom string) *partialObject {
	kept := metav1.ObjectMeta{
		UID: o.UID, DeletionTimestamp: o.DeletionTimestamp, Labels: o.Labels, OwnerReferences: o.OwnerReferences,
		Annotations: map[string]string{},
	}
	for _, name := range partialAnnotations {
		if value, has := o.Annotations[name]; has {
			kept.Annotations[name] = value
		}
	}
	metadata, _ := kept.Marshal() // it fails only for field sets, and kept has none
	stub := mirror.Stub{Namespace: o.Namespace, Name: o.Name, ResourceVersion: o.ResourceVersion}
	return &partialObject{stub, metadata, movedFrom}
}
