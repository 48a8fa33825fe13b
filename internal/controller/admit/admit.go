// Package admit refuses at admission what a provider's or a module's own validation refuses, and warns of
// replacements. Whenever it cannot tell, it lets the request through: the reconciler checks everything again.
package admit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/webhook"
)

// With lookupTimeout, these stay under timeoutSeconds.
const (
	validateTimeout = 2800 * time.Millisecond
	previewTimeout  = 2 * time.Second
	maxPreviews     = 2
)

// Planner returns the fields of an edited object that would have its resource replaced, from a plan on the real thing.
type Planner func(context.Context, *kind.Kind, *managed.Object) ([]string, error)

// Validator admits the objects of the kinds that were added to it. It is safe for concurrent use.
type Validator struct {
	pool     *plugin.Pool
	cluster  *cluster.Cluster
	resolver *inputs.Resolver
	// providers are those of a module, by source.
	providers map[string]*inputs.Resolver
	planner   Planner
	key       atomic.Pointer[string]
	previews  chan struct{}
	types     clusterTypes
	kinds     sync.Map // schema.GroupVersionKind to *kind.Kind
}

// NewValidator takes a planner that may be nil.
func NewValidator(pool *plugin.Pool, c *cluster.Cluster, resolver *inputs.Resolver, planner Planner) *Validator {
	return &Validator{pool: pool, cluster: c, resolver: resolver, planner: planner, previews: make(chan struct{}, maxPreviews)}
}

// Add serves one more kind, at its reconcile version. Adding a kind twice is an error.
func (v *Validator) Add(k *kind.Kind) error {
	if _, twice := v.kinds.LoadOrStore(schema.GroupVersionKind{Group: k.Group, Version: k.Reconcile.Name, Kind: k.Kind}, k); twice {
		return errors.New("its webhooks are set up already")
	}
	return nil
}

// Validate implements webhook.Validator.
func (v *Validator) Validate(ctx context.Context, r webhook.Request[managed.Object]) (admission.Warnings, error) {
	found, ok := v.kinds.Load(schema.GroupVersionKind(r.Kind))
	switch {
	case ok && r.New == nil:
		return nil, refuseDeletion(found.(*kind.Kind), r.Old)
	case r.New == nil || r.New.DeletionTimestamp != nil:
		return nil, nil
	case !ok:
		return nil, v.validateConfig(ctx, schema.GroupVersionKind(r.Kind), r.New, r.Old)
	}
	c := &check{kind: found.(*kind.Kind), object: r.New}
	if c.kind.Module != nil {
		v.checkModule(ctx, c, r.Old)
		return c.warnings, c.refusal()
	}
	values := v.checkReferences(ctx, c, r.Old)
	if v.checkNamespace(ctx, c, r.Old); len(c.faults) > 0 || !needsCheck(r.New, r.Old) {
		return c.warnings, c.refusal()
	}
	if r.RequestKind != nil {
		c.noteUnsent(r.RequestKind.Version)
	}
	config, err := decode(c.kind, r.New, values)
	if err != nil {
		c.noteError(err)
		return c.warnings, c.refusal()
	}
	if v.validate(ctx, c, config); len(c.faults) == 0 && r.Old != nil {
		v.warnOfReplacement(ctx, c, config, r.Old)
	}
	return c.warnings, c.refusal()
}

// needsCheck passes a spec that is never applied, and an edit that leaves the provider's input alone.
func needsCheck(object, old *managed.Object) bool {
	if !object.Spec.Configures() {
		return false
	}
	return old == nil || !old.Spec.Configures() || !slices.Equal(object.Spec.ValuesFrom, old.Spec.ValuesFrom) ||
		!bytes.Equal(object.Spec.ForProvider, old.Spec.ForProvider) || !bytes.Equal(object.Spec.InitProvider, old.Spec.InitProvider)
}

func decode(k *kind.Kind, object *managed.Object, values []codec.Value) (cty.Value, error) {
	spec := codec.Spec{
		ForProvider: object.Spec.ForProvider, InitProvider: object.Spec.InitProvider,
		ExternalName: cmp.Or(meta.GetExternalName(object), object.Name), Values: values,
	}
	return k.Reconcile.Decode(spec, codec.Unknown{})
}

func (v *Validator) validate(ctx context.Context, c *check, config cty.Value) {
	ctx, cancel := context.WithTimeout(ctx, validateTimeout)
	defer cancel()
	warnings, err := v.askProvider(ctx, c, config)
	faults, answered := errors.AsType[plugin.Diagnostics](err)
	if err != nil && !answered {
		log.FromContext(ctx).Info("admitting an object that the provider could not validate", "error", c.secrets(config).Text(err.Error()))
		c.warnf("the provider could not validate this object now; any fault will show in its Synced condition")
	}
	c.noteDiagnostics(config, slices.Concat(warnings, faults))
}

func (v *Validator) askProvider(ctx context.Context, c *check, config cty.Value) (plugin.Diagnostics, error) {
	k, user := c.kind, plugin.User{}
	if c.trustedConfig != "" {
		user = inputs.UserOf(inputs.ObjectRef(k, mirror.Key(c.object)))
	}
	lease, err := v.pool.AcquireToValidate(ctx, c.trustedConfig, user)
	if err != nil {
		// Diagnostics from a failed start are no fault of the object.
		return nil, errors.New("starting the provider: " + err.Error())
	}
	defer lease.Release()
	return lifecycle.Resource{Provider: lease.Provider, Type: k.TypeName(), Schema: k.Schema, Mode: k.Mode}.Validate(ctx, config)
}
