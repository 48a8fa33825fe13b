package reconcile

import (
	"context"
	"maps"
	"slices"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/apply"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/converge"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/modules"
	"github.com/graft-k8s/graft/internal/controller/object"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/protect"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/schedule"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/builtin"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// runner returns nil unless the options are a module's.
func (o Options) runner(shared *cluster.Cluster) *modules.Runner {
	k := o.API.Module()
	if k == nil {
		return nil
	}
	r := &modules.Runner{Kind: k, Parallelism: o.Parallelism, Providers: map[string]*apply.Applier{}}
	for source, p := range o.Providers {
		observer := p.observer(shared)
		observer.Resolver = p.Resolver.ForModule(k.Module.Name())
		r.Providers[source] = &apply.Applier{
			Observer: observer, Records: shared.Records, Log: o.Log, Provider: p.API.Name,
			HoldConfig: protect.New(shared, p.Resolver, o.Log).Hold,
		}
	}
	own := Options{Resolver: modules.BuiltInResolver(), Pool: builtin.Pool{}, Provider: modules.BuiltInRelease}
	r.Providers[module.BuiltIn] = &apply.Applier{
		Observer: own.observer(shared), Records: shared.Records, Log: o.Log, Provider: o.API.Name, HoldConfig: holdNothing,
	}
	return r
}

func holdNothing(context.Context, *inputs.Config, bool) (func(), error) { return func() {}, nil }

// appliers returns the controller's own, and those of a module's providers.
func (c *Controller) appliers() []*apply.Applier {
	if c.modules == nil {
		return []*apply.Applier{c.applier}
	}
	return append(slices.Collect(maps.Values(c.modules.Providers)), c.applier)
}

// followProviders gives a module's objects a turn when a configuration that they use changes.
func (c *Controller) followProviders(ctx context.Context) {
	if c.modules == nil {
		return
	}
	c.cluster.ConfigChanges.Add(ctx, func(ref record.Ref) { c.scheduler.InputChanged(tracked.Object(ref)) })
	for _, source := range slices.Sorted(maps.Keys(c.Providers)) {
		for _, k := range c.Providers[source].API.Configs {
			c.cluster.FollowConfigs(k)
		}
	}
}

// converge runs the stages for an object, whose resources may be a module's.
func (c *Controller) converge(ctx context.Context, source *object.Source, write *apply.Run, t *turn) decide.Outcome {
	situation := decide.Situation{Observation: write.Observation, Settings: c.settings}
	if c.modules == nil {
		return converge.Reconcile(ctx, situation, write)
	}
	return c.modules.Reconcile(ctx, source, situation, write, &t.Memory.module, t)
}

// instanceTurn is for the record of a module's instance. It deletes a finished one that a failure has left unlisted.
func (c *Controller) instanceTurn(ctx context.Context, ref record.Ref) schedule.Result {
	e := c.cluster.Records.Cached(ref.RecordName())
	if e == nil || e.Record.Phase != record.Finished {
		return schedule.Forget()
	}
	lists := func(own *record.Entry) bool {
		return own != nil && (own.Err != nil || own.Record.Module != nil &&
			slices.ContainsFunc(own.Record.Module.Instances, func(i record.ModuleInstance) bool { return i.Name == ref.Name }))
	}
	// As a rule the object's own turn is about to delete it.
	if name := e.Record.Declarer().RecordName(); !lists(c.cluster.Records.Cached(name)) {
		if own, err := c.cluster.Records.Fetch(ctx, name); err == nil && !lists(own) && c.cluster.Records.Delete(ctx, e) == nil {
			return schedule.Forget()
		}
	}
	return schedule.Retry(c.Poll, 0)
}

// previewModule is the preview of a module's object.
func (p *Previewer) previewModule(ctx context.Context, k *kind.Kind, obj *managed.Object) (preview *Preview, err error) {
	observe.WithoutScheduler(nil, func(turn observe.Turn) {
		source := p.objects.Open(k, nil, obj, object.Memory{})
		var o *observe.Observation
		if o, err = p.observer.Load(ctx, source.Instance(), observe.Memory{}, turn); err == nil {
			preview, err = p.previewParts(ctx, source, o)
		}
	})
	return preview, err
}

func (p *Previewer) previewParts(ctx context.Context, source *object.Source, o *observe.Observation) (*Preview, error) {
	situation := decide.Situation{Observation: o, Settings: p.settings}
	if err := converge.AdmitDry(ctx, situation, p.observer); err != nil {
		return nil, explain(o, err)
	}
	found, err := p.modules.Preview(ctx, source, situation)
	if err != nil {
		return nil, explain(o, err)
	}
	preview := &Preview{Action: found.Action, Changes: found.Changes, Held: found.Held, Note: found.Note}
	preview.Result = inputs.Referent{State: found.Outputs, Outputs: found.Names, Hidden: o.Screen.Hidden, Pending: found.Pending}
	preview.noteRelations(o)
	preview.Connection, err = source.ConnectionData(ctx, o, found.Outputs)
	return preview, err
}
