// Package ctypath works with cty.Path, which is how graft's code points into a Terraform value. It follows and
// compares paths, and writes them as text for messages and records. The API's spelling depends on a kind's field
// names, so package fieldtree reads and writes that.
package ctypath

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// ValueAt follows a path, in which an index into a set is a position. It returns a null if the
// way ends early, and an unknown if it meets one.
func ValueAt(v cty.Value, p cty.Path) cty.Value {
	for _, step := range p {
		v = follow(v, step)
	}
	return v
}

// ValueOrSetAt is ValueAt, except that it stops at the first set or unknown value on the way and returns that.
// It suits a provider's paths, as an item of a set has no position that holds from one value to the next.
func ValueOrSetAt(v cty.Value, p cty.Path) cty.Value {
	for _, step := range p {
		if v.IsNull() || !v.IsKnown() || v.Type().IsSetType() {
			break
		}
		v = follow(v, step)
	}
	return v
}

func follow(v cty.Value, step cty.PathStep) cty.Value {
	missing := cty.NullVal(cty.DynamicPseudoType)
	if v.IsNull() {
		return missing
	}
	if !v.IsKnown() {
		return cty.DynamicVal
	}
	name, index, isIndex := StepText(step)
	switch ct := v.Type(); {
	case isIndex && IsSequenceType(ct) && index >= 0 && index < v.LengthInt():
		return v.AsValueSlice()[index]
	case !isIndex && ct.IsObjectType() && ct.HasAttribute(name):
		return v.GetAttr(name)
	case !isIndex && ct.IsMapType() && v.HasIndex(cty.StringVal(name)).True():
		return v.Index(cty.StringVal(name))
	}
	return missing
}

// StepText returns a step's name or key, or else its index. It returns neither for any other item of a set.
func StepText(step cty.PathStep) (name string, index int, isIndex bool) {
	switch step := step.(type) {
	case cty.GetAttrStep:
		return step.Name, 0, false
	case cty.IndexStep:
		switch {
		case !step.Key.IsKnown() || step.Key.IsNull():
		case step.Key.Type() == cty.String:
			return step.Key.AsString(), 0, false
		case step.Key.Type() == cty.Number:
			i, _ := step.Key.AsBigFloat().Int64()
			return "", int(i), true
		}
	}
	return "", 0, false
}

// IsSequenceType reports whether values of the type are JSON arrays.
func IsSequenceType(ct cty.Type) bool { return ct.IsListType() || ct.IsSetType() || ct.IsTupleType() }

// StringAt follows attribute names and map keys. It returns "" unless they lead to a known string.
func StringAt(v cty.Value, names ...string) string {
	for _, name := range names {
		v = follow(v, cty.GetAttrStep{Name: name})
	}
	if v.IsNull() || !v.IsKnown() || v.Type() != cty.String {
		return ""
	}
	return v.AsString()
}

// HasPrefix reports whether p leads to or into the value at prefix. An attribute and a map key of one name are
// alike, as providers and dynamic values mix them up.
func HasPrefix(p, prefix cty.Path) bool {
	sameStep := func(a, b cty.PathStep) bool { return stepKey(a).RawEquals(stepKey(b)) }
	return len(prefix) <= len(p) && slices.EqualFunc(p[:len(prefix)], prefix, sameStep)
}

// Overlaps reports whether one of the paths lies at, above or below p.
func Overlaps(paths []cty.Path, p cty.Path) bool {
	return slices.ContainsFunc(paths, func(other cty.Path) bool { return HasPrefix(p, other) || HasPrefix(other, p) })
}

func stepKey(step cty.PathStep) cty.Value {
	if attribute, ok := step.(cty.GetAttrStep); ok {
		return cty.StringVal(attribute.Name)
	}
	return step.(cty.IndexStep).Key
}
