package lifecycle

import (
	"context"

	"github.com/zclconf/go-cty/cty"
)

// FillFromStatus completes an imported state with what the import cannot see, but an earlier controller has
// applied: the values that it showed, and the configuration's at the paths that it kept secret. The
// resource is then read again, so that whatever the provider can see is true. It changes nothing remote.
func (r Resource) FillFromStatus(
	ctx context.Context, imported State, shown, config cty.Value, secret func(cty.Path) bool,
) (State, error) {
	// A shown value also wins over an imported one, as some providers keep a prior spelling, such as kv-v2 for kv.
	// A shown block does not: it lacks its secrets.
	wasShown := adoption{trustPlanned: func(f field, _ cty.Path, v cty.Value) bool { return f.inner == nil || blank(v) }}
	wasSecret := adoption{trustPlanned: func(_ field, path cty.Path, v cty.Value) bool { return blank(v) && secret(path) }}
	candidate := imported
	candidate.Value = wasShown.fillUnseen(r.Schema.Block, nil, imported.Value, shown, config)
	// A plan spells the configuration as a state does. That of an object that only observes may be too incomplete for one.
	if result, err := r.plan(ctx, candidate, WithBaseline(r.Schema, config, candidate.Value)); err == nil {
		candidate.Value = r.sanitize(wasSecret.fillUnseen(r.Schema.Block, nil, candidate.Value, result.Value, config))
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
