package modules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// These keep the status of a module with the most instances within what the API server stores. They are in bytes.
const (
	maxDetails  = 128 << 10
	maxMessages = 64 << 10
	maxName     = 200
)

// show leaves what the status is to say in the observation.
func (r *run) show() {
	if r.shown == nil {
		return
	}
	o, parts := r.own.Observation, cmp.Or(r.held, r.shown).describe()
	parts.Revision, parts.Resources = r.list.Revision, r.resources()
	o.Parts, o.Reading = &parts, observe.Absent
	if o.Record.State != nil && o.Current.Exists() {
		o.Reading = observe.Found
	}
	if !r.shown.failed() {
		if o.Plan = (&observe.Plan{}); len(parts.Changes) > 0 {
			o.Plan.Action = lifecycle.Update
		}
	}
	r.warn(r.shown)
}

// warn records an event for each check that has begun to fail.
func (r *run) warn(p *pass) {
	var warnings []string
	for _, d := range p.Warnings {
		warnings = append(warnings, r.own.Screen.Text(d.Error()))
	}
	for _, m := range p.sorted() {
		if m.advisory() && m.err != nil {
			warnings = append(warnings, p.at(m).Error())
		}
	}
	for _, warning := range warnings {
		if !slices.Contains(r.memory.warnings, warning) {
			r.source.Warn(instance.EventCheckFailed, warning)
		}
	}
	r.memory.warnings = warnings
}

// resources returns the status of each instance that is listed or planned.
func (r *run) resources() (resources []managed.Resource) {
	members := slices.DeleteFunc(r.shown.sorted(), func(m *member) bool {
		return m.gone || m.declared != nil && !isManaged(m.declared.Node)
	})
	for _, e := range r.list.entries {
		if !slices.ContainsFunc(members, func(m *member) bool { return m.Name == e.Name }) {
			stored, _ := r.stored(r.ctx, e) // it is then shown as not ready
			members = append(members, &member{entry: e, stored: stored})
		}
	}
	slices.SortFunc(members, func(a, b *member) int { return a.address.Compare(b.address) })
	room := maxMessages
	for _, m := range members {
		shown := r.resource(m)
		if found := r.problemOf(m); found != nil {
			if shown.Reason, room = found.Reason, room-len(found.Message); room > 0 {
				shown.Message = found.Message
			}
		}
		resources = append(resources, shown)
	}
	return resources
}

// resource returns the status of an instance, without its problem.
func (r *run) resource(m *member) managed.Resource {
	shown := managed.Resource{Address: r.masked(m.Address)}
	if m.stored != nil && string(m.stored.Record.UID) == r.list.ID {
		shown.Ready = m.stored.Record.Usable() && m.stored.Record.MissedSince.IsZero()
		shown.ExternalName = problem.Shorten(m.stored.Record.ShownName(), maxName)
	}
	if m.step != nil {
		shown.Pending = string(m.step.action)
	}
	return shown
}

func (r *run) problemOf(m *member) *problem.Problem {
	if m.err == nil || problem.Interrupts(m.err) {
		return nil
	}
	found := *problem.In(r.own.Because(xpv2.ReasonReconcileError, m.err))
	found.Message = r.masked(found.Message)
	return &found
}

// at returns a member's problem with its address, and the place of its block in the module.
func (r *run) at(m *member) error {
	place := r.masked(m.Address)
	if m.declared != nil {
		place = m.declared.Node.Pos.String() + ": " + place
	} else if position := m.block(r.list).Position; position != "" {
		place = position + ": " + place
	}
	return r.prefixed(place+": ", r.problemOf(m))
}

// problem sums up what is wrong with the instances. It tells of one that is tried again, if there is one, as that decides
// when the next reconcile comes.
func (p *pass) problem() error {
	failing := slices.DeleteFunc(p.sorted(), func(m *member) bool { return p.problemOf(m) == nil || m.advisory() })
	if len(failing) == 0 {
		return nil
	}
	first := max(0, slices.IndexFunc(failing, func(m *member) bool { return !p.problemOf(m).NeedsPerson() }))
	found := problem.In(p.at(failing[first]))
	for _, m := range failing {
		if within := p.problemOf(m).RetryWithin; within > 0 {
			found.RetryWithin = min(cmp.Or(found.RetryWithin, within), within)
		}
	}
	if len(failing) > 1 {
		found.Message += fmt.Sprintf("\n%d more have problems; see status.resources.", len(failing)-1)
	}
	return found
}

