package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/trust"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Session is a running provider, with the object's inputs.
type Session struct {
	Config   *inputs.Config
	Inputs   inputs.Inputs
	Resource lifecycle.Resource
	Lease    *plugin.Lease
	// ConfigHash is the digest of the configuration's values.
	ConfigHash string
	// StateOnly is set for a provider with no service behind it.
	StateOnly bool
	// InputsErr says why the inputs of an object that is being deleted are empty.
	InputsErr error
	// Awaited are the referents that the object waits for.
	Awaited []record.Ref
	// Invalid is the provider's refusal of the spec, and Warnings what else it has said of it or of the resource.
	Invalid  error
	Warnings plugin.Diagnostics

	// binary is the fingerprint of the provider that runs.
	binary   string
	schema   *tfschema.Provider
	baseline cty.Value
	// keepDeleted and planned are the inputs.Request's.
	keepDeleted bool
	planned     inputs.Planned
	// knownEchoes tells the secrets that records have in plain attributes, by their digests.
	knownEchoes record.KnownEchoes
}

// Connect resolves the instance's configuration and inputs, gets a provider, decodes the recorded state,
// and has the provider validate the inputs.
func (w *Observer) Connect(ctx context.Context, o *Observation) error {
	if err := w.resolveConfig(ctx, o); err != nil {
		return err
	}
	if err := o.ResolveInputs(ctx); err != nil {
		return err
	}
	if err := w.startProvider(ctx, o); err != nil {
		return err
	}
	return o.Validate(ctx)
}

// ConnectWithoutInputs is Connect for finding or destroying a resource, which needs none of the instance's inputs.
// Those that are there still serve to find a resource by its name, and to tell whether it is the instance's.
func (w *Observer) ConnectWithoutInputs(ctx context.Context, o *Observation) error {
	if err := w.resolveConfig(ctx, o); err != nil {
		return err
	}
	empty := o.Kind.Schema.Block.Empty()
	o.Inputs = inputs.Inputs{Config: empty, Initial: empty}
	if r := &o.Record; r.State == nil || r.Phase == record.Creating || !r.Fitted {
		o.InputsErr = o.ResolveInputs(ctx)
	}
	return w.startProvider(ctx, o)
}

func (w *Observer) resolveConfig(ctx context.Context, o *Observation) error {
	config, err := w.Resolver.ConfigFor(ctx, o.Record.Config, o.Object.Namespace, o.Turn.Track)
	if err != nil {
		return o.Because(managed.ReasonConfigUnavailable, err)
	}
	o.Config, o.ConfigHash = config, trust.ConfigHash(config.Plugin)
	o.Screen.Secrets.Merge(&config.Secrets)
	o.knownEchoes, err = w.Cluster.Records.KnownEchoes(ctx, config.Ref, o.Object.Namespace)
	return err
}

// ResolveInputs sets Inputs, and notes in the record whom they were taken from.
func (o *Observation) ResolveInputs(ctx context.Context) error {
	resolved, err := o.inputs(ctx, !o.Manages() || !o.Record.KnowsInitialPaths())
	if err == nil {
		if o.Inputs = resolved; !o.Record.Manages() {
			o.Record = o.WithFieldReferents()
		}
		o.Record = record.SetDependencies(o.Record, resolved.Selections, o.Dependencies(), o.Config.DependsOn)
		o.Record = record.SetWholeModules(o.Record, resolved.WholeModules)
	}
	return err
}

// KeepDeletedMembers resolves the inputs again, with the members that the selectors of lists had dropped.
func (o *Observation) KeepDeletedMembers(ctx context.Context) error {
	o.keepDeleted, o.Record.Selections = true, o.Stored.Record.Selections
	return o.ResolveInputs(ctx)
}

