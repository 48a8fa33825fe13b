package importing

import (
	"context"
	"strings"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// findConfig works out the configuration for the item's manifest.
func (im *importer) findConfig(ctx context.Context, it *item) error {
	if it.isData() {
		it.trial.Config = it.declared.Config
		return im.checkStorable(ctx, it)
	}
	it.dependencies.addSecretsTo(it.Screen)
	err := it.With(ctx, func(ctx context.Context, r lifecycle.Resource) error {
		if it.declared != nil {
			return it.tryConfigured(ctx, r)
		}
		return im.guessConfig(ctx, it, r)
	})
	if err != nil {
		return err
	}
	if it.within != nil {
		return im.checkStorable(ctx, it)
	}
	if !it.trial.Fits() && !im.observeOnly {
		remedy := "remove spec.managementPolicies"
		if it.keep {
			remedy = "add Create and Update to spec.managementPolicies"
		}
		it.note("%s; its manifest allows no update until you %s", im.mismatch(ctx, it), remedy)
	}
	it.noteWriteOnly()
	// What would fail later must fail now, while others can still do without a reference to this item.
	return im.checkStorable(ctx, it)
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
	switch {
	case it.declared != nil && it.trial.Refused != nil:
		return "the provider refuses its configuration: " + it.Mask(ctx, it.trial.Refused.Error())
	case it.declared != nil:
		return "it differs from its configuration in " + strings.Join(it.trial.Differing, ", ")
	case it.trial.Refused != nil:
		return "the provider refuses every spec that graft can derive from the state: " +
			it.Mask(ctx, it.trial.Refused.Error())
	}
	return "the provider plans a change to " + strings.Join(it.trial.Differing, ", ") +
		" for every spec that graft can derive from the state"
}
