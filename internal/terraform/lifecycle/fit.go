package lifecycle

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
)

// Fit says how a resource that was found differs from the one that a configuration describes.
// The zero Fit means that it may be that one.
type Fit struct {
	// Conflicts are the top-level fields that the configuration names, that a read reports otherwise,
	// and that cannot change without a replacement. They are sorted.
	Conflicts []string
	// Elsewhere is set if a conflict puts the configuration's resource in another place, such as another
	// region or parent. Only then is it known that a create would not overwrite the resource that was found.
	Elsewhere bool
}

// Fit compares a state that Adopt returned with the same configuration. It changes nothing remote.
func (r Resource) Fit(ctx context.Context, adopted State, config cty.Value) (Fit, error) {
	var fit Fit
	result, err := r.plan(ctx, adopted, WithBaseline(r.Schema, config, adopted.Value))
	if err != nil {
		return fit, err
	}
	for f := range fields(r.Schema.Block) {
		named := config.GetAttr(f.name)
		if f.omitted(named) || f.writeOnly() || !ctypath.Overlaps(result.RequiresReplace, cty.GetAttrPath(f.name)) {
			continue
		}
		// A plan spells the value as a state does.
		wanted := result.Value.GetAttr(f.name)
		if !wanted.IsWhollyKnown() {
			wanted = named
		}
		if alike(adopted.Value.GetAttr(f.name), cty.UnknownAsNull(wanted)) {
			continue
		}
		conflict, elsewhere, err := r.checkConflict(ctx, adopted, f.name, cty.UnknownAsNull(wanted))
		if err != nil {
			return Fit{}, err
		}
		if conflict {
			fit.Conflicts = append(fit.Conflicts, f.name)
			fit.Elsewhere = fit.Elsewhere || elsewhere
		}
	}
	slices.Sort(fit.Conflicts)
	return fit, nil
}

// checkConflict is for a field that forces replacement and differs from the configuration. It says whether the
// difference is real, and whether it puts the resource in another region or parent.
func (r Resource) checkConflict(
	ctx context.Context, s State, name string, wanted cty.Value,
) (conflict, elsewhere bool, err error) {
	held := s.Value.GetAttr(name)
	if r.addresses(name) && !blank(held) {
		return true, !equivalent(held, wanted), nil
	}
	p := prober{Resource: r, state: s}
	found, err := p.role(ctx, name, wanted)
	switch {
	case err != nil:
		return false, false, err
	case found == locating:
		// Only a miss shows that a create would leave alone what was found.
		moved, err := p.readAltered(ctx, map[string]cty.Value{name: wanted})
		if refused(err) {
			return true, false, nil
		}
		return true, !moved.Exists(), err
	}
	// A value that the import gave was read from the service or from the ID, even if later reads only echo it.
	return found != echoed || !blank(held), false, nil
}

// addresses says whether an attribute is a part of the type's identity, or a qualifier.
func (r Resource) addresses(name string) bool {
	if r.Schema.Identity != nil && r.Schema.Identity.Type().HasAttribute(name) {
		return true
	}
	return slices.ContainsFunc(r.qualifiers(), func(q dialect.Qualifier) bool { return q.Attribute == name })
}
