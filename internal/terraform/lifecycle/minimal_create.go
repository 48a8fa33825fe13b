package lifecycle

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// identify adds the attributes that no plan from the state misses, as the provider keeps them, but without
// which a create would make something else: a bucket's name, a table's key, or a volume's encryption.
func (s search) identify(ctx context.Context, best candidate, prefer func(string, cty.Value) bool) (candidate, error) {
	var preferred []string
	var settings []openField
	for _, f := range s.leftOut(best) {
		switch v := element(s.state.Value, cty.StringVal(f.path)); {
		case f.attribute == nil:
		case f.isContent(), f.path != f.name && f.name == "name" && f.computed():
			preferred = append(preferred, f.path)
		case f.path != f.name:
		case prefer != nil && prefer(f.name, v):
			preferred = append(preferred, f.name)
		case f.isSetting(v):
			settings = append(settings, f)
		}
	}
	names := append(preferred, s.defining(ctx, best, settings)...)
	if len(names) > 1 {
		if all, ok, err := s.add(ctx, best, names...); ok || err != nil {
			return all, err
		}
	}
	for _, name := range names {
		var err error
		if best, _, err = s.add(ctx, best, name); err != nil {
			return best, err
		}
	}
	return best, nil
}

// leftOut lists the fields that the state fills and the candidate omits.
func (s search) leftOut(c candidate) []openField {
	return slices.DeleteFunc(c.selection.open(s.Schema.Block, s.state.Value), func(f openField) bool {
		return !f.filled || c.selection[f.path] != omitted
	})
}

// isContent tells a secret's data. A provider may generate a single secret, but not a collection of them.
func (f openField) isContent() bool {
	return f.attribute.Sensitive && f.attribute.Type.IsCollectionType() && !f.writeOnly()
}

// isSetting tells a single value that a person may have chosen. Collections are often other resources' to fill.
func (f openField) isSetting(v cty.Value) bool {
	return v.Type().IsPrimitiveType() && !f.attribute.Sensitive && !f.deprecated() && !isTimestamp(v)
}

// isTimestamp tells what a provider took from the clock. A replacement is meant to take it afresh.
func isTimestamp(v cty.Value) bool {
	if v.Type() != cty.String {
		return false
	}
	_, err := time.Parse(time.RFC3339, v.AsString())
	return err == nil
}

// defining returns those of the omitted settings that a create would not repeat. It passes over a text or number
// that the provider both computes and can update, such as a version or a capacity: the service may change that
// by itself, and a configuration that held it would change it back.
func (s search) defining(ctx context.Context, best candidate, settings []openField) (names []string) {
	if len(settings) == 0 {
		return nil
	}
	created, _ := s.plan(ctx, State{}, best.Config) // what the provider will not plan has no defaults
	id := element(s.state.Value, cty.StringVal("id"))
	var doubtful []string
	for _, f := range settings {
		switch v := s.state.Value.GetAttr(f.name); {
		case equal(child(created.Value, f.name), v):
		case !f.computed(), v.Type() == cty.Bool, f.name == "name", equal(id, v):
			names = append(names, f.name)
		default:
			doubtful = append(doubtful, f.name)
		}
	}
	if best.differences == nil {
		return names // the provider refuses to plan with or without them
	}
	return append(names, s.essential(ctx, best.Config, doubtful)...)
}

// essential returns those of the omitted attributes whose change would replace the resource, and those that the
// provider must know in order to plan.
func (s search) essential(ctx context.Context, config cty.Value, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	changed, err := s.plan(ctx, s.state, rewrite(s.Schema.Block, config, func(f field, v cty.Value) cty.Value {
		if slices.Contains(names, f.name) {
			return cty.UnknownVal(v.Type())
		}
		return v
	}))
	if _, refused := errors.AsType[plugin.Diagnostics](err); refused {
		if half := len(names) / 2; half > 0 {
			return slices.Concat(s.essential(ctx, config, names[:half]), s.essential(ctx, config, names[half:]))
		}
		return names
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !ctypath.Overlaps(changed.RequiresReplace, cty.GetAttrPath(name))
	})
}

// add selects more fields, unless that harms the plan or the validation.
func (s search) add(ctx context.Context, best candidate, paths ...string) (_ candidate, ok bool, err error) {
	c, err := s.trySelection(ctx, best.selection.with(whereFilled, paths...))
	if err != nil || !c.noWorseThan(best) || len(c.Refused) > len(best.Refused) {
		return best, false, err
	}
	return c, true, nil
}

// makeCreatable adds the fields that the provider asks for only when it plans a create.
func (s search) makeCreatable(ctx context.Context, best candidate) (candidate, error) {
	refused, err := s.refusedCreate(ctx, best)
	if err != nil {
		return best, err
	}
	for _, f := range s.leftOut(best) {
		if refused == nil || !mentions(refused, f.name) {
			continue
		}
		c, ok, err := s.add(ctx, best, f.path)
		left := refused
		if ok {
			left, err = s.refusedCreate(ctx, c)
		}
		if err != nil {
			return best, err
		}
		if len(left) < len(refused) {
			best, refused = c, left
		}
	}
	return best, nil
}

func (s search) refusedCreate(ctx context.Context, c candidate) (plugin.Diagnostics, error) {
	_, err := s.plan(ctx, State{}, c.Config)
	if refused, ok := errors.AsType[plugin.Diagnostics](err); ok {
		return refused, nil
	}
	return nil, err
}
