package modules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/converge"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// Converge implements converge.Parts.
func (r *run) Converge(turns *converge.Turns) (converge.Reached, error) {
	r.turns = turns
	switch err := r.convergeAll(); {
	case r.complete:
		return converge.InOrder, err
	case r.keepsOld:
		return converge.KeepsOld, err
	default:
		return converge.FallsShort, err
	}
}

func (r *run) convergeAll() (err error) {
	if r.list, err = openList(&r.own.Record); err != nil {
		return err
	}
	if err := r.turns.Enter(r.resolveVariables()); err != nil {
		return err
	}
	current := r.Kind.Module.Current()
	tree, _ := current.Load() // that never fails for the current revision
	if r.list.Revision == current.ID || len(r.list.entries) == 0 {
		err = r.reconcile(current.ID, tree)
	} else {
		err = r.upgrade(current.ID, tree)
	}
	return r.finish(err)
}

// reconcile plans under a revision, and carries the plan out if it may.
func (r *run) reconcile(revision string, tree *module.Tree) error {
	p, err := r.makePlan(revision, tree, false)
	if p != nil {
		r.shown = p
	}
	if err != nil {
		return err
	}
	if err := r.turns.Take(p); err != nil {
		r.held = cmp.Or(r.held, p)
		return err
	}
	if r.commit(p); len(p.changing()) == 0 {
		return r.settle(p)
	}
	if err := r.begin(); err != nil {
		return err
	}
	r.beginProgress()
	return r.apply(p)
}

// commit makes a plan's list the object's.
func (r *run) commit(p *pass) {
	r.list = p.list
	r.list.Variables, r.list.MarkedVariables = storedVariables(p.tree, r.variablesUnder(p.tree))
	for _, m := range p.members {
		if m.declared == nil || !isManaged(m.declared.Node) || m.step == nil && m.stored == nil {
			continue
		}
		// The change that has triggered a replacement may be made before a crash, and the replacement after it.
		if r.list.entries[m.Address] = m.entry; m.step != nil && m.step.triggered {
			m.Replace = replacing(m.step.resourceUID, p.inputs)
		}
	}
}

// begin saves the list as the intent to carry a plan out.
func (r *run) begin() error {
	buildsOn := r.own.Record.Unapplied
	if r.own.Record.Tainted != "" || r.own.Record.State == nil {
		buildsOn = r.own.Dependencies()
	}
	checkReferents := func() error {
		return r.own.CheckLeaving(r.write.Observer.FindLeaving(r.own.Observation, buildsOn))
	}
	if err := checkReferents(); err != nil {
		return err
	}
	// An answer that this plan has had no use for may be meant for that of a new revision, which is made next.
	r.own.Record = record.BeginModuleChange(r.own.Record, r.proposed, r.requested)
	r.proposed, r.requested = false, false
	if err := r.save(); err != nil {
		return err
	}
	return cmp.Or(checkReferents(), r.turns.Recheck())
}

// settle takes the outputs of a pass that has nothing left to apply, and says what is still wrong.
func (r *run) settle(p *pass) error {
	r.outputs = p.Outputs
	if p.failed() || len(p.changing()) > 0 {
		return p.problem()
	}
	if len(p.Deferred) > 0 {
		return fmt.Errorf("%s: %w", r.masked(p.Deferred[0].String()), errNeverKnown)
	}
	if len(p.dropped()) == 0 {
		if r.complete, r.list.Upgrading = true, false; !r.turns.Follows() {
			r.list.Consent = record.Consent{}
		}
		r.list.describeBlocks(p.tree, p.Result, true)
		for _, e := range r.list.entries {
			e.Replace = ""
		}
		r.settleDependencies(p)
	}
	return p.problem()
}

// settleDependencies notes what the resources are built on. The object speaks for its instances' configurations.
func (r *run) settleDependencies(p *pass) {
	o := r.own.Observation
	o.Config.DependsOn = p.configReads()
	o.Record = record.SetDependencies(o.Record, o.Record.Selections, o.Dependencies(), o.Config.DependsOn)
	o.Record, r.list.CreatesFirstOn = record.SettleDependencies(o.WithFieldReferents(), o.Dependencies()), p.createsFirstOn()
}

// upgrade keeps the object under its old revision, until the new one changes nothing or may go ahead.
func (r *run) upgrade(revision string, tree *module.Tree) error {
	old, unusable := r.Kind.Module.TreeOf(r.list.Revision)
	var oldErr error
	if unusable == nil {
		if oldErr = r.reconcile(r.list.Revision, old); problem.Interrupts(oldErr) || decide.Awaits(oldErr) || r.again || r.keepsOld {
			return oldErr
		}
	}
	p, err := r.makePlan(revision, tree, unusable == nil)
	if r.shown == nil {
		r.shown = p
	}
	if err == nil && p.failed() {
		err = p.problem()
	}
	switch {
	case problem.Interrupts(err):
		return err
	case err != nil:
		return cmp.Or(oldErr, r.prefixed("The module's new revision cannot be planned: ", err))
	case len(p.changing()) == 0 && len(p.Deferred) == 0 && r.sameOutputs(p):
	case r.held != nil, problem.Is(oldErr, managed.ReasonCreateUnconfirmed):
		return oldErr
	default:
		if err := r.review(p); err != nil {
			return err
		}
	}
	r.commit(p)
	r.outputs, r.complete = nil, false
	r.own.Record = record.BeginModuleChange(r.own.Record, true, true)
	return cmp.Or(r.save(), problem.ErrAgain)
}

// sameOutputs says whether a revision leaves the outputs as they are.
func (r *run) sameOutputs(p *pass) bool {
	before := r.outputs
	if before == nil {
		before = r.recordedOutputs()
	}
	return len(changedOutputs(before, p.Outputs)) == 0
}

// changedOutputs returns their names, sorted. A null is the same as no output.
func changedOutputs(before, after map[string]cty.Value) []string {
	names := union(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	return slices.DeleteFunc(names, func(name string) bool {
		a, b := storable(before[name]), storable(after[name])
		return a.IsNull() && b.IsNull() || !a.IsNull() && !b.IsNull() && a.RawEquals(b)
	})
}

// finish saves what the reconcile has learnt, and leaves it in the observation.
func (r *run) finish(err error) error {
	if r.interruption != nil && !problem.Interrupts(err) {
		err = r.interruption
	}
	if problem.Interrupts(err) {
		if r.own.Record.State != nil && !errors.Is(err, problem.ErrStale) {
			_ = r.save() // the next reconcile finds out the same
		}
		return err
	}
	if r.shown != nil && !r.shown.failed() && !decide.Awaits(err) {
		// A passing failure must not cost an approval.
		if !r.proposed {
			r.own.Record = record.EndProposal(r.own.Record)
		}
		r.endRequest()
	}
	var saveErr error
	if r.own.Record.State != nil || r.complete {
		saveErr = r.save()
	}
	if saveErr == nil && r.shown != nil {
		saveErr = r.ignoreAnswer()
	}
	if r.show(); saveErr == nil && r.again {
		return problem.ErrAgain
	}
	return cmp.Or(saveErr, err)
}

// prefixed puts words before an error's message, and keeps its reason.
func (r *run) prefixed(words string, err error) error {
	if stop, ok := errors.AsType[*decide.Stop](err); ok && stop.Problem != nil {
		err = stop.Problem
	}
	if found := problem.In(err); found != nil {
		copied := *found
		copied.Message = words + found.Message
		return &copied
	}
	return fmt.Errorf("%s%w", words, err)
}
