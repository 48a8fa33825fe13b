package importing

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/controller/modules"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// listParts makes the list of the call's record. It goes on with the ID of an earlier import, which may be cut short.
func (im *importer) listParts(it *item) error {
	c := it.call
	addresses := make([]module.Address, len(c.parts))
	for i, part := range c.parts {
		addresses[i] = part.address[c.depth:]
	}
	c.list = modules.NewList(it.Kind, im.ref(it), addresses, c.variables, it.Screen.Hidden)
	earlier := map[string]bool{}
	if it.recorded = im.records.holding(im.ref(it)); it.recorded != nil {
		own := &it.recorded.Record
		if own.Module == nil || !awaitsOwner(own) && len(c.parts) > 0 && !slices.ContainsFunc(c.parts, (*item).hasRecord) {
			return fmt.Errorf("%s already has a record, of other resources; import to another namespace, "+
				"or see `graft records list --namespace %s`", im.ref(it), im.Namespace)
		}
		earlier[it.recorded.Record.Module.ID] = true
	}
	for _, part := range c.parts {
		if part.hasRecord() {
			earlier[string(part.recorded.Record.UID)] = true
		}
	}
	for id := range earlier {
		c.list.ID = id
	}
	if len(earlier) > 1 || it.recorded != nil && len(it.recorded.Record.Module.Instances) != len(c.parts) {
		return fmt.Errorf("%s has records of another import; see `graft records list --namespace %s`",
			im.ref(it), im.Namespace)
	}
	return nil
}

func (it *item) hasRecord() bool { return it.recorded != nil }

// callRecord returns the released record of a call's object.
func (im *importer) callRecord(it *item) (record.Record, error) {
	values, hidden := it.Kind.Schema.Block.Empty().AsValueMap(), []string(nil)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		output := ctypath.ValueAt(it.state.Value, cty.GetAttrPath(name))
		if output.IsNull() || output.HasMarkDeep(expression.Ephemeral) || !output.IsWhollyKnown() {
			continue
		}
		if output.ContainsMarked() {
			hidden = append(hidden, name)
		}
		values[name], _ = output.UnmarkDeep()
	}
	state := lifecycle.State{Value: cty.ObjectVal(values)}
	stored, err := lifecycle.Store(it.Kind.Schema, state)
	if err != nil {
		return record.Record{}, err
	}
	shape, err := observe.ShapeOf(it.Kind, state)
	r := record.New(record.Subject{Object: im.ref(it), TerraformName: it.Kind.TerraformName})
	r = record.SetOutputs(record.SetModule(r, it.call.list), &stored, shape, true, time.Now())
	return record.Release(record.SetRedaction(r, hidden, nil), im.namespaceUID, time.Now()), err
}

// subjectOf returns whom the item's record is for. That of a call's resource has the ID of the object's list, so
// that it goes to whichever object takes the list.
func (im *importer) subjectOf(it *item) record.Subject {
	s := record.Subject{Object: im.ref(it), TerraformName: it.Kind.TerraformName}
	if it.within != nil {
		c := it.within.call
		s.UID, s.Token = types.UID(c.list.ID), c.list.ID
		s.InModule = record.InModule{Object: im.ref(it.within), Address: it.address[c.depth:].String()}
	}
	return s
}
