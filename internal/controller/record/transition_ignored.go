package record

import (
	"maps"
	"slices"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// FieldReferents holds sorted objects by the path of a field, which has the form of a ctypath.Set's member.
type FieldReferents map[string][]Ref

// SetFieldReferents takes the referents that the spec names, except for the fields that are ignored: no apply has
// changed those, so they keep the referents that they have.
func SetFieldReferents(r Record, named FieldReferents, ignored ctypath.Set) Record {
	all := FieldReferents{}
	maps.Copy(all, named)
	for field, referents := range r.FieldReferents {
		if ignored.Overlaps(ctypath.Set{field}) {
			all[field] = referents
		}
	}
	if r.FieldReferents = all; len(all) == 0 {
		r.FieldReferents = nil
	}
	return r
}

// addTo returns the sorted objects with the referents of all fields.
func (f FieldReferents) addTo(refs []Ref) []Ref {
	if len(f) == 0 {
		return refs
	}
	return SortRefs(slices.Concat(append(slices.Collect(maps.Values(f)), refs)...))
}
