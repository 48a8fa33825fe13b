package observe

import (
	"context"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// Examine reads the resource of any record of the provider, under the instance's configuration, to see whether that
// leads to the record's account.
func (w *Observer) Examine(ctx context.Context, o *Observation, r *record.Record) (lifecycle.Evidence, error) {
	k := w.Resolver.API.Lookup(r.TerraformName, r.Object.Namespace != "")
	if r.Object.IsInstance() {
		k, _ = w.Resolver.API.Type(r.TerraformName) // a type that the provider has lost says nothing
	}
	if k == nil {
		return lifecycle.Silent, nil
	}
	resource := ResourceOf(k, o.Resource.Provider)
	return ask(ctx, o, "reading the resource", func(ctx context.Context) (lifecycle.Evidence, error) {
		state, err := o.stateOf(ctx, resource, r)
		if err != nil {
			return lifecycle.Contradicts, err
		}
		return resource.Examine(ctx, state)
	})
}

// FindsNamesake says whether the configuration leads to a resource that has the recorded ID but is not as recorded.
func (o *Observation) FindsNamesake(ctx context.Context) (bool, error) {
	if !o.Current.Exists() {
		return false, nil
	}
	return ask(ctx, o, "reading the resource", func(ctx context.Context) (bool, error) {
		return o.Resource.FindsOther(ctx, o.Current)
	})
}

// PresentConfig returns the hash of the values that the record's configuration has now, and whether they lead to a
// namesake of the recorded resource. It needs no Connect.
func (w *Observer) PresentConfig(ctx context.Context, o *Observation) (hash string, namesake bool, err error) {
	hash, err = w.withRecord(ctx, o, o.Record, func(look *Observation) (err error) {
		namesake, err = look.FindsNamesake(ctx)
		return err
	})
	return hash, namesake, err
}
