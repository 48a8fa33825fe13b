package inputs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// ephemerals is what a reader knows of the ephemeral resources that it has met.
type ephemerals struct {
	// opened is nil unless the reader is to open them. Their values are then unknown.
	opened *Opened
	// uses counts the references to them, and met are the objects.
	uses    int
	objects []*resolved
	// sources is all that their values are made from, for a configuration to be told from another.
	sources []string
}

func (e *ephemerals) note(parts ...any) {
	e.sources = append(e.sources, fmt.Sprintf("%q", fmt.Sprint(parts...)))
}

// noteExpression notes what an expression takes beside ephemeral values.
func (e *ephemerals) noteExpression(x *expression.Expression, values map[expression.Name]cty.Value) {
	if !slices.ContainsFunc(x.References, expression.Reference.IsEphemeral) {
		return
	}
	for _, ref := range x.References {
		value, _ := values[ref.Name].UnmarkDeep()
		if hasAttribute(value, ref.Key) {
			value = value.GetAttr(ref.Key)
		}
		encoded, _ := msgpack.Marshal(value, cty.DynamicPseudoType) // any value without marks can be encoded
		e.note(string(encoded))
	}
}

// ephemeral returns the value of an ephemeral resource, which is unknown unless the reader opens them.
func (r *reader) ephemeral(path string, f *resolved) cty.Value {
	r.ephemerals.uses++
	if !slices.ContainsFunc(r.ephemerals.objects, func(objects *resolved) bool { return objects.Ref == f.Ref }) {
		r.ephemerals.objects = append(r.ephemerals.objects, f)
	}
	obj, err := r.objectOf(f.providerKind.Kind, f.Ref)
	switch {
	case err != nil:
		return r.fail(err)
	case obj == nil:
		return r.missing.add(path, "%s does not exist", f.Ref)
	case r.ephemerals.opened == nil:
		r.ephemerals.note(f.Ref.Group, f.Ref, string(obj.Spec.ForProvider), obj.Spec.ValuesFrom, obj.Spec.ProviderConfigRef.Name)
		if config, _ := f.providerKind.owner.ConfigOf(f.providerKind.Kind, obj); r.forConfig && config == r.config {
			return r.fault(path, fmt.Errorf("%s cannot be opened with the provider configuration that it fills; "+
				"give it another", f.Ref))
		}
		if r.forConfig {
			r.readInputsOf(f, obj, sets.New[record.Ref]())
		}
		return cty.UnknownVal(f.providerKind.Schema.Block.Type())
	}
	value, err := r.ephemerals.opened.value(r.ctx, f, obj)
	if err != nil {
		return r.fail(fmt.Errorf("opening %s: %w", f.Ref, err))
	}
	return value
}

// readInputsOf counts the Secrets and ConfigMaps that an ephemeral resource is opened from as read, so that they are
// kept for as long as a configuration needs it. What is wrong with them shows when it is opened.
func (r *reader) readInputsOf(f *resolved, obj *managed.Object, seen sets.Set[record.Ref]) {
	seen.Insert(f.Ref)
	in := f.providerKind.owner.newSpecReader(r.ctx, Request{Kind: f.providerKind.Kind, Object: obj, Track: r.track})
	_, _ = in.decode()
	for key, secret := range in.read {
		if secret != nil {
			r.read[key] = secret
		}
	}
	r.configMaps = append(r.configMaps, in.configMaps...)
	for _, inner := range in.ephemerals.objects {
		if obj, _ := r.objectOf(inner.providerKind.Kind, inner.Ref); obj != nil && !seen.Has(inner.Ref) {
			r.readInputsOf(inner, obj, seen)
		}
	}
}

func (r *reader) objectOf(k *kind.Kind, ref record.Ref) (*managed.Object, error) {
	objects, err := r.resolver.Source.Objects(r.ctx, k, ref.Namespace)
	if i := slices.IndexFunc(objects, func(obj *managed.Object) bool { return obj.Name == ref.Name }); i >= 0 {
		return objects[i], err
	}
	return nil, err
}

