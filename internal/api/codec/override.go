package codec

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// override is a tree of values to set while decoding, when the items of sets still have the spec's
// order. A node has a value or parts. A nil *override sets nothing.
type override struct {
	// origin is the path of the entry that first led here.
	origin  string
	isValue bool
	value   cty.Value
	byKey   map[string]*override
	byIndex map[int]*override
}

// overrides gathers the external name and valuesFrom.
func (c *Codec) overrides(spec Spec) (*override, error) {
	name := c.settings.ExternalName
	named := name != nil && name.Attribute != "" && spec.ExternalName != ""
	if !named && len(spec.Values) == 0 {
		return nil, nil
	}
	root := &override{}
	var faults diag.List
	add := func(origin string, err error) {
		if err != nil {
			faults.Add(diag.Diagnostic{Path: origin, Message: err.Error()})
		}
	}
	if named {
		value := cty.StringVal(name.Prefix + strings.TrimPrefix(spec.ExternalName, name.Prefix))
		add("metadata.name", root.add("metadata.name", cty.GetAttrPath(name.Attribute), value))
	}
	for i, value := range spec.Values {
		origin := fmt.Sprintf("spec.valuesFrom[%d].field", i)
		path, err := c.inputPath(value.Field)
		if err == nil && !value.Value.IsNull() {
			err = root.add(origin, path, value.Value)
		}
		add(origin, err)
	}
	return root, faults.Err()
}

func (c *Codec) inputPath(field string) (cty.Path, error) {
	path, err := c.tree.ParsePath(field)
	for _, f := range c.tree.FieldsOn(path) {
		if !f.Input {
			return nil, fmt.Errorf("%s cannot be set in the spec", f.Name)
		}
	}
	return path, err
}

func (o *override) add(origin string, path cty.Path, v cty.Value) error {
	for _, step := range path {
		if o.isValue {
			break
		}
		if name, index, isIndex := ctypath.StepText(step); isIndex {
			o = child(&o.byIndex, index, origin)
		} else {
			o = child(&o.byKey, name, origin)
		}
	}
	if o.origin != origin {
		return errors.New("it overlaps with " + o.origin)
	}
	o.isValue, o.value = true, v
	return nil
}

func child[K comparable](children *map[K]*override, key K, origin string) *override {
	if *children == nil {
		*children = map[K]*override{}
	}
	if (*children)[key] == nil {
		(*children)[key] = &override{origin: origin}
	}
	return (*children)[key]
}

func (o *override) whole() bool    { return o != nil && o.isValue }
func (o *override) hasKeys() bool  { return o != nil && len(o.byKey) > 0 }
func (o *override) hasItems() bool { return o != nil && len(o.byIndex) > 0 }

func (o *override) key(key string) *override {
	if o == nil {
		return nil
	}
	return o.byKey[key]
}

func (o *override) item(i int) *override {
	if o == nil {
		return nil
	}
	return o.byIndex[i]
}

func (o *override) keys() []string {
	if o == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(o.byKey))
}

// indexes returns those of a list of n items, then those past its end that are set. The list closes up any gaps.
func (o *override) indexes(n int) []int {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = i
	}
	if o != nil {
		for _, i := range slices.Sorted(maps.Keys(o.byIndex)) {
			if i >= n {
				indexes = append(indexes, i)
			}
		}
	}
	return indexes
}

// overridden fits a value to the type of its field.
func (d *decoder) overridden(t *fieldtree.Type, ct cty.Type, o *override) cty.Value {
	if ct.HasDynamicTypes() && o.value.Type().TestConformance(ct) == nil {
		return o.value // cty cannot put such a collection together again from its items
	}
	v, err := complete(t, o.value)
	if err != nil {
		d.faults = append(d.faults, diag.Diagnostic{Path: o.origin, Message: err.Error()})
		return cty.NullVal(ct)
	}
	converted, err := convert.Convert(v, ct)
	if err != nil {
		message := fmt.Sprintf("the value, of type %s, does not fit the field's type, %s",
			o.value.Type().FriendlyName(), ct.FriendlyName())
		d.faults = append(d.faults, diag.Diagnostic{Path: o.origin, Message: message})
		return cty.NullVal(ct)
	}
	return converted
}

// rejectParts notes, if stray is true, that o sets parts that the value at this path cannot take.
func (d *decoder) rejectParts(o *override, stray bool) {
	if stray {
		d.faults = append(d.faults, diag.Diagnostic{
			Path:    o.origin,
			Message: "the value that the spec gives has no such part to set",
		})
	}
}
