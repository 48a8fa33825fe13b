package observe

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// InitialPaths returns those that spec.initProvider alone gives.
func (o *Observation) InitialPaths() ctypath.Set {
	if o.Inputs.Initial.RawEquals(o.Inputs.Config) {
		return nil
	}
	return lifecycle.InitialPaths(o.Kind.Schema, o.Inputs.Config, o.Inputs.Initial)
}

// followedPaths are those that spec.initProvider has given at the create, or has come to give since.
func (o *Observation) followedPaths() ctypath.Set {
	return o.Record.InitialPaths.Union(o.Inputs.InitialPaths)
}

// WithFieldReferents returns the record with the referents that the spec names for each field, as they are once the
// resource matches the spec. A field that is ignored keeps those that gave it its value.
func (o *Observation) WithFieldReferents() record.Record {
	var ignored ctypath.Set
	if o.Record.Manages() {
		for _, path := range o.IgnoreChanges.Paths {
			ignored.Add(path)
		}
		if ignored = ignored.Union(o.Record.InitialPaths); o.IgnoreChanges.All {
			ignored.Add(nil)
		}
	}
	return record.SetFieldReferents(o.Record, o.Inputs.FieldReferents, ignored)
}

// desired returns the configuration for a resource that exists: the spec, with the paths of initProvider following
// the resource, over what it had at adoption. It also returns what still comes from the past under this spec.
func desired(o *Observation, current lifecycle.State, baseline cty.Value) (cty.Value, record.Inherited) {
	config, kept := o.Inputs.Config, o.Record.Inherited
	if kept.InitialPaths = o.followedPaths(); !o.Record.KnowsInitialPaths() {
		kept.InitialPaths = o.InitialPaths()
	}
	if len(kept.InitialPaths) > 0 {
		config, kept.InitialPaths = lifecycle.Follow(o.Kind.Schema, config, current.Value, kept.InitialPaths)
	}
	if baseline != cty.NilVal {
		config, kept.BaselineEnded = lifecycle.ApplyBaseline(o.Kind.Schema, config, baseline, kept.BaselineEnded)
	}
	return config, kept
}

// desiredNew returns the configuration for a create, and the places in it that apply to the create only.
// What an earlier spec.initProvider gave, and the present one does not, is taken from the last resource.
func desiredNew(o *Observation, in inputs.Inputs) (cty.Value, ctypath.Set, error) {
	config := in.Initial
	if len(o.Record.InitialPaths) > 0 && o.Record.State != nil {
		last, err := o.Decode(o.Record.State)
		if err != nil {
			return config, nil, err
		}
		config, _ = lifecycle.Follow(o.Kind.Schema, config, last.Value, o.Record.InitialPaths)
	}
	var paths ctypath.Set
	if !config.RawEquals(in.Config) {
		paths = lifecycle.InitialPaths(o.Kind.Schema, in.Config, config)
	}
	if o.baseline != cty.NilVal {
		config, _ = lifecycle.ApplyBaseline(o.Kind.Schema, config, o.baseline, o.Record.BaselineEnded)
	}
	return config, paths, nil
}

// withoutInitialFaults drops the provider's complaints about places that spec.initProvider gave. They were valid at the
// create, and the resource no longer shows all of them.
func withoutInitialFaults(err error, paths ctypath.Set) error {
	faults, refused := errors.AsType[plugin.Diagnostics](err)
	if !refused || len(paths) == 0 {
		return err
	}
	faults = slices.DeleteFunc(slices.Clone(faults), func(d plugin.Diagnostic) bool {
		return len(d.Path) > 0 && paths.HasUnder(d.Path[:1])
	})
	if len(faults) == 0 {
		return nil
	}
	return faults
}
