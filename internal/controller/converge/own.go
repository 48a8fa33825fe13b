package converge

import (
	"cmp"
	"slices"
	"time"

	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// own settles whether the resource that was found is the instance's to change, another's, or a stranger.
func (r *run) own() error {
	mismatch, err := r.claim()
	if err != nil || mismatch == nil {
		return cmp.Or(err, r.checkVisible())
	}
	if err := r.CheckMismatch(*mismatch); err != nil {
		return err
	}
	r.DiscardImport()
	r.validity = decide.Confirmed
	return nil
}

// claim makes the instance the owner, or has it give way. It does neither for a resource that does not fit the spec,
// and returns how that differs.
func (r *run) claim() (mismatch *lifecycle.Fit, err error) {
	if r.Reading != observe.Found {
		r.validity = decide.Confirmed
		return nil, nil
	}
	if err := r.giveWayToOwner(false); err != nil || r.owner != (record.Ref{}) {
		return nil, err
	}
	if r.Deleted && r.Record.Denied {
		// What the instance has been kept from all along is not its to destroy.
		return nil, nil
	}
	if r.MustFit() && r.Record.Preexisting {
		return &lifecycle.Fit{}, nil
	}
	if r.MustFit() {
		fit, err := r.checkAdoptable()
		if err != nil || len(fit.Conflicts) > 0 {
			return &fit, err
		}
		r.Record = record.MarkFitted(r.Record)
	}
	r.Record, r.validity = r.Claim(time.Now()), decide.Confirmed
	return nil, nil
}

// recheckNamesake follows each intent. It stops a create whose name another object has wanted since the plan.
func (r *run) recheckNamesake() error {
	if r.Record.Phase != record.Creating || r.Record.NameDigest == "" {
		return nil
	}
	create := cmp.Or(r.Successor, r.Plan)
	return cmp.Or(r.observer.RecheckNamesake(r.ctx, r.Observation, create), r.CheckNamesake(create))
}

// checkVisible ends the reconcile before anything is planned for a resource that the instance may not see.
func (r *run) checkVisible() error {
	if r.validity == decide.Foreign {
		return r.CheckOwner(r.owner)
	}
	return nil
}

// checkAdoptable compares a resource that graft has not created with the spec. It leaves the plan for an update.
func (r *run) checkAdoptable() (lifecycle.Fit, error) {
	if r.InputsErr != nil {
		return lifecycle.Fit{}, r.InputsErr
	}
	if !r.Configures() {
		complete := r.Resource.WithRequired(r.Inputs.Config, r.Current.Value)
		r.Inputs.Config, r.Inputs.Initial = complete, complete
	}
	if err := r.planCurrent(); err != nil || r.Plan.Action != lifecycle.Replace {
		return lifecycle.Fit{}, err
	}
	return r.Fit(r.ctx, r.Plan.Raw.Prior)
}

// secureClaim saves a new claim, and then looks for another owner among all records that were saved before.
// So of two objects that claim one resource at once, in any shards, at least one sees the other and gives way.
func (r *run) secureClaim() error {
	if !r.ClaimUnsaved() || r.write == nil {
		return nil
	}
	if err := r.write.SaveClaim(r.ctx); err != nil {
		return err
	}
	return r.giveWayToOwner(true)
}

// giveWayToOwner sets owner, and gives up the instance's claim if there is one.
func (r *run) giveWayToOwner(justClaimed bool) (err error) {
	if r.owner, err = r.findOwner(r.OwnerSearch(justClaimed, time.Now())); err != nil || r.owner == (record.Ref{}) {
		return err
	}
	next, wasOwner, err := r.GiveWay()
	if err != nil {
		return err
	}
	if r.Record, r.validity = next, decide.Confirmed; !r.MayObserve(r.owner) {
		r.validity = decide.Foreign
	}
	if wasOwner {
		return r.save(next)
	}
	return nil
}

func (r *run) findOwner(search decide.OwnerSearch) (record.Ref, error) {
	rivals, err := r.findRivals(search)
	if err != nil {
		return record.Ref{}, err
	}
	earlier := r.Memory.Comparisons
	r.Memory.Comparisons = nil
	rivals = slices.DeleteFunc(rivals, func(rival *record.Record) bool { return !r.Outranks(rival, search) })
	for i, rival := range rivals {
		// An owner has been compared with all when it became that. Polls only catch a claim that was on its way then.
		if i >= observe.MaxRivals && search.OnlyEarlier && (!r.applied.Creates() || !r.MayHaveOverwritten(r.ctx, rival)) {
			continue
		}
		comparison, err := r.CompareWith(r.ctx, rival, earlier)
		if err != nil {
			return record.Ref{}, err
		}
		if r.Memory.Comparisons = append(r.Memory.Comparisons, comparison); r.SharesResource(comparison.Likeness) {
			r.Turn.Track(tracked.Ownership(rival.Object))
			return rival.Object, nil
		}
	}
	return record.Ref{}, nil
}

// findRivals returns the other owners whose resource may be the instance's.
func (r *run) findRivals(search decide.OwnerSearch) ([]*record.Record, error) {
	if r.Record.Claim == "" {
		return nil, nil
	}
	claimants, err := r.observer.Cluster.Records.WithClaim(r.ctx, r.Record.Claim)
	if err != nil {
		return nil, err
	}
	rivals := r.Rivals(claimants)
	if !search.OnlyEarlier {
		r.HideAsOwnersDo(claimants)
		respelled, err := r.observer.RivalsUnderOtherIDs(r.ctx, r.Observation)
		if rivals = append(rivals, respelled...); err != nil {
			return nil, err
		}
	}
	if !search.Elsewhere {
		return rivals, nil
	}
	elsewhere, err := r.observer.RivalsElsewhere(r.ctx, r.Observation, search.Created)
	r.Memory.Unshared = err == nil && search.Settled && len(elsewhere) == 0
	return append(rivals, elsewhere...), err
}
