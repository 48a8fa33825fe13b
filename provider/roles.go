package provider

import (
	"context"
	"errors"
	"net/http"

	"github.com/graft-k8s/graft/internal/controller/roles"
)

// fillRoles gives graft the rights on its kinds, where the installer has left that to it.
func (p *Provider) fillRoles(ctx context.Context, o RunOptions) error {
	if o.Roles == "" {
		return nil
	}
	return roles.Fill(ctx, o.Cluster, o.Roles, p.project.API)
}

// keepRights keeps the roles filled, and the pod from being ready without them.
func (r *runner) keepRights(_ context.Context, s *startup) error {
	p := s.provider
	if r.Roles == "" && (r.ProbeAddress == "" || r.ProbeAddress == "0") {
		return nil
	}
	keeper := &roles.Keeper{
		Cluster: r.Cluster, API: p.project.API, Prefix: r.Roles, Namespace: r.Namespace, Log: p.options.Log,
	}
	if !r.Gated {
		// The rights on a gated kind may come only with its CRD.
		keeper.Kinds, _ = p.kinds(p.shareOf(r.Scope)) // setUp has reported any fault
	}
	r.keepers.Store(p.Name(), keeper)
	return r.manager.Add(keeper)
}

// hasRights is the health check of all providers that have started.
func (r *runner) hasRights(request *http.Request) (err error) {
	for _, keeper := range r.keepers.Range {
		err = errors.Join(err, keeper.(*roles.Keeper).Ready(request))
	}
	return err
}
