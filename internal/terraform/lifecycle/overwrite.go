package lifecycle

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
)

// OverwrittenID returns the import ID of whatever a create with these values would take over. It is "" unless the
// type's create is known to do so, and the values say where.
func (r Resource) OverwrittenID(v cty.Value) string {
	whole := true
	id := os.Expand(dialect.Of(r.Type).Overwrites[r.Type].ID, func(attribute string) string {
		part := strings.Trim(ctypath.StringAt(v, attribute), "/")
		whole = whole && part != ""
		return part
	})
	if !whole {
		return ""
	}
	return id
}

// IDExists says whether an import finds a resource under the ID, where the configuration puts it. It is false if the
// provider refuses to look, as credentials that may only write are still good for a create.
func (r Resource) IDExists(ctx context.Context, id string, config cty.Value) (bool, error) {
	found, err := r.ImportAt(ctx, id, config)
	if refused(err) || errors.Is(err, ErrImportUnsupported) {
		return false, nil
	}
	gone := dialect.Of(r.Type).Overwrites[r.Type].Gone
	return found.Exists() && (gone == nil || !gone(found.Value)), err
}

// SameService says whether two provider blocks are known to address one service. Their credentials do not count.
func (r Resource) SameService(a, b cty.Value) bool {
	address := dialect.Of(r.Type).Address
	return len(address) > 0 && !slices.ContainsFunc(address, func(name string) bool {
		x, y := element(a, cty.StringVal(name)), element(b, cty.StringVal(name))
		sameURL := text(x) != "" && strings.TrimSuffix(text(x), "/") == strings.TrimSuffix(text(y), "/")
		return !x.IsWhollyKnown() || !y.IsWhollyKnown() || !sameURL && !alike(x, y)
	})
}

// SameAccount says whether two states from one service are from the same account of it, if it has several.
func (r Resource) SameAccount(a, b State) bool {
	name := dialect.Of(r.Type).GlobalName
	x, y := ctypath.StringAt(a.Value, name), ctypath.StringAt(b.Value, name)
	return name == "" || x != "" && x == y
}
