package modules

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/evaluate"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// Destroy implements converge.Parts. It needs neither the module's source nor the object's inputs.
func (r *run) Destroy() (err error) {
	if r.list, err = openList(&r.own.Record); err != nil {
		return err
	}
	r.lastDeclarations = shared(r.evaluateOnRecords)
	p := &pass{run: r, inputs: "deleted", list: r.list, Result: &evaluate.Result{}, members: map[string]*member{}}
	r.shown, r.list.Upgrading = p, false
	for _, e := range r.list.sorted() {
		p.members[e.Address] = &member{entry: e}
		r.planDrop(p.members[e.Address], r.list, false)
	}
	if err = cmp.Or(r.interruption, p.fault()); err == nil {
		err = r.destroyAll(p)
	}
	if err == nil && len(r.list.entries) == 0 {
		return nil
	}
	return r.finish(cmp.Or(err, p.problem(), errors.New("not all resources are destroyed yet")))
}

func (r *run) destroyAll(p *pass) error {
	for _, m := range p.changing() {
		if found := r.protection(m, r.list); found != nil {
			return r.hold(p, found)
		}
	}
	if p.awaitsApproval() {
		if err := r.checkApproval(p); err != nil {
			return err
		}
		r.list.Consent = record.Consent{Inputs: p.inputs, Steps: map[string]record.Step{}}
		for _, m := range p.changing() {
			r.list.Consent.Steps[m.Address] = m.step.stored()
		}
		r.own.Record, r.proposed = record.BeginModuleChange(r.own.Record, true, true), false
		if err := r.save(); err != nil {
			return err
		}
	}
	failing := map[string]bool{}
	for _, m := range p.members {
		if m.err != nil {
			failing[m.address.Block()] = true
		}
	}
	r.inReverse(p.changing(), failing, func(m *member) bool {
		planned := m.step
		r.drop(m, r.list, planned.is(managed.PlanForget), func(*step) error { return nil })
		m.step = planned
		return m.gone
	})
	return r.interruption
}

// Release implements converge.Parts. The records stay listed, so that a later object of the name takes them all back.
func (r *run) Release() (err error) {
	if r.list, err = openList(&r.own.Record); err != nil {
		return err
	}
	r.leaving = true
	for _, e := range r.list.sorted() {
		m := &member{entry: e}
		switch r.drop(m, r.list, true, holdAll); {
		case r.interruption != nil:
			return r.interruption
		case m.err != nil && !r.own.Forgotten():
			return r.prefixed(r.masked(e.Address)+": ", m.err)
		case m.err != nil:
			r.source.Warn(instance.EventResourceLeft, fmt.Sprintf("%s: its record %s stays as it is: %v",
				e.Address, e.Ref(r.own.Object).RecordName(), m.err))
		}
	}
	return nil
}

// lastDeclaration returns the configuration of an instance of a deleted object, for the update that its provider may
// need before it destroys.
func (d *declarer) lastDeclaration() (*evaluate.Instance, error) {
	r, address := d.run, d.attempt.Address
	forget := "destroy the resource yourself and run " + d.Command("resolve", "--forget")
	if r.lastDeclarations == nil {
		return nil, problem.New(managed.ReasonInputUnavailable, "The module no longer has the instance, so there is no "+
			"configuration to go by. Undo the change, or %s.", forget)
	}
	p, err := r.lastDeclarations()
	if err != nil {
		return nil, err
	}
	if m := p.members[address]; m != nil && !m.declared.Blocked && m.declared.Config.IsWhollyKnown() {
		return m.declared, nil
	}
	return nil, problem.New(managed.ReasonInputUnavailable, "The instance's configuration is not known. To go on, %s.", forget)
}

// shared is sync.OnceValues whose callers wait on a channel, for the same reason as those of the run's lock.
func shared(evaluate func() (*pass, error)) func() (*pass, error) {
	once, busy := sync.OnceValues(evaluate), make(chan struct{}, 1)
	return func() (*pass, error) {
		busy <- struct{}{}
		defer func() { <-busy }()
		return once()
	}
}

// evaluateOnRecords evaluates the module with the resources as their records have them.
func (r *run) evaluateOnRecords() (*pass, error) {
	p := &pass{run: r, dry: true}
	err := r.lockedErr(func() (err error) {
		if p.tree, err = r.Kind.Module.TreeOf(r.list.Revision); err != nil {
			return err
		}
		p.list = r.list.clone()
		err = r.resolveVariables()
		p.values = r.variablesUnder(p.tree)
		return err
	})
	if err != nil {
		return nil, err
	}
	p.resolve = func(m *member) {
		if stored, _ := r.stored(r.ctx, m.entry); stored != nil && stored.Record.State != nil {
			state, err := lifecycle.Decode(m.declared.Schema, *stored.Record.State)
			m.outcome = evaluate.Outcome{Value: state.Value, Secret: stored.Record.Hidden, Failed: err != nil}
		}
	}
	p.evaluate()
	return p, nil
}

// CheckProtection says whether a module's prevent_destroy would hold back the deletion of the record's object.
func CheckProtection(own *record.Record) error {
	if own.Module == nil {
		return nil
	}
	l, err := openList(own)
	if err != nil {
		return err
	}
	for _, e := range l.sorted() {
		if b := l.Blocks[e.address.Block()]; e.Recorded && b.PreventDestroy && !b.Keep {
			// A key may be a secret.
			return prevented(b, e.address.Block())
		}
	}
	return nil
}

func prevented(b record.Block, address string) *problem.Problem {
	return problem.New(managed.ReasonDestroyPrevented,
		"%s: %s would be destroyed, but the module forbids that with prevent_destroy.", b.Position, address)
}
