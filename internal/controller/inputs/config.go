package inputs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/zclconf/go-cty/cty"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// DefaultConfig is the name of the configuration of an object that names none.
const DefaultConfig = "default"

// Config is a provider configuration with its Secrets read. It is immutable.
type Config struct {
	Ref  record.Ref
	Kind *kind.ConfigKind
	// Object is nil where the provider needs no configuration and there is none.
	Object *managed.Config
	Plugin plugin.Config

	Secrets redact.Set
	// Public holds values that came from a Secret but that every resource's ID repeats, such as a region.
	Public string
	// DependsOn are the objects that it takes from, as in Inputs.
	DependsOn []record.Ref
	// Pending is set in a plan, if a change that is yet to be applied would give it other values than these.
	Pending bool
	// ConfigMaps are those that its expressions read.
	ConfigMaps []*corev1.ConfigMap

	read map[types.NamespacedName]*corev1.Secret
}

// SecretKeys lists the Secrets that the configuration reads.
func (c *Config) SecretKeys() []types.NamespacedName { return slices.Collect(maps.Keys(c.read)) }

// Deleting says whether the configuration is only waiting for its last user to go.
func (c *Config) Deleting() bool { return c.Object != nil && c.Object.DeletionTimestamp != nil }

// ConfigOf returns the configuration that an object names.
func (r *Resolver) ConfigOf(k *kind.Kind, obj *managed.Object) (record.Ref, error) {
	if k.Module != nil {
		// Each of its resources has its own.
		return record.Ref{}, nil
	}
	named := obj.Spec.ProviderConfigRef
	want := "ProviderConfig"
	if k.Namespaced {
		want = cmp.Or(named.Kind, "ClusterProviderConfig")
	}
	for _, c := range r.API.Configs {
		if c.Kind == want && c.Namespaced == (k.Namespaced && want == "ProviderConfig") {
			key := types.NamespacedName{Name: cmp.Or(named.Name, DefaultConfig)}
			if c.Namespaced {
				key.Namespace = obj.Namespace
			}
			return ConfigRef(c, key), nil
		}
	}
	return record.Ref{}, fmt.Errorf("spec.providerConfigRef.kind: %q is neither ClusterProviderConfig nor ProviderConfig", want)
}

// Config resolves a configuration for graft itself; objects get theirs from ConfigFor.
// With an error it may still return the object and the Secrets that it names.
func (r *Resolver) Config(ctx context.Context, ref record.Ref, track Track) (*Config, error) {
	c, err := r.find(ctx, ref, track)
	if err != nil {
		return c, err
	}
	return r.resolve(ctx, c, track)
}

func (c *Config) emptyBlock() bool {
	return len(c.Kind.Schema.Block.Attributes)+len(c.Kind.Schema.Block.Blocks) == 0
}

// find reads the configuration's object, and none of its Secrets.
func (r *Resolver) find(ctx context.Context, ref record.Ref, track Track) (*Config, error) {
	i := slices.IndexFunc(r.API.Configs, func(c *kind.ConfigKind) bool { return c.Group == ref.Group && c.Kind == ref.Kind })
	if i < 0 {
		return &Config{}, fmt.Errorf("%s is not served in group %s", ref.Kind, ref.Group)
	}
	c := &Config{Ref: ref, Kind: r.API.Configs[i]}
	if c.Kind.Namespaced && !r.Policy.NamespacedConfigs {
		return c, errors.New("namespaced ProviderConfigs are off; use a ClusterProviderConfig, or have graft run with --allow-namespaced-configs")
	}
	track(tracked.Object(ref))
	var err error
	if c.Object, err = r.Source.Config(ctx, c.Kind, ref.Key()); err != nil {
		return c, err
	}
	if c.Object != nil && c.Object.SpecErr != nil {
		return c, fmt.Errorf("%s: %w", ref, c.Object.SpecErr)
	}
	if c.Kind.Upjet && c.Object != nil && len(c.Object.Spec.Config) == 0 && !c.emptyBlock() {
		// The API server hides the settings of Upjet's, and its credentials alone may lead to another account.
		return c, fmt.Errorf("%s has no spec.config, so it may still be Upjet's; apply what `graft rehearse` has made of it, "+
			"or set spec.config to {}", ref)
	}
	// A provider with a service behind it could reach that with graft's own credentials, so someone must allow it.
	if c.Object == nil && (ref.Name != DefaultConfig || !c.emptyBlock() && !dialect.Of(r.API.Name).StateOnly) {
		return c, fmt.Errorf("%s does not exist; create it (apiVersion %s/%s), or name another %s",
			ref, ref.Group, c.Kind.Version, cmp.Or(r.ConfigChoice, "in spec.providerConfigRef"))
	}
	return c, nil
}