// describe lists a plan for a person: a line for each action, and after it the changes of attributes as far as they fit.
func (p *pass) describe() (parts observe.Parts) {
	room, counts := maxDetails, map[managed.PlanAction]int{}
	add := func(address, from string, action managed.PlanAction) {
		parts.Changes = append(parts.Changes, managed.Change{Field: p.masked(address), From: p.masked(from), To: string(action)})
		counts[action]++
	}
	ruledOut := p.onlyRuledOut()
	for _, m := range p.sorted() {
		if m.movedFrom != "" && p.isUpgrade() {
			add(m.Address, m.movedFrom, managed.PlanMove)
		}
		s := m.step
		if ruledOut && m.ruledOut != nil {
			s = &step{action: managed.PlanUpdate, shown: m.ruledOut}
		}
		if s == nil || m.gone {
			continue
		}
		add(m.Address, "", s.action)
		for _, c := range s.shown {
			c.Field = p.masked(m.Address) + "." + c.Field
			if room -= len(c.Field) + len(c.From) + len(c.To) + len(`{"field":"","from":"","to":""},`); room < 0 {
				parts.Truncated = true
				break
			}
			parts.Changes = append(parts.Changes, c)
		}
	}
	for _, a := range p.Deferred {
		if len(p.Errors) == 0 {
			add(a.String(), "", managed.PlanDeferred)
		}
	}
	if p.isUpgrade() {
		parts.Changes = append(parts.Changes, p.outputChanges()...)
	}
	if parts.Summary = summary(counts, len(parts.Changes) > 0); ruledOut {
		parts.Summary += " (held by managementPolicies)"
	}
	return parts
}

// onlyRuledOut says whether there are changes, and the policies allow none of them. They are shown only then, so that
// a plan under review has nothing that will not be done.
func (p *pass) onlyRuledOut() bool {
	return !p.isUpgrade() && len(p.changing()) == 0 &&
		slices.ContainsFunc(p.sorted(), func(m *member) bool { return m.ruledOut != nil })
}

func summary(counts map[managed.PlanAction]int, changes bool) string {
	counts["Replace"] = counts[managed.PlanDestroyThenCreate] + counts[managed.PlanCreateThenDestroy]
	counts[managed.PlanDestroy] += counts[managed.PlanDestroyOld]
	var words []string
	for _, action := range []managed.PlanAction{
		managed.PlanCreate, managed.PlanUpdate, "Replace", managed.PlanDestroy, managed.PlanForget, managed.PlanMove,
	} {
		if counts[action] > 0 {
			words = append(words, fmt.Sprint(action, " ", counts[action]))
		}
	}
	if len(words) == 0 && changes && counts[managed.PlanDeferred] == 0 {
		return "Update outputs"
	}
	return strings.Join(words, ", ")
}

func (p *pass) outputChanges() (changes []managed.Change) {
	before := p.outputs
	if before == nil {
		before = p.recordedOutputs()
	}
	for _, name := range changedOutputs(before, p.Outputs) {
		path := cty.GetAttrPath(name)
		secret := p.Kind.Schema.Block.Attribute(name) == nil || p.Kind.IsSensitive(path) || p.own.Screen.Covers(path) ||
			before[name].ContainsMarked() || p.Outputs[name].ContainsMarked()
		changes = append(changes, managed.Change{
			Field: "output." + name, From: p.render(before[name], secret), To: p.render(p.Outputs[name], secret),
		})
	}
	return changes
}

func (r *run) render(v cty.Value, secret bool) string {
	switch v = storable(v); {
	case v.IsNull():
		return "null"
	case !v.IsWhollyKnown():
		return observe.Unknown
	case secret:
		return redact.Mask
	}
	text, _ := ctyjson.Marshal(v, v.Type()) // what cannot be encoded is shown as nothing
	return problem.Shorten(r.masked(string(text)), maxName)
}
