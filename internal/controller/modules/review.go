package modules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// Review implements converge.PartsPlan.
func (p *pass) Review() error {
	if p.present != nil {
		if found := p.checkFollows(); found != nil {
			return p.hold(p, found)
		}
	} else if len(p.changing()) == 0 {
		return nil
	}
	return p.review(p)
}

// Agree implements converge.PartsPlan.
func (p *pass) Agree() {
	if p.run.list.Consent, p.proposed = p.list.Consent, false; p.present != nil {
		p.present.list.Consent = p.list.Consent
	}
}

// review lets a plan go ahead, and leaves in its list what a person has consented to; or it holds the whole plan.
func (r *run) review(p *pass) error {
	if found := r.obstacle(p); found != nil {
		return r.hold(p, found)
	}
	if p.awaitsApproval() {
		if err := r.checkApproval(p); err != nil {
			return err
		}
	}
	consent := record.Consent{Open: p.unknownVariables(), Steps: map[string]record.Step{}}
	consent.Inputs = p.inputsDigest(p.list.Revision, consent.Open)
	for _, m := range p.changing() {
		// What only a policy allows ends with that policy.
		seen := m.step.stored()
		seen.ByPolicy = m.step.destroys() && p.policyDestroys(m)
		if p.needsApproval() || m.step.destroys() && !seen.ByPolicy {
			consent.Steps[m.Address] = seen
		}
	}
	for _, a := range p.Deferred {
		consent.Deferred = append(consent.Deferred, a.String())
	}
	p.list.Consent = consent
	return nil
}

func (r *run) hold(p *pass, found *problem.Problem) error {
	r.held, r.own.Parts = p, new(p.describe())
	return &decide.Stop{Problem: found, Held: found.Message}
}

// obstacle returns what keeps a plan from destroying what it would.
func (r *run) obstacle(p *pass) *problem.Problem {
	own := &r.own.Record
	requested := own.Replace && own.ReplaceFor == managed.PendingDigest(r.own.Generation, p.describe().Changes)
	if own.ReplaceOverrides && !requested {
		*own = record.RequestReplacement(*own, own.ReplaceFor, false)
	}
	var unasked []string
	for _, m := range p.changing() {
		if found := r.protection(m, p.list); found != nil {
			return found
		}
		if m.step.destroys() && !p.mayDestroy(m, m.step) {
			unasked = append(unasked, r.masked(m.Address))
		}
	}
	// As part of another object's change, a destroy is approved with all the rest.
	approvedInstead := p.present != nil && r.isManual() && !p.list.Upgrading
	if r.requested = r.requested || requested; requested || approvedInstead || len(unasked) == 0 {
		return nil
	}
	const most = 5
	if len(unasked) > most {
		unasked = append(unasked[:most], fmt.Sprintf("and %d more", len(unasked)-most))
	}
	cause, advice := "The change", "Undo it, or set spec.replacementPolicy to Allow, or run"
	if p.list.Upgrading {
		cause, advice = "The module's new revision", "To allow that, run"
	}
	return problem.New(managed.ReasonReplacementRequired, "%s would destroy %s; status.pendingChanges has all of it. %s %s.",
		cause, strings.Join(unasked, ", "), advice, r.own.ResolveCommand("--replace"))
}

// protection returns why a member's step must not be made, whoever consents.
func (r *run) protection(m *member, l *list) *problem.Problem {
	switch b := m.block(l); {
	case !m.step.destroys() && !m.step.is(managed.PlanDestroyOld):
	case r.own.PreventDestroy:
		return problem.New(managed.ReasonDestroyPrevented, "%s would be destroyed, but the annotation %s forbids that. "+
			"Remove it to go on.", r.masked(m.Address), managed.AnnotationPreventDestroy)
	case b.PreventDestroy:
		return prevented(b, r.masked(m.Address))
	case b.Provisioner != "":
		return problem.In(r.prefixed(r.masked(m.Address)+": ", refuseProvisioner(b.Provisioner, "Destroying")))
	}
	return nil
}

// mayDestroyUnasked says whether the object's policy or graft.yaml lets an instance be replaced or dropped.
func (r *run) mayDestroyUnasked(a module.Address) bool {
	return r.own.ReplacementPolicy == managed.ReplaceAllowed || r.mayAlwaysGo(a)
}

func (r *run) mayAlwaysGo(a module.Address) bool {
	return slices.ContainsFunc(r.Kind.Module.AllowDestroy, func(text string) bool {
		allowed, err := module.ParseAddress(text)
		return err == nil && (allowed.Contains(a) || text == allowed.Block() && withinBlock(a, allowed))
	})
}

