package importing

import (
	"context"
	"errors"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// externalName returns the name by which an object that misses its record adopts or stops, and so makes no twin.
// A provider without settings has no service to look in, and its IDs are the generated values themselves.
func externalName(ctx context.Context, it *item) (string, error) {
	if it.call != nil || it.isData() {
		return "", nil
	}
	config, err := it.Provider.Configuration(ctx, it.Config)
	if err != nil {
		return "", err
	}
	name := it.Kind.ExternalName(it.state.Value)
	secret := it.isSecretText(name)
	switch {
	case it.Kind.NamedByUser() && secret:
		return "", errors.New("its name is sensitive, and the externalName setting would put it into the manifest")
	case it.Kind.NamedByUser():
		return name, nil
	case secret || it.unimportable || config.Object == nil || !dialect.Identifies(name):
		return "", nil
	case dialect.Of(it.Kind.TerraformName).StateOnly:
		return "", nil
	}
	return name, nil
}

// checkImportable finds the types whose IDs the provider does not take for an import, by trying one of each.
// A kind whose graft.yaml says how to import it is taken at its word.
func checkImportable(ctx context.Context, items []*item) error {
	type group struct {
		kind   *kind.Kind
		config record.Ref
	}
	samples, tried := map[group]*item{}, []*item(nil)
	for _, it := range taken(items) {
		g := group{it.Kind, it.Config}
		if samples[g] != nil || it.within != nil || it.Kind.Settings.ExternalName != nil {
			continue
		}
		if name, _ := externalName(ctx, it); name != "" { // an error has ended the item already
			samples[g], tried = it, append(tried, it)
		}
	}
	err := each(ctx, "trying imports", tried, func(ctx context.Context, it *item) error {
		return it.With(ctx, func(ctx context.Context, r lifecycle.Resource) error {
			found, err := r.ImportAt(ctx, it.Kind.ExternalName(it.state.Value), it.trial.Config)
			it.unimportable = err != nil || !found.Exists()
			return nil
		})
	})
	for _, it := range taken(items) {
		if sample := samples[group{it.Kind, it.Config}]; sample != nil && sample.unimportable && it.within == nil {
			it.unimportable = true
			it.note("the provider cannot import it by its ID, so the manifest has no external name; " +
				"an object that loses both its record and its annotations would create another")
		}
	}
	return err
}
