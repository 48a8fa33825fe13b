package observe

import (
	"context"
	"errors"
	"slices"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// MaxRivals bounds the comparisons that only repeat what another check does, as hundreds of certificates can share an ID.
const MaxRivals = 16

// Comparison is what the provider has said of the instance's resource and another object's.
type Comparison struct {
	// Own and Other identify the two resources.
	Own, Other string
	Likeness   lifecycle.Likeness
}

// Rivals returns the records of other owners among those with the instance's claim.
func (o *Observation) Rivals(claimants []*record.Entry) (rivals []*record.Record) {
	for _, e := range claimants {
		own := e.Record.Object == o.Object || o.Record.Moving && e.Record.Object == o.Record.MovedFrom
		if e.Record.OwnedClaim() != "" && !own {
			rivals = append(rivals, &e.Record)
		}
	}
	return rivals
}

// RivalsUnderOtherIDs returns the owners whose ID may be another spelling of the instance's, and so gives another
// claim. It notes the resource's name in the record, by which later adopters find it.
func (w *Observer) RivalsUnderOtherIDs(ctx context.Context, o *Observation) ([]*record.Record, error) {
	digest, err := w.nameDigest(ctx, o, o.Resource.NameOf(o.Current.Value), o.Current.Value)
	if err != nil || digest == "" {
		return nil, err
	}
	o.Record = record.SetNameDigest(o.Record, digest)
	return slices.DeleteFunc(o.Rivals(w.Cluster.Records.Named(digest)), func(rival *record.Record) bool {
		trusted := rival.Config == o.Record.Config || rival.Config.Namespace+o.Record.Config.Namespace == ""
		if !trusted || rival.Config != o.Record.Config && !o.Writes() {
			return true
		}
		theirs, err := o.Decode(rival.State)
		return err != nil || !o.Resource.Respelled(theirs, o.Current)
	}), nil
}

// HideAsOwnersDo keeps the secrets that an owner, present or past, has put into plain attributes out of the status.
func (o *Observation) HideAsOwnersDo(claimants []*record.Entry) {
	before := len(o.Screen.Hidden)
	for _, e := range claimants {
		o.Screen.Hide(e.Record.Hidden...)
	}
	if len(o.Screen.Hidden) > before {
		o.Screen.Learn(o.Current.Value)
		o.refreshRecord(o.Record.State, o.Record.Shape)
	}
}

// CompareWith says whether a rival's resource is the instance's. An earlier comparison that was clear is not repeated.
func (o *Observation) CompareWith(ctx context.Context, rival *record.Record, earlier []Comparison) (Comparison, error) {
	c := Comparison{Own: o.Record.ResourceUID, Other: rival.Token + rival.ResourceUID}
	for _, known := range earlier {
		if known.Own == c.Own && known.Other == c.Other && known.Likeness != lifecycle.Undecided {
			return known, nil
		}
	}
	var err error
	c.Likeness, err = o.compareRival(ctx, rival, o.Current)
	return c, err
}

// MayHaveOverwritten says, by one read, whether the instance's create may have changed a rival's resource.
func (o *Observation) MayHaveOverwritten(ctx context.Context, rival *record.Record) bool {
	untouched, _ := ask(ctx, o, "", func(ctx context.Context) (bool, error) {
		if rival.State == nil {
			return false, nil
		}
		theirs, err := o.stateOf(ctx, o.Resource, rival)
		if err != nil {
			return false, err
		}
		now, err := o.Resource.Read(ctx, theirs)
		return theirs.Like(now) && !o.Current.Like(now), err
	})
	return !untouched
}

// compareWithOwners says whether a state that is not the instance's present one stands for another object's resource,
// or for that of one of these records. found is what a read of the state has just returned.
func (w *Observer) compareWithOwners(
	ctx context.Context, o *Observation, state, found lifecycle.State, owners ...*record.Record,
) (lifecycle.Likeness, error) {
	if key := keyOf(o, found); key != (resourceKey{}) {
		o.Turn.Track(tracked.Claimants(key.claim(o.Record.Config)))
		claimants, err := w.Cluster.Records.WithClaim(ctx, key.claim(o.Record.Config))
		if err != nil {
			return lifecycle.Undecided, err
		}
		elsewhere, err := w.ownersElsewhere(ctx, o, key, func(other *record.Record) (bool, error) {
			return w.sharesAccount(ctx, o, found, other)
		})
		if err != nil {
			return lifecycle.Undecided, err
		}
		owners = slices.Concat(owners, o.Rivals(claimants), elsewhere)
	}
	verdict := lifecycle.Distinct
	for _, owner := range owners {
		switch likeness, err := o.compareRival(ctx, owner, state); {
		case err != nil || likeness == lifecycle.Same:
			o.Turn.Track(tracked.Ownership(owner.Object))
			return likeness, err
		case likeness == lifecycle.Undecided:
			verdict = likeness
		}
	}
	return verdict, nil
}

func (o *Observation) compareRival(
	ctx context.Context, rival *record.Record, own lifecycle.State,
) (lifecycle.Likeness, error) {
	if rival.State == nil {
		return lifecycle.Undecided, nil
	}
	likeness, err := ask(ctx, o, "", func(ctx context.Context) (lifecycle.Likeness, error) {
		theirs, err := o.stateOf(ctx, o.Resource, rival)
		if err != nil {
			return lifecycle.Undecided, err
		}
		return o.Resource.Compare(ctx, theirs, own)
	})
	if err != nil {
		return lifecycle.Undecided, errRivalUnknown
	}
	return likeness, nil
}

// errRivalUnknown keeps what the provider says of another object's resource from this object's readers.
var errRivalUnknown = errors.New("another object may own the resource, and the provider failed when asked about that")
