package importing

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/statefile"
)

// One names a single resource.
type One struct {
	TerraformName string
	// ID is what the provider's documentation gives for an import.
	ID string
	// SecretID keeps the ID out of the name, the manifest and all messages.
	SecretID bool
	// Name is the object's. If it is empty, the resource gives one.
	Name string
}

// ByID imports one resource.
func ByID(ctx context.Context, w *transfer.Workspace, one One, o Options) (*Report, error) {
	if faults := validation.IsDNS1123Label(one.Name); one.Name != "" && faults != nil {
		return nil, fmt.Errorf("--name %q: %s", one.Name, strings.Join(faults, "; "))
	}
	im, err := newLiveImporter(ctx, w, o)
	if err != nil {
		return nil, err
	}
	it := im.newItem(one.TerraformName, one.TerraformName, statefile.ProviderConfig{})
	if it.err != nil {
		return nil, it.err
	}
	if one.SecretID {
		it.secretID = one.ID
		it.Screen.Secrets.Add(one.ID)
	}
	err = it.With(ctx, func(ctx context.Context, r lifecycle.Resource) (err error) {
		it.state, err = r.ImportAt(ctx, one.ID, r.Schema.Block.Empty())
		return it.imported(ctx, err)
	})
	if err != nil {
		return nil, err
	}
	items := []*item{it}
	if it.name = one.Name; it.name != "" {
		err = each(ctx, "", items, im.checkRecords)
	} else {
		err = im.nameAfterResources(ctx, items)
	}
	if err != nil {
		return nil, err
	}
	return im.finish(ctx, items, items)
}

// newLiveImporter returns an importer of resources that come from no state, and so from no provider block.
func newLiveImporter(ctx context.Context, w *transfer.Workspace, o Options) (*importer, error) {
	im, err := newImporter(ctx, w, o)
	if err != nil {
		return nil, err
	}
	return im, im.configs.checkUsed(nil)
}

// imported checks the outcome of an import, and learns the secrets in it.
func (it *item) imported(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, lifecycle.ErrImportUnsupported):
		return fmt.Errorf("%w; `graft import --state` takes any type", err)
	case err != nil:
		return fmt.Errorf("importing the resource: %w", err)
	case !it.state.Exists():
		return fmt.Errorf("the provider does not find the resource with %s", it.Where(ctx, it.state))
	}
	it.Screen.Learn(it.state.Value)
	it.Screen.HideEchoes(it.state.Value, "")
	return nil
}

// nameAfterResources names items that have no address, and leaves out those that graft already has. One that
// still waits for its object keeps the name that the earlier import gave it.
func (im *importer) nameAfterResources(ctx context.Context, items []*item) error {
	err := each(ctx, "", items, func(ctx context.Context, it *item) error {
		e, err := im.findRecord(ctx, it, func(r *record.Record) bool {
			return owns(r) || r.Active() && im.observeOnly || !r.Active() && r.Object.Namespace == im.NamespaceOf(it.Kind)
		})
		if e == nil {
			return err
		}
		if it.name = e.Record.Object.Name; e.Record.Standing == record.Live || im.ref(it) != e.Record.Object {
			return heldBy(e.Record.Object)
		}
		it.recorded = e
		return nil
	})
	if err != nil {
		return err
	}
	items = taken(items)
	proposals := make([]proposal, len(items))
	for i, it := range items {
		proposals[i] = it.propose()
	}
	for i, name := range assignNames(proposals) {
		if it := items[i]; it.recorded == nil {
			it.name = name
			im.avoidTakenName(ctx, it, proposals[i])
		}
	}
	return nil
}

func (im *importer) avoidTakenName(ctx context.Context, it *item, p proposal) {
	if it.err = im.checkRecords(ctx, it); it.err != nil && !it.left() {
		it.name = p.withDigest()
		it.err = im.checkRecords(ctx, it)
	}
}

// propose takes the first public name that the resource has, and else its kind's.
func (it *item) propose() proposal {
	state := it.state.Value
	p := proposal{terraformName: it.Kind.TerraformName, words: []string{it.Kind.Singular}}
	id := ctypath.StringAt(state, "id")
	for _, name := range []string{ctypath.StringAt(state, "name"), dialect.NameTag(state), id} {
		if dialect.Identifies(name) && !it.isSecretText(name) {
			p.words = []string{name}
			break
		}
	}
	if p.identity = string(it.state.Identity); p.identity == "" && !it.isSecretText(id) {
		p.identity = id
	}
	return p
}
