package modules

import (
	"cmp"
	"errors"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/converge"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// This file is the plan against the values that other objects are to have after a replacement.

// Ahead implements converge.PartsPlan.
func (p *pass) Ahead(changes []observe.ReferentChange) (converge.PartsPlan, error) {
	if p.failed() {
		return nil, cmp.Or(p.problem(), errNotPlanned)
	}
	variables, err := p.variablesAhead(changes)
	if err != nil {
		return nil, err
	}
	ahead := p.newPass(p.list.Revision, p.tree, variables, true)
	ahead.present, ahead.changes = p, changes
	if err = ahead.planAll(p.list.Revision); err == nil && ahead.failed() {
		err = cmp.Or(ahead.problem(), errNotPlanned)
	}
	if problem.Interrupts(err) {
		return nil, err
	} else if err != nil {
		return nil, p.prefixed("With the values that a replacement of another object would give: ", err)
	}
	for _, m := range ahead.inTheWay() {
		if m.step.replaces() {
			// As for a plain object, the new resource cannot come first if what it is built on does not.
			m.step.action = managed.PlanDestroyThenCreate
		}
	}
	return ahead, nil
}

var errNotPlanned = errors.New("not all resources could be planned")

// inTheWay returns the members whose resources have to be destroyed before that of a referent.
func (p *pass) inTheWay() []*member {
	if !slices.ContainsFunc(p.changes, destroysFirst) {
		return nil
	}
	built := p.builtOn(destroysFirst, func(*module.Node) bool { return true })
	return slices.DeleteFunc(p.changing(), func(m *member) bool {
		n := p.tree.Node(m.address)
		return !m.step.destroys() || m.block(p.list).Keep || n != nil && !built[n]
	})
}

func destroysFirst(c observe.ReferentChange) bool { return c.DestroysFirst }

// DestroyAhead implements converge.PartsPlan. The next plan finds what is left.
func (p *pass) DestroyAhead(recheck func() error) error {
	if err := p.save(); err != nil {
		return err
	}
	if err := recheck(); err != nil {
		return err
	}
	members := p.inTheWay()
	for _, m := range members {
		if now := p.present.members[m.Address]; m.declared != nil && now != nil && now.declared != nil {
			// An update that the provider needs before it destroys cannot wait for the new values.
			m.declared = now.declared
		}
	}
	p.inReverse(members, nil, p.destroy)
	if p.shown = p; !slices.ContainsFunc(members, func(m *member) bool { return !m.gone }) {
		return problem.ErrAgain
	}
	return cmp.Or(p.interruption, p.problem(), errors.New("not all resources that must go first are destroyed yet"))
}

// inside returns the nodes that may lie inside a resource which the changes destroy. An update moves what it changes.
func (p *pass) inside() map[*module.Node]bool {
	updated := map[*module.Node]bool{}
	for _, m := range p.members {
		if m.step.is(managed.PlanUpdate) {
			updated[m.declared.Node] = true
		}
	}
	takesAlong := func(c observe.ReferentChange) bool { return c.TakesAlong }
	return p.builtOn(takesAlong, func(n *module.Node) bool { return !updated[n] })
}

// mayGo returns the instances that the plan leaves as they are, and whose resources may go along with a referent's.
func (p *pass) mayGo(inside map[*module.Node]bool) []*entry {
	return slices.DeleteFunc(p.list.sorted(), func(e *entry) bool {
		m := p.members[e.Address]
		return !e.Recorded || !inside[p.tree.Node(e.address)] || m != nil && m.step != nil || p.isStateOnly(e)
	})
}

// checkFollows returns what keeps the instances from following the changes, whoever consents.
func (p *pass) checkFollows() *problem.Problem {
	for _, m := range p.sorted() {
		if now := p.present.members[m.Address]; m.ruledOut != nil && (now == nil || !slices.Equal(now.ruledOut, m.ruledOut)) {
			return problem.New(xpv2.ReasonUpdateRestricted, "The replacement of a resource that this object depends on would "+
				"change %s, but spec.managementPolicies does not allow updates.", p.masked(m.Address))
		}
	}
	for _, e := range p.mayGo(p.inside()) {
		if b := p.list.Blocks[e.address.Block()]; b.PreventDestroy {
			return problem.New(managed.ReasonDestroyPrevented, "%s: %s may be part of a resource that is to be replaced, "+
				"and the module protects it with prevent_destroy.", b.Position, p.masked(e.Address))
		}
	}
	return nil
}

// ReplacedAgain implements converge.PartsPlan.
func (p *pass) ReplacedAgain(ahead converge.PartsPlan) (addresses []string) {
	for _, m := range p.changing() {
		later := ahead.(*pass).members[m.Address]
		if !m.step.replaces() || later == nil || !later.step.replaces() {
			continue
		}
		for _, c := range later.step.plan.Changes {
			before, after := ctypath.ValueOrSetAt(m.step.config, c.Path), ctypath.ValueOrSetAt(later.step.config, c.Path)
			if c.ForcesReplace && !before.RawEquals(after) {
				addresses = append(addresses, p.masked(m.Address))
			}
		}
	}
	return slices.Compact(addresses)
}
