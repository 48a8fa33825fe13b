package modules

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/instance"
)

// answer is a person's answer to the stop of one instance.
type answer struct {
	given                 managed.Resolution
	address, externalName string
	// reason is the one that the status shows for the instance.
	reason xpv2.ConditionReason
}

// ownStops are the reasons for which the object as a whole takes an answer.
var ownStops = []xpv2.ConditionReason{
	managed.ReasonReplacementRequired, managed.ReasonReplacementBlocked, managed.ReasonDependantsRemain,
}

// routeAnswer takes an answer off the object if it is for an instance: the one that it names, or the only one that it fits.
func (r *run) routeAnswer() {
	obj, own := r.source.Object, r.own.Instance
	given := managed.ModuleAnswer(obj)
	a := answer{given: own.Review.Answer, address: given.Address, externalName: given.ExternalName}
	// The object has no resource that a name could stand for.
	own.ExternalName, own.Identity, own.History.Replaceable, own.History.Observed = "", "", false, nil
	if a.given == "" {
		return
	}
	fitting := slices.DeleteFunc(slices.Clone(obj.Status.Resources), func(shown managed.Resource) bool {
		if a.address != "" {
			return shown.Address != a.address
		}
		// An answer to the object's held plan must not replace an instance that the plan leaves.
		return !slices.Contains(managed.Resolutions[shown.Reason], a.given) ||
			a.given == managed.Replace && own.History.Reason != shown.Reason
	})
	if len(fitting) == 1 {
		a.address, a.reason = fitting[0].Address, fitting[0].Reason
	}
	switch reason := own.History.Reason; {
	case a.address != "" && r.own.Record.Module != nil:
		r.answer, own.Review.Answer = &a, ""
	case !slices.Contains(ownStops, reason):
		// That is an instance's reason. A stop for the object's own record shows in the record.
		own.History.Reason = ""
	}
}

// giveAnswer hands the answer to the instance that it is for. The caller holds the lock.
func (r *run) giveAnswer(a *attempt, in *instance.Instance) error {
	if !r.hasAnswerFor(a.entry) {
		return nil
	}
	given := r.answer
	in.Review.Answer, in.History.Reason, r.answer = given.given, given.reason, nil
	if given.given != managed.Adopt || !slices.Contains(managed.Resolutions[given.reason], managed.Adopt) {
		return nil
	}
	// The name is saved before the answer empties the instance's record, or a crash between the two would make a twin.
	in.ExternalName = given.externalName
	r.setEntry(a.entry, func(e *entry) { e.Adopt = given.externalName })
	return r.save()
}

func (r *run) hasAnswerFor(e *entry) bool {
	return r.answer != nil && r.answer.address == r.masked(e.Address)
}

// requestReplacement carries out the answer Replace for one instance. The plan then has it as any other replacement.
func (r *run) requestReplacement(inputs string) error {
	if r.answer == nil || r.answer.given != managed.Replace {
		return nil
	}
	for _, e := range r.list.entries {
		if !r.hasAnswerFor(e) {
			continue
		}
		stored, err := r.stored(r.ctx, e)
		if err != nil || stored == nil || !stored.Record.MayChange() {
			return err
		}
		if stopped := stored.Record.Tainted != "" || len(stored.Record.AdoptedDiffs) > 0; !stopped &&
			slices.Contains(managed.Resolutions[r.answer.reason], managed.Replace) {
			// The status tells of a stop that has ended, and this may be the successor of the resource that was meant.
			return r.ignoreAnswer()
		}
		e.Replace = replacing(stored.Record.ResourceUID, inputs)
		return r.endAnswer(e)
	}
	return nil
}

// correctName carries out an answer for an instance that was told to adopt the wrong resource, or one that is not there.
// That is what an edit of its external name is to any other object.
func (r *run) correctName() error {
	if r.answer == nil || !managed.CorrectsName(r.answer.reason, r.answer.given) {
		return nil
	}
	for _, e := range r.list.entries {
		if r.hasAnswerFor(e) && e.Adopt != "" {
			e.Adopt = r.answer.externalName
			return r.endAnswer(e)
		}
	}
	return nil
}

// endAnswer saves what the answer has done to an entry, and removes it.
func (r *run) endAnswer(e *entry) error {
	given := r.answer.given
	r.answer = nil
	if err := r.save(); err != nil {
		return err
	}
	r.source.Inform(instance.EventResolved, "Carried out the answer "+string(given)+" for "+r.masked(e.Address))
	return r.source.RemoveAnswer(r.ctx, instance.Signs{})
}

// ignoreAnswer removes an answer that no instance has taken.
func (r *run) ignoreAnswer() error {
	if r.answer == nil {
		return nil
	}
	r.source.Warn(instance.EventResolutionIgnored,
		"The object has no instance at that address which is stopped in a way that "+
			string(r.answer.given)+" resolves")
	r.answer = nil
	return r.source.RemoveAnswer(r.ctx, instance.Signs{})
}