func (p *pass) mayDestroy(m *member, s *step) bool {
	requested := s.replaces() && m.Replace == replacing(s.resourceUID, p.inputs)
	return requested || p.policyDestroys(m) || p.consents(m, s) && !p.list.Consent.Steps[m.Address].ByPolicy
}

// policyDestroys is mayDestroyUnasked for this plan. No policy covers what a new revision destroys.
func (p *pass) policyDestroys(m *member) bool {
	return !p.list.Upgrading && p.mayDestroyUnasked(m.address)
}

// consents says whether a person has seen the step, as far as it was known.
func (p *pass) consents(m *member, s *step) bool {
	if seen, ok := p.list.Consent.Steps[m.Address]; ok {
		return p.consentHolds() && s.isWithin(seen)
	}
	return s.is(managed.PlanCreate) && p.consentsToDeferred(m.address)
}

// consentHolds says whether the inputs are those that a person has consented to, with unknown values filled in.
func (p *pass) consentHolds() bool {
	consent := p.list.Consent
	return consent.Inputs == p.inputs || len(consent.Open) > 0 && consent.Inputs == p.inputsDigest(p.list.Revision, consent.Open)
}

func (p *pass) consentsToDeferred(a module.Address) bool {
	return slices.ContainsFunc(p.list.Consent.Deferred, func(text string) bool {
		deferred, err := module.ParseAddress(text)
		return err == nil && deferred.Contains(a)
	}) && p.consentHolds()
}

func (r *run) isManual() bool {
	return r.Kind.Settings.ApprovalPolicy == config.ApprovalManual || r.own.ApprovalPolicy == managed.Manual
}

func (p *pass) needsApproval() bool {
	return p.isManual() || p.list.Upgrading && p.Kind.Module.Upgrades != config.UpgradesAutomatic
}

func (p *pass) approves(m *member, s *step) bool {
	return !p.needsApproval() || s.is(managed.PlanDestroyOld) || p.consents(m, s)
}

func (p *pass) isUpgrade() bool { return p.list.Upgrading && p.list.Revision != p.run.list.Revision }

func (p *pass) awaitsApproval() bool {
	defersUnseen := p.present != nil && slices.ContainsFunc(p.Deferred, func(a module.Address) bool { return !p.consentsToDeferred(a) })
	return p.needsApproval() && (p.isUpgrade() || defersUnseen) ||
		slices.ContainsFunc(p.changing(), func(m *member) bool { return !p.approves(m, m.step) })
}

// checkApproval passes only for exactly the plan that a person has approved, and else proposes it.
func (r *run) checkApproval(p *pass) error {
	wanted, what := record.Proposal{Action: managed.PlanUpdate, Fingerprint: p.fingerprint()}, "change the resources"
	if affected := r.own.AffectedDigest(); affected != "" {
		wanted.Fingerprint = record.Hash(wanted.Fingerprint, affected)
	}
	switch {
	case r.own.Deleted:
		wanted.Action, what = managed.PlanDestroy, "destroy the resources"
	case r.own.Record.State == nil:
		wanted.Action, what = managed.PlanCreate, "create the resources"
	case p.isUpgrade():
		what = "go on to the module's revision " + p.list.Revision
	}
	own := r.own.Observation
	if r.proposed = true; own.Record.Proposal.Fingerprint != wanted.Fingerprint {
		own.Record = record.Propose(record.SetModule(own.Record, r.list.stored()), wanted)
		// Any other record is saved when the reconcile ends, along with what other objects are to know of the hold.
		if own.Record.State == nil {
			if err := r.write.Propose(r.ctx); err != nil {
				return err
			}
		}
	} else if own.Review.Approval == own.Record.Proposal.Digest {
		return nil
	}
	return r.hold(p, problem.New(managed.ReasonApprovalRequired, "graft needs approval to %s. Review status.plan, and run %s.",
		what, r.source.Command("approve", "--digest "+own.Record.Proposal.Digest)))
}

// endRequest ends a request to replace that no plan has had a use for, so that it cannot strike later.
func (r *run) endRequest() {
	if r.own.Record.Replace && !r.requested {
		r.own.Record = record.EndRequest(r.own.Record)
		declined := decide.Decline(managed.Replace,
			"the spec or the pending changes have changed since the answer was given")
		r.own.Memory.Declined = cmp.Or(declined.Why, r.own.Memory.Declined)
		r.source.Warn(instance.EventResolutionIgnored, declined.Why)
	}
}
