package provider

import (
	"context"

	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/command/plan"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/reconcile"
	"github.com/graft-k8s/graft/provider/planreport"
)

// PlanOptions say what to plan.
type PlanOptions struct {
	// Paths are files and folders of manifests; "-" is standard input. With none, all objects of modules are planned.
	Paths []string
	// Namespace is that of the objects that name none.
	Namespace string
	// Prune, if not empty, is a label selector. The objects that it matches and the manifests lack are planned as deleted.
	Prune string
	// Stored plans all objects that the cluster has of the providers' kinds, beside those of the manifests. A provider
	// configuration among the manifests then takes the place of the cluster's, and is not merged with it.
	Stored bool
}

// Plan is that of the provider's Set.
func (p *Provider) Plan(ctx context.Context, cfg *rest.Config, o PlanOptions) (*planreport.Report, error) {
	return p.set.Plan(ctx, cfg, o)
}

// Plan is all of `graft plan`. It reads the cluster and the real resources, and changes nothing.
func (s *Set) Plan(ctx context.Context, cfg *rest.Config, o PlanOptions) (*planreport.Report, error) {
	var controllers []reconcile.Options
	resolvers := map[*Provider]*inputs.Resolver{}
	for _, p := range s.Providers() {
		resolvers[p] = p.newResolver(nil)
	}
	for _, p := range s.Providers() {
		controllers = append(controllers, p.reconcileOptions(func(p *Provider) *inputs.Resolver { return resolvers[p] }))
	}
	planned, err := plan.Run(ctx, cfg, s.options.Namespace, controllers, plan.Options(o))
	if err != nil {
		return nil, err
	}
	report := newPlanReport(planned)
	if report.Summary.Errors+report.Summary.Adopt == 0 {
		return report, nil
	}
	// In the wrong namespace every record seems lost, and the report would advise creating the resources again.
	for _, p := range s.Providers() {
		if others, atHome, err := p.findRecords(ctx, cfg, All()); err == nil && !atHome && len(others) > 0 {
			return nil, p.wrongNamespace(others)
		}
	}
	return report, nil
}
