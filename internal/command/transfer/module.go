package transfer

import (
	"fmt"

	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/controller/modules"
	"github.com/graft-k8s/graft/internal/terraform/builtin"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// ProviderFor returns the provider that a module knows by a source, with the configurations that serve that module.
func (w *Workspace) ProviderFor(m *Module, source string) (*Provider, error) {
	if source == module.BuiltIn {
		resolver := modules.BuiltInResolver()
		return &Provider{
			Project: &project.Project{API: resolver.API, Schema: builtin.Schema()}, Release: modules.BuiltInRelease,
			Resolver: resolver, Namespaced: true, namespace: w.ObjectNamespace,
		}, nil
	}
	projects := make([]*project.Project, len(w.Providers))
	for i, p := range w.Providers {
		projects[i] = p.Project
	}
	serving := project.Serving(projects, source)
	for _, p := range w.Providers {
		if p.Project == serving {
			return &Provider{
				Project: p.Project, Release: p.Release, Resolver: p.Resolver.ForModule(m.Config.Module.Name()),
				Namespaced: true, pool: p.pool, namespace: w.ObjectNamespace,
			}, nil
		}
	}
	return nil, fmt.Errorf("the module needs the provider %s; give its graft.yaml with --config", source)
}
