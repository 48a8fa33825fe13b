package importing

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// recordIndex is the records that were there when the import began.
type recordIndex struct {
	byName map[string]*record.Entry
	byID   map[resourceID][]*record.Entry
	// expected are the objects that the state's own instances stand for. Two of those may share an ID.
	expected map[record.Ref]bool
}

type resourceID struct {
	terraformName string
	config        record.Ref
	id            string
}

func newRecordIndex(entries []*record.Entry) *recordIndex {
	x := &recordIndex{byName: map[string]*record.Entry{}, byID: map[resourceID][]*record.Entry{}, expected: map[record.Ref]bool{}}
	for _, e := range entries {
		x.byName[e.Name] = e
		if r := &e.Record; r.State != nil && e.Name == r.Object.RecordName() {
			key := resourceID{r.TerraformName, r.Config, idOf(*r.State)}
			x.byID[key] = append(x.byID[key], e)
		}
	}
	return x
}

// idOf returns what identifies a stored resource, or "" if nothing does.
func idOf(stored lifecycle.Stored) string {
	var attributes struct{ ID, ARN string }
	_ = json.Unmarshal(stored.Attributes, &attributes) // an attribute that is no string stays empty
	for _, id := range []string{attributes.ID, attributes.ARN, string(stored.Identity)} {
		if dialect.Identifies(id) {
			return id
		}
	}
	return ""
}

func (x *recordIndex) expect(refs []record.Ref) {
	for _, ref := range refs {
		x.expected[ref] = true
	}
}

func (im *importer) refs(items []*item) (refs []record.Ref) {
	for _, it := range items {
		if it.Kind != nil {
			refs = append(refs, im.ref(it))
		}
	}
	return refs
}

// holding returns the object's record, unless it has none that stands for anything.
func (x *recordIndex) holding(ref record.Ref) *record.Entry {
	if e := x.byName[ref.RecordName()]; e != nil && (e.Err != nil || e.Record.Holds()) {
		return e
	}
	return nil
}

// checkRecords notes an earlier import of the item, and refuses a name or a resource that is another object's.
func (im *importer) checkRecords(ctx context.Context, it *item) error {
	own := im.records.holding(im.ref(it))
	if own == nil {
		return im.checkOthers(ctx, it)
	}
	same, err := im.standsFor(ctx, own, it)
	if err == nil && !same {
		return fmt.Errorf("%s already has a record, of another resource; import to another namespace or name, "+
			"or see `graft records list --namespace %s`", im.ref(it), im.Namespace)
	}
	it.recorded = own
	return err
}

// checkOthers leaves out a resource that another object owns, or will own once its manifest is applied.
func (im *importer) checkOthers(ctx context.Context, it *item) error {
	other, err := im.findRecord(ctx, it, func(r *record.Record) bool {
		return (owns(r) || awaitsOwner(r)) && !im.records.expected[r.Object]
	})
	switch {
	case other == nil:
		return err
	case awaitsOwner(&other.Record):
		return skipError{fmt.Errorf("%w, from an import whose manifest is not applied yet; "+
			"to undo that one, run `graft records delete %s --namespace %s`", heldBy(other.Record.Object), other.Name, im.Namespace)}
	}
	return heldBy(other.Record.Object)
}

// awaitsOwner tells an import's record that no object has taken yet.
func awaitsOwner(r *record.Record) bool {
	return r.Owner && r.Standing == record.Released && (r.UID == "" || r.Object.IsInstance() && r.Unseen)
}

// owns is false of an observer, and of a released record, which claims nothing.
func owns(r *record.Record) bool { return r.Owner && r.Active() }

// standsFor reports whether the record under the item's own name is of the item's resource.
func (im *importer) standsFor(ctx context.Context, e *record.Entry, it *item) (same bool, err error) {
	if e.Record.State == nil || e.Record.Config != it.Config {
		return false, nil
	}
	stored, err := lifecycle.Store(it.Kind.Schema, it.state)
	if err != nil || idOf(stored) != "" {
		return idOf(stored) == idOf(*e.Record.State), err
	}
	err = it.With(ctx, func(ctx context.Context, r lifecycle.Resource) error {
		recorded, err := it.Upgrade(ctx, r, *e.Record.State)
		same = err == nil && lifecycle.State{Value: it.state.Value}.Like(lifecycle.State{Value: recorded.Value})
		return err
	})
	return same, err
}

// findRecord returns a record of the item's resource, among those that count. An equal ID is only a suspicion.
func (im *importer) findRecord(ctx context.Context, it *item, counts func(*record.Record) bool) (*record.Entry, error) {
	stored, err := lifecycle.Store(it.Kind.Schema, it.state)
	id := idOf(stored)
	if err != nil || id == "" {
		return nil, err
	}
	for _, e := range im.records.byID[resourceID{it.Kind.TerraformName, it.Config, id}] {
		if !counts(&e.Record) {
			continue
		}
		var likeness lifecycle.Likeness
		err := it.With(ctx, func(ctx context.Context, r lifecycle.Resource) error {
			recorded, err := it.Upgrade(ctx, r, *e.Record.State)
			if err == nil {
				likeness, err = r.Compare(ctx, recorded, it.state)
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("comparing it with %s: %w", e.Record.Object, err)
		}
		if likeness != lifecycle.Distinct {
			return e, nil
		}
	}
	return nil, nil
}
