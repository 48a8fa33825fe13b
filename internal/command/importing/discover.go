package importing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/statefile"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Discovery says which resources to look for.
type Discovery struct {
	// Types are globs of resource types.
	Types []string
	// Where sets arguments of the list resources that have them, such as region.
	Where map[string]string
	// Manage makes manifests that may change and destroy.
	Manage bool
}

// Discover imports all that the providers' list resources find, and that graft does not have.
func Discover(ctx context.Context, w *transfer.Workspace, d Discovery, o Options) (*Report, error) {
	im, err := newLiveImporter(ctx, w, o)
	if err != nil {
		return nil, err
	}
	im.observeOnly = !d.Manage
	types, err := im.listable(d)
	if err != nil {
		return nil, err
	}
	listed := make(map[*item]*[]json.RawMessage, len(types))
	for _, t := range types {
		listed[t] = new([]json.RawMessage)
	}
	err = each(ctx, "listing", types, func(ctx context.Context, t *item) (err error) {
		*listed[t], err = t.List(ctx, d.Where)
		if _, ok := errors.AsType[transfer.MissingArgumentError](err); ok {
			return skipError{err}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var items []*item
	for _, t := range types {
		if t.err != nil {
			items = append(items, t)
		}
		for _, identity := range *listed[t] {
			it := im.newItem(t.label+" "+string(identity), t.label, statefile.ProviderConfig{})
			it.state.Identity = identity
			items = append(items, it)
		}
	}
	if err := each(ctx, "reading", items, importByIdentity); err != nil {
		return nil, err
	}
	if err := im.nameAfterResources(ctx, items); err != nil {
		return nil, err
	}
	return im.finish(ctx, items, items)
}

// listable returns an item for each type that matches a glob and has a list resource.
func (im *importer) listable(d Discovery) (types []*item, err error) {
	lists := map[string]*tfschema.Provider{}
	for _, p := range im.Providers {
		for _, name := range p.Schema.ListNames() {
			lists[name] = p.Schema
		}
	}
	chosen, unused := map[string]bool{}, maps.Clone(d.Where)
	for _, glob := range d.Types {
		matched := false
		for name, provider := range lists {
			if ok, _ := path.Match(glob, name); ok {
				schema, err := provider.List(name)
				if err != nil {
					return nil, err
				}
				chosen[name], matched = true, true
				maps.DeleteFunc(unused, func(argument, _ string) bool { return schema.Block.Attribute(argument) != nil })
			}
		}
		if !matched {
			return nil, fmt.Errorf("--discover: %q matches none of the %d types that the providers can list", glob, len(lists))
		}
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("--where: no list of these types has the argument %s", slices.Sorted(maps.Keys(unused))[0])
	}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		types = append(types, im.newItem(name, name, statefile.ProviderConfig{}))
	}
	return types, nil
}

func importByIdentity(ctx context.Context, it *item) error {
	return it.With(ctx, func(ctx context.Context, r lifecycle.Resource) (err error) {
		it.state, err = r.ImportByIdentity(ctx, it.state.Identity, r.Schema.Block.Empty())
		return it.imported(ctx, err)
	})
}
