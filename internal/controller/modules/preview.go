package modules

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/object"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// Preview is what applying an object would lead to under the module's current revision. Only Outputs holds secrets.
type Preview struct {
	Action  lifecycle.Action
	Changes []managed.Change
	// Held says why the controller would not carry the plan out, and Note why the plan is not whole.
	Held, Note string
	// Outputs is the object's state afterwards, with unknown values. Pending says that it is not the present one.
	Outputs cty.Value
	Pending bool
	// Names says which outputs the object would then have.
	Names record.Outputs
}

// Preview plans for an object that converge.AdmitDry has admitted, and writes nothing.
func (r *Runner) Preview(ctx context.Context, source *object.Source, own decide.Situation) (_ *Preview, err error) {
	run, current := r.open(ctx, source, own, &Memory{}), r.Kind.Module.Current()
	run.routeAnswer()
	run.answer = nil
	if err := own.CheckRecord(); err != nil {
		return nil, err
	}
	if run.list, err = openList(&own.Record); err != nil {
		return nil, err
	}
	if err := run.resolveVariables(); err != nil {
		return nil, err
	}
	tree, _ := current.Load() // that never fails for the current revision
	p, err := run.makePlan(current.ID, tree, true)
	if err == nil && p.failed() && !own.Inputs.Pending {
		err = p.problem()
	}
	if err != nil {
		return nil, err
	}
	return p.preview(), nil
}

func (p *pass) preview() *Preview {
	found := &Preview{Changes: p.describe().Changes}
	if !p.isUpgrade() && p.own.Record.State != nil {
		found.Changes = append(found.Changes, p.outputChanges()...)
	}
	switch {
	case p.own.Record.State == nil:
		found.Action = lifecycle.Create
	case slices.ContainsFunc(p.changing(), func(m *member) bool { return m.step.destroys() }):
		found.Action = lifecycle.Replace
	case len(found.Changes) > 0:
		found.Action = lifecycle.Update
	}
	if err := p.problem(); err != nil {
		found.Note = err.Error()
	}
	outputs := p.Outputs
	switch obstacle := p.obstacle(p); {
	case found.Action == lifecycle.None:
	case p.own.PausedBy != "":
		found.Held, outputs = "The object is paused.", nil
	case p.onlyRuledOut():
		found.Held = decide.NoUpdates
	case obstacle != nil:
		found.Held, outputs = obstacle.Message, nil
	case p.isManual() && p.awaitsApproval():
		found.Held = decide.NeedsApproval
	case p.awaitsApproval() && (len(p.changing()) > 0 || !p.sameOutputs(p)):
		found.Held = "It needs approval, as the module's revision is new."
	}
	found.Outputs, found.Pending = p.stateWith(outputs, true), found.Action != lifecycle.None && outputs != nil
	if found.Names.Declared = p.list.Outputs.Declared; outputs == nil {
		found.Names = p.run.list.Outputs
	}
	return found
}
