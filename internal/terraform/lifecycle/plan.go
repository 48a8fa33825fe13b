package lifecycle

import (
	"context"
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Action is what a plan would do.
type Action uint8

// The actions.
const (
	None Action = iota
	Create
	Update
	Replace
)

// String gives none, create, update or replace.
func (a Action) String() string { return [...]string{"none", "create", "update", "replace"}[a] }

// Plan is what it takes to bring a resource to a configuration.
type Plan struct {
	Action Action
	Prior  State
	// Planned is the value to expect, with unknowns. For Replace it is that of the new resource.
	Planned cty.Value
	// Changes are in the order of their paths, with write-only ones last. They are empty for None.
	Changes []Change

	config            cty.Value
	result            plugin.Result
	providerInitiated bool
}

// AskedByProvider says whether this is a replacement that no field of the configuration causes,
// such as the renewal of a certificate.
func (p *Plan) AskedByProvider() bool { return p.providerInitiated }

// Follows says whether a change is only that the provider will decide the value anew. One that the configuration takes
// from another resource's change is unknown too, but does not follow.
func (p *Plan) Follows(c Change) bool {
	if c.After == cty.NilVal || c.After.IsKnown() || c.ForcesReplace {
		return false
	}
	return p.config == cty.NilVal || ctypath.ValueOrSetAt(p.config, c.Path).IsWhollyKnown()
}

// Plan asks the provider what the configuration would change in prior, which may be absent.
func (r Resource) Plan(ctx context.Context, prior State, config cty.Value) (*Plan, error) {
	return r.PlanIgnoring(ctx, prior, config, IgnoreChanges{})
}

// PlanIgnoring is Plan for a resource with ignore_changes. The new resource of a replacement gets all of config.
func (r Resource) PlanIgnoring(
	ctx context.Context, prior State, config cty.Value, ignored IgnoreChanges,
) (*Plan, error) {
	effective := ignored.Config(r.Schema, config, prior.Value)
	result, err := r.plan(ctx, prior, effective)
	if err != nil {
		return nil, err
	}
	if result.Legacy && !result.Same && prior.Exists() && ignored.Any() {
		// The SDK may plan another value than it was given, such as a hash of the hash that the state holds.
		result.Value = ignored.restore(result.Value, prior.Value)
		result.Same = equal(result.Value, prior.Value)
		result = r.withRealReplacements(result, prior)
	}
	p := &Plan{Prior: prior, Planned: result.Value, config: effective, result: result}
	switch {
	case !prior.Exists():
		p.Action, p.Changes = Create, changes(r.Schema.Block, r.Schema.Block.Empty(), result.Value, nil)
	case result.Same:
	case len(result.RequiresReplace) == 0:
		p.Action, p.Changes = Update, changes(r.Schema.Block, prior.Value, result.Value, nil)
	default:
		return r.planReplacement(ctx, p, config)
	}
	return p, nil
}

// planReplacement plans the new resource, as the plan for an update keeps values that will not last.
func (r Resource) planReplacement(ctx context.Context, p *Plan, config cty.Value) (*Plan, error) {
	fresh, err := r.plan(ctx, State{}, config)
	if err != nil {
		return nil, err
	}
	p.Action, p.Planned = Replace, fresh.Value
	p.Changes = changes(r.Schema.Block, p.Prior.Value, fresh.Value, p.result.RequiresReplace)
	if !slices.ContainsFunc(p.Changes, func(c Change) bool { return c.ForcesReplace }) {
		// The new resource would have the old one's value, so only the first plan shows the cause.
		p.Changes = changes(r.Schema.Block, p.Prior.Value, p.result.Value, p.result.RequiresReplace)
	}
	for _, path := range p.result.RequiresReplace {
		if r.writeOnlyAt(path) {
			none := cty.NullVal(cty.DynamicPseudoType)
			p.Changes = append(p.Changes, Change{path, none, cty.DynamicVal, true, true})
		}
	}
	p.providerInitiated = !slices.ContainsFunc(p.result.RequiresReplace, func(path cty.Path) bool {
		return r.causedByConfig(p, path)
	})
	return p, nil
}

// causedByConfig says whether the configuration is why the value at a path changes.
func (r Resource) causedByConfig(p *Plan, path cty.Path) bool {
	f, ok := fieldAt(r.Schema.Block, path)
	configured := ctypath.ValueOrSetAt(p.config, path)
	switch {
	case !ok || f.writeOnly():
		return true
	case !f.configurable():
		return false
	case f.computed() && configured.IsNull():
		// A known value is the default of a field that was taken out.
		return ctypath.ValueOrSetAt(p.result.Value, path).IsKnown()
	}
	return !equal(configured, ctypath.ValueOrSetAt(p.Prior.Value, path))
}

func (r Resource) writeOnlyAt(path cty.Path) bool {
	if !r.Schema.Block.HasWriteOnly() {
		return false
	}
	f, ok := fieldAt(r.Schema.Block, path)
	return ok && f.writeOnly()
}

// plan makes one call. In its result Same is exact, and RequiresReplace holds only what changes.
func (r Resource) plan(ctx context.Context, prior State, config cty.Value) (plugin.Result, error) {
	if !present(config) {
		return plugin.Result{}, errors.New("there is no configuration to plan")
	}
	object, err := r.object(prior)
	if err != nil {
		return plugin.Result{}, err
	}
	result, err := r.Provider.Plan(ctx, r.kind(), object, propose(r.Schema.Block, prior.Value, config), config)
	if err != nil {
		return plugin.Result{}, err
	}
	if !present(result.Value) {
		return plugin.Result{}, errors.New("the provider planned no resource, which is a fault in the provider")
	}
	if !result.Same {
		result.Value = normalize(r.Schema.Block, result.Value)
		result.Same = equal(result.Value, prior.Value)
	}
	if !result.Same && !result.Legacy {
		if faults := checkPlanned(r.Schema.Block, nil, prior.Value, config, result.Value); faults != nil {
			return plugin.Result{}, faults
		}
	}
	return r.withRealReplacements(result, prior), nil
}

// withRealReplacements keeps those of the paths that call for a replacement whose values change.
func (r Resource) withRealReplacements(result plugin.Result, prior State) plugin.Result {
	result.RequiresReplace = slices.DeleteFunc(result.RequiresReplace, func(path cty.Path) bool {
		// No state holds a write-only value, so only the provider can tell whether it has changed.
		if prior.Exists() && r.writeOnlyAt(path) {
			return false
		}
		return result.Same || equal(ctypath.ValueOrSetAt(prior.Value, path), ctypath.ValueOrSetAt(result.Value, path))
	})
	result.Same = result.Same && len(result.RequiresReplace) == 0
	return result
}

// checkPlanned finds attributes for which a provider planned neither the configured value nor the
// prior one, and which are not its to compute. Applying such a plan would do what nobody asked for.
func checkPlanned(b *tfschema.Block, at cty.Path, prior, config, planned cty.Value) (faults plugin.Diagnostics) {
	if !present(config) || !present(planned) {
		return nil
	}
	for f := range fields(b) {
		was, c, p := child(prior, f.name), config.GetAttr(f.name), planned.GetAttr(f.name)
		switch {
		case f.aligned(c, p) && !f.nesting.IsCollection():
			faults = append(faults, checkPlanned(f.inner, at.GetAttr(f.name), was, c, p)...)
		case f.aligned(c, p):
			for key, object := range c.Elements() {
				faults = append(faults, checkPlanned(f.inner, at.GetAttr(f.name).Index(key), element(was, key), object, element(p, key))...)
			}
		case f.inner != nil, f.attribute.WriteOnly, c.IsNull() && f.computed():
		case equal(c, p), !c.IsNull() && !p.IsNull() && equal(was, p), !c.IsNull() && !c.IsWhollyKnown():
		default:
			faults = append(faults, plugin.Diagnostic{
				Summary: "the provider planned a value other than the configured one, which is a fault in the provider",
				Path:    at.GetAttr(f.name),
			})
		}
	}
	return faults
}
