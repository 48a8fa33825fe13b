package importing

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/graph"
	"github.com/graft-k8s/graft/internal/terraform/evaluate"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/redact"
	"github.com/graft-k8s/graft/internal/terraform/statefile"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// readData reads a data source that graft serves. Any other has an error, and the result that the state has.
func (e *evaluation) readData(i *evaluate.Instance) *item {
	it := &item{label: i.Address.String(), instance: e.stored[i.Address.String()]}
	it.address = i.Address
	it.err = e.read(it, i)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.data = append(e.data, it)
	return it
}

// providerBlock returns that of a data source, which the state may lack.
func (it *item) providerBlock(i *evaluate.Instance) statefile.ProviderConfig {
	if it.instance != nil {
		return it.instance.Provider
	}
	return statefile.ProviderConfig{Source: i.Provider.Source, Alias: statefile.Step{Name: i.Provider.Alias}}
}

func (e *evaluation) read(it *item, i *evaluate.Instance) (err error) {
	if p := e.providerOf(i.Provider); p != nil {
		it.Subject = transfer.Subject{Provider: p, Kind: p.API.Lookup(i.Address.Type(), p.Namespaced)}
	}
	switch {
	case e.callAround(i.Address) != nil || i.Node.Resource.Check != "":
		return errors.New("no manifest reads it")
	case it.Kind == nil:
		return errors.New("graft does not serve it; add its type to dataSources in graft.yaml")
	case i.Deferred:
		return errors.New("it cannot be read before an apply")
	}
	it.Screen = redact.NewScreen(it.Kind.SensitivePaths, nil)
	it.learnSecrets(i.Config, i.Marks)
	if it.Config, err = e.configFor(it, it.providerBlock(i)); err != nil {
		return err
	}
	return it.With(e.ctx, func(ctx context.Context, r lifecycle.Resource) (err error) {
		r.Mode = tfschema.Data
		if it.state, err = r.ReadData(ctx, i.Config); err == nil {
			it.Screen.Learn(it.state.Value)
		}
		return err
	})
}

// nameData names the data sources as resources are named.
func (e *evaluation) nameData() {
	slices.SortFunc(e.data, func(a, b *item) int { return a.address.Compare(b.address) })
	proposals := make([]proposal, len(e.data))
	for i, it := range e.data {
		proposals[i] = proposalFor(it.address.Type(), it.address)
		e.items[it.label] = it
	}
	for i, name := range assignNames(proposals) {
		e.data[i].name = name
	}
}

func proposalFor(terraformName string, a module.Address) proposal {
	p := proposal{terraformName: terraformName, identity: a.String()}
	for _, step := range a {
		p.words = append(p.words, step.Name[strings.LastIndexByte(step.Name, '.')+1:], string(step.Key))
	}
	return p
}

func (it *item) isData() bool { return it.Kind != nil && it.Kind.Mode == tfschema.Data }

// dataReadBy returns the data sources that items read, directly or through each other.
func dataReadBy(items ...*item) []*item {
	return graph.Reachable(func(it *item) []*item {
		return slices.DeleteFunc(slices.Clone(it.reads), func(other *item) bool { return !other.isData() })
	}, items...)
}

// noteFrozen tells of the data sources that an item reads, and that get no object.
func (e *evaluation) noteFrozen(it *item, frozen map[*module.Node]error) {
	if len(frozen) == 0 {
		return
	}
	isResource := func(n *module.Node) bool { return n.Resource != nil }
	edges := func(n *module.Node) []*module.Node { return n.Dependencies }
	for _, n := range graph.ReachableUntil(edges, isResource, it.declared.Node) {
		if frozen[n] != nil {
			it.note("the manifest has the state's result of %s and will not follow it, as %v", n.Address(), frozen[n])
		}
	}
}
