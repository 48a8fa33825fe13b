package lifecycle

import (
	"maps"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// IgnoreChanges is Terraform's ignore_changes: the parts of a configuration that count only for a create.
// The zero value ignores nothing.
type IgnoreChanges struct {
	All bool
	// Paths lead to attributes, blocks, items of lists and keys of maps. An attribute's name and a map's key are alike.
	// A set can be entered only at index 0, and only while it has one item.
	Paths []cty.Path
}

// Any says whether anything is ignored.
func (i IgnoreChanges) Any() bool { return i.All || len(i.Paths) > 0 }

// Config returns the configuration with the prior value in each ignored place. A path counts only if both have it,
// except that a map's key may be missing from either.
func (i IgnoreChanges) Config(s *tfschema.Schema, config, prior cty.Value) cty.Value {
	if !i.Any() || !present(prior) {
		return config
	}
	return rewrite(s.Block, i.restore(config, prior), field.asInput)
}

func (i IgnoreChanges) restore(v, prior cty.Value) cty.Value {
	if i.All {
		return prior
	}
	for _, path := range i.Paths {
		v = restoreAt(v, prior, path)
	}
	return v
}

func restoreAt(v, prior cty.Value, path cty.Path) cty.Value {
	if len(path) == 0 {
		return prior
	}
	name, index, isIndex := ctypath.StepText(path[0])
	switch {
	case !v.IsKnown():
		return v
	case !isIndex && len(path) == 1 && v.Type().IsMapType():
		return restoreKey(v, prior, name)
	case !present(v) || !present(prior):
		return v
	case isIndex:
		return restoreItem(v, prior, index, path[1:])
	case !keyed(v) || !keyed(prior):
		return v
	case len(path) == 1:
		return restoreKey(v, prior, name)
	}
	values := v.AsValueMap()
	own, has := values[name]
	was, had := prior.AsValueMap()[name]
	if !has || !had {
		return v
	}
	values[name] = restoreAt(own, was, path[1:])
	return mapping(v.Type(), values)
}

// restoreKey gives a map or an object the prior one's entry, or takes the entry away if that has none.
func restoreKey(v, prior cty.Value, name string) cty.Value {
	values := map[string]cty.Value{}
	if present(v) {
		maps.Copy(values, v.AsValueMap())
	}
	if values[name] = element(prior, cty.StringVal(name)); values[name].Type() == cty.NilType {
		delete(values, name)
	}
	if len(values) == 0 && v.IsNull() {
		return v
	}
	return mapping(v.Type(), values)
}

func restoreItem(v, prior cty.Value, index int, inside cty.Path) cty.Value {
	if !ctypath.IsSequenceType(v.Type()) || !ctypath.IsSequenceType(prior.Type()) {
		return v
	}
	values, were := elements(v), elements(prior)
	if index < 0 || index >= min(len(values), len(were)) || v.Type().IsSetType() && len(values)+len(were) > 2 {
		return v
	}
	values[index] = restoreAt(values[index], were[index], inside)
	return sequence(v.Type(), values)
}
