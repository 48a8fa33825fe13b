package observe

import (
	"context"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// findOverwritten notes in the plan of a create what that would overwrite, as many APIs do and report success.
func (w *Observer) findOverwritten(ctx context.Context, o *Observation, p *Plan, config cty.Value, searched bool) (err error) {
	id := o.Resource.OverwrittenID(p.Raw.Planned)
	waited := w.createLocks.await(ctx, o, keyOfID(o, id, p.Raw.Planned))
	if p.Owner, err = w.plannedOwner(ctx, o, config, p.Raw.Planned); err != nil || p.Owner != (record.Ref{}) {
		return err
	}
	if id == "" || searched && !waited || isOwnID(o, id) {
		return nil
	}
	taken, err := ask(ctx, o, "looking for a resource of that name", func(ctx context.Context) (bool, error) {
		return o.Resource.IDExists(ctx, id, config)
	})
	if !taken {
		return err
	}
	// Another object may have created it a moment ago, and have yet to save that.
	o.Turn.Track(tracked.Claimants(keyOfID(o, id, p.Raw.Planned).claim(o.Record.Config)))
	p.Taken = o.Screen.Text(id)
	p.Owner, err = w.plannedOwner(ctx, o, config, p.Raw.Planned)
	return err
}

// isOwnID says whether the ID is that of the object's last resource, which is being replaced or has vanished.
func isOwnID(o *Observation, id string) bool {
	last, err := o.Decode(o.Record.State)
	return err == nil && last.Exists() && strings.EqualFold(id, o.Resource.OverwrittenID(last.Value))
}

// plannedOwner returns the object whose resource a create would overwrite.
// Before a create there is only a weak test: the other's ID is the planned name, and the spec names no other place.
func (w *Observer) plannedOwner(ctx context.Context, o *Observation, config, planned cty.Value) (record.Ref, error) {
	for _, at := range plannedKeys(o, planned) {
		claimants, err := w.Cluster.Records.WithClaim(ctx, at.claim(o.Record.Config))
		if err != nil {
			return record.Ref{}, err
		}
		elsewhere, err := w.ownersElsewhere(ctx, o, at, false)
		if err != nil {
			return record.Ref{}, err
		}
		for _, rival := range slices.Concat(o.Rivals(claimants), elsewhere) {
			if !namesOtherPlace(ctx, o, config, rival) {
				o.Turn.Track(tracked.Ownership(rival.Object))
				return rival.Object, nil
			}
		}
	}
	return record.Ref{}, nil
}

// namesOtherPlace is false where the provider cannot tell.
func namesOtherPlace(ctx context.Context, o *Observation, config cty.Value, rival *record.Record) bool {
	if rival.State == nil {
		return false
	}
	fit, err := ask(ctx, o, "", func(ctx context.Context) (lifecycle.Fit, error) {
		theirs, err := o.stateOf(ctx, o.Resource, rival)
		if err != nil {
			return lifecycle.Fit{}, err
		}
		return o.Resource.Fit(ctx, theirs, config)
	})
	return err == nil && fit.Elsewhere
}
