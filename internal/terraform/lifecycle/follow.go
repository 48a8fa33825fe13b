package lifecycle

import (
	"maps"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Follow returns the configuration with what the current state holds at each of the paths, so that a plan
// never changes them. It also returns the paths to follow next time: those that the configuration does not set.
func Follow(
	s *tfschema.Schema, config, current cty.Value, paths ctypath.Set,
) (desired cty.Value, remaining ctypath.Set) {
	if len(paths) == 0 || !present(current) {
		return config, paths
	}
	w := follower{new(ctypath.Set)}
	desired = w.object(s.Block, nil, paths.Tree(), config, current)
	return desired, *w.remaining
}

type follower struct{ remaining *ctypath.Set }

// keep adds a path to the remaining ones, with all below it.
func (w follower) keep(at cty.Path, t *ctypath.Tree) {
	if t.Member {
		w.remaining.Add(at)
	}
	for name, inner := range t.Steps {
		w.keep(at.IndexString(name), inner)
	}
}

func (w follower) object(b *tfschema.Block, at cty.Path, t *ctypath.Tree, config, current cty.Value) cty.Value {
	return rewrite(b, config, func(f field, v cty.Value) cty.Value {
		inner, here, now := t.Steps[f.name], at.GetAttr(f.name), child(current, f.name)
		switch {
		case inner == nil:
			return v
		case !v.IsKnown():
			w.keep(here, inner)
			return v
		case inner.Member && f.omitted(v):
			w.keep(here, inner)
			if now.IsNull() {
				return v
			}
			return f.asInput(now)
		case f.inner == nil:
			return w.items(here, inner, v, now, asItIs{w})
		case f.nesting == tfschema.Set:
			return w.objectSet(f, here, inner, v, now)
		case f.nesting.IsCollection():
			return w.items(here, inner, v, now, asObjects{w, f.inner})
		case inner.Steps["0"] != nil && !f.omitted(v):
			return w.object(f.inner, here.IndexString("0"), inner.Steps["0"], v, now)
		}
		return v
	})
}

// itemRules treats the items of a collection, with or without a schema.
type itemRules interface {
	// named follows the paths inside an item that the configuration has.
	named(at cty.Path, t *ctypath.Tree, config, current cty.Value) cty.Value
	// input turns an item of the state into one of a configuration.
	input(current cty.Value) cty.Value
}

type asItIs struct{ follower }

func (r asItIs) named(at cty.Path, t *ctypath.Tree, config, current cty.Value) cty.Value {
	return r.items(at, t, config, current, r)
}

func (asItIs) input(current cty.Value) cty.Value { return current }

type asObjects struct {
	follower
	block *tfschema.Block
}

func (r asObjects) named(at cty.Path, t *ctypath.Tree, config, current cty.Value) cty.Value {
	return r.object(r.block, at, t, config, current)
}

func (r asObjects) input(current cty.Value) cty.Value {
	return rewrite(r.block, current, field.asInput)
}

func (w follower) items(at cty.Path, t *ctypath.Tree, config, current cty.Value, rules itemRules) cty.Value {
	switch {
	case len(t.Steps) == 0 || !config.IsKnown():
		return config
	case keyed(config):
		return w.keys(at, t, config, current, rules)
	case config.Type().IsSetType():
		return w.valueSet(at, t, config, current)
	case config.Type().IsListType(), config.Type().IsTupleType():
		return w.list(at, t, config, current, rules)
	}
	return config
}

func (w follower) keys(at cty.Path, t *ctypath.Tree, config, current cty.Value, rules itemRules) cty.Value {
	values := map[string]cty.Value{}
	if present(config) {
		maps.Copy(values, config.AsValueMap())
	} else if config.Type().IsObjectType() {
		return config
	}
	for name, inner := range t.Steps {
		own, now := values[name], element(current, cty.StringVal(name))
		switch {
		case !own.IsNull():
			values[name] = rules.named(at.IndexString(name), inner, own, now)
		case inner.Member:
			w.keep(at.IndexString(name), inner)
			if !now.IsNull() {
				values[name] = rules.input(now)
			}
		}
	}
	if len(values) == 0 {
		return config
	}
	return mapping(config.Type(), values)
}

// list keeps the items behind the configuration's, also when those grow fewer and the others move up.
func (w follower) list(at cty.Path, t *ctypath.Tree, config, current cty.Value, rules itemRules) cty.Value {
	values, first, count := elements(config), length(current), 0
	for step, inner := range t.Steps {
		switch index, err := strconv.Atoi(step); {
		case err != nil:
		case index < len(values):
			now := element(current, cty.NumberIntVal(int64(index)))
			values[index] = rules.named(at.IndexString(step), inner, values[index], now)
		case inner.Member:
			w.keep(at.IndexString(step), inner)
			first, count = min(first, index), count+1
		}
	}
	held := elements(current)
	start := max(len(values), min(first, len(held)-count))
	for index := start; index < min(start+count, len(held)); index++ {
		values = append(values, rules.input(held[index]))
	}
	return sequenceOr(config, values)
}

func (w follower) valueSet(at cty.Path, t *ctypath.Tree, config, current cty.Value) cty.Value {
	values, marks := elements(config), maps.Clone(t.Steps)
	for _, v := range values {
		delete(marks, digest(v))
	}
	for mark := range marks {
		w.remaining.Add(at.IndexString(mark))
	}
	for _, v := range elements(current) {
		if marks[digest(v)] != nil {
			values = append(values, v)
		}
	}
	return sequenceOr(config, values)
}

func (w follower) objectSet(f field, at cty.Path, t *ctypath.Tree, config, current cty.Value) cty.Value {
	values, held := elements(config), f.items(at, current)
	for mark := range t.Steps {
		marked := func(v cty.Value) bool { return hasMark(v, mark) }
		if mark == everyItem || slices.ContainsFunc(elements(config), marked) {
			continue
		}
		w.remaining.Add(at.IndexString(mark))
		if n := slices.IndexFunc(held, func(i *item) bool { return marked(i.object) }); n >= 0 {
			values = append(values, rewrite(f.inner, held[n].object, field.asInput))
			held = slices.Delete(held, n, n+1)
		}
	}
	if inside := t.Steps[everyItem]; inside != nil {
		pair := f.pairer(config, held)
		for n, object := range elements(config) {
			var now cty.Value
			if i := pair(cty.NilVal); i != nil {
				now = i.object
			}
			values[n] = w.object(f.inner, at.IndexString(everyItem), inside, object, now)
		}
	}
	return sequenceOr(config, values)
}

// sequenceOr returns the values as a collection of config's type, or config itself if there are none.
func sequenceOr(config cty.Value, values []cty.Value) cty.Value {
	if len(values) == 0 {
		return config
	}
	return sequence(config.Type(), values)
}
