package observe

import (
	"context"
	"errors"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// maxRivals bounds the owners that one resource is compared with. Hundreds of certificates can share an ID.
const maxRivals = 16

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
		if e.Record.OwnedClaim() != "" && !own && len(rivals) < maxRivals {
			rivals = append(rivals, &e.Record)
		}
	}
	return rivals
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
