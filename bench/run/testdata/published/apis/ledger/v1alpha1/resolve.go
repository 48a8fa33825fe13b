package v1alpha1

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reference"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ResolveReferences writes the reference's value into the spec, as the method that angryjet would write does.
func (o *Named) ResolveReferences(ctx context.Context, c client.Reader) error {
	p := &o.Spec.ForProvider
	found, err := reference.NewAPINamespacedResolver(c, o).Resolve(ctx, reference.NamespacedResolutionRequest{
		CurrentValue: reference.FromPtrValue(p.Value), Reference: p.ValueRef, Selector: p.ValueSelector,
		Namespace: o.Namespace, To: reference.To{Managed: &Item{}, List: &ItemList{}}, Extract: reference.ExternalName(),
	})
	if err == nil {
		p.Value, p.ValueRef = reference.ToPtrValue(found.ResolvedValue), found.ResolvedReference
	}
	return err
}
