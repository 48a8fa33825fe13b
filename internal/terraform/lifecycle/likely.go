package lifecycle

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/dialect"
)

// Hints are what is known of a resource besides its state. Each function gets a top-level field.
type Hints struct {
	// Prefer is as for MinimalConfig.
	Prefer func(name string, v cty.Value) bool
	// Shared says whether other resources fill the field, as rules fill a security group.
	Shared func(name string, v cty.Value) bool
	// KeepsName rules out a prefix in place of the name that it has given.
	KeepsName bool
}

// Likely is a configuration that a person may have written for a state. Its lists name fields as Differing does.
type Likely struct {
	Trial
	// Assumed are the blocks, collections and documents in Config that no plan would miss.
	Assumed []string
	// Initial are the single values in Config that the service may be meant to change.
	Initial []string
	// Omitted are the fields that could have been configured, and whose drift no plan of Config would show.
	Omitted []string
}

// LikelyConfig is MinimalConfig with all else that may have been configured, as far as the plan stays as it is.
func (r Resource) LikelyConfig(ctx context.Context, state State, hints Hints) (Likely, error) {
	s := search{Resource: r, state: state}
	best, err := s.minimal(ctx, hints.Prefer)
	if err == nil && !hints.KeepsName {
		best, err = s.usePrefixes(ctx, best)
	}
	if err != nil {
		return Likely{}, err
	}
	w := widening{search: s, hints: hints, best: best, tried: map[string]bool{}}
	for more := true; more && err == nil && best.differences != nil; {
		if w.created.IsNull() {
			// The provider may plan a create only once the configuration has some more.
			w.created = s.planCreate(ctx, w.best.Config)
		}
		fields := w.untried()
		if more = len(fields) > 0; more {
			err = w.addAll(ctx, fields)
		}
	}
	w.found.Trial, w.found.Omitted = w.best.Trial, w.omitted()
	slices.Sort(w.found.Assumed)
	slices.Sort(w.found.Initial)
	return w.found, err
}

// planCreate returns a null if the provider refuses.
func (s search) planCreate(ctx context.Context, config cty.Value) cty.Value {
	created, err := s.plan(ctx, State{}, config)
	if err != nil {
		return cty.NilVal
	}
	return created.Value
}

// usePrefixes puts name_prefix in the place of the name that was made from it, so that a replacement gets another.
func (s search) usePrefixes(ctx context.Context, best candidate) (candidate, error) {
	for _, f := range s.leftOut(best) {
		name, isPrefix := strings.CutSuffix(f.path, "_prefix")
		if !isPrefix || f.path != f.name || best.selection[name] == omitted ||
			!strings.HasPrefix(text(s.state.Value.GetAttr(name)), text(s.state.Value.GetAttr(f.name))) {
			continue
		}
		c, err := s.trySelection(ctx, best.selection.with(omitted, name).with(whereFilled, f.name))
		if err != nil {
			return best, err
		}
		if c.asGoodAs(best) {
			best = c
		}
	}
	return best, nil
}

func (c candidate) asGoodAs(other candidate) bool {
	return c.noWorseThan(other) && len(c.Refused) <= len(other.Refused)
}

// widening adds fields to a configuration that fits already.
type widening struct {
	search
	hints Hints
	best  candidate
	// created is what a create would give the fields that the minimal configuration leaves out.
	created cty.Value
	tried   map[string]bool
	found   Likely
}

// valuesAt returns a field's values in all its occurrences.
func (s search) valuesAt(root cty.Value, path string) []cty.Value {
	b, objects, values := s.Schema.Block, []cty.Value{root}, []cty.Value(nil)
	for name := range strings.SplitSeq(path, ".") {
		f, _ := fieldAt(b, cty.GetAttrPath(name))
		if values, b = f.valuesIn(objects), f.inner; b != nil {
			objects = f.objectsIn(values)
		}
	}
	return values
}

// isDefault says whether the provider itself gives a field the value that it has, or makes it from others.
func (w *widening) isDefault(f openField) bool {
	now := w.valuesAt(w.state.Value, f.path)
	return slices.Contains(dialect.DerivedAttributes, f.name) || f.writeOnly() ||
		len(now) > 0 && slices.EqualFunc(now, w.valuesAt(w.created, f.path), equal) ||
		f.attribute != nil && !f.computed() && !f.filled
}

// untried lists the fields that are worth adding. Single values come last, when their defaults are most likely known.
func (w *widening) untried() []openField {
	var singles, others []openField
	for _, f := range w.leftOut(w.best) {
		switch {
		case w.tried[f.path]:
		case w.isDefault(f) || !w.mayBeChosen(f):
			w.tried[f.path] = true
		case f.path == f.name && isSingle(w.state.Value.GetAttr(f.name)):
			singles = append(singles, f)
		default:
			others = append(others, f)
		}
	}
	if len(others) == 0 || !w.created.IsNull() {
		others = append(others, singles...)
	}
	for _, f := range others {
		w.tried[f.path] = true
	}
	return others
}

