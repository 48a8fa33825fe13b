package lifecycle

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// Complete returns a plan whose configuration has, for its unknown write-only values, those at the same paths in
// known. The provider validates them. They cannot change the plan, as no write-only value is part of a state.
func (r Resource) Complete(ctx context.Context, p *Plan, known cty.Value) (*Plan, error) {
	completed := *p
	completed.config, _ = cty.Transform(p.config, func(path cty.Path, v cty.Value) (cty.Value, error) {
		if v.IsKnown() {
			return v, nil
		}
		if value := ctypath.ValueAt(known, path); !value.IsNull() {
			return value, nil
		}
		return cty.NullVal(v.Type()), nil
	})
	_, err := r.Validate(ctx, completed.config)
	return &completed, err
}
