package reconcile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/connection"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Previewer says what the controller would do with an object. It takes the controller's own decisions up to the
// first write, and reads from the API server and the provider. It is safe for concurrent use.
type Previewer struct {
	observer *observe.Observer
	settings decide.Settings
}

// NewPreviewer returns a previewer. It sends no request.
func NewPreviewer(shared *cluster.Cluster, o Options) *Previewer {
	o = o.withDefaults()
	settings := o.settings(shared)
	// A preview shows what follows if reads go on missing a resource, and does not wait for that.
	settings.CreationGrace = -time.Hour
	return &Previewer{o.observer(shared), settings}
}

// Preview is what applying an object would lead to. Only Result and Connection hold secrets.
type Preview struct {
	Action lifecycle.Action
	// Adopts is set where an existing resource would become the object's.
	Adopts  bool
	Changes []managed.Change
	// Held says why the controller would not carry out the action, or is empty.
	Held string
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
func (p *Previewer) Preview(ctx context.Context, k *kind.Kind, obj *managed.Object) (*Preview, error) {
	stored, err := p.observer.Cluster.Objects(k).Fetch(ctx, mirror.Key(obj))
	if err != nil {
		return nil, err
	}
	turn := &observe.Aside{}
	defer turn.End()
	s, err := p.load(ctx, k, asApplied(obj, stored), turn)
	if err != nil {
		return nil, err
	}
	return p.converge(ctx, s)
}

// PreviewOver is Preview for a plan, which has read the stored object, or nil, and whose objects may depend on each
// other's changes.
func (p *Previewer) PreviewOver(ctx context.Context, k *kind.Kind, obj, stored *managed.Object) (*Preview, error) {
	turn := &observe.Aside{}
	defer turn.End()
	s, err := p.load(ctx, k, asApplied(obj, stored), turn)
	if err != nil {
		return nil, err
	}
	preview, err := p.converge(ctx, s)
	if err != nil && !s.Done.Has(decide.Connect) && len(s.Failures) > 0 {
		if pending := p.pendingConfig(ctx, &s.Observation); pending != nil {
			preview, err = p.blind(ctx, &s.Observation, pending)
		}
	}
	if err == nil {
		preview.Connection, err = p.connectionData(ctx, &s.Observation, preview.Result.State)
	}
	if err != nil {
		return nil, errors.New(s.Explain(err))
	}
	return preview, nil
}

func (p *Previewer) load(ctx context.Context, k *kind.Kind, obj *managed.Object, turn observe.Turn) (*decide.Situation, error) {
	o, err := p.observer.Load(ctx, k, obj, observe.Memory{}, turn)
	return &decide.Situation{Observation: o, Settings: p.settings}, err
}

// converge takes the controller's decisions up to the first write.
func (p *Previewer) converge(ctx context.Context, s *decide.Situation) (*Preview, error) {
	var note string
	for {
		d := decide.Converge(s, time.Now())
		if d.Action.Has(decide.Save | decide.Claim | decide.SavePasswords | decide.DeclineAnswer) {
			// What these would write counts as written.
			d.Action, s.Done = decide.Note, s.Done|d.Action
		}
		if d.Action == decide.Stop && !leftFromBefore(d.Problem) {
			return nil, errors.New(s.Explain(d.Problem))
		}
		if d.Action.Has(decide.Ends | decide.Writes) {
			return newPreview(&s.Observation, d, note), nil
		}
		if d.Action == decide.Read && s.Kind.Mode == tfschema.Data && s.Inputs.Pending {
			return deferred(&s.Observation), nil
		}
		err := s.Perform(d, func(o observe.Observation) (observe.Observation, error) {
			seen, err := look(ctx, p.observer, o, d)
			if err != nil && unsearchable(&o, d) {
				note = "Whether the resource exists shows only after the changes that it depends on: " + o.Explain(err)
				o.Reading = observe.Absent
				return o, nil
			}
			return seen, err
		})
		if err != nil {
			return nil, err
		}
	}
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

// newPreview describes an observation on which the controller would take that decision.
func newPreview(o *observe.Observation, d decide.Decision, note string) *Preview {
	p := &Preview{
		Adopts: o.Reading == observe.Found && o.Mode.Manages() && !o.Released() && (!o.Recorded() || o.Stored.Record.State == nil),
		Result: inputs.Referent{State: o.Current.Value, ExternalName: o.Record.ExternalName},
		Note:   note,
	}
	// What an ephemeral resource gives is not true yet while what it is opened from is not.
	p.Result.Pending = o.Kind.Mode == tfschema.Ephemeral && o.Inputs.Pending
	if o.Config != nil && o.Config.Pending {
		p.Note = fmt.Sprintf("%s %v, so this was planned under its present values.", o.Config.Ref, inputs.ErrConfigPending)
	}
	if o.Plan != nil && o.Plan.Action != lifecycle.None {
		p.Action, p.Changes, p.Held = o.Plan.Action, observe.Changes(o, o.Plan.Raw), d.Why
		if d.Action == decide.Stop {
			p.Held = o.Explain(d.Problem)
		}
		if decide.PausedBy(o.Object) != "" {
			p.Held = "The object is paused."
		}
		if p.Held == "" || p.Held == decide.NeedsApproval {
			planned := o.Plan.Raw.Planned
			p.Result = inputs.Referent{State: planned, ExternalName: o.Kind.ExternalName(planned), Pending: true}
		}
	}
	p.Result.Hidden = o.Screen.Hidden
	return p
}