// drawn matches what a service has most likely generated, and would not take for another resource.
var drawn = regexp.MustCompile(`(?i)(^|-)[0-9a-f]{12,}$`)

func (w *widening) mayBeChosen(f openField) bool {
	values := w.valuesAt(w.state.Value, f.path)
	switch v := values[0]; {
	case f.deprecated(), f.attribute != nil && f.attribute.Sensitive, !slices.ContainsFunc(values, holdsValue):
		return false
	case f.path != f.name:
		return true
	case isSingle(v):
		return !isTimestamp(v) && !drawn.MatchString(text(v))
	default:
		return !w.hints.Shared(f.name, v)
	}
}

func holdsValue(v cty.Value) bool {
	for _, leaf := range cty.DeepValues(v) {
		if leaf.Type().IsPrimitiveType() && !blank(leaf) {
			return true
		}
	}
	return false
}

// isSingle is false of a collection, a block and a JSON document.
func isSingle(v cty.Value) bool {
	document := strings.TrimSpace(text(v))
	return v.Type().IsPrimitiveType() && (!strings.ContainsAny(document, "{[") || !json.Valid([]byte(document)))
}

// addAll adds as many of the fields as go together, the earlier ones first.
func (w *widening) addAll(ctx context.Context, more []openField) error {
	chosen := w.best.selection
	for _, f := range more {
		chosen = w.withParts(chosen, f)
	}
	ok, err := w.try(ctx, chosen, false)
	if half := len(more) / 2; !ok && err == nil && half > 0 {
		if err := w.addAll(ctx, more[:half]); err != nil {
			return err
		}
		return w.addAll(ctx, more[half:])
	}
	if !ok && err == nil && more[0].inner != nil {
		// Its parts exclude each other. Those that the plan does not need are tried in the next round.
		ok, err = w.try(ctx, w.best.selection.with(whereFilled, more[0].path), true)
	}
	for _, f := range more {
		switch {
		case !ok || f.path != f.name:
		case isSingle(w.state.Value.GetAttr(f.name)):
			w.found.Initial = append(w.found.Initial, f.name)
		default:
			w.found.Assumed = append(w.found.Assumed, f.name)
		}
	}
	return err
}

// withParts selects a field, and all in it that may have been chosen.
func (w *widening) withParts(chosen selection, f openField) selection {
	chosen = chosen.with(whereFilled, f.path)
	for size := 0; f.inner != nil && size < len(chosen); {
		size = len(chosen)
		for _, part := range chosen.open(w.Schema.Block, w.state.Value) {
			if strings.HasPrefix(part.path, f.path+".") && part.filled && !w.isDefault(part) && w.mayBeChosen(part) {
				chosen[part.path] = max(chosen[part.path], whereFilled)
			}
		}
	}
	return chosen
}

// try goes on with a selection, unless that harms the plan, the validation or a create. If mend is set, it first adds
// what the plan of that selection would change.
func (w *widening) try(ctx context.Context, chosen selection, mend bool) (ok bool, err error) {
	var c candidate
	if mend {
		c, err = w.addChangedFields(ctx, maps.Clone(chosen))
	} else {
		c, err = w.planSelection(ctx, chosen)
	}
	if err != nil || !c.noWorseThan(w.best) {
		return false, err
	}
	if c, err = w.validated(ctx, c); err != nil || !c.asGoodAs(w.best) {
		return false, err
	}
	if refused, err := w.refusedCreate(ctx, c); err != nil || refused != nil && !w.created.IsNull() {
		return false, err
	}
	w.best = c
	return true, nil
}

// omitted leaves out what a plan would reset, as the provider keeps only what it may compute. Of a block, the schema
// does not say that, so one counts if the state has it.
func (w *widening) omitted() (names []string) {
	for _, f := range w.best.selection.open(w.Schema.Block, w.state.Value) {
		kept := f.computed() || f.filled
		if w.best.selection[f.path] == omitted && kept && !w.isDefault(f) && !w.givenByPrefix(f) {
			names = append(names, f.path)
		}
	}
	return slices.Sorted(slices.Values(names))
}

// givenByPrefix is true of a name and of its prefix, where the other is in the configuration.
func (w *widening) givenByPrefix(f openField) bool {
	name, isPrefix := strings.CutSuffix(f.path, "_prefix")
	return w.best.selection[f.path+"_prefix"] != omitted || isPrefix && w.best.selection[name] != omitted
}
