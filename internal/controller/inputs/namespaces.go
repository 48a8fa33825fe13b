package inputs

import (
	"cmp"
	"context"
	"slices"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tenancy"
	"github.com/graft-k8s/graft/internal/controller/tracked"
)

// ConfigFor is Config on behalf of an object in that namespace, which is "" for a cluster-scoped one.
// A namespace that the configuration does not serve gets a *tenancy.Refusal, and none of its Secrets is read.
func (r *Resolver) ConfigFor(ctx context.Context, ref record.Ref, namespace string, track Track) (*Config, error) {
	c, err := r.findFor(ctx, ref, namespace, track)
	if err != nil {
		return c, err
	}
	return cmp.Or(r.base, r).resolve(ctx, c, track)
}

// Permit returns the error that ConfigFor would give before it reads any Secret of the configuration.
func (r *Resolver) Permit(ctx context.Context, ref record.Ref, namespace string) error {
	_, err := r.findFor(ctx, ref, namespace, untracked)
	return err
}

func (r *Resolver) findFor(ctx context.Context, ref record.Ref, namespace string, track Track) (*Config, error) {
	c, err := r.find(ctx, ref, track)
	if err != nil || c.Object == nil || !c.Kind.Shared() {
		return c, err
	}
	spec := c.Object.Spec
	refusal := &tenancy.Refusal{Config: ref, Namespace: namespace, HasList: len(spec.Namespaces) > 0, Module: r.module}
	switch {
	case tenancy.Lists(spec.Namespaces, namespace), r.module != "" && tenancy.Lists(spec.Modules[r.module], namespace):
		return c, nil
	case spec.Namespaces != nil:
		return c, refusal
	case c.emptyBlock() && spec.Credentials.Source == "" && len(spec.Modules) == 0:
		// It gives nothing that the provider would not have with no configuration at all.
		return c, nil
	}
	inherited, err := r.Source.Inherited(ctx, ref, track)
	if err != nil || slices.Contains(inherited, namespace) {
		return c, err
	}
	refusal.Inherits = len(inherited) > 0
	return c, refusal
}

// Inherited implements Source.
func (l Live) Inherited(ctx context.Context, config record.Ref, track Track) ([]string, error) {
	key := tenancy.SecretKey(l.Cluster.Namespace, config.Group)
	track(tracked.Object(SecretRef(key)))
	secret, err := l.Cluster.Secrets.GetOwn(ctx, key)
	if err != nil {
		return nil, err
	}
	inheritance, err := tenancy.Read(secret)
	if err != nil || secret != nil || l.Cluster.Secrets.Mirror.HasSynced() {
		return inheritance.Namespaces[config.Name], err
	}
	// No controller of this release may have run yet, as when a plan is made before the upgrade.
	entries, err := l.Cluster.Records.List(ctx)
	for _, e := range entries {
		if objectUse, proven := tenancy.EarlierUse(e); proven && objectUse.Config == config {
			inheritance.Add(objectUse)
		}
	}
	return inheritance.Namespaces[config.Name], err
}
