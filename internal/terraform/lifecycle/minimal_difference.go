package lifecycle

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// difference is how a planned field departs from the state.
type difference uint8

const (
	inNothing difference = iota
	inValue
	// inBlanks is between null and a false, zero or empty value.
	inBlanks
	inUnknowns
)

// differences compares two values that are not equal, and returns at least one path as a selection has them.
func differences(b *tfschema.Block, state, planned cty.Value) map[string]difference {
	found := map[string]difference{}
	addDifferences(found, b, "", []cty.Value{state}, []cty.Value{planned})
	return found
}

// addDifferences compares each field over all the objects at once, and so need not pair the items of sets.
func addDifferences(found map[string]difference, b *tfschema.Block, prefix string, before, after []cty.Value) {
	for f := range fields(b) {
		path, was, planned := prefix+f.name, f.valuesIn(before), f.valuesIn(after)
		if slices.EqualFunc(was, planned, equal) {
			continue
		}
		if f.inner == nil {
			if d := compareValues(was, planned); d != inNothing {
				found[path] = d
			}
			continue
		}
		count, wasObjects, plannedObjects := len(found), f.objectsIn(was), f.objectsIn(planned)
		addDifferences(found, f.inner, path+".", wasObjects, plannedObjects)
		switch {
		case slices.ContainsFunc(planned, func(v cty.Value) bool { return !v.IsKnown() }):
			found[path] = inUnknowns
		case len(wasObjects) != len(plannedObjects), f.attribute != nil && len(found) > count:
			found[path] = inValue
		case len(found) == count:
			found[path] = inBlanks
		}
	}
}

func compareValues(was, planned []cty.Value) difference {
	filled := func(values []cty.Value) []cty.Value { return slices.DeleteFunc(slices.Clone(values), blank) }
	switch {
	case slices.ContainsFunc(planned, func(v cty.Value) bool { return !v.IsWhollyKnown() }):
		return inUnknowns
	case !sameInAnyOrder(filled(was), filled(planned)):
		return inValue
	case len(was) != len(planned):
		return inBlanks
	}
	return inNothing
}

// sameInAnyOrder uses up b.
func sameInAnyOrder(a, b []cty.Value) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(v cty.Value) bool { return take(&b, v.RawEquals).IsNull() })
}
