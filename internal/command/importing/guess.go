package importing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// guessConfig works a configuration out from the state alone, and tells of all that it cannot be sure of.
func (im *importer) guessConfig(ctx context.Context, it *item, r lifecycle.Resource) error {
	found, err := im.likelyConfig(ctx, it, r)
	if err == nil && len(found.Differing) > 0 && it.settle(ctx, r, found.Config) {
		found, err = im.likelyConfig(ctx, it, r)
	}
	if err != nil {
		return fmt.Errorf("planning: %w", err)
	}
	it.trial = found.Trial
	drifted, err := it.realDrift(ctx, r)
	if err != nil || im.observeOnly {
		return err
	}
	it.initial = slices.Compact(slices.Sorted(slices.Values(slices.Concat(found.Initial, drifted))))
	it.noteFields("the state does not say whether these were configured; graft will repair them, "+
		"so remove those that something else manages", slices.DeleteFunc(found.Assumed, func(name string) bool {
		return slices.Contains(drifted, name)
	}))
	it.noteFields("the service may be meant to change these, so graft will not repair them "+
		"until you move them from initProvider or ignoreChanges to forProvider", found.Initial)
	it.noteFields("these have drifted, as they do under ignore_changes, so graft will not repair them "+
		"until you move them from initProvider or ignoreChanges to forProvider", drifted)
	it.noteFields("these are empty, deprecated, generated or managed by other resources, "+
		"so the manifest lacks them and graft will not repair them", found.Omitted)
	return nil
}

func (it *item) noteFields(text string, names []string) {
	if len(names) > 0 {
		it.note("%s: %s", text, strings.Join(names, ", "))
	}
}

func (im *importer) likelyConfig(ctx context.Context, it *item, r lifecycle.Resource) (lifecycle.Likely, error) {
	prefer := func(_ string, v cty.Value) bool { return transfer.HoldsID(v, it.dependencies.outputsWith) }
	if im.observeOnly {
		trial, err := r.MinimalConfig(ctx, it.state, prefer)
		return lifecycle.Likely{Trial: trial}, err
	}
	return r.LikelyConfig(ctx, it.state, lifecycle.Hints{
		Prefer: prefer, KeepsName: it.Kind.NamedByUser(),
		Shared: func(name string, v cty.Value) bool { return im.parts.fills(it, name, v) },
	})
}

// settle gives the state the defaults that it may lack: an import does not know them, nor does an older release of the
// provider. It says whether that has changed the state.
func (it *item) settle(ctx context.Context, r lifecycle.Resource, config cty.Value) bool {
	fill := r.FillAfterUpgrade
	if it.instance == nil {
		fill = r.Adopt
	}
	settled, err := fill(ctx, it.state, config)
	if err != nil || settled.Value.RawEquals(it.state.Value) {
		return false
	}
	it.state = settled
	return true
}

// realDrift returns those of the drifted fields that the provider would put back. A read also changes how values are
// written.
func (it *item) realDrift(ctx context.Context, r lifecycle.Resource) ([]string, error) {
	if len(it.drifted) == 0 {
		return nil, nil
	}
	var earlier lifecycle.IgnoreChanges
	for _, name := range it.drifted {
		earlier.Paths = append(earlier.Paths, cty.GetAttrPath(name))
	}
	trial, err := r.Try(ctx, it.state, earlier.Config(r.Schema, it.trial.Config, it.prior))
	return slices.DeleteFunc(slices.Clone(it.drifted), func(name string) bool {
		a := r.Schema.Block.Attribute(name)
		unset := a != nil && a.Computed && it.trial.Config.GetAttr(name).IsNull()
		return unset || !slices.ContainsFunc(trial.Differing, func(path string) bool {
			return strings.HasPrefix(path+".", name+".")
		})
	}), err
}