func (o *Observation) inputs(ctx context.Context, withInit bool) (inputs.Inputs, error) {
	// An expression may call a provider.
	defer time.AfterFunc(SlowCall, o.Turn.Yield).Stop()
	resolved, err := o.Source.Inputs(ctx, inputs.Request{
		ExternalName: o.GivenName(), Exists: o.Record.State != nil || o.Record.Change != nil, Selections: o.Record.Selections,
		Screen: o.Screen, Track: o.Turn.Track, SkipInit: !withInit, Generate: o.mayGeneratePasswords(),
		KeepDeleted: o.keepDeleted, Planned: o.planned, New: !o.Recorded() && !o.Released(),
		Adopted: o.Record.Imported || o.Record.Baseline != nil || !o.Recorded() && o.Inherits(),
	})
	if missing, ok := errors.AsType[*inputs.Unavailable](err); ok {
		o.Awaited = missing.Awaited
		return resolved, problem.New(managed.ReasonInputUnavailable, "%s", missing)
	}
	if err == nil {
		o.Screen.NoteConfig(o.Kind.SpecSchema().Block, resolved.Initial)
	}
	return resolved, o.Because(managed.ReasonInvalidSpec, err)
}

// Dependencies are those that the present spec and the provider configuration name, in a stable order.
func (o *Observation) Dependencies() []record.Ref {
	all := slices.Concat(o.Inputs.DependsOn, o.Config.DependsOn)
	return record.SortRefs(slices.DeleteFunc(all, func(ref record.Ref) bool { return ref == o.Object }))
}

func (w *Observer) startProvider(ctx context.Context, o *Observation) error {
	if err := w.acquire(ctx, o); err != nil {
		return err
	}
	if !o.Manages() {
		// What is only read is read afresh from the spec each time.
		o.Record = record.Upgrade(o.Record, w.Provider, record.States{State: o.Record.State})
		return nil
	}
	return o.decodeStates(ctx, w.Provider)
}

// ResourceOf returns a kind's type as a provider serves it.
func ResourceOf(k *kind.Kind, provider plugin.Provider) lifecycle.Resource {
	return lifecycle.Resource{Provider: provider, Type: k.TypeName(), Schema: k.Schema, Mode: k.Mode}
}

func (w *Observer) acquire(ctx context.Context, o *Observation) error {
	ref, config, r := o.Object, o.Config.Plugin, &o.Record
	user := inputs.UserOf(ref)
	user.Crashed, user.Secrets = o.History.Crashed, func() plugin.Mask { return o.Screen.Snapshot() }
	if w.Waiting != nil {
		user.Waiting = func(limit plugin.Limit) { w.Waiting(ref, limit) }
	}
	config.Valid = r.State != nil && r.ConfigHash != "" && r.ConfigHash == o.ConfigHash &&
		r.Provider.Fingerprint == w.Provider.Fingerprint
	lease, err := ask(ctx, o, "", func(ctx context.Context) (*plugin.Lease, error) {
		return w.Pool.AcquireFor(ctx, config, user)
	})
	if err != nil {
		cause := problem.InFieldNames(err, "spec.config", o.Config.Kind.FieldPath)
		err = fmt.Errorf("starting the provider with %s: %s", o.Config.Ref, cause)
		return o.Because(managed.ReasonConfigUnavailable, err)
	}
	o.Turn.Defer(lease.Release)
	o.Lease, o.Resource = lease, ResourceOf(o.Kind, lease.Provider)
	o.binary, o.schema, o.StateOnly = w.Provider.Fingerprint, w.Resolver.API.Schema(), o.Resource.StateOnly()
	return nil
}

// Validate sets Invalid and Warnings. It asks once for each configuration: providers assume that it was done
// before a plan. A spec that is never applied need not be complete.
func (o *Observation) Validate(ctx context.Context) error {
	config, followed := o.Inputs.Initial, o.followedPaths()
	if len(followed) > 0 && o.Current.Exists() {
		config, followed = lifecycle.Follow(o.Kind.Schema, config, o.Current.Value, followed)
	}
	hash := o.Inputs.Initial.Hash()
	if o.Manages() && !o.Configures() || hash == o.Memory.Validated {
		return nil
	}
	warnings, err := ask(ctx, o, "", func(ctx context.Context) (plugin.Diagnostics, error) {
		return o.Resource.Validate(ctx, config)
	})
	o.Warnings, err = slices.Concat(o.Warnings, warnings, o.Inputs.Warnings), withoutInitialFaults(err, followed)
	switch {
	case problem.Refused(err):
		o.Invalid = o.Because(managed.ReasonInvalidSpec, err)
	case err != nil:
		return err
	default:
		o.Memory.Validated = hash
	}
	return nil
}
