package modules

import (
	"cmp"
	"context"
	"errors"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/converge"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/evaluate"
)

// member is one instance in one pass, with what has come of it.
type member struct {
	*entry
	// declared is nil for an instance that the module no longer has.
	declared *evaluate.Instance
	outcome  evaluate.Outcome
	// step is the change that has yet to be made, and err why the instance is not in order. That holds no secret.
	step *step
	err  error
	// ruledOut are the changes that the object's policies do not allow.
	ruledOut []managed.Change
	// stored is its record, or nil.
	stored *record.Entry
	// gone says that it has been destroyed or forgotten.
	gone bool
}

// errGate ends the stages of an instance before an apply that is not to be made now.
var errGate = &decide.Stop{Held: "The change waits for the rest of the module's plan."}

// attempt says how to run the stages of one instance.
type attempt struct {
	provided
	*member
	// list has the member's entry, or is to get it.
	list *list
	// inputs is the digest of the revision and the variables.
	inputs string
	// config is the module's name for the provider's configuration.
	config string
	// dry makes no write. deleted destroys the resource, or leaves it if keep is set too.
	dry, deleted, keep bool
	// allow is asked before each apply. It holds that back with errGate, or refuses it with another error.
	allow func(*step) error
}

// newInstance returns an instance that its record alone identifies.
func (r *run) newInstance(a *attempt) *instance.Instance {
	in := &instance.Instance{
		Subject: record.Subject{
			Object: a.Ref(r.own.Object), UID: types.UID(a.list.ID), TerraformName: a.kind.TerraformName,
			InModule: record.InModule{Object: r.own.Object, Address: a.Address},
		},
		Kind: a.kind, Generation: r.own.Generation, Deleted: a.deleted, Finalizer: true, SetsValues: true, ExternalName: a.Adopt,
		Policies: managed.Policies{ManagementPolicies: r.own.ManagementPolicies, DeletionPolicy: r.own.DeletionPolicy},
		History:  instance.History{CreatedByGraft: a.Recorded, Current: r.own.History.Current, Crashed: r.own.History.Crashed},
	}
	if a.Recorded {
		in.Token = a.list.ID
	}
	if a.keep {
		in.DeletionPolicy = xpv2.DeletionOrphan
	}
	in.Source = &declarer{run: r, attempt: a, instance: in}
	in.ConfigRef, in.ConfigErr = r.configRef(a.Applier, a.config)
	return in
}

// converge runs an instance's stages, and leaves what has come of them in its member.
func (r *run) converge(a *attempt) {
	in, turn := r.newInstance(a), &ownTurn{Turn: r.own.Turn}
	defer turn.end()
	name := in.Object.RecordName()
	var memory instanceMemory
	answerErr := r.lockedErr(func() error {
		if memory = r.memory.instances[name]; a.dry {
			return nil
		}
		return r.giveAnswer(a, in)
	})
	o, err := a.Observer.Load(r.ctx, in, memory.Memory, turn)
	err = cmp.Or(answerErr, err)
	outcome := decide.Outcome{Err: err}
	if a.step = nil; err == nil {
		outcome = r.runStages(a, o)
	}
	a.stored = o.Stored
	r.conclude(a, o, outcome)
	if !a.dry {
		r.locked(func() { r.memory.instances[name] = instanceMemory{o.Memory, o.Stored.Version()} })
		r.endProgress(a)
	}
}

func (r *run) runStages(a *attempt, o *observe.Observation) decide.Outcome {
	if err := r.changeType(a, o); err != nil {
		return decide.Outcome{Err: err}
	}
	r.applyLifecycle(a, o)
	s := decide.Situation{Observation: o, Settings: r.own.Settings, Gate: func(action decide.Action) error {
		planned := newStep(o, action)
		err := a.allow(planned)
		if err != nil {
			a.step = planned
		}
		return err
	}}
	// Whether a resource fits the configuration shows only once that is known, unless a person has vouched for it.
	unsure := a.declared != nil && !a.deleted && !a.declared.Config.IsWhollyKnown() && o.Review.Answer == "" && a.Adopt == "" &&
		(!o.Record.Fitted || o.Record.Imported || o.Record.Phase == record.Creating)
	if a.dry || unsure {
		return converge.DryRun(r.ctx, s, a.Observer).Outcome
	}
	source := o.Source.(*declarer)
	write := a.NewRun(o, source, r.permits.forInstance(o.Turn))
	outcome := converge.Reconcile(r.ctx, s, write)
	for _, text := range o.TakeNewWarnings() {
		source.Warn(instance.EventProviderWarning, text)
	}
	if !problem.Interrupts(outcome.Err) {
		if err := write.SaveLearnt(r.ctx, outcome); problem.Interrupts(err) || outcome.Err == nil {
			outcome.Err = err
		}
	}
	return outcome
}

