package reconcile

import (
	"context"
	"fmt"
	"maps"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/connection"
	"github.com/graft-k8s/graft/internal/controller/converge"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/modules"
	"github.com/graft-k8s/graft/internal/controller/object"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Previewer says what the controller would do with an object. It takes the controller's own decisions up to the
// first write, and reads from the API server and the provider. It is safe for concurrent use.
type Previewer struct {
	// SupposesConsent has a replacement that waits for consent offer its planned values, as one that waits for approval
	// does. Whoever is asked then sees how far it reaches. Set it before the first preview.
	SupposesConsent bool

	objects  *object.Shared
	observer *observe.Observer
	settings decide.Settings
	modules  *modules.Runner
}

// NewPreviewer returns a previewer. It sends no request.
func NewPreviewer(shared *cluster.Cluster, o Options) *Previewer {
	o = o.withDefaults()
	settings := o.settings(shared)
	// A preview shows what follows if reads go on missing a resource, and does not wait for that.
	settings.CreationGrace = -time.Hour
	return &Previewer{objects: o.objects(shared), observer: o.observer(shared), settings: settings, modules: o.runner(shared)}
}

// Preview is what applying an object would lead to. Only Result and Connection hold secrets.
type Preview struct {
	Action lifecycle.Action
	// Adopts is set where an existing resource would become the object's.
	Adopts bool
	// MovedFrom names the object whose resource it would take over by spec.movedFrom, or is empty.
	MovedFrom string
	Changes   []managed.Change
	// DependsOn are the objects that the resource would depend on afterwards.
	DependsOn []record.Ref
	// Held says why the controller would not carry out the action, or is empty.
	Held string
	// Real is set for a resource that is more than a state, and Protected for one that may not be destroyed.
	Real, Protected bool
	// Renews is set for a replacement that no dependant holds back.
	Renews bool
	// Result is what the object would offer its dependants afterwards, with unknown values.
	Result inputs.Referent
	// Connection is what its connection Secret would hold, if it has one. Only PreviewOver sets it.
	Connection *connection.Data
	// Deferred is set for a data source that can be read only after another change.
	Deferred bool
	// Note says why the preview is less sure than usual, or is empty.
	Note string
}

// Preview takes obj at the kind's reconcile version. What it lacks of the stored object's annotations is
// filled in, as applying it would keep them. An error is what the Synced condition would say.
func (p *Previewer) Preview(ctx context.Context, k *kind.Kind, obj *managed.Object) (preview *Preview, err error) {
	stored, err := p.observer.Cluster.Objects(k).Fetch(ctx, mirror.Key(obj))
	if err != nil {
		return nil, err
	}
	if p.modules != nil {
		return p.previewModule(ctx, k, asApplied(obj, stored))
	}
	err = p.dryRun(ctx, k, asApplied(obj, stored), func(_ *object.Source, o *observe.Observation, run converge.Preview) error {
		preview, err = newPreview(o, run, p.SupposesConsent)
		return err
	})
	return preview, err
}

// PreviewOver is Preview for a plan, which has read the stored object, or nil, and whose objects may depend on each
// other's changes.
func (p *Previewer) PreviewOver(
	ctx context.Context, k *kind.Kind, obj, stored *managed.Object,
) (preview *Preview, err error) {
	if p.modules != nil {
		return p.previewModule(ctx, k, asApplied(obj, stored))
	}
	err = p.dryRun(ctx, k, asApplied(obj, stored), func(s *object.Source, o *observe.Observation, run converge.Preview) error {
		if preview, err = newPreview(o, run, p.SupposesConsent); run.ConnectFailed {
			if pending := p.pendingConfig(ctx, o); pending != nil {
				preview, err = p.withoutConfig(ctx, o, pending)
			}
		}
		if err == nil {
			preview.Connection, err = s.ConnectionData(ctx, o, preview.Result.State)
		}
		return err
	})
	return preview, err
}

// dryRun takes the controller's decisions up to the first apply, and calls use while it still holds the provider.
// The error that it returns has no secret, and is a problem with the reason that the Synced condition would have.
func (p *Previewer) dryRun(
	ctx context.Context, k *kind.Kind, obj *managed.Object,
	use func(*object.Source, *observe.Observation, converge.Preview) error,
) (err error) {
	observe.WithoutScheduler(nil, func(turn observe.Turn) {
		source := p.objects.Open(k, nil, obj, object.Memory{})
		var o *observe.Observation
		if o, err = p.observer.Load(ctx, source.Instance(), observe.Memory{}, turn); err != nil {
			return
		}
		run := converge.DryRun(ctx, decide.Situation{Observation: o, Settings: p.settings}, p.observer)
		if err = use(source, o, run); err != nil {
			err = explain(o, err)
		}
	})
	return err
}

func explain(o *observe.Observation, err error) error {
	failure := &problem.Problem{Reason: xpv2.ReasonReconcileError, Message: o.Explain(err)}
	if p := problem.In(err); p != nil {
		failure.Reason = p.Reason
	}
	return failure
}

// leftFromBefore says whether a problem is no fault of the manifest, and stands in the way of no change.
func leftFromBefore(err error) bool {
	return problem.Is(err, managed.ReasonCreateIncomplete) || problem.Is(err, managed.ReasonResourceReturned)
}

func asApplied(obj, stored *managed.Object) *managed.Object {
	applied := *obj
	applied.DeletionTimestamp = nil
	if stored != nil {
		applied.UID, applied.Status, applied.Annotations = stored.UID, stored.Status, map[string]string{}
		maps.Copy(applied.Annotations, stored.Annotations)
		maps.Copy(applied.Annotations, obj.Annotations)
	}
	return &applied
}

// holdsChange says whether a reconcile has ended at a change that the object could make if it were let.
func holdsChange(o *observe.Observation, outcome decide.Outcome) bool {
	denied := o.Record.Denied && problem.Is(outcome.Err, managed.ReasonResourceClaimed)
	return outcome.Held != "" && !denied
}

// newPreview describes an observation as a dry run has left it.
func newPreview(o *observe.Observation, run converge.Preview, supposesConsent bool) (*Preview, error) {
	switch {
	case run.Err != nil && !holdsChange(o, run.Outcome) && !leftFromBefore(run.Err):
		return nil, run.Err
	case run.Deferred:
		return deferred(o), nil
	}
	p := &Preview{Adopts: o.Adopting(), Result: inputs.Referent{State: o.Current.Value, ExternalName: o.Record.ExternalName}}
	// What an ephemeral resource gives is not true yet while what it is opened from is not.
	p.Result.Pending = o.Kind.Mode == tfschema.Ephemeral && o.Inputs.Pending
	switch {
	case o.Config != nil && o.Config.Pending:
		p.Note = fmt.Sprintf("%s %v, so this was planned under its present values.", o.Config.Ref, inputs.ErrConfigPending)
	case run.SearchErr != nil:
		p.Note = "Whether the resource exists shows only after the changes that it depends on: " + o.Explain(run.SearchErr)
	case o.MovedFrom != "" && o.Plan != nil && o.Plan.Action == lifecycle.Create && o.Stored.Vacant():
		p.Note = fmt.Sprintf("spec.movedFrom names %q, which has no resource to take over, so this is a new one.", o.MovedFrom)
	case o.ReplacementPolicy == managed.CreateFirst && o.SuccessorKeepsName():
		p.Note = "The new resource has the old one's name, and is created first. If the service refuses that, " +
			"give it another name, or set spec.replacementPolicy to DestroyFirst."
	}
	if o.Plan.Differs() {
		p.Action, p.Changes, p.Held = o.Plan.Action, observe.Changes(o, o.Plan.Raw), held(o, run.Outcome)
		awaitsConsent := o.PausedBy == "" && o.MayReplace() && decide.StopsFor(run.Err, managed.ReasonReplacementRequired)
		if p.Held == "" || p.Held == decide.NeedsApproval || awaitsConsent && supposesConsent {
			planned := o.Plan.Raw.Planned
			p.Result = inputs.Referent{State: planned, ExternalName: o.Kind.ExternalName(planned), Pending: true}
		}
	}
	p.Real, p.Protected = o.Manages() && !o.StateOnly, o.PreventDestroy
	p.Renews = (&decide.Situation{Observation: o}).Renews()
	p.Result.Hidden = o.Screen.Hidden
	p.noteRelations(o)
	return p, nil
}

// noteRelations says what the object would depend on, and whose resource it would take over.
func (p *Preview) noteRelations(o *observe.Observation) {
	p.DependsOn = o.Record.DependsOn
	if o.Config != nil && (p.Held == "" || p.Held == decide.NeedsApproval) {
		p.DependsOn = record.SettleDependencies(o.WithFieldReferents(), o.Dependencies()).DependsOn
	}
	if o.Stored != nil && o.Stored.Record.Moving {
		p.MovedFrom = o.Stored.Record.MovedFrom.Name
	}
}

// held says why the controller would not carry out the plan.
func held(o *observe.Observation, outcome decide.Outcome) string {
	switch {
	case o.PausedBy != "":
		return "The object is paused."
	case outcome.Held == "" && outcome.Err != nil:
		return o.Explain(outcome.Err)
	}
	return outcome.Held
}
