package provider

import (
	"context"
	"slices"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/terraform/install"
)

// newModule returns a Provider that has no processes of its own.
func newModule(ctx context.Context, cfg *config.Config, s *Set) (*Provider, error) {
	proj, err := project.New(ctx, cfg)
	if err != nil {
		return nil, err
	}
	if err := proj.Unpack(); err != nil {
		return nil, err
	}
	return &Provider{set: s, options: s.options, project: proj}, nil
}

// allowModuleFiles lets the providers of a set read the files of its modules.
func allowModuleFiles(configs []*config.Config, o *Options) error {
	if !slices.ContainsFunc(configs, func(c *config.Config) bool { return c.Module != nil }) {
		return nil
	}
	o.ReadPaths = append(slices.Clip(o.ReadPaths), install.UnpackedModules)
	return install.PrepareUnpacking()
}

func (s *Set) projects() (projects []*project.Project) {
	for _, p := range s.Providers() {
		projects = append(projects, p.project)
	}
	return projects
}

// needed returns, for a module, the providers of its set by their sources in any of its revisions.
func (p *Provider) needed() map[string]*Provider {
	providers, bySource := p.set.Providers(), map[string]*Provider{}
	for source, serving := range p.project.Needed(p.set.projects()) {
		if i := slices.IndexFunc(providers, func(other *Provider) bool { return other.project == serving }); i >= 0 {
			bySource[source] = providers[i]
		}
	}
	return bySource
}
