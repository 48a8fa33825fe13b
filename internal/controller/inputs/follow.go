package inputs

import (
	"encoding/json"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Follows implements codec.Follower. Upjet writes a reference's value beside it, where that would win for good. So once
// the two have been seen to be equal on an object that was taken over, the reference counts, until either is edited.
func (r *specReader) Follows(ref codec.Reference, literal string, equal func(cty.Value) bool) bool {
	if !r.Kind.Upjet {
		return false
	}
	written, err := json.Marshal(ref)
	if err != nil {
		return false
	}
	key := record.Hash("follows", string(written), literal)
	if len(r.Selections[key]) == 0 {
		if !r.Adopted {
			return false
		}
		// A reader of its own keeps a referent that is missing from failing the spec.
		trial := r.resolver.newSpecReader(r.ctx, r.Request)
		if value, err := trial.Reference("", ref); trial.err(err) != nil || value.IsNull() || !equal(value) {
			return false
		}
	}
	if r.chosen == nil {
		r.chosen = map[string][]string{}
	}
	r.chosen[key] = []string{"true"}
	return true
}
