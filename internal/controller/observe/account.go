package observe

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"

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
	return w.examine(ctx, o, ResourceOf(k, o.Resource.Provider), r)
}

func (w *Observer) examine(
	ctx context.Context, o *Observation, resource lifecycle.Resource, r *record.Record,
) (lifecycle.Evidence, error) {
	sameService, err := w.sameService(ctx, o, r)
	if err != nil {
		return lifecycle.Contradicts, err
	}
	return ask(ctx, o, "reading the resource", func(ctx context.Context) (lifecycle.Evidence, error) {
		state, err := o.stateOf(ctx, resource, r)
		if err != nil {
			return lifecycle.Contradicts, err
		}
		return resource.Examine(ctx, state, sameService)
	})
}

// The services of so many configurations are remembered, for so long. One that could not be told is asked again sooner.
const (
	maxServices           = 1024
	serviceTTL, unsureTTL = 24 * time.Hour, time.Minute
)

// Service returns a text that is equal for all configurations that reach the same resources, or "" if there is none.
func (w *Observer) Service(ctx context.Context, o *Observation) (string, error) {
	w.servicesOnce.Do(func() { w.services = cache.NewLRUExpireCache(maxServices) })
	if known, ok := w.services.Get(o.ConfigHash + o.provider()); ok {
		return known.(string), nil
	}
	service, err := ask(ctx, o, "asking what the credentials reach", func(ctx context.Context) (string, error) {
		return o.Resource.Service(ctx, o.schema, o.Config.Plugin.Value)
	})
	if err != nil {
		return "", err
	}
	ttl := serviceTTL
	if service == "" {
		ttl = unsureTTL
	}
	w.services.Add(o.ConfigHash+o.provider(), service, ttl)
	return service, nil
}

// provider is the first word of the type, which chooses the dialect.
func (o *Observation) provider() string {
	provider, _, _ := strings.Cut(o.Resource.Type, "_")
	return provider
}

// sameService says whether the instance's configuration reaches the service in which a record's resource was found.
func (w *Observer) sameService(ctx context.Context, o *Observation, r *record.Record) (bool, error) {
	if r.Service == "" {
		return false, nil
	}
	service, err := w.Service(ctx, o)
	return r.InService(service), err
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
