package modules

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/graft-k8s/graft/internal/controller/converge"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/evaluate"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// pass is one evaluation of a revision for the object. It implements evaluate.Host.
type pass struct {
	*run
	tree *module.Tree
	// values are those of the variables, and inputs is the digest of these and the revision.
	values map[string]cty.Value
	inputs string
	// list is as it would be if the plan went ahead.
	list *list
	// dry makes no write.
	dry bool
	// resolve is given each instance of a managed resource.
	resolve func(*member)
	// plan is the pass that this one carries out, or nil.
	plan *pass
	// changes are those of other objects that the pass plans against, and present is then the plan without them.
	changes []observe.ReferentChange
	present *pass

	*evaluate.Result
	// members are by address, data sources included. They and failure are guarded by the run's lock.
	members map[string]*member
	// failure is that of a provider's function which gave no answer.
	failure error
	opened  inputs.Opened
	// remaining are the blocks in which the first phase has left a resource that is to be destroyed before what it
	// depends on. replan says that a replacement waits for one of them, as it has become certain only in this pass.
	remaining map[string]bool
	replan    bool
}

func (p *pass) evaluate() {
	p.members = map[string]*member{}
	options := evaluate.Options{Variables: p.values, Applying: p.plan != nil, Parallelism: p.Parallelism}
	if p.write != nil || p.own.Record.Module != nil {
		options.Seed, options.Time = p.list.ID, p.list.Since
	}
	throttle, _ := p.throttles.LoadOrStore(p.own.Object.Namespace, &evaluate.Throttle{})
	options.Throttle = throttle.(*evaluate.Throttle)
	p.Result = evaluate.Run(p.tree, p, options)
}

func (p *pass) Schema(config module.ProviderConfig, typeName string) (*tfschema.Schema, error) {
	t, err := p.typeOf(config.Source, typeName)
	if err != nil {
		return nil, err
	}
	return t.kind.Schema, nil
}

func (p *pass) Function(config module.ProviderConfig, name string) (function.Function, error) {
	provider := p.Providers[config.Source]
	if provider == nil {
		return function.Function{}, errors.New("the provider " + config.Source + " does not run in this process")
	}
	return provider.Observer.Resolver.Function(p.ctx, p.own.Object.Namespace, name, func(err error) {
		p.locked(func() { p.failure = cmp.Or(p.failure, err) })
	})
}

func (p *pass) Resolve(i *evaluate.Instance) evaluate.Outcome {
	m := &member{declared: i, outcome: evaluate.Outcome{Failed: true}}
	p.locked(func() { m.entry = p.list.entries[i.Address.String()] })
	err := problem.Contain(func() (err error) {
		if m.entry == nil && isManaged(i.Node) {
			m.entry, err = p.newEntry(p.list, i.Address)
		}
		if m.entry == nil {
			m.entry = &entry{address: i.Address}
			m.Address, m.Name = i.Address.String(), p.own.Object.Name+"/"+i.Address.String()
		}
		switch {
		case err != nil || p.interrupted() != nil:
		case isManaged(i.Node):
			p.resolve(m)
		default:
			p.read(m)
		}
		return err
	})
	if err != nil {
		m.err, m.outcome.Failed = err, true
	}
	p.locked(func() { p.members[m.Address] = m })
	return m.outcome
}

// attempt prepares the stages of an instance that the module has.
func (p *pass) attempt(m *member, allow func(*step) error) *attempt {
	r, provider := m.declared.Node.Resource, m.declared.Provider
	t, _ := p.typeOf(provider.Source, r.Mode.Prefix()+r.Type) // the evaluator has asked for its schema
	return &attempt{provided: t, member: m, list: p.list, inputs: p.inputs, config: provider.String(), dry: p.dry, allow: allow}
}

// unchanged returns an earlier plan's member for an instance that needs no second look.
func (p *pass) unchanged(m *member) *member {
	earlier := cmp.Or(p.plan, p.present)
	if earlier == nil || p.present != nil && m.declared.Triggered {
		return nil
	}
	planned := earlier.members[m.Address]
	if planned == nil || planned.declared == nil || planned.step != nil || planned.gone || planned.declared.Deferred ||
		planned.declared.Blocked || !planned.declared.Config.RawEquals(m.declared.Config) {
		return nil
	}
	return planned
}

// read resolves a data source or an ephemeral resource. The latter is opened only for an apply.
func (p *pass) read(m *member) {
	ephemeral := m.declared.Node.Resource.Mode == tfschema.Ephemeral
	switch planned := p.unchanged(m); {
	case m.declared.Blocked:
		return
	case m.declared.Deferred, ephemeral && p.plan == nil:
		m.outcome = evaluate.Outcome{}
		return
	case planned != nil && !ephemeral:
		m.outcome, m.err = planned.outcome, planned.err
		return
	case p.present != nil:
		// What it is to read may not exist before the other objects have changed.
		m.outcome = evaluate.Outcome{}
		return
	}
	a, turn := p.attempt(m, nil), &ownTurn{Turn: p.own.Turn}
	defer turn.end()
	o, err := a.Observer.Load(p.ctx, p.newInstance(a), observe.Memory{}, turn)
	if err == nil {
		err = converge.DryRun(p.ctx, decide.Situation{Observation: o, Settings: p.own.Settings}, a.Observer).Err
	}
	if err == nil && ephemeral {
		err = p.open(o, turn)
	}
	m.err = o.Because(xpv2.ReasonReconcileError, err)
	m.outcome = evaluate.Outcome{Value: o.Current.Value, Secret: o.Screen.Hidden, Failed: err != nil}
}

// open keeps an ephemeral resource open, and its provider with it, until the pass ends.
func (p *pass) open(o *observe.Observation, turn *ownTurn) error {
	ctx, cancel := context.WithTimeout(p.ctx, observe.DefaultReadTimeout)
	defer cancel()
	t := plugin.Type{Name: o.Resource.Type, Schema: o.Resource.Schema, Mode: o.Resource.Mode}
	opened, err := o.Lease.Provider.Open(ctx, t, o.Inputs.Config)
	if err != nil {
		return err
	}
	o.Current.Value, turn.releases = opened.Value, nil
	p.locked(func() {
		p.opened.Secrets.AddValue(opened.Value)
		p.opened.Hold(o.Object, o.Lease, opened)
	})
	return nil
}

// sorted returns the members by address.
func (p *pass) sorted() []*member {
	return slices.SortedFunc(maps.Values(p.members), func(a, b *member) int { return a.address.Compare(b.address) })
}

// changing returns the members that have a step to come.
func (p *pass) changing() []*member {
	return slices.DeleteFunc(p.sorted(), func(m *member) bool { return m.step == nil })
}

func (m *member) block(l *list) record.Block { return l.Blocks[m.address.Block()] }
