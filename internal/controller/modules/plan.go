package modules

import (
	"cmp"
	"errors"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// makePlan finds out what a revision would do to the object's resources, and changes none.
// The error is one that leaves no plan to carry out.
func (r *run) makePlan(revision string, tree *module.Tree, dry bool) (*pass, error) {
	p := r.newPass(revision, tree, r.variablesUnder(tree), dry)
	if err := r.checkConfigs(tree); err != nil {
		return nil, err
	}
	if !dry {
		if err := cmp.Or(r.correctName(), r.requestReplacement(p.inputs)); err != nil {
			return nil, err
		}
	}
	err := p.planAll(revision)
	if p.Result == nil {
		return nil, err
	}
	return p, err
}

func (r *run) newPass(revision string, tree *module.Tree, values map[string]cty.Value, dry bool) *pass {
	p := &pass{run: r, tree: tree, values: values, dry: dry}
	p.inputs = p.inputsDigest(revision, nil)
	return p
}

// planAll leaves no Result if the evaluation is interrupted.
func (p *pass) planAll(revision string) error {
	r, tree := p.run, p.tree
	if p.list = r.list.clone(); revision != r.list.Revision {
		p.list.Upgrading = len(p.list.entries) > 0
		p.list.move(tree)
	}
	p.list.setRevision(revision, tree)
	p.resolve = p.planInstance
	if p.evaluate(); r.interruption != nil {
		p.Result = nil
		return r.interruption
	}
	p.checkMoves()
	p.list.describeBlocks(tree, p.Result, false)
	if len(p.Errors) == 0 {
		p.planDrops()
	}
	for _, m := range p.members {
		r.setEntry(m.entry, func(e *entry) { e.Recorded, e.Adopt = m.Recorded, m.Adopt })
	}
	p.dropTakenSteps()
	return cmp.Or(r.interruption, p.fault())
}

func holdAll(*step) error { return errGate }

func (p *pass) planInstance(m *member) {
	if p.reuse(m) {
		return
	}
	p.converge(p.attempt(m, holdAll))
	if m.declared.Blocked && m.step != nil && !m.step.is(managed.PlanCreate) {
		// The change follows from a failure, and would not be made.
		m.step, m.outcome.Failed = nil, true
	}
	if at := provisioner(m.declared.Node.Resource.Provisioners, false); at != "" &&
		(m.step.is(managed.PlanCreate) || m.step.replaces()) {
		m.err = refuseProvisioner(at, "Creating")
	}
}

func refuseProvisioner(at, doing string) error {
	return problem.New(managed.ReasonInvalidSpec, "%s the resource would run the provisioner at %s, and graft runs none.", doing, at)
}

// checkMoves refuses a moved block for what is still declared, which the next revision would move again.
func (p *pass) checkMoves() {
	for _, i := range p.Instances {
		if _, by := p.tree.Move(i.Address); by != nil && isManaged(i.Node) {
			p.Errors.Add(diag.Diagnostic{Pos: by.Pos, Path: i.Address.String(), Message: "it is moved, but is still declared"})
			return
		}
	}
}

// dropped returns the listed instances that the module is known not to have.
func (p *pass) dropped() []*entry {
	declared := make(map[string]bool, len(p.Instances))
	for _, i := range p.Instances {
		declared[i.Address.String()] = true
	}
	return slices.DeleteFunc(p.list.sorted(), func(e *entry) bool { return declared[e.Address] || p.Defers(e.address) })
}

func (p *pass) planDrops() {
	for _, e := range p.dropped() {
		m := &member{entry: e}
		p.members[e.Address] = m
		p.planDrop(m, p.list, p.dry)
	}
}

// planDrop reads no resource. It runs the stages only where they can destroy nothing, or have an answer to take.
func (r *run) planDrop(m *member, l *list, dry bool) {
	if m.stored, m.err = r.stored(r.ctx, m.entry); m.err != nil {
		return
	}
	holds := func() bool { return m.stored != nil && m.stored.Record.Holds() }
	if !dry && (!holds() || r.hasAnswerFor(m.entry)) {
		r.drop(m, l, false, holdAll)
	}
	switch b := m.block(l); {
	case m.gone || m.err != nil || !holds():
	case b.Keep || !r.own.Allows(xpv2.ManagementActionDelete):
		m.step = &step{action: managed.PlanForget, resourceUID: m.stored.Record.ResourceUID}
	case b.Provisioner != "":
		m.err = refuseProvisioner(b.Provisioner, "Destroying")
	default:
		m.step = &step{action: managed.PlanDestroy, resourceUID: m.stored.Record.ResourceUID}
	}
}

// drop runs the stages of a deleted instance, with no need of the module's source.
func (r *run) drop(m *member, l *list, keep bool, allow func(*step) error) {
	var source, config string
	r.locked(func() { source, config = m.block(l).Provider, m.block(l).Config })
	a := &attempt{member: m, list: l, config: config, deleted: true, keep: keep, allow: allow}
	m.err = problem.Contain(func() error {
		stored, err := r.stored(r.ctx, m.entry)
		switch {
		case err != nil:
		case stored != nil && stored.Err == nil:
			a.provided, err = r.typeOfRecord(stored)
		default:
			a.provided, err = r.typeOf(source, m.address.Type())
		}
		if err != nil {
			return err
		}
		r.converge(a)
		return m.err
	})
}

// dropTakenSteps leaves a create whose name is taken in the plan only if that may free the name.
func (p *pass) dropTakenSteps() {
	changing := p.changing()
	for _, m := range changing {
		if m.step == nil || !m.step.taken {
			continue
		}
		if slices.ContainsFunc(changing, func(other *member) bool {
			return other != m && other.step.destroys() && other.address.Type() == m.address.Type()
		}) {
			m.err = nil
		} else {
			m.step, m.outcome.Failed, m.outcome.Action = nil, true, lifecycle.None
		}
	}
}

// stopsAll lists the reasons of one instance for which no other is changed either.
var stopsAll = []xpv2.ConditionReason{
	managed.ReasonRecordMissing, managed.ReasonRecordUnreadable, managed.ReasonRecordConflict, managed.ReasonInvalidSpec,
	managed.ReasonConfigChanged,
}

// fault returns what keeps all of a plan from being carried out.
func (p *pass) fault() error {
	if p.failure != nil {
		return p.failure
	}
	if len(p.Errors) > 0 {
		return p.own.Because(managed.ReasonInvalidSpec, p.Errors)
	}
	for _, m := range p.sorted() {
		if found := problem.In(m.err); found != nil && slices.Contains(stopsAll, found.Reason) && !m.advisory() {
			return p.at(m)
		}
	}
	return p.checkDeferredRecords()
}

// checkDeferredRecords finds a lost record among the instances that the pass has not come to.
func (p *pass) checkDeferredRecords() error {
	for _, e := range p.list.sorted() {
		if p.members[e.Address] != nil || !e.Recorded {
			continue
		}
		if stored, err := p.stored(p.ctx, e); err != nil {
			return err
		} else if stored == nil || stored.Err != nil {
			return problem.New(managed.ReasonRecordMissing, "%s: its record is missing or cannot be read. "+
				"graft carries on if the record is restored.", p.masked(e.Address))
		}
	}
	return nil
}

// advisory says whether the member is the data source of a check block, whose failure is only a warning.
func (m *member) advisory() bool { return m.declared != nil && m.declared.Node.Resource.Check != "" }

// failed says whether an instance could not be planned or applied.
func (p *pass) failed() bool {
	for _, m := range p.members {
		if m.declared != nil && m.outcome.Failed && !m.advisory() || p.cannotDrop(m) {
			return true
		}
	}
	return len(p.Errors) > 0 || p.failure != nil
}

// cannotDrop says whether an instance that the module no longer has may have a resource, and no step removes that.
// A dry pass leaves an instance that has none on the list.
func (p *pass) cannotDrop(m *member) bool {
	return m.declared == nil && !m.gone && m.step == nil && (m.err != nil || !p.dry)
}

var errNeverKnown = errors.New("the count or for_each of a block is not known although there is nothing to apply")
