package ctypath

import "github.com/zclconf/go-cty/cty"

// Within is HasUnder for a top-level attribute.
func (s Set) Within(attribute string) bool { return s.HasUnder(cty.GetAttrPath(attribute)) }
