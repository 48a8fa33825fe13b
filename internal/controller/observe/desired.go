package observe

import (
	"errors"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// usesInitProvider says whether spec.initProvider has to be resolved. Once the record says which places it gave,
// only another create needs it.
func usesInitProvider(r *record.Record) bool { return r.State == nil || r.Imported || r.Legacy }

// initialPlaces returns those that spec.initProvider alone gives.
func initialPlaces(o *Observation) lifecycle.Places {
	if o.Inputs.Initial.RawEquals(o.Inputs.Config) {
		return nil
	}
	return lifecycle.InitialPlaces(o.Kind.Schema, o.Inputs.Config, o.Inputs.Initial)
}

// desired returns the configuration for a resource that exists: the spec, with the places of initProvider following
// the resource, over what it had at adoption. It also returns what is still remembered after this spec.
func desired(o *Observation, current lifecycle.State) (cty.Value, record.Remembered) {
	config, kept := o.Inputs.Config, record.Remembered{Initial: o.Record.InitialPlaces, Ended: o.Record.BaselineEnded}
	if usesInitProvider(&o.Record) {
		kept.Initial = initialPlaces(o)
	}
	if len(kept.Initial) > 0 {
		config, kept.Initial = lifecycle.Follow(o.Kind.Schema, config, current.Value, kept.Initial)
	}
	if o.baseline != cty.NilVal {
		config, kept.Ended = lifecycle.Recall(o.Kind.Schema, config, o.baseline, kept.Ended)
	}
	return config, kept
}

// desiredNew returns the configuration for a create, and the places in it that apply to the create only.
// What an earlier spec.initProvider gave, and the present one does not, is taken from the last resource.
func desiredNew(o *Observation) (cty.Value, lifecycle.Places, error) {
	config := o.Inputs.Initial
	if len(o.Record.InitialPlaces) > 0 && o.Record.State != nil {
		last, err := Decode(o, o.Record.State)
		if err != nil {
			return config, nil, err
		}
		config, _ = lifecycle.Follow(o.Kind.Schema, config, last.Value, o.Record.InitialPlaces)
	}
	var places lifecycle.Places
	if !config.RawEquals(o.Inputs.Config) {
		places = lifecycle.InitialPlaces(o.Kind.Schema, o.Inputs.Config, config)
	}
	if o.baseline != cty.NilVal {
		config, _ = lifecycle.Recall(o.Kind.Schema, config, o.baseline, o.Record.BaselineEnded)
	}
	return config, places, nil
}

// withoutInitialFaults drops the provider's complaints about places that spec.initProvider gave. They were valid at the
// create, and the resource no longer shows all of them.
func withoutInitialFaults(err error, places lifecycle.Places) error {
	faults, refused := errors.AsType[plugin.Diagnostics](err)
	if !refused || len(places) == 0 {
		return err
	}
	faults = slices.DeleteFunc(slices.Clone(faults), func(d plugin.Diagnostic) bool {
		attribute, _, _ := strings.Cut(redact.Attribute(d.Path), ".")
		return places.Within(attribute)
	})
	if len(faults) == 0 {
		return nil
	}
	return faults
}