func (r *Resolver) resolve(ctx context.Context, c *Config, track Track) (*Config, error) {
	ref := c.Ref
	held, _ := r.configs.Load(ref)
	known, _ := held.(*Config)
	hasValuesFrom := c.Object != nil && len(c.Object.Spec.ValuesFrom) > 0
	if known != nil && !hasValuesFrom && r.current(ctx, known, c.Object, track) {
		return known, nil
	}
	if err := r.decodeConfig(ctx, c, track); err != nil {
		return c, fmt.Errorf("%s: %w", ref, err)
	}
	if c.Pending {
		return r.currentConfig(ctx, c)
	}
	r.configs.Store(ref, c)
	return c, nil
}

// UserOf names an object to the provider's pool.
func UserOf(object record.Ref) plugin.User {
	return plugin.User{Namespace: object.Namespace, Name: object.Group + " " + object.String()}
}

// Forget drops what is remembered of a configuration that is gone, its credentials included.
func (r *Resolver) Forget(ref record.Ref) { r.configs.Delete(ref) }

// current says whether c was resolved from the very objects that the source still returns.
func (r *Resolver) current(ctx context.Context, c *Config, obj *managed.Config, track Track) bool {
	for key, secret := range c.read {
		track(tracked.Object(SecretRef(key)))
		if now, err := r.Source.Secret(ctx, key); err != nil || now != secret {
			return false
		}
	}
	return c.Object == obj
}

func (r *Resolver) decodeConfig(ctx context.Context, c *Config, track Track) error {
	in := r.newEvaluator(ctx, c.Ref.Namespace, track)
	c.read = in.read
	value, err := in.decodeConfig(c)
	if c.DependsOn = in.dependencies(c.Ref); err != nil {
		return err
	}
	c.Plugin = plugin.Config{Name: c.Ref.String(), Value: value}
	c.Plugin.Env, c.Plugin.ReadPaths = r.environment(c.Kind, c.spec().Credentials.Source)
	if in.ephemerals.uses > 0 {
		c.Plugin.Ephemeral = &plugin.EphemeralConfig{Key: record.Hash(in.ephemerals.sources...), Open: r.configOpener(c)}
	}
	c.Secrets, c.ConfigMaps, c.Pending = in.secrets, in.configMaps, in.pending
	c.classify()
	return nil
}

func (c *Config) spec() managed.ConfigSpec {
	if c.Object == nil {
		return managed.ConfigSpec{}
	}
	return c.Object.Spec
}

// decodeConfig returns the provider's block.
func (r *evaluator) decodeConfig(c *Config) (cty.Value, error) {
	r.config, r.forConfig, r.inUse, r.unstored = c.Ref, true, true, true
	spec := c.spec()
	credentials, err := readCredentials(r.reader, spec.Credentials)
	if err != nil {
		return cty.NilVal, err
	}
	values := r.values(c.Kind.Tree(), spec.ValuesFrom)
	value, err := c.Kind.Decode(spec.Config, credentials, r, values...)
	return value, r.err(err)
}

func readCredentials(in *reader, credentials managed.Credentials) (json.RawMessage, error) {
	if credentials.Source != xpv2.CredentialsSourceSecret {
		return nil, nil
	}
	const path = "spec.credentials.secretRef"
	ref := credentials.SecretRef
	if ref.Key == "" {
		in.missing.add(path, "the key is missing")
		return nil, nil
	}
	text, err := in.Secret(path, codec.SecretRef{Namespace: ref.Namespace, Name: ref.Name, Key: ref.Key})
	if err != nil || !text.IsKnown() {
		return nil, err
	}
	return json.RawMessage(text.AsString()), nil
}

// classify finds the secrets and the public values. Tenants read the errors that repeat them.
func (c *Config) classify() {
	c.Plugin.Mask = c.Secrets.Text
	screen := redact.NewScreen(c.Kind.Schema.Block.SensitivePaths, nil)
	screen.Learn(c.Plugin.Value)
	c.Secrets.Merge(&screen.Secrets)
	for path, leaf := range cty.DeepValues(c.Plugin.Value) {
		text, ok := redact.Leaf(leaf)
		if !ok || leaf.Type() != cty.String {
			continue
		}
		switch name := ctypath.Attribute(path); {
		case dialect.CredentialSettings.MatchString(name):
			c.Secrets.Add(text)
		case dialect.PublicSettings.MatchString(name):
			c.Public += text + "\n"
		}
	}
}
