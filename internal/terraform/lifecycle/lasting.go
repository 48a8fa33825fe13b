package lifecycle

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/dialect"
)

// Contradiction is a part of the identity, or an attribute that a resource keeps for life, with its two values.
type Contradiction struct{ Name, Recorded, Found string }

// Foreign returns what shows that a read of a recorded state has found another resource, or nil if nothing does.
func (r Resource) Foreign(recorded, found State) *Contradiction {
	if element(recorded.Value, cty.StringVal(dialect.TracksLatest)).RawEquals(cty.True) {
		return nil
	}
	for _, name := range dialect.LastingAttributes {
		a := r.Schema.Block.Attribute(name)
		if a == nil || !a.Computed {
			continue
		}
		if was, is := text(child(recorded.Value, name)), text(child(found.Value, name)); contradict(was, is) {
			return &Contradiction{name, was, is}
		}
	}
	var was, is map[string]json.RawMessage
	if json.Unmarshal(recorded.Identity, &was) != nil || json.Unmarshal(found.Identity, &is) != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(was)) {
		var a, b string
		if json.Unmarshal(was[name], &a) == nil && json.Unmarshal(is[name], &b) == nil && contradict(a, b) {
			return &Contradiction{"identity's " + name, a, b}
		}
	}
	return nil
}

// contradict allows for releases of a provider that write one time in different forms.
func contradict(a, b string) bool {
	x, xErr := time.Parse(time.RFC3339, a)
	y, yErr := time.Parse(time.RFC3339, b)
	if xErr == nil || yErr == nil {
		return xErr == nil && yErr == nil && x.Sub(y).Abs() > time.Second
	}
	return a != "" && b != "" && a != b
}
