package lifecycle

import (
	"context"

	"github.com/zclconf/go-cty/cty"
)

// FillAfterUpgrade keeps a state that another release of the provider wrote from being replaced for what it leaves
// empty. The SDK stores null or a zero value at will, and a provider that has moved to the framework, or
// has gained a default, sees a change in that. So where the plan is a replacement, each attribute that is
// empty and that the configuration omits takes its planned value. It changes nothing remote.
func (r Resource) FillAfterUpgrade(ctx context.Context, upgraded State, config cty.Value) (State, error) {
	result, err := r.plan(ctx, upgraded, config)
	if err == nil && len(result.RequiresReplace) > 0 {
		upgraded.Value = r.sanitize(adoption{}.fillUnseen(r.Schema.Block, nil, upgraded.Value, result.Value, config))
	}
	return upgraded, err
}
