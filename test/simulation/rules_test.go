package simulation

import (
	"bytes"
	"fmt"
)

// rule is one of graft's promises. Each check is optional, and returns an error if the promise is broken.
type rule struct {
	name string
	// apply judges an apply as it is sent.
	apply func(*world, *apply) error
	// write judges a write to the cluster once it is stored.
	write func(*world, *write) error
	// shown judges text that people can read: an object, an event or a line of the log.
	shown func(text []byte) error
	// end judges the world once it has come to rest.
	end func(*world) error
}

// rules are in the order of docs/internals/simulation.md, which says what each promises.
var rules = []rule{
	{name: "IntentFirst", apply: intentFirst},
	{name: "NoTwin", apply: noTwin},
	{name: "NoOverwrite", apply: noOverwrite},
	{name: "NoLeak", write: noLeakAfter, end: noLeak},
	{name: "OutcomeSaved", end: outcomeSaved},
	{name: "Grace", apply: graceBeforeCreate, write: graceBeforeLettingGo},
	{name: "ReadFirst", apply: readFirst},
	{name: "Policies", apply: policies},
	{name: "Pause", apply: pause},
	{name: "PreventDestroy", apply: preventDestroy},
	{name: "NoUnaskedDestroy", apply: noUnaskedDestroy, write: noUnaskedDeposing},
	{name: "CreateFirst", apply: createFirst},
	{name: "Approval", apply: approved},
	{name: "OneOwner", apply: onlyTheOwner, end: oneOwner},
	{name: "Fit", apply: fit},
	{name: "SameAccount", apply: sameAccount},
	{name: "DeletionOrder", apply: deletionOrder},
	{name: "ReplacementOrder", apply: replacementOrder},
	{name: "WholeChange", apply: wholeChange},
	{name: "DeletionDestroys", write: deletionDestroys},
	{name: "OneWriter", apply: oneWriter},
	{name: "Tenancy", apply: tenancy},
	{name: "Finalizers", write: finalizers, end: configsHeld},
	{name: "OwnWritesOnly", write: ownWritesOnly},
	{name: "MaxApplies", apply: maxApplies},
	{name: "Backoff", apply: backoff, write: backoffOfWrites},
	{name: "PlanChangesNothing", apply: planAppliesNothing, write: planWritesNothing},
	{name: "SecretsHidden", shown: secretsHidden},
	{name: "NoInternalError", shown: noInternalError},
}

// These two are judged by settle.
const (
	ruleConverges = "Converges"
	ruleAtRest    = "AtRest"
)

func (w *world) checkApply(a *apply) {
	for _, r := range w.rules {
		if r.apply == nil {
			continue
		}
		if err := r.apply(w, a); err != nil {
			w.judge(r.name, fmt.Errorf("%s: %w", a, err))
		}
	}
}

func (w *world) checkWrite(wr *write) {
	for _, r := range w.rules {
		if r.write != nil {
			w.judge(r.name, r.write(w, wr))
		}
	}
	if wr.after != nil && wr.resource != secrets {
		w.checkShown(wr.String(), wr.after.encode(asJSON))
	}
}

func (w *world) checkShown(where string, text []byte) {
	for _, r := range w.rules {
		if r.shown == nil {
			continue
		}
		if err := r.shown(text); err != nil {
			w.judge(r.name, fmt.Errorf("%s %w: %q", where, err, text))
		}
	}
}

func (w *world) checkEnd() {
	for _, r := range w.rules {
		if r.end != nil {
			w.judge(r.name, r.end(w))
		}
	}
}

// unless returns an error if a condition does not hold.
func unless(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func secretsHidden(text []byte) error {
	return unless(!bytes.Contains(text, []byte(secretMark)), "shows a secret")
}

func noInternalError(text []byte) error {
	return unless(!bytes.Contains(text, []byte("internal error")), "tells of a fault in graft")
}
