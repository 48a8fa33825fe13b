// Package inputs gathers an object's inputs: its provider configuration, Secrets and references.
// It only reads, and it keeps each object within its namespace.
package inputs

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// Source is where inputs are read. Each method returns nil for what does not exist.
type Source interface {
	Secret(ctx context.Context, key types.NamespacedName) (*corev1.Secret, error)
	Config(ctx context.Context, k *kind.ConfigKind, key types.NamespacedName) (*managed.Config, error)
	// Inherited returns the namespaces that a configuration serves for as long as it has no spec.namespaces.
	Inherited(ctx context.Context, config record.Ref, track Track) ([]string, error)
	Objects(ctx context.Context, k *kind.Kind, namespace string) ([]*managed.Object, error)
	Referent(ctx context.Context, k *kind.Kind, key types.NamespacedName) (*Referent, error)
	// Recorded is Referent for a type that another process serves. There is one for each API group that has the type.
	Recorded(ctx context.Context, terraformName string, key types.NamespacedName) ([]Referent, error)
	// ObjectOfRecord returns the object whose live record has that name, or the zero Ref.
	ObjectOfRecord(ctx context.Context, recordName string) (record.Ref, error)
	ConfigMap(ctx context.Context, key types.NamespacedName) (*corev1.ConfigMap, error)
}

// Referent is what an object offers to those that refer to it.
type Referent struct {
	// Ref names the object. Only Source.Recorded need set it.
	Ref record.Ref
	// State is cty.NilVal until the object has a resource. It may hold unknown values.
	State        cty.Value
	ExternalName string
	// Outputs is set for a module's object.
	Outputs record.Outputs
	// Version is the record's ValuesDigest.
	Version string
	// Hidden is the record's list of attributes that have held a secret. From Source.Recorded it also has the
	// sensitive ones, and "" stands for all.
	Hidden []string
	// Interrupted is set where State is absent only for now: the resource is being replaced, or its record is amiss.
	Interrupted bool
	// RecordMissing is set by Source.Referent for an object that has had a resource, and has no record of its own.
	RecordMissing bool
	// Deleted is set by Source.Referent for an object that is being deleted.
	Deleted bool
	// Pending is set in a plan, where State is what a change that is yet to be applied would lead to.
	Pending bool
}

// Policy is what the operator allows tenants. The zero value is the safest.
type Policy struct {
	// CrossNamespace lets a reference name an object in another namespace.
	CrossNamespace bool
	// NamespacedConfigs lets objects use a ProviderConfig of their own namespace.
	NamespacedConfigs bool
	// Env names variables of graft's environment that providers get under cluster-wide configurations.
	Env []string
}

// Resolver resolves the inputs of one provider's objects. It is safe for concurrent use.
type Resolver struct {
	API    *kind.API
	Source Source
	Policy Policy
	// Pool runs the provider's functions and ephemeral resources.
	Pool plugin.Leaser
	// Current reads the cluster as it is. It is needed only where Source is a Planner.
	Current *Resolver
	// ConfigChoice says in a hint how a configuration is chosen, if that is not in an object's spec.
	ConfigChoice string

	// module names the module whose resources the resolver serves, if ForModule made it from base.
	module string
	base   *Resolver

	peers   *Peers
	configs sync.Map // record.Ref to *Config
	// consumers holds, by an ephemeral object's record.Ref, the first consumer that gave it to a write-only field.
	consumers   sync.Map
	results     *lru.Cache
	makeResults sync.Once
}

// Track is told of each input before it is read, so that no change to it can be missed.
type Track func(tracked.Input)

// SecretRef names a Secret.
func SecretRef(key types.NamespacedName) record.Ref {
	return record.Ref{Kind: "Secret", Namespace: key.Namespace, Name: key.Name}
}

// ConfigMapRef names a ConfigMap.
func ConfigMapRef(key types.NamespacedName) record.Ref {
	return record.Ref{Kind: "ConfigMap", Namespace: key.Namespace, Name: key.Name}
}

// ObjectRef names an object of a managed kind.
func ObjectRef(k *kind.Kind, key types.NamespacedName) record.Ref {
	return record.Ref{Group: k.Group, Kind: k.Kind, Namespace: key.Namespace, Name: key.Name}
}

// ConfigRef names a provider configuration.
func ConfigRef(k *kind.ConfigKind, key types.NamespacedName) record.Ref {
	return record.Ref{Group: k.Group, Kind: k.Kind, Namespace: key.Namespace, Name: key.Name}
}

// Unavailable is the error for inputs that are missing, not ready or not allowed. It holds no secret.
type Unavailable struct {
	// Problems each begin with a field path.
	Problems []string
	// Awaited are the objects that exist but have no resource yet.
	Awaited []record.Ref
}

func (u *Unavailable) Error() string { return strings.Join(u.Problems, "; ") }

// add notes a problem and returns an unknown value, so that one pass finds them all.
func (u *Unavailable) add(path, format string, args ...any) cty.Value {
	u.Problems = append(u.Problems, path+": "+fmt.Sprintf(format, args...))
	return cty.DynamicVal
}
