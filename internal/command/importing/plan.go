package importing

import (
	"context"
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// findConfig works out the configuration for the item's manifest.
func (im *importer) findConfig(ctx context.Context, it *item) error {
	it.dependencies.addSecretsTo(it.Screen)
	err := it.With(ctx, func(ctx context.Context, r lifecycle.Resource) error {
		if err := it.minimalConfig(ctx, r); err != nil || len(it.trial.Differing) == 0 {
			return err
		}
		// The state may only lack defaults: an import does not know them, nor does an older release of the provider.
		settle := r.FillAfterUpgrade
		if it.instance == nil {
			settle = r.Adopt
		}
		if settled, err := settle(ctx, it.state, it.trial.Config); err == nil && !settled.Value.RawEquals(it.state.Value) {
			it.state = settled
			return it.minimalConfig(ctx, r)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if !it.trial.Fits() && !im.observeOnly {
		it.note("%s; its manifest allows no update until you remove spec.managementPolicies", im.mismatch(ctx, it))
	}
	it.noteWriteOnly()
	// What would fail later must fail now, while others can still do without a reference to this item.
	return im.checkStorable(ctx, it)
}

func (it *item) minimalConfig(ctx context.Context, r lifecycle.Resource) (err error) {
	it.trial, err = r.MinimalConfig(ctx, it.state, func(_ string, v cty.Value) bool {
		return transfer.HoldsID(v, it.dependencies.outputsWith)
	})
	if err != nil {
		return fmt.Errorf("planning: %w", err)
	}
	return nil
}

// noteWriteOnly tells of write-only values that were set, as their version attributes show, and that the manifest lacks.
func (it *item) noteWriteOnly() {
	tree, config := it.Kind.Reconcile.Tree(), it.trial.Config
	for _, f := range tree.Fields {
		version := tree.Field(f.TerraformName + "_version")
		if f.WriteOnly && version != nil && config.GetAttr(f.TerraformName).IsNull() && !config.GetAttr(version.TerraformName).IsNull() {
			it.note("no state holds the write-only %s; set %s before the value is to be sent again", f.TerraformName, f.SecretField)
		}
	}
}

func (im *importer) mismatch(ctx context.Context, it *item) string {
	if it.trial.Refused != nil {
		return "the provider refuses every spec that the state can give: " + it.Mask(ctx, it.trial.Refused.Error())
	}
	return "the provider plans a change to " + strings.Join(it.trial.Differing, ", ") + " for every spec that the state can give"
}
