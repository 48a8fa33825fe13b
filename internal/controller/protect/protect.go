// Package protect keeps provider configurations, with their Secrets and ConfigMaps, from being deleted while resources need them.
package protect

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/go-logr/logr"
	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/loop"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// configFinalizer is Crossplane's, for the sake of configurations that Upjet has held.
const configFinalizer = "in-use.crossplane.io"

// reviewPause gathers changes before a review, so that churn does not add and remove finalizers.
const reviewPause = 500 * time.Millisecond

// Protector keeps a provider configuration and its Secrets for as long as a resource needs them to be destroyed.
// The records say who does, so it costs no write per object. Request has it look the finalizers over.
type Protector struct {
	*loop.Loop
	// LostUsers, if set before Run, returns the configurations of the objects of that Shard whose records are lost.
	// It is not complete until all objects have been listed.
	LostUsers func() (configs sets.Set[record.Ref], complete bool)
	Shard     string

	cluster  *cluster.Cluster
	resolver *inputs.Resolver
	// secretFinalizer names the API, as several providers may share a Secret.
	secretFinalizer string
	holds           *holds
	configMaps      heldConfigMaps
	// adding lets the first reconciles under a configuration share the writes of its finalizers.
	adding singleflight.Group
}

// InputFinalizer returns the finalizer of the Secrets and ConfigMaps that an API's configurations read.
// It is the same whichever scopes are served.
func InputFinalizer(api *kind.API) string {
	return strings.Replace(api.Configs[0].Group, api.Name+".m.", api.Name+".", 1) + "/in-use"
}

// IsOwnFinalizer says whether a finalizer is one that only graft would remove.
func IsOwnFinalizer(api *kind.API, name string) bool {
	return name == InputFinalizer(api) || isLostFinalizer(name)
}

// New returns the protector of the resolver's provider.
func New(shared *cluster.Cluster, resolver *inputs.Resolver, log logr.Logger) *Protector {
	p := &Protector{cluster: shared, resolver: resolver, secretFinalizer: InputFinalizer(resolver.API), holds: newHolds()}
	p.Loop = loop.New(p.review, reviewPause, log.WithName("finalizers"))
	return p
}

// Hold protects a configuration until release is called, by when a record must say that it uses it.
// A configuration that is being deleted serves only those who use it already.
func (p *Protector) Hold(ctx context.Context, config *inputs.Config, user bool) (release func(), err error) {
	if config.Object == nil {
		return func() {}, nil
	}
	refs := []record.Ref{config.Ref}
	for _, key := range config.SecretKeys() {
		refs = append(refs, inputs.SecretRef(key))
	}
	for _, configMap := range config.ConfigMaps {
		refs = append(refs, inputs.ConfigMapRef(mirror.Key(configMap)))
	}
	release = func() {
		if p.holds.release(refs); p.cluster.Records.Users(config.Ref) == 0 {
			p.Request()
		}
	}
	if err = p.holds.acquire(ctx, refs); err == nil {
		err = p.protect(ctx, config, user)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// protect adds the finalizers that are missing. user is set on behalf of one who uses the configuration already.
func (p *Protector) protect(ctx context.Context, config *inputs.Config, user bool) error {
	if err := p.protectConfigMaps(ctx, config); err != nil {
		return err
	}
	obj := p.cluster.Configs(config.Kind).Cached(config.Ref.Key())
	protected := obj != nil && obj.DeletionTimestamp == nil && meta.FinalizerExists(obj, configFinalizer)
	if protected && !slices.ContainsFunc(config.SecretKeys(), p.lacksFinalizer) {
		return nil
	}
	_, err, _ := p.adding.Do(fmt.Sprint(config.Ref, config.SecretKeys(), user), func() (any, error) {
		if err := p.protectConfig(ctx, config, user); err != nil {
			return nil, err
		}
		return nil, p.protectSecrets(ctx, config, user)
	})
	return err
}

func (p *Protector) protectConfig(ctx context.Context, config *inputs.Config, user bool) error {
	client := p.cluster.Configs(config.Kind)
	get := client.Get
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		obj, err := get(ctx, config.Ref.Key())
		get = client.Fetch
		switch gone := obj == nil || obj.DeletionTimestamp != nil; {
		case err != nil:
		case gone && !user:
			err = fmt.Errorf("%s is being deleted, and takes no new resources", config.Ref)
		case !gone && !meta.FinalizerExists(obj, configFinalizer):
			_, err = client.Edit(ctx, obj, managed.Edit{Finalizers: append(slices.Clone(obj.Finalizers), configFinalizer)})
		}
		return err
	})
}

func (p *Protector) protectSecrets(ctx context.Context, config *inputs.Config, user bool) error {
	for _, key := range config.SecretKeys() {
		if !p.lacksFinalizer(key) {
			continue
		}
		// A Secret that is being deleted takes no finalizer, which must not hinder those who still use it.
		err := p.patchSecret(ctx, key, "finalizers")
		if going := apierrors.IsInvalid(err) || apierrors.IsNotFound(err); err != nil && (!user || !going) {
			return err
		}
	}
	return nil
}

func (p *Protector) lacksFinalizer(key types.NamespacedName) bool {
	stub := p.cluster.Secrets.Mirror.Get(key)
	return stub == nil || !slices.Contains(stub.Finalizers, p.secretFinalizer)
}

func (p *Protector) patchSecret(ctx context.Context, key types.NamespacedName, directive string) error {
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	patch := fmt.Appendf(nil, `{"metadata":{%q:[%q]}}`, directive, p.secretFinalizer)
	options := metav1.PatchOptions{FieldManager: managed.FieldManager}
	secret, err := p.cluster.Core.Secrets(key.Namespace).Patch(ctx, key.Name, types.StrategicMergePatchType, patch, options)
	if err != nil {
		return fmt.Errorf("changing the finalizers of Secret %s: %w", key, err)
	}
	p.cluster.Secrets.Put(secret)
	return nil
}
