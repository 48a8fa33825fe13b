package lifecycle

import (
	"context"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// makeValid meets the rules that only validation knows, such as that exactly one of two attributes is set.
func (s search) makeValid(ctx context.Context, best candidate) (candidate, error) {
	best, err := s.validated(ctx, best)
	for improved := true; err == nil && improved && best.Refused != nil; {
		best, improved, err = s.fixOne(ctx, best)
	}
	return best, err
}

// fixOne looks for one field, among those that the errors mention, to add or drop so that there are fewer.
func (s search) fixOne(ctx context.Context, best candidate) (_ candidate, improved bool, err error) {
	open := best.selection.open(s.Schema.Block, s.state.Value)
	slices.SortStableFunc(open, func(a, b openField) int { return s.cost(a) - s.cost(b) })
	for _, f := range open {
		other, canAdd := f.next(omitted)
		if best.selection[f.path] != omitted {
			other = omitted
		}
		if !canAdd || !mentions(best.Refused, f.name) {
			continue
		}
		c, err := s.trySelection(ctx, best.selection.with(other, f.path))
		if err != nil {
			return best, false, err
		}
		if c.noWorseThan(best) && len(c.Refused) < len(best.Refused) {
			return c, true, nil
		}
	}
	return best, false, nil
}

// cost orders the ways to mend: a write-only value is the last resort, as a person must supply it. But it is the
// first if its version shows that it was set.
func (s search) cost(f openField) int {
	switch {
	case f.writeOnly() && !blank(element(s.state.Value, cty.StringVal(f.path+"_version"))):
		return -1
	case f.writeOnly():
		return 3
	case !f.filled:
		return 2
	case f.deprecated():
		return 1
	}
	return 0
}

func mentions(errs plugin.Diagnostics, name string) bool { return strings.Contains(errs.Error(), name) }

func (s search) trySelection(ctx context.Context, chosen selection) (candidate, error) {
	c, err := s.planSelection(ctx, chosen)
	if err != nil {
		return c, err
	}
	return s.validated(ctx, c)
}