// open resolves an object's spec again, with its ephemeral resources open.
func (r *Resolver) open(ctx context.Context, req Request) (*Opened, error) {
	opened := &Opened{}
	req.SkipInit = true
	return opened.finish(r.decodeOpened(ctx, req, opened))
}

func (r *Resolver) decodeOpened(ctx context.Context, req Request, opened *Opened) (cty.Value, error) {
	req.Track = untracked
	in := r.newSpecReader(ctx, req)
	in.ephemerals.opened = opened
	inputs, err := in.decode()
	opened.Secrets.Merge(&in.secrets)
	return inputs.Config, in.err(err)
}

// configOpener returns what gives each of a configuration's processes its own ephemeral values.
func (r *Resolver) configOpener(c *Config) func(context.Context) (*plugin.OpenedConfig, error) {
	return func(ctx context.Context) (*plugin.OpenedConfig, error) {
		opened, in := &Opened{}, r.newEvaluator(ctx, c.Ref.Namespace, untracked)
		in.ephemerals.opened = opened
		value, err := in.decodeConfig(c)
		opened.Secrets.Merge(&in.secrets)
		if _, err := opened.finish(value, err); err != nil {
			return nil, err
		}
		return &plugin.OpenedConfig{Value: value, Mask: opened.Secrets.Text, Close: opened.Close}, nil
	}
}

func untracked(tracked.Input) {}

// value opens an ephemeral resource, once for all who ask.
func (o *Opened) value(ctx context.Context, f *resolved, obj *managed.Object) (cty.Value, error) {
	if value, begun := o.values[f.Ref]; begun {
		if value == cty.NilVal {
			return value, errors.New("it needs its own value")
		}
		return value, nil
	}
	if o.values == nil {
		o.values = map[record.Ref]cty.Value{}
	}
	o.values[f.Ref] = cty.NilVal
	k, owner := f.providerKind.Kind, f.providerKind.owner
	lease, err := o.connect(ctx, owner, k, obj, f.Ref)
	if err != nil {
		return cty.NilVal, err
	}
	arguments, err := owner.decodeOpened(ctx, Request{Kind: k, Object: obj}, o)
	var resource *plugin.Ephemeral
	if err == nil {
		resource, err = lease.Provider.Open(ctx, plugin.Type{Name: k.TypeName(), Schema: k.Schema, Mode: k.Mode}, arguments)
	}
	if err != nil {
		lease.Release()
		return cty.NilVal, err
	}
	o.Hold(f.Ref, lease, resource)
	o.learn(k, arguments, resource.Value)
	o.values[f.Ref] = resource.Value
	return resource.Value, nil
}

func (o *Opened) connect(
	ctx context.Context, owner *Resolver, k *kind.Kind, obj *managed.Object, ref record.Ref,
) (*plugin.Lease, error) {
	configRef, err := owner.ConfigOf(k, obj)
	if err != nil {
		return nil, err
	}
	config, err := owner.ConfigFor(ctx, configRef, obj.Namespace, untracked)
	if err != nil {
		return nil, err
	}
	o.Secrets.Merge(&config.Secrets)
	return owner.Pool.AcquireFor(ctx, config.Plugin, UserOf(ref))
}

// learn takes as secrets what an opening has added to its arguments, and those of them that are sensitive.
func (o *Opened) learn(k *kind.Kind, arguments, result cty.Value) {
	if result.IsNull() {
		return
	}
	for name, value := range result.AsValueMap() {
		attribute := k.Schema.Block.Attribute(name)
		sensitive := attribute != nil && attribute.Sensitive
		if sensitive || arguments.GetAttr(name).IsNull() && value.Type() != cty.Number {
			o.Secrets.AddValue(value)
		}
	}
}
