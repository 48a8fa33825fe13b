package lifecycle

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// WithBaseline returns the configuration with the baseline's value, at any depth, for each optional
// attribute and block that it omits. The result is for Plan, not for Validate: a state may hold
// two attributes of which a configuration may name only one.
func WithBaseline(s *tfschema.Schema, config, baseline cty.Value) cty.Value {
	desired, _ := ApplyBaseline(s, config, baseline, nil)
	return desired
}

// ApplyBaseline is WithBaseline for a configuration that changes over time. A value of the baseline ends once
// a configuration names its field, and does not come back when a later one omits it. ended is what the
// last call returned. The baseline itself must stay as it is, as items are known by their position in it.
func ApplyBaseline(
	s *tfschema.Schema, config, baseline cty.Value, ended ctypath.Set,
) (desired cty.Value, nowEnded ctypath.Set) {
	if !present(baseline) {
		return config, ended
	}
	r := baselineFiller{new(slices.Clone(ended))}
	desired = rewrite(s.Block, config, func(f field, v cty.Value) cty.Value {
		if f.name == "id" && f.computed() {
			return v // the SDK calls every id optional
		}
		return r.fill(f, cty.GetAttrPath(f.name), v, baseline.GetAttr(f.name))
	})
	return desired, *r.ended
}

// baselineFiller fills a configuration from a baseline, and collects the paths whose values have ended.
type baselineFiller struct{ ended *ctypath.Set }

func (r baselineFiller) fill(f field, at cty.Path, config, baseline cty.Value) cty.Value {
	switch {
	case !present(baseline) || !f.configurable() || f.required() && (config.IsNull() || f.inner == nil):
		return config
	case f.omitted(config) && !r.ended.Has(at):
		return f.asInput(baseline)
	}
	r.ended.Add(at)
	if f.inner == nil || !config.IsKnown() {
		return config
	}
	items := f.items(at, baseline)
	items = slices.DeleteFunc(items, func(i *item) bool { return r.ended.Has(i.at) })
	filled := config
	if !f.omitted(config) {
		pair := f.pairer(config, items)
		filled = f.mapObjects(config, func(key, object cty.Value) cty.Value { return r.fillObject(f.inner, object, pair(key)) })
	}
	for _, i := range items {
		if !i.paired {
			r.ended.Add(i.at)
		}
	}
	return filled
}

func (r baselineFiller) fillObject(b *tfschema.Block, config cty.Value, base *item) cty.Value {
	if base == nil {
		return config
	}
	return rewrite(b, config, func(f field, v cty.Value) cty.Value {
		return r.fill(f, base.at.GetAttr(f.name), v, child(base.object, f.name))
	})
}

// item is one object in the value of a nested field.
type item struct {
	at cty.Path
	// key is its map key, or else its position.
	key    string
	object cty.Value
	paired bool
}

func (f field) items(at cty.Path, v cty.Value) (items []*item) {
	if present(v) && !f.nesting.IsCollection() {
		return []*item{{at: at.IndexString("0"), key: "0", object: v}}
	}
	if !present(v) {
		return nil
	}
	for key, object := range v.Elements() {
		name := strconv.Itoa(len(items))
		if f.nesting == tfschema.Map {
			name = key.AsString()
		}
		items = append(items, &item{at: at.IndexString(name), key: name, object: object})
	}
	return items
}

// pairer returns a function that finds, for each object of config in turn, the item that it describes,
// or nil. In a list or set that is one with all that the object names. Failing that it is the one at
// the same position, unless items have come or gone, or more than one item of a set is unmatched.
func (f field) pairer(config cty.Value, items []*item) func(key cty.Value) *item {
	claim := func(matches func(*item) bool) *item {
		for _, i := range items {
			if !i.paired && matches(i) {
				i.paired = true
				return i
			}
		}
		return nil
	}
	if f.nesting != tfschema.List && f.nesting != tfschema.Set {
		return func(key cty.Value) *item {
			return claim(func(i *item) bool { return f.nesting != tfschema.Map || i.key == key.AsString() })
		}
	}
	var pairs []*item
	unpaired := len(items)
	for _, object := range elements(config) {
		pair := claim(func(i *item) bool { return describes(f.inner, object, i.object) })
		if pairs = append(pairs, pair); pair != nil {
			unpaired--
		}
	}
	byPosition := length(config) == len(items) && (f.nesting == tfschema.List || unpaired == 1)
	next := -1
	return func(cty.Value) *item {
		next++
		if pairs[next] == nil && byPosition {
			return claim(func(i *item) bool { return f.nesting == tfschema.Set || i == items[next] })
		}
		return pairs[next]
	}
}

// describes reports whether the state has every value that the configuration names.
func describes(b *tfschema.Block, config, state cty.Value) bool {
	if !present(config) || !present(state) {
		return equal(config, state)
	}
	for f := range fields(b) {
		c, s := config.GetAttr(f.name), state.GetAttr(f.name)
		if f.omitted(c) || equal(c, s) || f.writeOnly() {
			continue
		}
		if !f.pairwise(c, s, describes) && !f.describesSet(c, s) {
			return false
		}
	}
	return true
}

func (f field) describesSet(config, state cty.Value) bool {
	if f.nesting != tfschema.Set || length(config) != length(state) {
		return false
	}
	unpaired := elements(state)
	for _, object := range elements(config) {
		take(&unpaired, func(v cty.Value) bool { return describes(f.inner, object, v) })
	}
	return len(unpaired) == 0
}

// asInput turns a field's value in a state into one for a configuration, by nulling what only the provider may set.
func (f field) asInput(v cty.Value) cty.Value {
	switch {
	case !f.configurable():
		return cty.NullVal(f.attribute.Type)
	case f.inner == nil:
		return v
	}
	return f.mapObjects(v, func(_, object cty.Value) cty.Value { return rewrite(f.inner, object, field.asInput) })
}
