package managed

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/types"
)

// Answer resolves a stop of a module's object, or with an Address, of one of its instances.
type Answer struct {
	Resolution Resolution `json:"resolution,omitempty"`
	Address    string     `json:"address,omitempty"`
	// ExternalName names the resource to adopt.
	ExternalName string `json:"externalName,omitempty"`
	// Generation is that of the spec which the approver saw. An editor cannot turn the answer to another resource.
	Generation int64 `json:"generation,omitempty"`
}

// NeedsApprover says whether, on a module's object, the answer could give an editor a resource that is not theirs.
// Such an answer stands in the status, which editors cannot write.
func (r Resolution) NeedsApprover() bool { return r == Adopt || r == Accept || r == Create }

// CorrectsName says whether the answer gives another name, or none, to an instance whose adoption has gone wrong.
func CorrectsName(stop xpv2.ConditionReason, r Resolution) bool {
	return (stop == ReasonResourceMismatch || stop == ReasonResourceNotFound) && (r == Adopt || r == Create)
}

// ModuleAnswer returns the answer on a module's object, or the zero Answer.
func ModuleAnswer(obj *Object) Answer {
	if a := obj.Status.answer(); a.Resolution.NeedsApprover() && a.Generation == obj.Generation {
		return a
	}
	if r := Resolution(obj.Annotations[AnnotationResolve]); r != "" && !r.NeedsApprover() {
		return Answer{Resolution: r, Address: obj.Annotations[AnnotationResolveAddress]}
	}
	return Answer{}
}

func (s *Status) answer() Answer {
	if s.Answer == nil {
		return Answer{}
	}
	return *s.Answer
}

// AdoptingAnnotations make any other object stand for an existing resource. A module's object cannot have them.
var AdoptingAnnotations = []string{meta.AnnotationKeyExternalName, AnnotationIdentity}

// RefusedAnnotation returns an error if a module's object has one of the AdoptingAnnotations.
func RefusedAnnotation(obj *Object) error {
	for _, name := range AdoptingAnnotations {
		if obj.Annotations[name] != "" {
			return fmt.Errorf("a module's object cannot have the annotation %s; remove it, and ask an approver "+
				"to run `graft resolve --address ADDRESS --adopt`", name)
		}
	}
	return nil
}

// SetAnswer puts an answer in the status of exactly this version of the object, and fails with a conflict on any other.
func (c *Client[S]) SetAnswer(ctx context.Context, obj *Of[S], answer Answer) (*Of[S], error) {
	body, err := json.Marshal([]operation{
		{Op: "replace", Path: "/metadata/resourceVersion", Value: obj.ResourceVersion},
		{Op: "add", Path: "/status/answer", Value: answer},
	})
	if err != nil {
		return nil, err
	}
	return c.one(ctx, c.patch(types.JSONPatchType, obj, body).SubResource("status"))
}
