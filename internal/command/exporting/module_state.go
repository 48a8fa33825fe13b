package exporting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/controller/modules"
	"github.com/graft-k8s/graft/internal/graph"
	"github.com/graft-k8s/graft/internal/terraform/builtin"
	"github.com/graft-k8s/graft/internal/terraform/evaluate"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/redact"
	"github.com/graft-k8s/graft/internal/terraform/statefile"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// part is a resource instance of a call.
type part struct {
	modules.Stored
	node *module.Node
	// sensitive are the paths that Terraform would mark. If the state's differ, it plans an update.
	sensitive []cty.Path
	err       error
}

// evaluate runs the module on its records, to find out which of their attributes are sensitive.
func (c *call) evaluate(ctx context.Context) error {
	host := recorded{c, ctx, map[string]*part{}}
	for _, p := range c.parts {
		host.byAddress[p.Address.String()] = p
	}
	own := c.record.Module
	result := evaluate.Run(c.tree, host, evaluate.Options{
		Variables: c.variables, Time: own.Since, Seed: own.ID, Parallelism: transfer.Workers,
	})
	c.results = result.Outputs
	for _, p := range c.parts {
		if p.err != nil {
			return fmt.Errorf("%s: %w", p.Address.Block(), p.err)
		}
	}
	failed := slices.ContainsFunc(result.Instances, func(i *evaluate.Instance) bool {
		return i.Outcome.Failed && i.Node.Resource.Check == ""
	})
	if failed || len(result.Errors)+len(result.Deferred) > 0 {
		c.note("the module cannot be wholly evaluated on its resources as they are, so the plan may not be empty")
	}
	return ctx.Err()
}

// recorded is an evaluate.Host that takes resources from their records, and reads data sources.
type recorded struct {
	*call
	ctx       context.Context
	byAddress map[string]*part
}

func (h recorded) Schema(config module.ProviderConfig, typeName string) (*tfschema.Schema, error) {
	if config.Source == module.BuiltIn {
		return builtin.Schema().Type(typeName)
	}
	return h.configs[config].provider.Schema.Type(typeName)
}

func (h recorded) Function(config module.ProviderConfig, name string) (function.Function, error) {
	return h.configs[config].provider.Resolver.Function(h.ctx, h.record.Object.Namespace, name, func(error) {})
}

func (h recorded) Resolve(i *evaluate.Instance) evaluate.Outcome {
	var state lifecycle.State
	var err error
	switch p, mode := h.byAddress[i.Address.String()], i.Node.Resource.Mode; {
	case mode == tfschema.Ephemeral || i.Deferred:
	case mode == tfschema.Data:
		err = h.with(i, nil, func(ctx context.Context, _ *transfer.Subject, r lifecycle.Resource) (err error) {
			r.Mode = mode
			state, err = r.ReadData(ctx, i.Config)
			return err
		})
	case p == nil:
		err = errors.New("it has not been created")
	default:
		if state, p.err = h.decode(i, p); p.err == nil {
			p.sensitive = sensitivePaths(i.Schema, state.Value, markedSensitive(i))
		}
		err = p.err
	}
	return evaluate.Outcome{Value: state.Value, Failed: err != nil}
}

func (h recorded) decode(i *evaluate.Instance, p *part) (state lifecycle.State, err error) {
	if i.Provider.Source == module.BuiltIn || p.Record.Provider.Fingerprint == h.configs[i.Provider].provider.Release.Fingerprint {
		return lifecycle.Decode(i.Schema, *p.Record.State)
	}
	err = h.with(i, p.Record.Hidden, func(ctx context.Context, s *transfer.Subject, r lifecycle.Resource) (err error) {
		state, err = s.Upgrade(ctx, r, *p.Record.State)
		return err
	})
	return state, err
}

func (h recorded) with(
	i *evaluate.Instance, hidden []string, work func(context.Context, *transfer.Subject, lifecycle.Resource) error,
) error {
	use := h.configs[i.Provider]
	k, err := use.provider.API.Type(i.Address.Type())
	if err != nil {
		return err
	}
	s := &transfer.Subject{Provider: use.provider, Kind: k, Config: use.config, Screen: redact.NewScreen(k.SensitivePaths, hidden)}
	return s.With(h.ctx, func(ctx context.Context, r lifecycle.Resource) error { return work(ctx, s, r) })
}

func markedSensitive(i *evaluate.Instance) (paths []cty.Path) {
	for _, m := range i.Marks {
		if _, sensitive := m.Marks[expression.Sensitive]; sensitive {
			paths = append(paths, m.Path)
		}
	}
	return paths
}

// instances returns the call's part of the state file.
func (c *call) instances(providers *providers) (all []*statefile.Instance) {
	dependencies := func(block string) []string { return c.record.Module.Blocks[block].DependsOn }
	for _, p := range c.parts {
		address, _ := statefile.ParseAddress(c.address() + "." + p.Address.String()) // the record's has been parsed
		object := statefile.Object{Sensitive: p.sensitive, CreateBeforeDestroy: p.CreateFirst, Dependencies: c.stateDependencies()}
		for _, block := range slices.Sorted(slices.Values(graph.Reachable(dependencies, p.Address.Block()))) {
			object.Dependencies = append(object.Dependencies, c.address()+"."+block)
		}
		instance := &statefile.Instance{Address: address, Provider: providers.byConfig[p.Record.Config].ProviderConfig}
		instance.Provider.Source = cmp.Or(instance.Provider.Source, module.BuiltIn)
		if p.Record.Deposed != nil {
			object.Stored = *p.Record.Deposed
			instance.Deposed = append(instance.Deposed, object)
		}
		object.Stored, object.Tainted = *p.Record.State, p.Record.Tainted != ""
		instance.Current, all = &object, append(all, instance)
	}
	return all
}
