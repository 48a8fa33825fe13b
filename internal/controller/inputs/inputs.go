package inputs

import (
	"context"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/redact"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Request asks for one object's inputs.
type Request struct {
	Kind   *kind.Kind
	Object *managed.Object
	// ExternalName fills the naming attribute of a kind that has one.
	ExternalName string
	// Exists says that the object has a resource, which keeps an optional value while its referent is replaced.
	Exists bool
	// New says that the object has no record yet, and so cannot name a referent by a former name.
	New bool
	// SkipInit leaves initProvider out, so that nothing which it refers to is read.
	SkipInit bool
	// Generate has the passwords generated that the spec asks for and their Secrets lack. Otherwise they are null.
	Generate bool
	// Adopted is set for an object whose resource graft has not created.
	Adopted bool
	// Selections are the selectors' earlier choices.
	Selections map[string][]string
	// KeepDeleted keeps the members of a list's selector that are being deleted.
	KeepDeleted bool
	// Planned has some referents read as a change would leave them.
	Planned Planned
	// Screen learns each secret that is read, also when resolving fails.
	Screen *redact.Screen
	Track  Track
}

// Inputs is an object's spec as Terraform configuration.
type Inputs struct {
	// Config is forProvider alone, and Initial is forProvider laid over initProvider.
	Config, Initial cty.Value
	// Selections are the choices to keep; nil if there are none.
	Selections map[string][]string
	// DroppedDeleted says that they leave out a member that is being deleted.
	DroppedDeleted bool
	// DependsOn are the objects that were read, directly or through their connection Secrets, or that spec.dependsOn
	// names. They are sorted, and nil if there are none. What only initProvider reads is not among them.
	DependsOn []record.Ref
	// WholeModules are those of them that spec.dependsOn names, and that are objects of modules.
	WholeModules []record.Ref
	// Seen are the versions of those objects' values, and of the Secrets and ConfigMaps that were read.
	Seen []record.Seen
	// FieldReferents says which of them give a value to which field.
	FieldReferents record.FieldReferents
	// InitialPaths are those that initProvider alone gives. They are set only under SkipInit, where Initial lacks them.
	InitialPaths ctypath.Set
	// SecretAttributes hold a secret of another object or of an expression. They are ctypath.Attribute names.
	SecretAttributes []string
	// Passwords are those in Config and Initial that are not in their Secrets yet.
	Passwords []Password
	// Pending is set in a plan, if any of them comes from a change that is yet to be applied.
	Pending bool

	// Open is nil unless write-only fields take ephemeral values, which are unknown in Config and Initial.
	// It opens the ephemeral resources, and returns Config with their values. The caller closes the result.
	Open func(context.Context) (*Opened, error)
	// EphemeralDigest is the digest of all that those values are made from.
	EphemeralDigest string
	// Warnings are about a spec that works, but may not do what its author means.
	Warnings plugin.Diagnostics
}

// Inputs resolves an object's spec. Missing inputs give an *Unavailable.
func (r *Resolver) Inputs(ctx context.Context, req Request) (Inputs, error) {
	in := r.newSpecReader(ctx, req)
	inputs, err := in.decode()
	req.Screen.Secrets.Merge(&in.secrets)
	if err := in.err(err); err != nil {
		return Inputs{}, err
	}
	req.Screen.Learn(inputs.Initial)
	if len(in.secretValues) > 0 {
		req.Screen.HideCopies(inputs.Initial, cty.TupleVal(in.secretValues))
	}
	for _, field := range in.secretFields {
		// Copies would miss a secret that became another on its way into the field, as "010" becomes 10.
		req.Screen.Hide(ctypath.Attribute(field))
	}
	inputs.Pending = in.pending
	inputs.SecretAttributes = attributesHolding(inputs.Initial, slices.Concat(in.secretValues, in.fromConnection))
	if in.ephemerals.uses > 0 {
		inputs.Warnings = in.sharedEphemerals()
		inputs.EphemeralDigest = record.Hash(append(in.ephemerals.sources, fmt.Sprint(req.Object.Spec.ValuesFrom))...)
		inputs.Open = func(ctx context.Context) (*Opened, error) { return r.open(ctx, req) }
	}
	return inputs, nil
}

// attributesHolding names the attributes of config that hold any part of the secrets.
func attributesHolding(config cty.Value, secrets []cty.Value) []string {
	if len(secrets) == 0 {
		return nil
	}
	screen := redact.NewScreen(nil, nil)
	screen.HideCopies(config, cty.TupleVal(secrets))
	return screen.Hidden
}

func (r *Resolver) newSpecReader(ctx context.Context, req Request) *specReader {
	in := r.newEvaluator(ctx, req.Object.Namespace, req.Track)
	in.inUse, in.unstored = req.Exists, req.Kind.Mode == tfschema.Ephemeral
	in.self, in.isNew = ObjectRef(req.Kind, mirror.Key(req.Object)), req.New
	in.planned = req.Planned
	return &specReader{evaluator: in, Request: req}
}

func (r *specReader) decode() (inputs Inputs, err error) {
	spec := codec.Spec{ForProvider: r.Object.Spec.ForProvider, ExternalName: r.ExternalName}
	spec.Values = r.values(r.Kind.Reconcile.Tree(), r.Object.Spec.ValuesFrom)
	first := len(r.dependsOn)
	r.await(r.Object.Spec.DependsOn)
	inputs.WholeModules = record.SortRefs(slices.DeleteFunc(slices.Clone(r.dependsOn[first:]), func(ref record.Ref) bool {
		return !kind.IsModuleGroup(ref.Group)
	}))
	r.checkIgnored()
	r.checkMovedFrom()
	if inputs.Config, err = r.Kind.Reconcile.Decode(spec, notingFields{r}); err != nil {
		return inputs, err
	}
	inputs.Initial, inputs.DependsOn = inputs.Config, r.dependencies(r.self)
	inputs.FieldReferents, inputs.Seen = r.fieldReferents, r.seenInputs()
	switch spec.InitProvider = r.Object.Spec.InitProvider; {
	case len(spec.InitProvider) <= len("{}"):
	case r.SkipInit:
		inputs.InitialPaths = r.initialPaths(spec, inputs.Config)
	default:
		inputs.Initial, err = r.Kind.Reconcile.Decode(spec, r)
	}
	inputs.Selections, inputs.DroppedDeleted, inputs.Passwords = r.chosen, r.droppedDeleted, r.passwords
	return inputs, err
}
