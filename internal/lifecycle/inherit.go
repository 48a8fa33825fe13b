package lifecycle

import (
	"context"

	"github.com/zclconf/go-cty/cty"
)

// Inherit completes an imported state with what the import cannot see, but an earlier controller has
// applied: the values that it showed, and the configuration's at the paths that it kept secret. The
// resource is then read again, so that whatever the provider can see is true. It changes nothing remote.
func (r Resource) Inherit(ctx context.Context, imported State, shown, config cty.Value, secret func(cty.Path) bool) (State, error) {
	candidate := imported
	candidate.Value = adoption{believed: func(cty.Path) bool { return true }}.settle(r.Schema.Block, nil, imported.Value, shown, config)
	// A plan spells the configuration as a state does. That of an object that only observes may be too incomplete for one.
	if result, err := r.plan(ctx, candidate, WithBaseline(r.Schema, config, candidate.Value)); err == nil {
		candidate.Value = r.tidy(adoption{believed: secret}.settle(r.Schema.Block, nil, candidate.Value, result.Value, config))
	}
	if equal(candidate.Value, imported.Value) {
		return imported, nil
	}
	candidate, err := r.Read(ctx, candidate)
	if err != nil || !candidate.Exists() || !r.sameResource(imported, candidate) {
		return imported, err
	}
	return candidate, nil
}
