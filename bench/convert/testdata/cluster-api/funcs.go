package v1beta1

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	next "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/graft-k8s/graft/conversion"
)

// APIVersionOf looks up the version in which a kind is served. The program sets it.
var APIVersionOf func(context.Context, schema.GroupKind) (string, error)

// local refers to an object in the namespace of the one that is being converted.
func local(ctx context.Context, apiVersion, kind, name string) corev1.ObjectReference {
	namespace, _ := conversion.ObjectName(ctx)
	return corev1.ObjectReference{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
}

func refUp(_ context.Context, in *corev1.ObjectReference, out *next.ContractVersionedObjectReference) error {
	gv, err := schema.ParseGroupVersion(in.APIVersion)
	out.APIGroup, out.Kind, out.Name = gv.Group, in.Kind, in.Name
	return err
}

func refDown(ctx context.Context, in *next.ContractVersionedObjectReference, out *corev1.ObjectReference) error {
	apiVersion, err := APIVersionOf(ctx, in.GroupKind())
	*out = local(ctx, apiVersion, in.Kind, in.Name)
	return err
}

func templateUp(_ context.Context, in *corev1.ObjectReference, out *next.ClusterClassTemplateReference) error {
	out.APIVersion, out.Kind, out.Name = in.APIVersion, in.Kind, in.Name
	return nil
}

func templateDown(ctx context.Context, in *next.ClusterClassTemplateReference, out *corev1.ObjectReference) error {
	*out = local(ctx, in.APIVersion, in.Kind, in.Name)
	return nil
}

type remediationRef = next.MachineHealthCheckRemediationTemplateReference

func remediationUp(ctx context.Context, in *corev1.ObjectReference, out *remediationRef) error {
	return templateUp(ctx, in, (*next.ClusterClassTemplateReference)(out))
}

func remediationDown(ctx context.Context, in *remediationRef, out *corev1.ObjectReference) error {
	return templateDown(ctx, (*next.ClusterClassTemplateReference)(in), out)
}

func nodeUp(_ context.Context, in *corev1.ObjectReference, out *next.MachineNodeReference) error {
	out.Name = in.Name
	return nil
}

func nodeDown(_ context.Context, in *next.MachineNodeReference, out *corev1.ObjectReference) error {
	out.APIVersion, out.Kind, out.Name = "v1", "Node", in.Name
	return nil
}
