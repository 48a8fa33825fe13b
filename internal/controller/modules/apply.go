package modules

import (
	"cmp"
	"errors"
	"slices"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/graph"
	"github.com/graft-k8s/graft/internal/terraform/evaluate"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// apply carries out a plan that has been reviewed, as far as that can be done. While any instance could not be planned,
// it destroys nothing.
func (r *run) apply(plan *pass) error {
	p := &pass{run: r, tree: plan.tree, values: plan.values, inputs: plan.inputs, list: plan.list, plan: plan}
	p.resolve = p.applyInstance
	planned := plan.changing()
	if !plan.failed() {
		p.inReverse(p.earlyDestroys(), nil, p.destroy)
	}
	for _, m := range planned {
		if m.declared != nil && m.gone && r.list.entries[m.Address] == nil {
			// It has been forgotten, and its successor gets a record of another name.
			delete(plan.members, m.Address)
		}
	}
	p.remaining = p.destroyFirstSteps()
	p.evaluate()
	if err := p.opened.Close(); err != nil {
		r.source.Warn(instance.EventEphemeralResourceFailed, r.masked(err.Error()))
	}
	for address, m := range plan.members {
		if m.declared == nil && !m.gone {
			p.members[address] = m
		}
	}
	var kept []*member
	if !plan.failed() && len(p.Errors) == 0 {
		late := p.lateDestroys()
		kept = p.neededByOthers(late, plan)
		p.inReverse(slices.DeleteFunc(late, func(m *member) bool { return slices.Contains(kept, m) }), p.unsettledBlocks(), p.destroy)
	}
	return p.conclude(planned, kept)
}

// neededByOthers returns those of the late destroys that wait until the object's dependants have moved. Nothing holds
// back the end of a renewal.
func (p *pass) neededByOthers(late []*member, plan *pass) []*member {
	if len(late) == 0 || !p.turns.NeedsOld() {
		return nil
	}
	exposed := plan.exposed()
	return slices.DeleteFunc(slices.Clone(late), func(m *member) bool {
		return !exposed(m) || p.own.Record.Change == nil && p.isStateOnly(m.entry)
	})
}

func (p *pass) conclude(planned, kept []*member) error {
	progress := false
	for _, m := range planned {
		now := p.members[m.Address]
		done := m.gone && m.declared == nil || now != nil && now.step == nil && now.err == nil && !now.outcome.Failed
		if progress = progress || done || m.gone; done {
			delete(p.list.Consent.Steps, m.Address)
		}
	}
	for address, m := range p.members {
		if m.gone {
			delete(p.members, address)
		}
	}
	p.shown = p
	err := cmp.Or(p.fault(), p.settle(p))
	unseen := func(e *entry) bool { return p.members[e.Address] == nil }
	unplanned := len(p.dropped()) > 0 || len(p.changing()) > 0
	switch {
	case err != nil || p.complete:
	case len(kept) > 0 && len(kept) == len(p.changing()) && !slices.ContainsFunc(p.dropped(), unseen):
		p.keepsOld = true
	case unplanned && (progress || p.replan):
		// The next plan has what has turned out only now, and puts it up for review.
		p.again = true
	default:
		err = errors.New("the plan changed while it was being applied, so graft plans again")
	}
	return err
}

// reuse gives a member what an earlier plan has found, if it needs no second look.
func (p *pass) reuse(m *member) bool {
	planned := p.unchanged(m)
	if planned != nil {
		m.outcome, m.err, m.stored, m.ruledOut = planned.outcome, planned.err, planned.stored, planned.ruledOut
	}
	return planned != nil
}

func (p *pass) applyInstance(m *member) {
	if p.reuse(m) {
		return
	}
	if planned := p.plan.members[m.Address]; m.declared.Blocked || planned != nil && planned.step != nil && planned.err != nil {
		if planned != nil {
			m.step, m.err, m.stored = planned.step, planned.err, planned.stored
		}
		return
	}
	p.converge(p.attempt(m, func(s *step) error { return p.lockedErr(func() error { return p.allow(m, s) }) }))
	if m.step != nil && !m.step.is(managed.PlanDestroyOld) {
		m.outcome = evaluate.Outcome{Failed: true, Action: lifecycle.None}
	}
}

// allow is the gate of the second phase. The caller holds the lock.
func (p *pass) allow(m *member, s *step) error {
	held := member{entry: m.entry, step: s}
	if found := p.protection(&held, p.list); found != nil {
		return found
	}
	creates := s.is(managed.PlanCreate) || s.replaces()
	switch at, planned := provisioner(m.declared.Node.Resource.Provisioners, false), p.plan.members[m.Address]; {
	case s.is(managed.PlanDestroyOld):
		// It goes last, even where its successor is to be replaced in its turn: dependants must leave it first.
		return errGate
	case creates && at != "":
		return refuseProvisioner(at, "Creating")
	case !m.declared.Config.IsWhollyKnown():
		return problem.New(managed.ReasonInvalidSpec,
			"The configuration has a value that is still unknown at apply time.")
	case !p.approves(m, s):
		return errGate
	case !s.destroys():
		return nil
	case p.plan.failed() || !p.mayDestroy(m, s) || planned == nil || !planned.step.replaces() || m.block(p.list).Keep:
		return errGate
	case s.is(managed.PlanDestroyThenCreate) && p.hasDependantToDestroy(m):
		p.replan = p.replan || planned.step.uncertain
		return errGate
	}
	return nil
}

// destroyFirstSteps returns the blocks in which a resource is yet to be destroyed before all that it depends on.
func (p *pass) destroyFirstSteps() map[string]bool {
	blocks := map[string]bool{}
	for _, m := range p.plan.changing() {
		if !m.gone && m.destroysFirst(p.list) {
			blocks[m.address.Block()] = true
		}
	}
	return blocks
}

func (m *member) destroysFirst(l *list) bool {
	return m.step.is(managed.PlanDestroyThenCreate) || m.step.is(managed.PlanDestroy) && !m.block(l).CreateFirst
}

func (p *pass) hasDependantToDestroy(m *member) bool {
	for block := range p.remaining {
		if slices.Contains(graph.Reachable(p.list.dependencies, block), m.address.Block()) {
			return true
		}
	}
	return false
}

// earlyDestroys are the dropped instances, and the replaced ones that stand in the way of another step.
// A replacement that only unknown values call for waits for them, unless what it depends on is destroyed.
func (p *pass) earlyDestroys() (early []*member) {
	changing, doomed, updated, taken := p.plan.changing(), map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, m := range changing {
		if m.destroysFirst(p.list) && !m.step.uncertain {
			doomed[m.address.Block()] = true
		}
		updated[m.address.Block()] = updated[m.address.Block()] || m.step.is(managed.PlanUpdate)
		taken[m.address.Type()] = taken[m.address.Type()] || m.step.taken
	}
	for _, m := range changing {
		inTheWay := func(block string) bool { return doomed[block] || updated[block] && !m.step.uncertain }
		needed := m.step.is(managed.PlanDestroy) || taken[m.address.Type()] && !m.step.uncertain ||
			slices.ContainsFunc(graph.Reachable(p.list.dependencies, m.address.Block()), inTheWay)
		forgets := m.step.is(managed.PlanForget) || m.step.replaces() && m.block(p.list).Keep
		if forgets || needed && m.destroysFirst(p.list) {
			early = append(early, m)
		}
	}
	return early
}

// lateDestroys are the old resources of replacements, and the dropped instances that create first.
func (p *pass) lateDestroys() []*member {
	dropped := p.dropped()
	return slices.DeleteFunc(p.changing(), func(m *member) bool {
		if m.declared != nil {
			return !m.step.is(managed.PlanDestroyOld) || m.err != nil
		}
		return !m.step.is(managed.PlanDestroy) || !m.block(p.list).CreateFirst || !slices.Contains(dropped, m.entry)
	})
}

// unsettledBlocks are those whose resources may still be built on an old one.
func (p *pass) unsettledBlocks() map[string]bool {
	blocks := map[string]bool{}
	for address, e := range p.list.entries {
		m := p.members[address]
		late := m != nil && m.declared == nil && m.block(p.list).CreateFirst
		if m == nil || m.declared == nil && !late || m.declared != nil && m.outcome.Failed {
			blocks[e.address.Block()] = true
		}
	}
	return blocks
}

// destroy makes the destroy of a member's step, and says whether that is done.
func (p *pass) destroy(m *member) bool {
	planned := m.step
	if planned.is(managed.PlanDestroyOld) {
		p.converge(p.attempt(m, func(s *step) error {
			if !s.is(managed.PlanDestroyOld) {
				return errGate
			}
			return nil
		}))
		done := m.err == nil && !m.step.is(managed.PlanDestroyOld)
		p.locked(func() { p.replan = p.replan || done })
		return done
	}
	var keep bool
	p.locked(func() { keep = planned.is(managed.PlanForget) || m.block(p.list).Keep })
	p.drop(m, p.list, keep, func(s *step) error {
		// An update is one that the provider needs before it destroys, which no plan has shown.
		if s.resourceUID != planned.resourceUID || s.is(managed.PlanUpdate) && p.needsApproval() {
			return errGate
		}
		return nil
	})
	m.step = planned
	return m.gone
}
