package importing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/graft-k8s/graft/internal/command/importing/root"
	"github.com/graft-k8s/graft/internal/command/importing/trace"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/terraform/builtin"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/evaluate"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/statefile"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// scale is how many times the limits of a served module a root configuration may take.
const scale = 200

// evaluation runs a configuration on the resources of its state. It implements evaluate.Host.
type evaluation struct {
	*importer
	ctx context.Context
	// items and stored are the resources and the data sources of the state, by their addresses in the configuration.
	items  map[string]*item
	stored map[string]*statefile.Instance

	mu sync.Mutex
	// data are the data sources that have been read, and that graft serves.
	data []*item
	// unanswered is the first failure of a call of a provider's function.
	unanswered error
}

// addressIn returns where the configuration has an instance of the state.
func addressIn(tree *module.Tree, instance *statefile.Instance, mode tfschema.Mode) module.Address {
	a := instance.Address
	a.Type = mode.Prefix() + a.Type
	address, _ := module.ParseAddress(a.String()) // nil matches nothing
	if address == nil {
		return nil
	}
	address, _ = tree.Move(address)
	return tree.Rekey(address)
}

// evaluate gives each item what the configuration says of it. It returns the further items that this takes: the data
// sources that they read, and the instances that are not in the state.
func (im *importer) evaluate(ctx context.Context, all []*item, data []*statefile.Instance) (more []*item, _ error) {
	source := im.options.Source
	e := &evaluation{importer: im, ctx: ctx, items: map[string]*item{}, stored: map[string]*statefile.Instance{}}
	for _, it := range all {
		e.items[it.address.String()] = it
	}
	for _, instance := range data {
		e.stored[addressIn(source.Tree, instance, tfschema.Data).String()] = instance
	}
	result := evaluate.Run(source.Tree, e, evaluate.Options{
		Variables: source.Variables, Workspace: source.Workspace, Parallelism: transfer.Workers, Scale: scale,
	})
	if err := errors.Join(ctx.Err(), e.unanswered); err != nil {
		return nil, err
	}
	if len(result.Errors) > 0 {
		return nil, root.InFolder(source.Dir, result.Errors)
	}
	e.findEmptyCalls(result)
	e.nameData()
	for _, it := range e.data {
		if c := e.callAround(it.address); c != nil {
			c.useConfig(im, it.address, it.providerBlock(it.declared))
		}
	}
	for _, it := range taken(all) {
		if it.declared == nil && it.included {
			it.err = undeclared(result, it)
		}
	}
	return slices.Concat(e.trace(result), e.notApplied(result)), nil
}

func undeclared(result *evaluate.Result, it *item) error {
	if result.Defers(it.address) {
		return errors.New("its count or for_each depends on something that is not in the state; " +
			"apply the configuration first")
	}
	return errors.New("the configuration does not have it; check --source and the variables, " +
		"or apply the configuration first")
}

var errNotApplied = skipError{errors.New("it is in the configuration but not in the state")}

// notApplied returns an item for each resource that an apply would create.
func (e *evaluation) notApplied(result *evaluate.Result) (missing []*item) {
	for _, i := range result.Instances {
		if i.Node.Resource.Mode != tfschema.Managed || e.items[i.Address.String()] != nil {
			continue
		}
		if c := e.callAround(i.Address); c != nil {
			c.hold("it would create %s", i.Address)
		} else if !e.partial {
			missing = append(missing, &item{label: i.Address.String(), err: errNotApplied})
		}
	}
	return missing
}

func (im *importer) providerOf(config module.ProviderConfig) *transfer.Provider {
	projects := make([]*project.Project, len(im.Providers))
	for i, p := range im.Providers {
		projects[i] = p.Project
	}
	if i := slices.Index(projects, project.Serving(projects, config.Source)); i >= 0 {
		return im.Providers[i]
	}
	return nil
}

// Schema implements evaluate.Host.
func (e *evaluation) Schema(config module.ProviderConfig, typeName string) (*tfschema.Schema, error) {
	if schema, err := builtin.Schema().Type(typeName); err == nil {
		return schema, nil
	}
	if p, _, err := e.Kind(typeName); err == nil {
		return p.Schema.Type(typeName)
	}
	if p := e.providerOf(config); p != nil {
		return p.Schema.Type(typeName)
	}
	return evaluate.NoSchema, nil
}

// Function implements evaluate.Host.
func (e *evaluation) Function(config module.ProviderConfig, name string) (function.Function, error) {
	p := e.providerOf(config)
	if p == nil {
		return function.Function{}, fmt.Errorf("give the provider %s with --config or --provider", config.Source)
	}
	failed := func(err error) { e.unanswered = cmp.Or(e.unanswered, err) }
	return p.Resolver.Function(e.ctx, e.ObjectNamespace, name, failed)
}

// Resolve implements evaluate.Host. It opens no ephemeral resource, so those are unknown.
func (e *evaluation) Resolve(i *evaluate.Instance) evaluate.Outcome {
	it := e.items[i.Address.String()]
	if i.Node.Resource.Mode == tfschema.Data {
		it = e.readData(i)
	}
	if it == nil {
		return unknown(i)
	}
	outcome := evaluate.Outcome{Value: it.state.Value}
	if it.declared = i; it.instance == nil {
		return outcome
	}
	current, _ := objects(it.instance)
	for _, path := range current.Sensitive {
		outcome.Secret = append(outcome.Secret, ctypath.Attribute(path))
	}
	switch {
	case it.state.Exists():
	case i.Schema == evaluate.NoSchema:
		outcome.Value = it.value()
	default:
		state, _ := lifecycle.Decode(i.Schema, current.Stored) // one of another release may not fit
		outcome.Value = state.Value
	}
	if outcome.Value.IsNull() {
		return unknown(i)
	}
	return outcome
}

func unknown(i *evaluate.Instance) evaluate.Outcome {
	if i.Schema == evaluate.NoSchema {
		return evaluate.Outcome{Value: cty.DynamicVal}
	}
	return evaluate.Outcome{}
}

func (e *evaluation) newTracer(result *evaluate.Result) *trace.Tracer {
	source, instances := e.options.Source, make(map[string]*evaluate.Instance, len(result.Instances))
	for _, i := range result.Instances {
		instances[i.Address.String()] = i
	}
	return trace.New(source.Tree, trace.Options{
		Variables: source.Variables, Workspace: source.Workspace, Function: e.Function, Module: e.moduleAt,
		Resource: func(a module.Address) *trace.Term {
			i, it := instances[a.String()], e.items[a.String()]
			switch {
			case i == nil:
				return trace.Constant(cty.DynamicVal)
			case it == nil || it.err != nil || it.tainted || it.within != nil:
				return trace.Constant(i.Value())
			}
			return trace.Of(&trace.Referent{Name: e.offer(it), Value: i.Value()})
		},
	})
}
