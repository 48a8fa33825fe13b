package lifecycle

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// adoptRounds bounds Adopt: filling in one attribute can bring another's default to light.
const adoptRounds = 3

// Adopt fills in what an import cannot see, so that a plan of WithBaseline(config, state) changes
// nothing that the configuration does not name, and replaces for nothing that the import missed.
//
// Where the import left an attribute empty, it takes the provider's default, or the configured value
// if a change would force a replacement. So it does where the import only assumed the default. The
// resource is then read again, so that whatever the provider can see is true. It changes nothing remote.
func (r Resource) Adopt(ctx context.Context, imported State, config cty.Value) (State, error) {
	state := imported
	for range adoptRounds {
		result, err := r.plan(ctx, state, WithBaseline(r.Schema, config, state.Value))
		if err != nil || result.Same {
			return state, err
		}
		a := adoption{replace: result.RequiresReplace, defaults: r.defaults(ctx, config, result.RequiresReplace)}
		candidate := state
		candidate.Value = r.sanitize(a.fillUnseen(r.Schema.Block, nil, state.Value, result.Value, config))
		if equal(candidate.Value, state.Value) {
			break
		}
		if candidate, err = r.Read(ctx, candidate); err != nil {
			return state, err
		}
		// A filled attribute that leads the read to another resource, or to none, was not missed.
		if !candidate.Exists() || !r.sameResource(state, candidate) || equal(candidate.Value, state.Value) {
			break
		}
		state = candidate
	}
	return state, nil
}

func (r Resource) sameResource(a, b State) bool {
	id := cty.StringVal("id")
	return equal(element(a.Value, id), element(b.Value, id)) && string(a.Identity) == string(b.Identity)
}

// defaults returns what the provider would give a new resource if the optional attributes at these
// paths were left out, or null if it will not say.
func (r Resource) defaults(ctx context.Context, config cty.Value, paths []cty.Path) cty.Value {
	if len(paths) == 0 {
		return cty.NilVal
	}
	bare := rewrite(r.Schema.Block, config, func(f field, v cty.Value) cty.Value {
		if f.attribute != nil && f.attribute.Optional && ctypath.Overlaps(paths, cty.GetAttrPath(f.name)) {
			return cty.NilVal
		}
		return v
	})
	result, _ := r.plan(ctx, State{}, bare)
	return result.Value
}

type adoption struct {
	replace  []cty.Path
	defaults cty.Value
	// trustPlanned, if set, decides alone where a planned value replaces the state's.
	trustPlanned func(f field, path cty.Path, state cty.Value) bool
}

func (a adoption) fillUnseen(b *tfschema.Block, at cty.Path, state, planned, config cty.Value) cty.Value {
	if !present(planned) {
		return state
	}
	return rewrite(b, state, func(f field, v cty.Value) cty.Value {
		path, wanted, configured := at.GetAttr(f.name), planned.GetAttr(f.name), child(config, f.name)
		switch {
		case equal(v, wanted) || !wanted.IsKnown():
			return v
		case f.aligned(v, wanted):
			return f.mapObjects(v, func(key, object cty.Value) cty.Value {
				inner := path
				if f.nesting.IsCollection() {
					inner = path.Index(key)
				}
				return a.fillUnseen(f.inner, inner, object, f.counterpart(wanted, key), f.counterpart(configured, key))
			})
		case a.trustPlanned != nil:
			if !blank(wanted) && wanted.IsWhollyKnown() && a.trustPlanned(f, path, v) {
				return wanted
			}
		case f.omitted(configured) && blank(v), ctypath.Overlaps(a.replace, path) && a.unseen(f, path, v):
			return wanted
		}
		return v
	})
}

// unseen reports whether an imported value may be no more than the lack of one.
func (a adoption) unseen(f field, path cty.Path, v cty.Value) bool {
	if v.IsNull() || !f.required() && blank(v) {
		return true
	}
	return len(path) == 1 && f.attribute != nil && f.attribute.Optional && equal(v, child(a.defaults, f.name))
}

// Baseline returns the part of an adopted state that WithBaseline needs. The SDK keeps an omitted
// attribute that it may compute by itself, so for its resources those are left out, and stay free
// to follow the service, as a version that is upgraded automatically must.
func (r Resource) Baseline(ctx context.Context, adopted State, config cty.Value) (cty.Value, error) {
	lean := rewrite(r.Schema.Block, adopted.Value, field.withoutComputed)
	var results [2]plugin.Result
	for i, baseline := range []cty.Value{adopted.Value, lean} {
		var err error
		if results[i], err = r.plan(ctx, adopted, WithBaseline(r.Schema, config, baseline)); err != nil || !results[i].Legacy {
			return adopted.Value, err
		}
	}
	// An attribute is kept after all if the provider treats it differently once it is left out.
	return rewrite(r.Schema.Block, lean, func(f field, v cty.Value) cty.Value {
		if without := results[1].Value.GetAttr(f.name); without.IsKnown() && !equal(without, results[0].Value.GetAttr(f.name)) {
			return adopted.Value.GetAttr(f.name)
		}
		return v
	}), nil
}

func (f field) withoutComputed(v cty.Value) cty.Value {
	switch {
	case f.computed():
		return cty.NilVal
	case f.inner == nil || f.nesting == tfschema.Set:
		return v
	}
	return f.mapObjects(v, func(_, object cty.Value) cty.Value { return rewrite(f.inner, object, field.withoutComputed) })
}
