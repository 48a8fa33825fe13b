// Package transfer is what graft import and graft export share: providers that run on this machine
// under the cluster's configurations, the references that equal values suggest, and values as HCL.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Workers is how many resources are read or planned at once, as in Terraform.
const Workers = 10

// Options say where the objects and records are, and what the providers may see.
type Options struct {
	// Namespace is graft's own.
	Namespace string
	// ObjectNamespace holds the objects, or the input Secrets of cluster-scoped ones.
	ObjectNamespace string
	// ClusterScoped chooses the cluster-scoped kinds of a provider that serves both scopes.
	ClusterScoped bool

	Policy  inputs.Policy
	Sandbox plugin.Sandbox
	Log     logr.Logger
}

// Workspace is a cluster and the providers that serve it. It is safe for concurrent use.
type Workspace struct {
	Options
	Cluster   *cluster.Cluster
	Leases    coordinationv1.LeasesGetter
	Providers []*Provider
	Modules   []*Module

	peers inputs.Peers
}

// Provider is one provider with its processes.
type Provider struct {
	*project.Project
	// Release is what a record says of the binary that wrote it.
	Release  record.Provider
	Resolver *inputs.Resolver
	// Namespaced is the scope of the kinds in use.
	Namespaced bool

	pool *plugin.Pool
	// namespace is that of the objects, and so empty for cluster-scoped ones.
	namespace string
	// configs holds a func() (*inputs.Config, error) for each record.Ref.
	configs sync.Map
}

// Module is a module's project, with the resolver of its objects' variables.
type Module struct {
	*project.Project
	Resolver *inputs.Resolver
}

// Open sends no request and starts no provider. Close the workspace to end those that it starts later.
func Open(cfg *rest.Config, projects []*project.Project, o Options) (*Workspace, error) {
	connection, err := cluster.New(cfg, o.Namespace)
	if err != nil {
		return nil, err
	}
	leases, err := coordinationv1.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	w := &Workspace{Options: o, Cluster: connection, Leases: leases}
	for _, p := range projects {
		if err := w.add(p); err != nil {
			w.Close()
			return nil, err
		}
	}
	return w, nil
}

func (w *Workspace) add(p *project.Project) error {
	if p.Module != nil {
		m := &Module{p, &inputs.Resolver{API: p.API, Source: inputs.Live{Cluster: w.Cluster}, Policy: w.Policy}}
		w.peers.Add(m.Resolver)
		w.Modules = append(w.Modules, m)
		return nil
	}
	if w.ClusterScoped && !p.Config.Scope.HasCluster() {
		return fmt.Errorf("--cluster-scoped: provider %s serves only namespaced kinds; set scope in its graft.yaml", p.API.Name)
	}
	fingerprint, err := plugin.Fingerprint(p.Binary)
	if err != nil {
		return err
	}
	pool, err := plugin.NewPool(p.Binary, p.Schema, plugin.PoolOptions{Sandbox: w.Sandbox, Log: w.Log})
	if err != nil {
		return err
	}
	provider := &Provider{
		Project: p, Release: record.Provider{Fingerprint: fingerprint, Version: p.Version}, pool: pool,
		Resolver:   &inputs.Resolver{API: p.API, Source: inputs.Live{Cluster: w.Cluster}, Policy: w.Policy, Pool: pool},
		Namespaced: p.Config.Scope.HasNamespaced() && !w.ClusterScoped,
	}
	if provider.Namespaced {
		provider.namespace = w.ObjectNamespace
	}
	w.peers.Add(provider.Resolver)
	w.Providers = append(w.Providers, provider)
	return nil
}

// Close ends the providers' processes.
func (w *Workspace) Close() {
	pools := make([]*plugin.Pool, len(w.Providers))
	for i, p := range w.Providers {
		pools[i] = p.pool
	}
	plugin.CloseAll(pools...)
	w.Cluster.Close()
}

// ErrNotServed is wrapped where none of the providers serves a type.
var ErrNotServed = errors.New("none of the given providers serves")

// Kind returns the kind of a resource type, and its provider.
func (w *Workspace) Kind(terraformName string) (*Provider, *kind.Kind, error) {
	for _, p := range w.Providers {
		if k := p.API.Lookup(terraformName, p.Namespaced); k != nil && k.Mode == tfschema.Managed {
			return p, k, nil
		}
	}
	return nil, nil, fmt.Errorf("%w %s", ErrNotServed, terraformName)
}

// NamespaceOf returns the namespace of the kind's objects.
func (w *Workspace) NamespaceOf(k *kind.Kind) string {
	if k.Namespaced {
		return w.ObjectNamespace
	}
	return ""
}

// Records returns all of graft's records.
func (w *Workspace) Records(ctx context.Context) ([]*record.Entry, error) {
	entries, err := w.Cluster.Records.List(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the records in namespace %s: %w", w.Namespace, err)
	}
	return entries, nil
}
