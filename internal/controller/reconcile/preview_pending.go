package reconcile

import (
	"context"
	"errors"
	"fmt"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// This file is about objects that depend on a change which the same plan has yet to make.

// pendingConfig returns an error if the object's provider cannot be started before another change is applied.
func (p *Previewer) pendingConfig(ctx context.Context, o *observe.Observation) error {
	config, err := p.observer.Resolver.ConfigFor(ctx, o.ConfigRef, o.Object.Namespace, o.Turn.Track)
	if !errors.Is(err, inputs.ErrConfigPending) {
		return nil
	}
	o.Config = config
	return err
}

// deferred is the preview of a data source that is read only once its inputs are as planned.
func deferred(o *observe.Observation) *Preview {
	result := inputs.Referent{State: lifecycle.PlanWithoutProvider(o.Kind.Schema, o.Inputs.Initial).Planned, Pending: true}
	result.Hidden = o.Screen.Hidden
	return &Preview{Deferred: o.Kind.Mode == tfschema.Data, Result: result}
}

// withoutConfig previews an object whose provider cannot be configured yet, from its spec alone.
func (p *Previewer) withoutConfig(ctx context.Context, o *observe.Observation, pending error) (*Preview, error) {
	if o.Manages() && o.Record.Holds() {
		return nil, fmt.Errorf("%w, so the resource cannot be read before that is applied", pending)
	}
	var err error
	request := inputs.Request{ExternalName: o.GivenName(), Screen: o.Screen, Track: o.Turn.Track}
	if o.Inputs, err = o.Source.Inputs(ctx, request); err != nil {
		return nil, err
	}
	if o.Configures() {
		if err := p.validate(ctx, o); err != nil {
			return nil, err
		}
	}
	if !o.Manages() {
		return deferred(o), nil
	}
	plan := lifecycle.PlanWithoutProvider(o.Kind.Schema, o.Inputs.Initial)
	preview := &Preview{Note: fmt.Sprintf("%v, so the provider has only validated the spec.", pending)}
	if o.Allows(xpv2.ManagementActionCreate) {
		preview.Action, preview.Changes = lifecycle.Create, observe.Changes(o, plan)
	} else {
		preview.Adopts = true
	}
	preview.Result = inputs.Referent{State: plan.Planned, Hidden: o.Screen.Hidden, Pending: true}
	return preview, nil
}

// validate asks a process that has no configuration.
func (p *Previewer) validate(ctx context.Context, o *observe.Observation) error {
	lease, err := p.observer.Pool.AcquireToValidate(ctx, "", inputs.UserOf(o.Object))
	if err != nil {
		return fmt.Errorf("starting the provider: %w", err)
	}
	defer lease.Release()
	_, err = observe.ResourceOf(o.Kind, lease.Provider).Validate(ctx, o.Inputs.Initial)
	return err
}