// applyLifecycle sets the policies that depend on the instance's record.
func (r *run) applyLifecycle(a *attempt, o *observe.Observation) {
	if a.deleted {
		if o.Record.Holds() && o.Review.Answer == "" {
			o.ConfigRef, o.ConfigErr = o.Record.Config, nil
		}
		return
	}
	n := a.declared.Node
	o.IgnoreChanges.All, o.IgnoreChanges.Paths = n.Resource.IgnoreAll, n.Resource.IgnoreChanges
	o.Triggered = o.Record.State != nil && (a.declared.Triggered || a.Replace == replacing(o.Record.ResourceUID, a.inputs))
	// The gate holds a replacement back. A new resource is read again only where a wrong diff would replace it unasked.
	if o.Record.Holds() || r.mayDestroyUnasked(a.address) {
		if o.ReplacementPolicy = managed.DestroyFirst; n.CreateFirst {
			o.ReplacementPolicy = managed.CreateFirst
		}
	}
}

// replacing is the value of an entry's Replace.
func replacing(resourceUID, inputs string) string { return record.Hash(resourceUID, inputs) }

// conclude words how the stages have ended, and notes in the entry what must outlast the reconcile.
func (r *run) conclude(a *attempt, o *observe.Observation, outcome decide.Outcome) {
	err := outcome.Err
	switch {
	case a.gone:
		a.err = nil
		return
	case errors.Is(err, problem.ErrAgain):
		err = nil
		r.locked(func() { r.again = true })
	case problem.Interrupts(err):
		r.interrupt(o, err)
	case nameIsTaken(o, err):
		a.step = newStep(o, creation(o))
		a.step.taken = true
	}
	if a.ruledOut = nil; outcome.Held == decide.NoUpdates {
		a.ruledOut = o.Plan.Changes
	}
	if a.err = nil; err != nil {
		a.err = o.Because(xpv2.ReasonReconcileError, err)
	}
	r.locked(func() {
		a.Recorded = a.Recorded || !a.dry && o.Recorded() && o.Stored != nil
		// Until an adoption is saved, the name is all that keeps the instance from being created again.
		if o.Recorded() && o.Stored != nil && o.Stored.Record.Fitted && o.Stored.Record.State != nil {
			a.Adopt = ""
		}
	})
	usable := err == nil || problem.Is(err, managed.ReasonPersistentDiff) || problem.Is(err, managed.ReasonResourceReturned)
	// The record takes a read's empty values only along with some other change. An output must not depend on that.
	a.outcome = evaluate.Outcome{Value: o.AsRead(), Secret: o.Screen.Hidden, Failed: !usable || !o.Current.Exists()}
	if a.step != nil && (usable || a.step.taken) {
		a.outcome.Value, a.outcome.Before, a.outcome.Action = a.step.planned, o.AsRead(), a.step.change()
		a.outcome.Failed = false
	}
}

// nameIsTaken says whether a create has stopped for a resource that the same plan may destroy first.
func nameIsTaken(o *observe.Observation, err error) bool {
	p := cmp.Or(o.Successor, o.Plan)
	return p != nil && p.Raw != nil && (p.Owner != record.Ref{} || p.Taken != "") &&
		(problem.Is(err, managed.ReasonResourceClaimed) || problem.Is(err, managed.ReasonResourceExists))
}

func creation(o *observe.Observation) decide.Action {
	switch {
	case o.Successor == nil:
		return decide.Create
	case o.ReplacementPolicy == managed.CreateFirst:
		return decide.CreateThenDestroy
	}
	return decide.DestroyThenCreate
}

// interrupt ends the reconcile once the instances that are being worked on are done.
func (r *run) interrupt(o *observe.Observation, err error) {
	if errors.Is(err, problem.ErrStale) {
		// The controller looks only whether the object or its own record has changed.
		if live, fetchErr := r.records().Fetch(r.ctx, o.RecordName); fetchErr == nil && live.Version() != o.Stored.Version() {
			err = problem.ErrAgain
		}
	}
	r.locked(func() { r.interruption = cmp.Or(r.interruption, err) })
}

func (r *run) interrupted() error { return r.lockedErr(func() error { return r.interruption }) }

// ownTurn gives back what an instance holds as soon as its stages have ended.
type ownTurn struct {
	observe.Turn
	releases []func()
}

func (t *ownTurn) Defer(release func()) { t.releases = append(t.releases, release) }

func (t *ownTurn) end() {
	for _, release := range slices.Backward(t.releases) {
		release()
	}
}

// stored reads the record of an entry.
func (r *run) stored(ctx context.Context, e *entry) (*record.Entry, error) {
	return r.records().Get(ctx, e.Ref(r.own.Object).RecordName())
}
