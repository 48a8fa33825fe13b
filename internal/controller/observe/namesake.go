package observe

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// Namesake is what a create would run into. Many services would overwrite that, and report success.
type Namesake struct {
	// NameDigest is equal for all creates that would make one resource. It is empty where the service gives the name.
	NameDigest string
	// Owner is an object whose resource has the name.
	Owner record.Ref
	// Taken is the import ID, safe to show, of a resource that has the name, whoever has made that.
	Taken string
	// Contested says that another object has begun a create under the name, which has yet to end.
	Contested bool
	// Unchecked says that the provider could not tell whether the name is free.
	Unchecked bool
}

// findNamesake completes the plan of a create. searched says that a read has just looked under the instance's name.
func (w *Observer) findNamesake(ctx context.Context, o *Observation, p *Plan, searched bool) (err error) {
	if o.StateOnly {
		return nil
	}
	name := o.Resource.NameOf(p.Raw.Planned)
	if p.NameDigest, err = w.nameDigest(ctx, o, name, p.Raw.Planned); err != nil {
		return err
	}
	waited := w.createLocks.await(ctx, o, p.NameDigest)
	if p.Owner, err = w.plannedOwner(ctx, o, p, plannedKeys(o, p.Raw.Planned)); err != nil || p.Owner != (record.Ref{}) {
		return err
	}
	if p.NameDigest == "" || searched && !waited {
		return nil
	}
	return w.lookForNamesake(ctx, o, p)
}

func (w *Observer) nameDigest(ctx context.Context, o *Observation, name lifecycle.Name, planned cty.Value) (string, error) {
	if keyOfID(o, name.Text, planned) == (resourceKey{}) {
		return "", nil
	}
	parts := []string{o.Kind.TerraformName, name.Text}
	for _, attribute := range dialect.ScopeAttributes {
		if !slices.Contains(dialect.PlacementAttributes, attribute) {
			parts = append(parts, ctypath.StringAt(planned, attribute))
		}
	}
	place, err := w.Service(ctx, o)
	if place == "" {
		place = o.ConfigHash
	}
	return record.Hash(append(parts, place)...), err
}

// SuccessorKeepsName says whether a replacement has been planned whose two resources have one name.
func (o *Observation) SuccessorKeepsName() bool {
	return o.Successor != nil && o.Successor.NameDigest != "" && o.Successor.NameDigest == o.Record.NameDigest
}

// RecheckNamesake is for a create whose intent has been saved. Of two objects that want one name at once, in any
// shards, the one that has saved its intent later sees the other's intent, or else its resource.
func (w *Observer) RecheckNamesake(ctx context.Context, o *Observation, p *Plan) error {
	defer time.AfterFunc(SlowCall, o.Turn.Yield).Stop()
	others, err := w.Cluster.Records.WithNameOf(ctx, o.Stored)
	if err != nil || len(others) == 0 {
		return err
	}
	p.Contested = slices.ContainsFunc(others, func(e *record.Entry) bool {
		running := e.Record.Phase == record.Creating && time.Since(e.Record.Created).Abs() < maxLockWait
		return running && mirror.Newer(o.Stored.Version(), e.Version())
	})
	if p.Contested {
		return nil
	}
	return w.lookForNamesake(ctx, o, p)
}

func (w *Observer) lookForNamesake(ctx context.Context, o *Observation, p *Plan) error {
	found, err := w.askForNamesake(ctx, o, p.Raw)
	if err != nil || found.ID == "" && !found.Doubt {
		return err
	}
	if own, err := o.isOwn(ctx, p, found); err != nil || own {
		return err
	}
	if p.Unchecked = found.Doubt; found.Doubt {
		return nil
	}
	keys := plannedKeys(o, p.Raw.Planned)
	if key := keyOfID(o, dialect.ID(found.State.Value), found.State.Value); key != (resourceKey{}) {
		keys = append(keys, key)
	}
	for _, key := range keys {
		// Another object may have created it a moment ago, and have yet to save that.
		o.Turn.Track(tracked.Claimants(key.claim(o.Record.Config)))
	}
	p.Taken = o.Screen.Text(found.ID)
	p.Owner, err = w.plannedOwner(ctx, o, p, keys)
	return err
}

// askForNamesake takes care of providers that crash on a malformed ID, or on one that names nothing. The first guess
// for a type is made where a crash disturbs nobody, and so is each look for a type that has crashed: a name that is
// taken may well be read without one.
func (w *Observer) askForNamesake(ctx context.Context, o *Observation, create *lifecycle.Plan) (lifecycle.Namesake, error) {
	crashes, tried := w.lookCrashes.Load(o.Resource.Type)
	if crashes == true || !tried && o.Resource.NameOf(create.Planned).Guessed() {
		ctx = plugin.Alone(ctx)
	}
	found, err := ask(ctx, o, "looking for a resource of that name", func(ctx context.Context) (lifecycle.Namesake, error) {
		return o.Resource.FindNamesake(ctx, o.schema, create)
	})
	if plugin.CrashedIn(err) && crashes != false {
		w.lookCrashes.Store(o.Resource.Type, true)
		return lifecycle.Namesake{Doubt: true}, nil
	}
	if err == nil && found.ID == "" {
		w.lookCrashes.LoadOrStore(o.Resource.Type, false)
	}
	return found, err
}

// isOwn says whether what has the name is the instance's last resource, which is being replaced or has vanished.
func (o *Observation) isOwn(ctx context.Context, p *Plan, found lifecycle.Namesake) (bool, error) {
	last, err := o.Decode(o.Record.State)
	if o.Record.State == nil {
		last, err = o.Decode(o.Record.Deposed)
	}
	if err != nil || !last.Exists() {
		return false, err
	}
	if !strings.EqualFold(o.Resource.NameOf(last.Value).Text, o.Resource.NameOf(p.Raw.Planned).Text) {
		return false, nil
	}
	if !found.State.Exists() {
		return found.Doubt || found.ID == dialect.ID(last.Value), nil
	}
	// The name may be the same, and the region or the parent another.
	return ask(ctx, o, "comparing the resource with its namesake", func(ctx context.Context) (bool, error) {
		if o.Current.Exists() {
			likeness, err := o.Resource.Compare(ctx, o.Current, found.State)
			return likeness != lifecycle.Distinct, err
		}
		fit, err := o.Resource.Fit(ctx, last, p.config)
		return len(fit.Conflicts) == 0, err
	})
}

// plannedOwner returns the object whose resource a create would overwrite.
// Before a create there is only a weak test: the other's ID is the planned name, and the spec names no other place.
func (w *Observer) plannedOwner(ctx context.Context, o *Observation, p *Plan, keys []resourceKey) (record.Ref, error) {
	for _, at := range keys {
		claimants, err := w.Cluster.Records.WithClaim(ctx, at.claim(o.Record.Config))
		if err != nil {
			return record.Ref{}, err
		}
		elsewhere, err := w.ownersElsewhere(ctx, o, at, nil)
		if err != nil {
			return record.Ref{}, err
		}
		rivals := slices.Concat(o.Rivals(claimants), elsewhere)
		if p.Taken == "" {
			// The look at the service comes next, and finds what these are too few to show.
			rivals = rivals[:min(len(rivals), MaxRivals)]
		}
		for _, rival := range rivals {
			if !namesOtherPlace(ctx, o, p.config, rival) {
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
