package exporting

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

type resourceID struct{ terraformName, id string }

// idOf has an empty ID if nothing identifies the record's resource.
func idOf(r *record.Record) resourceID {
	var attributes struct{ ID, ARN string }
	_ = json.Unmarshal(r.State.Attributes, &attributes) // an attribute that is no string stays empty
	for _, id := range []string{attributes.ID, attributes.ARN, string(r.State.Identity)} {
		if dialect.Identifies(id) {
			return resourceID{r.TerraformName, id}
		}
	}
	return resourceID{}
}

// dropSuperseded leaves out each released record whose resource another object, of any namespace, has owned since.
func dropSuperseded(
	ctx context.Context, resources []*resource, entries []*record.Entry, report *transfer.Report,
) []*resource {
	owners := map[resourceID][]*record.Record{}
	for _, e := range entries {
		if r := &e.Record; e.Err == nil && r.Owner && r.State != nil && e.Name == r.Object.RecordName() {
			owners[idOf(r)] = append(owners[idOf(r)], r)
		}
	}
	delete(owners, resourceID{})
	return slices.DeleteFunc(resources, func(r *resource) bool {
		for _, other := range owners[idOf(r.record)] {
			if !supersedes(other, r.record) {
				continue
			}
			switch same, err := r.mayBe(ctx, other); {
			case err != nil:
				report.Fail(r.record.Object.String(), "comparing it with "+other.Object.String()+": "+err.Error())
				return true
			case same:
				report.Leave(r.record.Object.String(),
					"its object has left the resource, and "+other.Object.String()+" has taken it")
				return true
			}
		}
		return false
	})
}

// supersedes orders the records of one resource: a live one first, and then those that were released later.
func supersedes(other, own *record.Record) bool {
	switch {
	case own.Standing != record.Released || other.Object == own.Object:
		return false
	case other.Standing == record.Live:
		return true
	case other.Since.Equal(own.Since):
		return other.Object.RecordName() > own.Object.RecordName()
	}
	return other.Since.After(own.Since)
}

// mayBe says whether another record with the same ID may be of this resource. Under another configuration it is, unless
// a read with this one's shows a namesake.
func (r *resource) mayBe(ctx context.Context, other *record.Record) (same bool, err error) {
	err = r.With(ctx, func(ctx context.Context, live lifecycle.Resource) error {
		theirs, err := r.Upgrade(ctx, live, *other.State)
		if err != nil {
			return err
		}
		likeness, err := live.Compare(ctx, r.state, theirs)
		same = likeness != lifecycle.Distinct && (other.Config == r.Config || live.Foreign(theirs, r.state) == nil)
		return err
	})
	return same, err
}
