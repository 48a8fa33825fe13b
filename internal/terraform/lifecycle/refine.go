package lifecycle

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Refines says whether a value is the one that was shown, with none or some of its unknown values filled in.
func Refines(shown, actual cty.Value) bool {
	switch t := shown.Type(); {
	case !shown.IsKnown():
		return true
	case !actual.IsKnown():
		return false
	case isBlank(shown) || isBlank(actual):
		// The SDK plans either for a value that is not set, depending on what else is known.
		return isBlank(shown) && isBlank(actual)
	case t.IsPrimitiveType() || actual.Type().IsPrimitiveType():
		return shown.RawEquals(actual)
	case t.IsSetType():
		return refinesSet(shown, actual)
	case shown.LengthInt() != actual.LengthInt():
		return false
	}
	theirs := actual.ElementIterator()
	for key, part := range shown.Elements() {
		theirs.Next()
		if otherKey, other := theirs.Element(); !key.RawEquals(otherKey) || !Refines(part, other) {
			return false
		}
	}
	return true
}

func isBlank(v cty.Value) bool {
	return v.IsNull() || v.RawEquals(cty.StringVal("")) || v.Type().IsCollectionType() && v.LengthInt() == 0
}

// refinesSet allows for elements that turn out equal, and so become one.
func refinesSet(shown, actual cty.Value) bool {
	if shown.RawEquals(actual) {
		return true
	}
	before, after := shown.AsValueSlice(), actual.AsValueSlice()
	lost := func(b cty.Value) bool {
		return !slices.ContainsFunc(after, func(a cty.Value) bool { return Refines(b, a) })
	}
	added := func(a cty.Value) bool {
		return !slices.ContainsFunc(before, func(b cty.Value) bool { return Refines(b, a) })
	}
	return len(after) <= len(before) && !slices.ContainsFunc(before, lost) && !slices.ContainsFunc(after, added)
}
